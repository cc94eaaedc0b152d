"""What `medrel diff` shows, as the terminal, the page and the JSON share it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from medrel_checks.drift.diff import Diff, Moved
from medrel_checks.gates import Item, Outcome
from medrel_checks.report import page, titles, words
from medrel_checks.report.conversations import Turn, as_sent
from medrel_checks.report.diff_details import other_details
from medrel_checks.report.findings import could_have_missed
from medrel_checks.run.archive import FORMAT, Archive
from medrel_checks.run.gate_json import to_json
from medrel_checks.run.review.earlier import Earlier, Recorded

MOST_CHARACTERS = 6_000_000
"""The most conversation text in one list of the page. Later items are only named."""


class Side:
    """One version's answer to one item."""

    def __init__(self, outcome: Outcome, run: Archive, item: Item | None) -> None:
        self.answer, self.in_words = outcome.chosen(item), outcome.in_words(item)
        self.why = outcome.broke[1] if outcome.broke else ""
        self.conversations = as_sent(outcome, run)
        self.reply = self.conversations[0][-1].text if self.conversations else None
        turns = [turn for conversation in self.conversations for turn in conversation]
        self.details = list(dict.fromkeys(detail for turn in turns for detail in turn.details))
        self.characters = sum(len(text) for turn in turns for text in (turn.text, *turn.details))


class MovedItem(NamedTuple):
    gate: str
    title: str
    item: str
    question: str | None
    old: Side
    new: Side

    @property
    def side_by_side(self) -> list[list[tuple[Turn | None, Turn | None]]]:
        """Each conversation as pairs of the old turn and the new."""
        pairs = zip_longest(self.old.conversations, self.new.conversations, fillvalue=())
        return [list(zip_longest(before, now)) for before, now in pairs]

    def as_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"gate": self.gate, "item": self.item, "question": self.question}
        for when, side in (("old", self.old), ("new", self.new)):
            fields |= {f"{when}_answer": side.answer, f"{when}_reply": side.reply}
            fields[f"{when}_conversations"] = [list(map(_message, c)) for c in side.conversations]
        return fields | {"before": self.old.in_words, "now": self.new.in_words}


def _message(turn: Turn) -> dict[str, Any]:
    details = {"details": turn.details} if turn.details else {}
    return {"role": "assistant" if turn.is_reply else "user", "content": turn.text, **details}


class DiffView:
    """A diff with its moved items. `earlier` holds the runs that a baseline was recorded from."""

    def __init__(self, diff: Diff, old: Archive, new: Archive, earlier: Earlier | None = None):
        self.diff, self.old, self.new = diff, old, new
        self.accepted = old.run is None
        """Whether the old version is a baseline."""
        self._earlier = earlier if self.accepted else None
        verdict = ("NO REGRESSION", "REGRESSION", "COULD NOT COMPARE")[diff.exit_code]
        self.headline = verdict + words.not_measured_suffix(diff.exit_code, diff.gaps)
        self.could_have_missed = could_have_missed(diff.gates, diff.exit_code)
        self.counts = [len({m.outcomes[1].hash for m in side}) for side in (diff.lost, diff.gained)]
        """The items lost and gained, each once however many gates it moved in."""
        other = other_details(diff, old, new, self._before)
        self.lists = {
            "Newly wrong": list(self._items(diff.lost)),
            "Newly right": list(self._items(diff.gained)),
            "Same result, but other tools, sources or fields": list(self._items(other)),
        }

    @property
    def tally(self) -> str:
        gates, (lost, gained) = f"{words.tally(self.diff.gates)}.", self.counts
        moved = f"{gates} Items: {lost:,} lost, {gained:,} gained"
        if self.diff.has_plain:
            return f"{moved}, {self.diff.changed:,} changed."
        return f"{moved}." if lost or gained else gates

    def _items(self, moves: Sequence[Moved]) -> Iterator[MovedItem]:
        """Yield the moved items, those of red gates first."""
        names = {gate.parent: titles.behaviour(gate) or gate.parent for gate in self.diff.gates}
        red = {gate.parent for gate in self.diff.gates if gate.red}
        for move in sorted(moves, key=lambda move: move.gate not in red):
            now = move.outcomes[1]
            item = self.new.items(move.new.header.items).get(now.hash)
            item = item or self.old.items(move.old.header.items).get(now.hash)
            sides = Side(*self._before(move), item), Side(now, self.new, item)
            question = item.question if item else None
            yield MovedItem(move.gate, names[move.gate], now.item, question, *sides)

    def _before(self, move: Moved) -> Recorded:
        """Return the old outcome, from the run behind a baseline if that is at hand."""
        header, (before, now) = move.old.header, move.outcomes
        recorded = self._earlier and self._earlier.get(header.gate, header.prompt, now.hash)
        return recorded or (before, self.old)

    def as_json(self) -> dict[str, Any]:
        found, (lost, gained) = self.diff, self.counts
        wrong, right, other = ([item.as_json() for item in items] for items in self.lists.values())
        return {
            "format": FORMAT,
            "old": self.old.name,
            "new": self.new.name,
            "old_build": self.old.build,
            "new_build": self.new.build,
            "exit_code": found.exit_code,
            "stopped": found.obstacle,
            "could_have_missed": self.could_have_missed,
            "changes": found.since,
            "not_measured": [asdict(gap) for gap in found.gaps],
            "not_owed": [asdict(gap) for gap in found.excused],
            "uncompared": found.uncompared,
            "gates": [to_json(gate) for gate in found.gates],
            # A gate can be red with no item to show for it, as when replies are unusable.
            "lost": None if not lost and any(gate.red for gate in found.gates) else lost,
            "gained": gained,
            "changed": found.changed,
            "newly_wrong": wrong,
            "newly_right": right,
            "other_details": other,
        }


def write_diff_page(path: Path, view: DiffView) -> None:
    page.write(path, "diff.html", view=view, room=MOST_CHARACTERS)
