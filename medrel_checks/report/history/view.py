"""A report directory's history, in the words that the terminal, the page and the JSON share."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from medrel_checks.report import titles, words
from medrel_checks.report.document import Text
from medrel_checks.report.history.decay import MIN_RUNS, Trend, decays, has_enough_runs
from medrel_checks.report.history.runs import PastRun, read_runs
from medrel_checks.report.history.timelines import Point, Series, Timeline, timelines_of
from medrel_checks.run.gate_json import to_json
from medrel_checks.text import counted

_FACTS = ("build", "exit_code", "stopped", "baseline", "baseline_date", "judged_by_hash")


class History:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.runs, self.unread = read_runs(folder)
        self.timelines = timelines_of(self.runs)
        self.decays = dict(found for timeline in self.timelines for found in decays(timeline))
        last = max((timeline.latest.at for timeline in self.timelines), default=None)
        self.lost = [u for u in self.unread if u.is_run and not (last and u.at and u.at < last)]
        """Runs without a verdict that may be later than every run with one."""

    @property
    def headline(self) -> tuple[str, str]:
        """The headline's tone and text. The tone is good only if nothing is amiss."""
        codes = [timeline.latest.record.exit_code for timeline in self.timelines]
        latest = "A model's latest run" if codes[1:] else "The latest run"
        faults = {
            f"{latest} failed": 1 in codes,
            f"{latest} could not measure": bool(set(codes) - {0, 1}),
            "Stored replies failed when judged again": any(
                t.runs[-1] is not t.latest and t.runs[-1].record.exit_code for t in self.timelines
            ),
            "A run left no readable verdict": bool(self.lost),
            f"Slow decay in {counted(len(self.decays), 'gate')}": bool(self.decays),
        }
        if present := [fault for fault, found in faults.items() if found]:
            return "bad" if 1 in codes else "unsure", ". ".join(present)
        if not codes:
            return "unsure", "No runs to follow"
        if all(timeline.latest.kind == "rejudged" for timeline in self.timelines):
            return "unsure", "No run asked a model"
        return "good", "Each model's latest run passed" if codes[1:] else "The latest run passed"

    def overview(self, timeline: Timeline) -> Iterator[str]:
        """Say how a model's runs ended, and how far the lack of a warning can be trusted."""
        ends = Counter(outcome(run) for run in timeline.runs if run.kind != "rejudged")
        if ends.total() > 1:
            yield f"Of its runs, {', '.join(f'{n:,} {end}' for end, n in ends.items())}."
        if dropped := sum(s.gate.red and _dropped(s) for s in timeline.series):
            yield f"The latest left out {counted(dropped, 'gate')} that had failed."
        too_few = sum(not has_enough_runs(series) for series in timeline.series)
        few = f"that takes {MIN_RUNS} runs measured alike."
        if too_few == len(timeline.series):
            yield f"Too early to tell of slow decay: {few}"
            return
        warned = self.decays.keys() & timeline.series
        yield "No other slow decay was found." if warned else "No slow decay was found."
        if too_few:
            yield f"Too early to tell for {counted(too_few, 'gate')}: {few}"

    def as_json(self) -> dict[str, Any]:
        runs = [
            {
                **{key: getattr(run.record, key) for key in ("run", "started", *_FACTS)},
                "folder": run.folder.name,
                "kind": run.kind,
                "served_models": {model: run.served(model) for model in run.models},
                "changes": [
                    {"model": timeline.models[place], "of": of, "text": text}
                    for timeline in self.timelines
                    for place, of, text in timeline.changes
                    if timeline.runs[place] is run
                ],
                "gates": list(map(to_json, run.record.gates)),
            }
            for run in self.runs
        ]
        decay = [
            series.gate.names
            | {"runs": [point.run.record.run for point in trend.points], "worsening": trend.fall}
            | {"low": trend.low, "high": trend.high, "p": trend.p}
            for series, trend in self.decays.items()
        ]
        unread = [
            {"folder": u.folder.name, "started": u.at and u.at.isoformat(), "reason": u.reason}
            for u in self.unread
        ]
        return {"runs": runs, "decay": decay, "unread": unread}


def format_day(at: datetime) -> str:
    return f"{at.day} {at:%b %Y}"


def format_time(at: datetime) -> str:
    return f"{format_day(at)}, {at:%H:%M} UTC"


def span(runs: Sequence[PastRun]) -> str:
    days = dict.fromkeys(format_day(run.at) for run in (runs[0], runs[-1]))
    return f"{counted(len(runs), 'run')}, {' to '.join(days)}"


def run_label(run: PastRun) -> str:
    return f"{run.folder.name} (build {run.record.build})" if run.record.build else run.folder.name


def outcome(run: PastRun) -> str:
    return {0: "passed", 1: "failed"}.get(run.record.exit_code, "could not measure")


def remarks(run: PastRun) -> Iterator[str]:
    """Yield what sets a run apart from a plain green one."""
    record = run.record
    if record.stopped:
        yield record.stopped
    if run.kind == "rejudged":
        yield "Stored replies, judged again: no news of the model."
    if run.kind == "imported":
        yield "Imported answers, which have no date of their own: not drawn."
        yield from (f"{titles.title(gate)}: {words.estimate(gate)}." for gate in record.gates)
    elif red := dict.fromkeys(titles.title(gate) for gate in record.gates if gate.red):
        yield f"Red: {'; '.join(red)}."
    for model, names in record.mixed_models.items():
        yield f"Mixed models: {model} answered as {' and as '.join(names)}."


def verdict(point: Point) -> Text:
    """Return a point's verdict with its tone. Nothing in a run that stopped is green."""
    word = words.verdict(point.gate)
    if point.run.kind == "stopped":
        return Text(f"{word}, in an unfinished run", "bad" if point.gate.red else "unsure")
    return Text(word, words.tone(point.gate))


def notes(series: Series) -> Iterator[str]:
    """Yield what a gate's latest figure does not show: that it is stale, or waived."""
    if _dropped(series):
        yield f"Not in the latest run; last judged on {format_day(series.latest.run.at)}."
    if series.gate.waiver:
        yield f"Waived: {series.gate.waiver}"


def _dropped(series: Series) -> bool:
    return not series.current and series.latest.run.at <= series.timeline.latest.at


def describe_decay(series: Series, trend: Trend) -> str:
    first, last = trend.points[0], trend.points[-1]
    ends = [format_day(point.run.at) for point in (first, last)]
    if trend.ends_comparable:
        figures = (words.format_briefly(p.gate.estimate or 0, p.gate) for p in (first, last))
        ends = [f"{figure} on {end}" for figure, end in zip(figures, ends, strict=True)]
    sizes = [point.gate.n for point in trend.points]
    fewest = f"{min(sizes):,} to " if min(sizes) < max(sizes) else ""
    red = sum(point.gate.red for point in series.points if point.place >= first.place)
    seen = f"It failed in {counted(red, 'run')}" if red else "It never failed meanwhile"
    return (
        f"From {' to '.join(ends)}: a trend of "
        f"{words.format_change(trend.fall, trend.low, trend.high)}, over {len(sizes)} runs of "
        f"{fewest}{counted(max(sizes), 'item')}. {seen}; limit: {words.limit(series.gate)}."
    )


def grouped(timeline: Timeline) -> Iterator[tuple[str, list[tuple[str, Series]]]]:
    """Group the titled series by property, naming the set and prompt where there are several."""
    by_id = {replace(series.gate.job_id, model=""): series for series in timeline.series}
    for group, ids in titles.by_property(by_id).items():
        several = len({job.subject for job in ids}) > 1
        rows = []
        for job in ids:
            where = f" ({job.items}, {job.prompt})" if several else ""
            rows.append((titles.short_title(by_id[job].gate, ids) + where, by_id[job]))
        yield group, rows
