"""The failing items that a run's page lists, with prompts and replies, packed for its script."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from markupsafe import Markup

from medrel_checks.gates import Item, Outcome
from medrel_checks.gates.result import Result
from medrel_checks.report import conversations, titles
from medrel_checks.report.conversations import Turn
from medrel_checks.report.formatted import formatted
from medrel_checks.report.review import Cases
from medrel_checks.report.sheet import option, right_answer
from medrel_checks.run.archive import Archive, RunRecord, Shown
from medrel_checks.run.review.earlier import Earlier
from medrel_checks.text import printable

MOST_ITEMS = 2_000
"""The most items of one list that are shown with their prompts and replies."""
MOST_CHARACTERS = 12_000_000
"""The most text on one page, shared equally among its lists."""
LONGEST_TEXT = 20_000
MOST_FORMATTED = 100_000
"""Rendering Markdown is slow, so replies after this many characters are shown as written."""


class Listing(NamedTuple):
    """One gate's failing items."""

    name: str
    gate: Result
    rows: list[Any]
    whole: int
    """How many rows there was room for with their prompts and replies. Every item has a row."""


class Evidence:
    """The cases to review, and each gate's other failing items, the red gates' first.

    Each text is kept once, and rows hold its number. Prompts are kept by the line, since the
    prompts of one item differ in little but their options.
    """

    def __init__(self, record: RunRecord, run: Archive, earlier: Earlier) -> None:
        self.cases, self._run, self._earlier = Cases(record, run, earlier), run, earlier
        self._texts: dict[str, int] = {}
        self._characters = self._reply_characters = 0
        self._html = cache(self._format)
        gates = sorted(record.gates, key=lambda gate: not gate.red)
        lists = [(gate, items) for gate in gates if (items := list(self._failing(gate)))]
        self.listings = []
        for gate, items in lists:
            ceiling, rows, whole = self._characters + MOST_CHARACTERS // len(lists), [], 0
            for outcome, item in items:
                fits = whole < MOST_ITEMS and self._characters < ceiling
                rows.append(self._intern(self._row(gate, outcome, item, fits)))
                whole += fits
            name = titles.title(gate) + titles.subject_suffix(gate, gates)
            self.listings.append(Listing(name, gate, rows, whole))

    def place(self, gate: Result) -> int | None:
        """Return the index of the gate's list, if it has one."""
        return next((n for n, listing in enumerate(self.listings) if listing.gate is gate), None)

    def packed(self) -> dict[str, Any]:
        lists = [
            {"name": printable(name), "tone": "bad" if gate.red else "", "rows": rows}
            for name, gate, rows, _ in self.listings
        ]
        return {"texts": list(map(printable, self._texts)), "lists": lists}

    def _format(self, reply: str) -> Markup:
        has_room = self._reply_characters < MOST_FORMATTED
        self._reply_characters += len(reply)
        return formatted(_clipped(reply), markdown=has_room)

    def _failing(self, gate: Result) -> Iterator[tuple[Outcome, Item | None]]:
        reviewed = {case.outcome.item for case in self.cases.of(gate)}
        job_id = replace(gate.job_id, against=None, kind=None)
        for snapshot in (s for s in self._run.snapshots if s.header.job_id == job_id):
            by_id = {o.item: o for o in snapshot.outcomes if o.item not in reviewed}
            for outcome in (by_id[name] for name in gate.failing if name in by_id):
                yield outcome, self._run.items(snapshot.header.items).get(outcome.hash)

    def _row(self, gate: Result, outcome: Outcome, item: Item | None, whole: bool) -> list[Any]:
        """Return an item's row, in the order in which items.js names the parts."""
        question, topic = (item.question, item.topic or "") if item else ("", "")
        before = gate.comparison.answered_before.get(outcome.item) if gate.comparison else None
        now = outcome.in_words(item) if (item and item.options) or before else ""
        answers = f"now: {now}; before: {before}" if before else now
        calls = [
            [it.asked, it.read_as, self._html(it.reply), it.prompt.split("\n") if it.prompt else []]
            for it in (_calls(outcome, item, self._run) if whole else ())
        ]
        key, why = outcome.broke if whole and outcome.broke else ("", "")
        turns = conversations.up_to(key, outcome, self._run) if key else []
        old = self._earlier.get(gate.parent, gate.prompt, outcome.hash) if turns else None
        old_turns = conversations.up_to(_matching_reply(outcome, old[0]), *old) if old else []
        talk = [
            self._pack_turns(turns),
            conversations.break_sentence(turns, why) if turns else "",
            self._pack_turns(old_turns),
        ]
        return [outcome.item, topic, question, right_answer(outcome, item), calls, answers, *talk]

    def _pack_turns(self, turns: Sequence[Turn]) -> list[Any]:
        return [
            [it.speaker, it.is_reply, self._html(it.text) if it.is_reply else it.text, it.details]
            for it in turns
        ]

    def _intern(self, value: Any) -> Any:
        """Replace each text in a nested list with its index in the table of texts."""
        if not isinstance(value, str):
            return value if isinstance(value, bool) else list(map(self._intern, value))
        text = value if isinstance(value, Markup) else _clipped(value)
        self._characters += 6  # About what the number itself takes.
        if text not in self._texts:
            self._texts[text] = len(self._texts)
            self._characters += len(text)
        return self._texts[text]


def _matching_reply(now: Outcome, old: Outcome) -> str:
    """Return the key of the old reply at the turn where the new one broke, or of its last."""
    asked = {how for how, key, _ in now.replies if now.broke and key == now.broke[0]}
    replies = [reply for reply in old.replies if reply[0] in asked] or old.replies[-1:]
    return replies[0][1] if replies else ""


def _clipped(text: str) -> str:
    """Cut the middle from a long text. The end is kept, as a reply gives its answer there."""
    if len(text) <= LONGEST_TEXT:
        return text
    half = LONGEST_TEXT // 2 - 50
    return f"{text[:half]}\n[... {len(text) - 2 * half:,} characters left out ...]\n{text[-half:]}"


def _calls(outcome: Outcome, item: Item | None, run: Archive) -> Iterator[Shown]:
    """Yield the call behind each answer. Imports and baselines have no prompts or replies."""
    calls = run.shown(outcome)
    if len(calls) != len(outcome.answers):
        calls = [Shown("", "", "", "")] * len(outcome.answers)
    for call, answer in zip(calls, outcome.answers, strict=True):
        is_labelled = call.read_as or answer == "text"
        yield call if is_labelled else replace(call, read_as=option(answer, item))
