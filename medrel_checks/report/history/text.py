"""The history in the terminal."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from medrel_checks.files import relative
from medrel_checks.report import words
from medrel_checks.report.history import story
from medrel_checks.report.history.lines import Line, Series
from medrel_checks.report.history.story import History
from medrel_checks.text import one_line

_SHOWN = 30
_LEVELS = "▁▂▃▄▅▆▇█"
_LEAST_RANGE = 0.05
"""So that noise does not fill the height."""
_LEGEND = "A taller bar is better; x is a failed gate, and a dot is a run without its figure."


def history_text(history: History, page: Path | None) -> Iterator[RenderableType]:
    yield _text(f"{history.headline[1]}.", "bold")
    if not history.nights:
        yield _text(f"{relative(history.folder)} holds no report. `medrel check` writes one.")
    for decay in history.decays:
        gate = decay.series.gate
        yield _text(f"Warning: slow decay. {decay.title} ({gate.id} [{gate.subject}])", "yellow")
        yield _text(f"  {decay.text}")
    for line in history.lines:
        yield Text()
        yield _text(f"{line.name}: {story.span(line.nights)}. {history.watch(line)}", "bold")
        yield _table(history, line)
        for series in line.series:
            yield from (_text(f"  {series.gate.id}: {n}") for n in story.notes(line, series))
        for mark in line.marks:
            yield _text(f"  {line.nights[mark.place].folder.name}: {mark.text}")
    if history.lines:
        yield _text(_LEGEND, "dim")
    yield Text()
    for night in history.nights:
        if said := " ".join(story.remarks(night)):
            yield _text(f"{night.folder.name} {story.outcome(night)}. {said}")
    for unread in history.unread:
        yield _text(f"{unread.folder.name} is left out. {unread.reason}")
    if page:
        yield _text(f"Page: {relative(page)}")


def _table(history: History, line: Line) -> Table:
    places = range(len(line.runs))[-_SHOWN:]
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column("gate", overflow="fold")
    table.add_column(f"last {len(places)}", no_wrap=True, min_width=len(places))
    for name in ("first", "latest (interval)", "n", "limit", "verdict"):
        table.add_column(name, overflow="fold")
    for group, rows in story.grouped(line).items():
        table.add_row(_text(group, "bold"))
        for title, series in rows:
            first, gate = series.points[0].gate, series.gate
            cells = (
                f"  {title} [{gate.id}]" if title != gate.id else f"  {title}",
                _bars(series, places),
                "" if first.estimate is None else words.briefly(first.estimate, first),
                words.estimate(gate),
                f"{gate.n:,}",
                words.limit(gate, brief=True),
                words.verdict(gate) + ", decaying" * history.decays_in(series),
            )
            table.add_row(*map(_text, cells), style="red" if gate.red else None)
    if marked := {mark.place for mark in line.marks} & set(places):
        arrows = "".join("^" if place in marked else " " for place in places)
        table.add_row("Changes, listed below", arrows)
    return table


def _bars(series: Series, places: range) -> str:
    gates = {point.place: point.gate for point in series.points if point.place in places}
    merits = {
        place: gate.estimate if gate.good == "high" else -gate.estimate
        for place, gate in gates.items()
        if gate.estimate is not None
    }
    best, worst = max(merits.values(), default=0), min(merits.values(), default=0)
    step = max(best - worst, _LEAST_RANGE) / (len(_LEVELS) - 1)
    bars = {place: _LEVELS[-1 - round((best - merit) / step)] for place, merit in merits.items()}
    bars |= {place: "x" for place, gate in gates.items() if gate.red}
    return "".join(bars.get(place, ".") for place in places)


def _text(text: str, style: str = "") -> Text:
    return Text(one_line(text), style)
