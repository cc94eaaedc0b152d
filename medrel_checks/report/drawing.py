"""Where the marks of a page's small charts go, as percentages of their width."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor

from medrel_checks.gates import Figure
from medrel_checks.gates.result import Result

_STEP = 0.05


@dataclass(frozen=True)
class Axis:
    start: float
    end: float

    def at(self, value: float) -> float:
        return round(100 * (value - self.start) / (self.end - self.start), 2)


def gate_axis(gate: Result) -> Axis:
    """Return an axis that spans zero and the interval, with room on both sides of the limit."""
    found = gate.interval
    marks = [0, gate.limit.value, *((found.low, found.high) if found else ())]
    if gate.limit.good == "high":
        return Axis(min(marks), max(*marks, 1))
    end = max(*marks, min(2 * gate.limit.value, 1), _STEP)
    return Axis(_STEP * floor(min(marks) / _STEP + 1e-9), _STEP * ceil(end / _STEP - 1e-9))


def share_axis(figures: Sequence[Figure]) -> Axis:
    shares = [figure for figure in figures if figure.unit == "share"]
    marks = [mark for f in shares for mark in (f.value, f.low, f.high) if mark is not None]
    return Axis(min([0, *marks]), max([1, *marks]))


def groups(gate: Result) -> dict[str, list[Figure]]:
    grouped = defaultdict(list)
    for figure in gate.figures:
        grouped[figure.group].append(figure)
    return grouped


def bounds(figure: Figure) -> str:
    if figure.low is None or figure.high is None:
        return ""
    if figure.unit == "share":
        return f"{round(100 * figure.low)} to {round(100 * figure.high)}"
    return f"{figure.low:.3g} to {figure.high:.3g}"
