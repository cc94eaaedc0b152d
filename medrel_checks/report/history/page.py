"""The history as a page. A chart's x is in percent of its width, so that text never stretches."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from medrel_checks.files import relative
from medrel_checks.report import page, words
from medrel_checks.report.history import story
from medrel_checks.report.history.lines import Line, Series
from medrel_checks.report.history.runs import Night
from medrel_checks.report.history.story import History
from medrel_checks.run.archive import PAGE

_TOP, _HEIGHT = 18, 72
_LEAST_RANGE = 0.05
_LETTERS = {"model": "M", "baseline": "B", "reference": "R", "criteria": "C"}
_CROWDED = 5
"""Percent of the width that a letter needs to itself."""


@dataclass(frozen=True)
class Chart:
    """Better is always up."""

    line: Line
    best: float
    worst: float

    @classmethod
    def of(cls, line: Line, series: Series) -> "Chart":
        gates = [point.gate for point in series.points]
        values = [x for gate in gates for x in (gate.estimate, gate.limit.value) if x is not None]
        low, high = min(values), max(values)
        room = max(_LEAST_RANGE - (high - low), 0) / 2 + 0.12 * max(high - low, _LEAST_RANGE)
        ends = high + room, low - room
        return cls(line, *(ends if series.gate.limit.good == "high" else ends[::-1]))

    def x(self, place: float) -> float:
        return round(100 * (place + 0.5) / len(self.line.runs), 2)

    def y(self, value: float) -> float:
        return round(_TOP + _HEIGHT * (self.best - value) / (self.best - self.worst), 1)

    def limits(self, series: Series) -> list[tuple[float, float, float]]:
        """Left, right and height of each stretch under one limit."""
        steps = [(0.0, series.points[0].gate.limit.value)]
        for point in series.points:
            if point.gate.limit.value != steps[-1][1]:
                steps.append((self.x(point.place - 0.5), point.gate.limit.value))
        rights = [*(left for left, _ in steps[1:]), 100]
        return [(x, right, self.y(limit)) for (x, limit), right in zip(steps, rights, strict=True)]

    def path(self, series: Series) -> str:
        return " ".join(
            f"{self.x(point.place)},{self.y(point.gate.estimate)}"
            for point in series.points
            if point.gate.estimate is not None and point.night.kind != "rejudged"
        )

    def ticks(self, series: Series) -> list[tuple[float, str]]:
        """The limit, and the best and the worst figure where there is room for them."""
        gate = series.gate
        values = [p.gate.estimate for p in series.points if p.gate.estimate is not None]
        limit = series.points[-1].gate.limit.value
        ticks = [(self.y(limit), f"limit {100 * limit:g}")]
        for value in (max(values), min(values)) if values else ():
            if all(abs(self.y(value) - y) > 11 for y, _ in ticks):
                ticks.append((self.y(value), words.briefly(value, gate)))
        return ticks

    def letters(self) -> list[tuple[float, str]]:
        """Changes that lie close together share one label."""
        labels: list[tuple[float, str]] = []
        for mark in self.line.marks:
            x, letter = self.x(mark.place), _LETTERS[mark.change]
            if not labels or x - labels[-1][0] > _CROWDED * len(labels[-1][1]):
                labels.append((x, letter))
            elif letter not in labels[-1][1]:
                labels[-1] = labels[-1][0], labels[-1][1] + letter
        return labels


def write_history_page(path: Path, history: History) -> None:
    def link(night: Night) -> str | None:
        if not (night.folder / PAGE).is_file():
            return None
        target = Path(relative(night.folder / PAGE, path.parent)).as_posix()
        return quote(target, errors="surrogateescape")

    helpers = {"story": story, "Chart": Chart, "link": link, "letters": _LETTERS}
    page.write(path, "history.html", history=history, now=datetime.now(UTC), **helpers)
