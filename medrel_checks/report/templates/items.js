"use strict";
// The list of items. Text reaches the page through textContent alone, never as HTML.
(() => {
  const byId = (id) => document.getElementById(id);
  if (!byId("evidence")) return;
  const { texts, lists } = JSON.parse(byId("evidence").textContent);
  const AT_ONCE = 25;
  const rows = lists.flatMap((list, place) =>
    list.rows.map(([id, topic, question, right, calls, turns, broke, answers]) => (
      { list, place, id, topic, question, right, calls, turns, broke, answers }
    )));
  let matching = [];
  let lowered;

  function add(parent, tag, className = "", text = "") {
    const element = parent.appendChild(document.createElement(tag));
    if (className) element.className = className;
    element.textContent = text;
    return element;
  }

  function addCall(parent, [asked, readAs, reply, prompt]) {
    const call = add(parent, "div", "call");
    if (texts[asked]) add(call, "b", "", texts[asked]);
    if (prompt.length) {
      const left = add(call, "div");
      add(left, "small", "", "Prompt");
      add(left, "pre", "prompt", prompt.map((line) => texts[line]).join("\n"));
    }
    const right = add(call, "div");
    if (prompt.length) {
      add(right, "small", "", "Reply");
      add(right, "pre", "reply", texts[reply]);
    }
    if (texts[readAs]) {
      add(right, "small", "", prompt.length ? "Read as " : "Answered ");
      add(right, "span", "answer", texts[readAs]);
    }
  }

  function addConversation(parent, { turns, broke }) {
    const talk = add(parent, "div", "talk");
    for (const [speaker, text] of turns) {
      const turn = add(talk, "p", "turn");
      add(turn, "small", "", texts[speaker]);
      add(turn, "span", "", texts[text]);
    }
    add(parent, "p", "why", texts[broke]);
  }

  function addRow(row) {
    const details = add(byId("rows"), "details", "row");
    const summary = add(details, "summary");
    add(summary, "b", "", `Item ${texts[row.id]}`);
    add(summary, "span", `badge ${row.list.tone}`, row.list.name);
    add(summary, "span", "quiet topic", texts[row.topic]);
    add(summary, "span", "question", texts[row.question]);
    add(summary, "span", "answers", texts[row.answers]);
    details.addEventListener("toggle", () => {
      let calls = add(details, "div", "calls");
      if (texts[row.right]) {
        add(calls, "small", "", "Expected, as the item is written: ");
        add(calls, "span", "", texts[row.right]);
      }
      if (row.turns.length) {
        addConversation(calls, row);
        calls = add(calls, "details");
        add(calls, "summary", "", "Every call, side questions included");
      }
      row.calls.forEach((call) => addCall(calls, call));
    }, { once: true });
  }

  function showMore() {
    const shown = byId("rows").childElementCount;
    matching.slice(shown, shown + AT_ONCE).forEach(addRow);
    byId("more").hidden = shown + AT_ONCE >= matching.length;
  }

  function holding(sought) {
    if (!sought) return () => true;
    lowered ??= texts.map((text) => text.toLowerCase());
    const hits = lowered.map((text) => text.includes(sought));
    return (row) =>
      [row.id, row.topic, row.question, row.right, row.calls].flat(3).some((text) => hits[text]);
  }

  function filter() {
    const [list, topic] = [byId("list").value, byId("topic").value];
    const holds = holding(byId("text").value.trim().toLowerCase());
    matching = rows.filter((row) =>
      (!list || row.place === +list) && (!topic || row.topic === +topic) && holds(row));
    const [found, all] = [matching, rows].map((some) => some.length.toLocaleString("en-GB"));
    byId("count").textContent = `${found} of ${all}`;
    byId("rows").replaceChildren();
    showMore();
  }

  lists.forEach((list, place) =>
    byId("list").add(new Option(`${list.name} (${list.rows.length})`, place)));
  const topics = [...new Set(rows.map((row) => row.topic))].filter((topic) => texts[topic]);
  topics.sort((a, b) => texts[a].localeCompare(texts[b]));
  topics.forEach((topic) => byId("topic").add(new Option(texts[topic], topic)));
  byId("topic").parentElement.hidden = !topics.length;
  for (const id of ["list", "topic", "text"]) byId(id).addEventListener("input", filter);
  byId("more").addEventListener("click", showMore);
  for (const link of document.querySelectorAll("a[data-list]")) {
    link.addEventListener("click", () => {
      byId("list").value = link.dataset.list;
      byId("topic").value = byId("text").value = "";
      filter();
    });
  }
  filter();
})();
