"""The table of lost and gained by slice, as text that each kind of report escapes for itself."""

from dataclasses import dataclass

from medrel_checks.gates.result import Result, Slice
from medrel_checks.report import words
from medrel_checks.text import counted

HEADINGS = ("slice", "n", "before", "now", "lost", "gained", "change (interval)")
MOST_IN_TEXT = 10
MOST_ON_A_PAGE = 200


@dataclass(frozen=True)
class SliceRow:
    name: str
    numbers: tuple[str, ...]
    change: str
    red: bool


@dataclass(frozen=True)
class SliceTable:
    rows: list[SliceRow]
    rest: str
    """A sentence on the slices that are not in it, if any."""


def moved(gate: Result) -> SliceTable:
    """For the terminal and the summary: the worst of those that lost or gained an item."""
    shown = [part for part in _red_first(gate) if part.red or part.lost or part.gained]
    more, still = max(0, len(shown) - MOST_IN_TEXT), len(gate.slices) - len(shown)
    rest = [f"{counted(more, 'more slice')} moved; see the page."] if more else []
    rest += [f"{counted(still, 'other slice')} did not move."] if still else []
    return SliceTable([_row(part) for part in shown[:MOST_IN_TEXT]], " ".join(rest))


def every(gate: Result) -> SliceTable:
    rest = f"The first {MOST_ON_A_PAGE} of {len(gate.slices):,}; the JSON has them all."
    rows = [_row(part) for part in _red_first(gate)[:MOST_ON_A_PAGE]]
    return SliceTable(rows, rest if len(rows) < len(gate.slices) else "")


def _red_first(gate: Result) -> list[Slice]:
    return sorted(gate.slices, key=lambda part: not part.red)


def _row(part: Slice) -> SliceRow:
    shares = (f"{words.percent(share)}%" for share in (part.before, part.now))
    numbers = (f"{part.n:,}", *shares, f"{part.lost:,}", f"{part.gained:,}")
    return SliceRow(words.slice_name(part), numbers, words.change(part), part.red)
