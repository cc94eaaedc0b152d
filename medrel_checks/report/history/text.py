"""The history in the terminal."""

from collections.abc import Iterator
from pathlib import Path

from medrel_checks.files import relative
from medrel_checks.report import titles, words
from medrel_checks.report.document import Block, Heading, Text
from medrel_checks.report.history import view
from medrel_checks.report.history.page import MIN_RANGE
from medrel_checks.report.history.timelines import Series, Timeline
from medrel_checks.report.history.view import History

_SHOWN = 30
_LEVELS = "▁▂▃▄▅▆▇█"
_LEGEND = (
    f"A bar for each of the last {_SHOWN} runs: taller is better. x failed, ? is from an "
    "unfinished run, and a dot is a run without that gate."
)


def history_text(history: History, page: Path | None) -> Iterator[Block]:
    yield Heading(f"{history.headline[1]}.")
    if not history.runs:
        yield Text(f"{relative(history.folder)} holds no report. `medrel check` writes one.")
    for series, trend in history.decays.items():
        gate = series.gate
        name = f"{titles.title(gate)} ({gate.id} [{gate.subject}])"
        yield Text(f"Warning: slow decay. {name}", "unsure")
        yield Text(view.describe_decay(series, trend), indent=1)
    for timeline in history.timelines:
        yield from _timeline(history, timeline)
    yield from (Text(_LEGEND if history.timelines else "", "quiet"), Text())
    for run in history.runs:
        if remarks := " ".join(view.remarks(run)):
            yield Text(f"{view.run_label(run)} {view.outcome(run)}. {remarks}")
    yield from (Text(f"{each.folder.name} is left out. {each.reason}") for each in history.unread)
    if page:
        yield Text(relative(page), label="Page")


def _timeline(history: History, timeline: Timeline) -> Iterator[Block]:
    """Yield one model's section. As a table, it would be wider than most terminals."""
    yield Heading(f"{timeline.name}: {view.span(timeline.runs)}.")
    if build := timeline.latest.record.build:
        yield Text(build, label="Latest build")
    yield Text(" ".join(history.overview(timeline)))
    places = range(len(timeline.runs))[-_SHOWN:]
    for group, rows in view.grouped(timeline):
        yield Heading(group)
        for title, series in rows:
            first, gate, verdict = series.points[0].gate, series.gate, view.verdict(series.latest)
            name = title if title == gate.id else f"{title} [{gate.id}]"
            state = verdict.text if series.current else f"earlier: {verdict.text}"
            state += ", decaying" if series in history.decays else ""
            yield Text(state, verdict.tone, indent=1, label=name)
            figures = f"{words.estimate_against_limit(gate)}."
            if first is not gate and first.estimate is not None:
                figures = f"first {words.format_briefly(first.estimate, first)}, latest {figures}"
            yield Text("  ".join([_bars(series, places), figures, *view.notes(series)]), indent=2)
    if marked := {change.place for change in timeline.changes}:
        yield Heading("What changed on the way")
        yield Text("".join("^" if place in marked else " " for place in places), indent=2)
    for place, _, text in timeline.changes:
        yield Text(text, indent=1, label=view.format_time(timeline.runs[place].at))


def _bars(series: Series, places: range) -> str:
    points = [point for point in series.points if point.place in places]
    values = {point.place: point.worsening for point in points if point.gate.estimate is not None}
    best, worst = min(values.values(), default=0), max(values.values(), default=0)
    step = max(worst - best, MIN_RANGE) / (len(_LEVELS) - 1)
    bars = {place: _LEVELS[-1 - round((value - best) / step)] for place, value in values.items()}
    bars |= {point.place: "?" for point in points if point.run.kind == "stopped"}
    bars |= {point.place: "x" for point in points if point.gate.red}
    return "".join(bars.get(place, ".") for place in places)
