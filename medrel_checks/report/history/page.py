"""The history as an HTML page, with a chart for each gate."""

from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from urllib.parse import quote

from medrel_checks.files import relative
from medrel_checks.report import page, words
from medrel_checks.report.history import view
from medrel_checks.report.history.timelines import Series
from medrel_checks.run.archive import PAGE

MIN_RANGE = 0.05
"""The least range that a chart spans, so that noise does not fill its height."""
_TOP, _HEIGHT = 18, 72
_LETTER_WIDTH_PERCENT = 5


def write_history_page(path: Path, history: view.History) -> None:
    def link(folder: Path) -> str:
        """Return the relative URL of a run's own page, if it has one."""
        target = Path(relative(folder / PAGE, path.parent)).as_posix()
        return quote(target, errors="surrogateescape") if (folder / PAGE).is_file() else ""

    now = datetime.now(UTC)
    page.write(path, "history.html", history=history, now=now, view=view, Chart=Chart, link=link)


class Chart:
    """One gate's chart. Better is up, and x is in percent so that text never stretches."""

    def __init__(self, series: Series) -> None:
        self._series = series
        self._values = [p.gate.estimate for p in series.points if p.gate.estimate is not None]
        marks = [*self._values, *(point.gate.limit.value for point in series.points)]
        low, high = min(marks), max(marks)
        room = max(MIN_RANGE - (high - low), 0) / 2 + 0.12 * max(high - low, MIN_RANGE)
        ends = high + room, low - room
        self._best, self._worst = ends if series.gate.limit.good == "high" else ends[::-1]

    def x(self, place: float) -> float:
        return round(100 * (place + 0.5) / len(self._series.timeline.runs), 2)

    def y(self, value: float) -> float:
        return round(_TOP + _HEIGHT * (self._best - value) / (self._best - self._worst), 1)

    def limits(self) -> list[tuple[float, float, float]]:
        """Return the left, right and height of each stretch of runs with the same limit."""
        firsts = [next(same) for _, same in groupby(self._series.points, lambda p: p.gate.limit)]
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
        """Return labels for the limit, and for the best and the worst figure where they fit."""
        limit = self._series.points[-1].gate.limit.value
        ticks = [(self.y(limit), f"limit {100 * limit:g}")]
        for value in (max(self._values), min(self._values)) if self._values else ():
            if all(abs(self.y(value) - y) > 11 for y, _ in ticks):
                ticks.append((self.y(value), words.format_briefly(value, self._series.gate)))
        return ticks

    def letters(self) -> list[tuple[float, str]]:
        """Return an initial for each change. Changes that lie close together share a label."""
        labels: list[tuple[float, str]] = []
        for change in self._series.timeline.changes:
            x, letter = self.x(change.place), change.of[0].upper()
            if not labels or x - labels[-1][0] > _LETTER_WIDTH_PERCENT * len(labels[-1][1]):
                labels.append((x, letter))
            elif letter not in labels[-1][1]:
                labels[-1] = labels[-1][0], labels[-1][1] + letter
        return labels
