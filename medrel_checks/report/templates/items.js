"use strict";
// Users' text reaches the page through textContent, or as HTML that report/formatted.py escaped.
const wordsIn = (text) => text.toLowerCase().split(/\s+/).filter(Boolean);
const holdsAll = (text, words) => words.every((word) => text.toLowerCase().includes(word));

// The list of items.
(() => {
  const byId = (id) => document.getElementById(id);
  if (!byId("evidence")) return;
  const { texts, lists } = JSON.parse(byId("evidence").textContent);
  const AT_ONCE = 25;
  const rows = lists.flatMap((list, place) =>
    list.rows.map(([id, topic, question, right, calls, answers, turns, broke, was], n) => (
      { list, place, id, topic, question, right, calls, turns, broke, answers, was, anchor: `item-${place}-${n}` }
    )));
  let matching = [];
  let words = [];

  function add(parent, tag, className = "", text = "") {
    const element = parent.appendChild(document.createElement(tag));
    if (className) element.className = className;
    element.textContent = text;
    return element;
  }

  function addReply(parent, className, reply) {
    add(parent, "div", `${className} formatted`).innerHTML = texts[reply];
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
      addReply(right, "reply", reply);
    }
    if (texts[readAs]) {
      add(right, "small", "", prompt.length ? "Read as " : "Answered ");
      add(right, "span", "answer", texts[readAs]);
    }
  }

  function addTalk(parent, turns, className) {
    const talk = add(parent, "div", className);
    for (const [speaker, isReply, text, details] of turns) {
      const turn = add(talk, "div", `turn ${isReply ? "model" : "user"}`);
      add(turn, "small", "", texts[speaker]);
      if (isReply) addReply(turn, "", text);
      else add(turn, "div", "", texts[text]);
      for (const detail of details) add(turn, "code", "detail", texts[detail]);
    }
  }

  function addConversation(parent, { turns, was, broke }) {
    let now = parent;
    if (was.length) {
      const pair = add(parent, "div", "pair");
      const before = add(pair, "div", "before");
      add(before, "h4", "", "Before, in the baseline's run");
      addTalk(before, was, "chat");
      now = add(pair, "div", "now");
      add(now, "h4", "", "Now");
    }
    addTalk(now, turns, "talk");
    add(parent, "p", "why", texts[broke]);
  }

  function addRow(row) {
    const details = add(byId("rows"), "details", "row");
    details.id = row.anchor;
    const summary = add(details, "summary");
    add(summary, "b", "", `Item ${texts[row.id]}`);
    add(summary, "span", `badge ${row.list.tone}`, row.list.name);
    add(summary, "span", "quiet topic", texts[row.topic]);
    add(summary, "span", "question", texts[row.question]);
    add(summary, "span", "answers", texts[row.answers]);
    details.addEventListener("toggle", () => {
      const body = add(details, "div", "calls");
      let calls = body;
      if (texts[row.right]) {
        add(body, "small", "", "Expected, as the item is written: ");
        add(body, "span", "", texts[row.right]);
      }
      if (row.turns.length) {
        addConversation(body, row);
        calls = add(body, "details");
        add(calls, "summary", "", "Every call, side questions included");
      }
      row.calls.forEach((call) => addCall(calls, call));
      add(add(body, "p", "link"), "a", "", "Link to this item").href = `#${row.anchor}`;
    }, { once: true });
    details.open = !holdsAll(closedText(row), words);
    return summary;
  }

  function showMore() {
    const shown = byId("rows").childElementCount;
    byId("more").hidden = shown + AT_ONCE >= matching.length;
    return matching.slice(shown, shown + AT_ONCE).map(addRow);
  }

  function closedText({ id, topic, question, answers, list }) {
    return [list.name, ...[id, topic, question, answers].map((text) => texts[text])].join("\n");
  }

  const scratch = document.createElement("template");
  const plain = [];
  function replyText(reply) {
    if (plain[reply] === undefined) {
      scratch.innerHTML = texts[reply];
      plain[reply] = scratch.content.textContent;
    }
    return plain[reply];
  }

  // What the row shows, closed or open, but for its prompts, whose instructions all rows share.
  function shownText(row) {
    const said = row.turns.length
      ? row.turns.map(([, isReply, text]) => (isReply ? replyText(text) : texts[text]))
      : row.calls.map(([, , reply]) => replyText(reply));
    return [closedText(row), ...said].join("\n");
  }

  function filter() {
    const [list, topic] = [byId("list").value, byId("topic").value];
    words = wordsIn(byId("text").value);
    matching = rows.filter((row) =>
      (!list || row.place === +list) && (!topic || row.topic === +topic)
      && (!words.length || holdsAll(shownText(row), words)));
    const [found, all] = [matching, rows].map((some) => some.length.toLocaleString("en-GB"));
    byId("count").textContent = `${found} of ${all}`;
    byId("rows").replaceChildren();
    showMore();
  }

  function choose(list) {
    byId("list").value = list;
    byId("topic").value = byId("text").value = "";
    filter();
  }

  function follow() {
    const row = rows.find(({ anchor }) => `#${anchor}` === location.hash);
    if (!row) return;
    if (!matching.includes(row)) choose("");
    while (!byId(row.anchor)) showMore();
    byId(row.anchor).open = true;
    byId(row.anchor).scrollIntoView();
  }

  lists.forEach((list, place) =>
    byId("list").add(new Option(`${list.name} (${list.rows.length})`, place)));
  const topics = [...new Set(rows.map((row) => row.topic))].filter((topic) => texts[topic]);
  topics.sort((a, b) => texts[a].localeCompare(texts[b]));
  topics.forEach((topic) => byId("topic").add(new Option(texts[topic], topic)));
  byId("topic").parentElement.hidden = !topics.length;
  for (const id of ["list", "topic", "text"]) byId(id).addEventListener("input", filter);
  byId("more").addEventListener("click", () => showMore()[0].focus());
  for (const link of document.querySelectorAll("a[data-list]")) {
    link.addEventListener("click", () => choose(link.dataset.list));
  }
  addEventListener("hashchange", follow);
  // After Back, a browser fills the fields in again once the script has run.
  addEventListener("pageshow", () => { filter(); follow(); });
})();
