"""A gate's chart on the history page. x is in percent of the width, so text never stretches."""

from itertools import groupby

from medrel_checks.report import words
from medrel_checks.report.history.timelines import Series

LEAST_RANGE = 0.05
"""So that noise does not fill the height."""
_TOP, _HEIGHT = 18, 72
_LETTER_WIDTH = 5
"""In percent."""


class Chart:
    """Better is always up."""

    def __init__(self, series: Series) -> None:
        self._series = series
        self._values = [p.gate.estimate for p in series.points if p.gate.estimate is not None]
        marks = [*self._values, *(point.gate.limit.value for point in series.points)]
        low, high = min(marks), max(marks)
        room = max(LEAST_RANGE - (high - low), 0) / 2 + 0.12 * max(high - low, LEAST_RANGE)
        ends = high + room, low - room
        self._best, self._worst = ends if series.gate.limit.good == "high" else ends[::-1]

    def x(self, place: float) -> float:
        return round(100 * (place + 0.5) / len(self._series.timeline.runs), 2)

    def y(self, value: float) -> float:
        return round(_TOP + _HEIGHT * (self._best - value) / (self._best - self._worst), 1)

    def limits(self) -> list[tuple[float, float, float]]:
        """Left, right and height of each stretch under one limit."""
        firsts = [next(its) for _, its in groupby(self._series.points, lambda p: p.gate.limit)]
        edges = [0, *(self.x(point.place - 0.5) for point in firsts[1:]), 100]
        heights = (self.y(point.gate.limit.value) for point in firsts)
        return list(zip(edges[:-1], edges[1:], heights, strict=True))

    def path(self) -> str:
        return " ".join(
            f"{self.x(place)},{self.y(gate.estimate)}"
            for place, run, gate in self._series.points
            if gate.estimate is not None and run.kind != "rejudged"
        )

    def ticks(self) -> list[tuple[float, str]]:
        """The limit, and the best and the worst figure where there is room for them."""
        limit = self._series.points[-1].gate.limit.value
        ticks = [(self.y(limit), f"limit {100 * limit:g}")]
        for value in (max(self._values), min(self._values)) if self._values else ():
            if all(abs(self.y(value) - y) > 11 for y, _ in ticks):
                ticks.append((self.y(value), words.briefly(value, self._series.gate)))
        return ticks

    def letters(self) -> list[tuple[float, str]]:
        """Each change by its initial. Those that lie close together share one label."""
        labels: list[tuple[float, str]] = []
        for change in self._series.timeline.changes:
            x, letter = self.x(change.place), change.of[0].upper()
            if not labels or x - labels[-1][0] > _LETTER_WIDTH * len(labels[-1][1]):
                labels.append((x, letter))
            elif letter not in labels[-1][1]:
                labels[-1] = labels[-1][0], labels[-1][1] + letter
        return labels
