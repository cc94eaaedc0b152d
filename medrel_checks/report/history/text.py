"""The history in the terminal."""

from collections.abc import Iterator
from pathlib import Path

from medrel_checks.files import relative
from medrel_checks.report import words
from medrel_checks.report.document import Block, Heading, Text
from medrel_checks.report.history import story
from medrel_checks.report.history.lines import Line, Series
from medrel_checks.report.history.story import History
from medrel_checks.text import counted

_SHOWN = 30
_LEVELS = "▁▂▃▄▅▆▇█"
_LEAST_RANGE = 0.05
"""So that noise does not fill the height."""
_LEGEND = (
    f"A bar for each of the last {_SHOWN} runs: taller is better. x failed, ? is from an "
    "unfinished run, and a dot is a run without that gate."
)


def history_text(history: History, page: Path | None) -> Iterator[Block]:
    yield Heading(f"{history.headline[1]}.")
    if not history.nights:
        yield Text(f"{relative(history.folder)} holds no report. `medrel check` writes one.")
    for decay in history.decays:
        gate = decay.series.gate
        yield Text(f"Warning: slow decay. {decay.title} ({gate.id} [{gate.subject}])", "unsure")
        yield Text(decay.text, indent=1)
    for line in history.lines:
        yield Heading(f"{line.name}: {story.span(line.nights)}.")
        if build := line.latest.record.build:
            yield Text(f"Latest build: {build}")
        yield Text(f"{story.tally(line)} {history.watch(line)}".strip())
        yield from _gates(history, line)
        for mark in line.marks:
            yield Text(f"{story.moment(line.nights[mark.place].at)}: {mark.text}", indent=1)
    if history.lines:
        yield Text(_LEGEND, "quiet")
    yield Text()
    for night in history.nights:
        if said := " ".join(story.remarks(night)):
            yield Text(f"{story.named(night)} {story.outcome(night)}. {said}")
    for unread in history.unread:
        yield Text(f"{unread.folder.name} is left out. {unread.reason}")
    if page:
        yield Text(f"Page: {relative(page)}")


def _gates(history: History, line: Line) -> Iterator[Block]:
    """Not a table: the bars and the figures together are wider than most terminals."""
    places = range(len(line.runs))[-_SHOWN:]
    for group, rows in story.grouped(line).items():
        yield Text(group)
        for title, series in rows:
            first, gate = series.points[0].gate, series.gate
            name = title if title == gate.id else f"{title} [{gate.id}]"
            earlier = "earlier: " if series.latest.night is not line.latest else ""
            decaying = ", decaying" if history.decays_in(series) else ""
            state = earlier + story.verdict(series.latest) + decaying
            yield Text(f"{name}: {state}", story.tone(series.latest), indent=1)
            figures = f"{words.estimate(gate)} on {counted(gate.n, 'item')}"
            if first is not gate and first.estimate is not None:
                figures = f"first {words.briefly(first.estimate, first)}, latest {figures}"
            said = [f"{figures}; allowed: {words.limit(gate)}.", *story.notes(line, series)]
            yield Text(f"{_bars(series, places)}  {' '.join(said)}", indent=2)
    if line.marks:
        marked = {mark.place for mark in line.marks}
        yield Text("What changed on the way")
        yield Text("".join("^" if place in marked else " " for place in places), indent=2)


def _bars(series: Series, places: range) -> str:
    gates = {point.place: point.gate for point in series.points if point.place in places}
    merits = {
        place: gate.estimate if gate.limit.good == "high" else -gate.estimate
        for place, gate in gates.items()
        if gate.estimate is not None
    }
    best, worst = max(merits.values(), default=0), min(merits.values(), default=0)
    step = max(best - worst, _LEAST_RANGE) / (len(_LEVELS) - 1)
    bars = {place: _LEVELS[-1 - round((best - merit) / step)] for place, merit in merits.items()}
    bars |= {point.place: "?" for point in series.points if point.night.kind == "stopped"}
    bars |= {place: "x" for place, gate in gates.items() if gate.red}
    return "".join(bars.get(place, ".") for place in places)
