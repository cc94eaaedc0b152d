"""A report directory's history, in the words that the terminal, the page and the JSON share."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from medrel_checks.report import titles, words
from medrel_checks.report.document import Tone
from medrel_checks.report.history.decay import FEWEST_RUNS, Trend, can_tell, decays
from medrel_checks.report.history.lines import Line, Point, Series, lines_of
from medrel_checks.report.history.runs import Night, Unread, read_runs
from medrel_checks.run.gate_json import to_json
from medrel_checks.text import counted

NEXT = (
    "See whether the fall follows a change of model or prompt, and ask an engineer for the answers "
    "that were lost. Do not record the baseline again until it is explained."
)
_KINDS = {
    "rejudged": "Stored replies, judged again: no news of the model.",
    "imported": "Imported answers, which have no date of their own: not drawn.",
}


@dataclass(frozen=True)
class Decay:
    line: Line
    series: Series
    trend: Trend

    @property
    def title(self) -> str:
        return titles.title(self.series.gate)

    @property
    def text(self) -> str:
        trend, gate = self.trend, self.series.gate
        first, last = trend.points[0], trend.points[-1]
        ends = (
            f"{words.briefly(p.gate.estimate or 0, p.gate)} on {day(p.night.at)}"
            if trend.ends_alike
            else day(p.night.at)
            for p in (first, last)
        )
        sizes = [point.gate.n for point in trend.points]
        fewest = f"{min(sizes):,} to " if min(sizes) < max(sizes) else ""
        red = sum(p.gate.red for p in self.series.points if p.place >= first.place)
        seen = f"It failed in {counted(red, 'run')}" if red else "It never failed meanwhile"
        return (
            f"From {' to '.join(ends)}: a trend of "
            f"{words.worsening(trend.fall, trend.low, trend.high)}, over {len(sizes)} runs of "
            f"{fewest}{counted(max(sizes), 'item')}. {seen}; allowed: {words.limit(gate)}."
        )


@dataclass(frozen=True)
class History:
    folder: Path
    nights: Sequence[Night]
    unread: Sequence[Unread]

    @classmethod
    def of(cls, folder: Path) -> "History":
        return cls(folder, *read_runs(folder))

    @cached_property
    def lines(self) -> list[Line]:
        return lines_of(self.nights)

    @cached_property
    def decays(self) -> list[Decay]:
        return [Decay(line, *found) for line in self.lines for found in decays(line)]

    def decays_in(self, series: Series) -> bool:
        return any(decay.series is series for decay in self.decays)

    @property
    def lost(self) -> list[Unread]:
        """Runs without a verdict that may be later than every run with one."""
        last = max((line.latest.at for line in self.lines), default=None)
        return [u for u in self.unread if u.is_run and not (last and u.at and u.at < last)]

    @property
    def headline(self) -> tuple[str, str]:
        """Its tone and its words. It is good only if nothing is amiss."""
        codes = [line.latest.record.exit_code for line in self.lines]
        latest = "A model's latest run" if codes[1:] else "The latest run"
        faults = {
            f"{latest} failed": 1 in codes,
            f"{latest} could not measure": bool(set(codes) - {0, 1}),
            "Stored replies failed when judged again": any(
                line.nights[-1] is not line.latest and line.nights[-1].record.exit_code
                for line in self.lines
            ),
            "A run left no readable verdict": bool(self.lost),
            f"Slow decay in {counted(len(self.decays), 'gate')}": bool(self.decays),
        }
        if said := [fault for fault, found in faults.items() if found]:
            return "bad" if 1 in codes else "unsure", ". ".join(said)
        if not codes:
            return "unsure", "No runs to follow"
        if all(line.latest.kind == "rejudged" for line in self.lines):
            return "unsure", "No run asked a model"
        return "good", "Each model's latest run passed" if codes[1:] else "The latest run passed"

    def watch(self, line: Line) -> str:
        """How far the lack of a warning can be trusted."""
        blind = sum(not can_tell(series) for series in line.series)
        few = f"that takes {FEWEST_RUNS} runs measured alike"
        if blind == len(line.series):
            return f"Too early to tell of slow decay: {few}."
        warned = any(decay.line is line for decay in self.decays)
        said = "No other slow decay was found." if warned else "No slow decay was found."
        return f"{said} Too early to tell for {counted(blind, 'gate')}: {few}." if blind else said

    def as_json(self) -> dict[str, Any]:
        runs = [
            {
                "run": night.record.run,
                "started": night.record.started,
                "folder": night.folder.name,
                "kind": night.kind,
                **{key: getattr(night.record, key) for key in _FACTS},
                "served_models": {model: night.served(model) for model in night.models},
                "changes": [
                    {"model": line.runs[mark.place][1], "of": mark.change, "text": mark.text}
                    for line in self.lines
                    for mark in line.marks
                    if line.runs[mark.place][0] is night
                ],
                "gates": list(map(to_json, night.record.gates)),
            }
            for night in self.nights
        ]
        decay = [
            {
                **found.series.gate.names,
                "runs": [point.night.record.run for point in found.trend.points],
                "worsening": found.trend.fall,
                **{key: getattr(found.trend, key) for key in ("low", "high", "p")},
            }
            for found in self.decays
        ]
        unread = [
            {"folder": u.folder.name, "started": u.at and u.at.isoformat(), "reason": u.reason}
            for u in self.unread
        ]
        return {"runs": runs, "decay": decay, "unread": unread}


_FACTS = ("build", "exit_code", "stopped", "baseline", "baseline_date", "judged_by_hash")


def day(at: datetime) -> str:
    return f"{at.day} {at:%b %Y}"


def moment(at: datetime) -> str:
    return f"{day(at)}, {at:%H:%M} UTC"


def span(nights: Sequence[Night]) -> str:
    days = dict.fromkeys(day(night.at) for night in (nights[0], nights[-1]))
    return f"{counted(len(nights), 'run')}, {' to '.join(days)}"


def named(night: Night) -> str:
    build = night.record.build
    return f"{night.folder.name} (build {build})" if build else night.folder.name


def outcome(night: Night) -> str:
    return {0: "passed", 1: "failed"}.get(night.record.exit_code, "could not measure")


def tally(line: Line) -> str:
    counts = Counter(outcome(night) for night in line.nights if night.kind != "rejudged")
    said = ", ".join(f"{number:,} {state}" for state, number in counts.items())
    dropped = sum(s.gate.red and s.latest.night.at < line.latest.at for s in line.series)
    sentences = [f"Of its runs, {said}."] if counts.total() > 1 else []
    if dropped:
        sentences.append(f"The latest left out {counted(dropped, 'gate')} that had failed.")
    return " ".join(sentences)


def tone(point: Point) -> Tone:
    """Nothing in a run that stopped is green."""
    return (
        "unsure" if point.night.kind == "stopped" and not point.gate.red else words.tone(point.gate)
    )


def verdict(point: Point) -> str:
    said = words.verdict(point.gate)
    return f"{said}, in an unfinished run" if point.night.kind == "stopped" else said


def remarks(night: Night) -> Iterator[str]:
    """What sets a run apart from a plain green night."""
    record = night.record
    if record.stopped:
        yield record.stopped
    if night.kind in _KINDS:
        yield _KINDS[night.kind]
    if night.kind == "imported":
        yield from (f"{titles.title(gate)}: {words.estimate(gate)}." for gate in record.gates)
    elif red := dict.fromkeys(titles.title(gate) for gate in record.gates if gate.red):
        yield f"Red: {'; '.join(red)}."
    for model, names in record.mixed_models.items():
        yield f"Mixed models: {model} answered as {' and as '.join(names)}."


def notes(line: Line, series: Series) -> Iterator[str]:
    """What the latest figure of a gate does not tell."""
    if series.latest.night is not line.latest and series.latest.night.at <= line.latest.at:
        yield f"Not in the latest run; last judged on {day(series.latest.night.at)}."
    if series.gate.waiver:
        yield f"Waived: {series.gate.waiver}"


def grouped(line: Line) -> dict[str, list[tuple[str, Series]]]:
    """By property, each gate under its title, with the set and prompt where there are several."""
    by_gate = {replace(s.gate, model="").job_id: s for s in line.series}
    groups = {}
    for group, ids in titles.by_property(by_gate).items():
        its = [by_gate[job] for job in ids]
        gates = [series.gate for series in its]
        several = len({(gate.items, gate.prompt) for gate in gates}) > 1
        groups[group] = [
            (
                titles.short_title(g, gates) + (f" ({g.items}, {g.prompt})" if several else ""),
                series,
            )
            for g, series in zip(gates, its, strict=True)
        ]
    return groups
