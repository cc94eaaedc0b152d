"""Runs sorted into one timeline a model, with each gate's points and what changed on the way."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from medrel_checks.gates.result import Result
from medrel_checks.report import words
from medrel_checks.report.history.runs import PastRun
from medrel_checks.text import counted

_CRITERIA = {"strict": "--strict", "items": "the questions", "prompts": "the prompt"}


class Point(NamedTuple):
    place: int
    """The index of the run in its timeline."""
    run: PastRun
    gate: Result

    @property
    def worsening(self) -> float:
        """The gate's figure, signed so that more is worse."""
        return (self.gate.estimate or 0.0) * (-1 if self.gate.limit.good == "high" else 1)


class Change(NamedTuple):
    place: int
    of: Literal["model", "baseline", "reference", "criteria"]
    text: str


@dataclass(frozen=True, eq=False)
class Series:
    """One gate's points, on one question set and prompt."""

    timeline: "Timeline"
    points: Sequence[Point]

    @property
    def latest(self) -> Point:
        """The last point, leaving aside old replies judged again, which are no news."""
        return max(self.points, key=lambda point: (point.run.kind != "rejudged", point.place))

    @property
    def gate(self) -> Result:
        return self.latest.gate

    @property
    def current(self) -> bool:
        return self.latest.run is self.timeline.latest


@dataclass(frozen=True)
class Timeline:
    runs: Sequence[PastRun]
    models: Sequence[str]
    """The name that the model had in each run."""

    @property
    def name(self) -> str:
        return ", then ".join(dict.fromkeys(self.models))

    @property
    def latest(self) -> PastRun:
        return max(reversed(self.runs), key=lambda run: run.kind != "rejudged")

    @cached_property
    def series(self) -> list[Series]:
        points = defaultdict(list)
        for place, run in enumerate(self.runs):
            for gate in (gate for gate in run.record.gates if gate.model == self.models[place]):
                points[gate.id, gate.items, gate.prompt].append(Point(place, run, gate))
        return [Series(self, series) for series in points.values()]

    @cached_property
    def changes(self) -> list[Change]:
        found = [*self._models(), *self._versions("baseline"), *self._versions("reference")]
        return sorted([*found, *self._criteria()], key=lambda change: change.place)

    def _models(self) -> Iterator[Change]:
        name, served = self.models[0], ""
        for place, (run, model) in enumerate(zip(self.runs, self.models, strict=True)):
            if model != name:
                yield Change(place, "model", f"The model changed from {name} to {model}.")
            now = "" if run.kind == "rejudged" else " and ".join(run.served(model))
            if now and served and now != served and (served, now) != (name, model):
                yield Change(place, "model", f"The served model changed from {served} to {now}.")
            name, served = model, now or served

    def _versions(self, kind: Literal["baseline", "reference"]) -> Iterator[Change]:
        name = date = None
        for place, run in enumerate(self.runs):
            now, dated = run.record.version(kind)
            if kind == "baseline" and run.record.recorded:
                yield Change(place, kind, f"The baseline {now} was recorded from this run.")
                dated = run.record.started
            elif place and now != name:
                text = f"The {kind} changed from {name or 'none'} to {now or 'none'}."
                yield Change(place, kind, text)
            elif date and dated and date != dated:
                yield Change(place, kind, f"The {kind} {now} was recorded again, on {dated[:10]}.")
            name, date = now, dated or (date if now == name else None)

    def _criteria(self) -> Iterator[Change]:
        before: dict[bool, PastRun] = {}
        # A stopped run's criteria cover only the gates that it decided.
        for place, run in (pair for pair in enumerate(self.runs) if pair[1].kind != "stopped"):
            changes: list[str] = []
            # A recording has no drift gates, so these are compared between the other runs.
            for drift in (False,) if run.record.recorded else (False, True):
                changes += _differences(before.get(drift, run), run, drift=drift)
                before[drift] = run
            if changes:
                yield Change(place, "criteria", f"The criteria changed: {'; '.join(changes)}.")


def _differences(before: PastRun, now: PastRun, *, drift: bool) -> Iterator[str]:
    """Describe the changed criteria of the drift gates, or else of everything else."""
    old, new = (
        {(g.id, g.items): g for g in run.record.gates if g.drift == drift} for run in (before, now)
    )
    for was, gate in ((old[key], new[key]) for key in new if key in old):
        if was.limit != gate.limit:
            yield f"{gate.id} allows {words.limit(gate)}, not {words.limit(was)}"
        if was.waiver != gate.waiver and not (was.cause or gate.cause):
            yield f"the waiver of {gate.id}"
    for keys, text in ((new.keys() - old.keys(), "more"), (old.keys() - new.keys(), "fewer")):
        if keys:
            yield counted(len(keys), f"{text} drift gate" if drift else f"{text} gate")
    first, second = before.record.judged_by, now.record.judged_by
    if first and second and not drift:
        yield from (text for part, text in _CRITERIA.items() if first.get(part) != second.get(part))


def timelines_of(runs: Sequence[PastRun]) -> list[Timeline]:
    """Group the runs by model. The model that ran last comes first.

    A model that takes over from another against the same baseline continues its timeline, since
    small losses add up from one version to the next. Models whose runs alternate stay apart.
    """
    by_model = defaultdict(list)
    for place, run in enumerate(runs):
        for model in run.models if run.kind != "imported" else ():
            by_model[model].append((place, model))
    chains: list[list[tuple[int, str]]] = []
    for own in by_model.values():
        first, name = own[0][0], runs[own[0][0]].record.baseline
        ended = [c for c in chains if c[-1][0] < first and runs[c[-1][0]].record.baseline == name]
        if name and ended:
            max(ended, key=lambda chain: chain[-1]).extend(own)
        else:
            chains.append(own)
    chains.sort(key=lambda chain: -chain[-1][0])
    return [Timeline([runs[n] for n, _ in chain], [name for _, name in chain]) for chain in chains]
