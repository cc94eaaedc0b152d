"""Slow decay: a gate whose figure trends towards its bad side. docs/history.md has the rule."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from medrel_checks.report.history.timelines import Point, Series, Timeline

WINDOWS = (30, 90)
MIN_RUNS = 5
ALPHA = 0.002
"""The false-alarm rate that a model's gates share. It is small, as every night tests again."""
MIN_FALL, MIN_ITEMS_LOST = 0.01, 6
"""A new version that is as good as the old still loses a few of any 72 items."""


@dataclass(frozen=True)
class Trend:
    points: Sequence[Point]
    fall: float
    """The change along the fitted line, from the first point to the last. Positive is worse."""
    low: float
    high: float
    p: float

    @property
    def ends_comparable(self) -> bool:
        """Whether the first and last figures are on the same questions, and so comparable."""
        first, last = self.points[0], self.points[-1]
        alike = _conditions(first, whole=True) == _conditions(last, whole=True)
        return alike and first.gate.sample.asked == last.gate.sample.asked


def decays(timeline: Timeline) -> list[tuple[Series, Trend]]:
    """Return the gates that decay. A gate's own warning replaces those of its drift gates."""
    found = []
    for series in timeline.series:
        points = usable_points(series)
        sizes = dict.fromkeys(min(size, len(points)) for size in WINDOWS)
        alpha = ALPHA / len(timeline.series) / len(sizes)
        trends = (fit_trend(points[-size:]) for size in sizes)
        if significant := [t for t in trends if t and t.p < alpha and _is_large_enough(t)]:
            found.append((series, significant[0]))
    warned = {(s.gate.id, s.gate.items, s.gate.prompt) for s, _ in found}
    return [
        (series, trend)
        for series, trend in found
        if not series.gate.drift
        or (series.gate.parent, series.gate.items, series.gate.prompt) not in warned
    ]


def has_enough_runs(series: Series) -> bool:
    return fit_trend(usable_points(series)[-max(WINDOWS) :]) is not None


def usable_points(series: Series) -> list[Point]:
    """Return the points that are fresh evidence on the model."""
    points: list[Point] = []
    for point in _without_incidents(series.points):
        _, run, gate = point
        scored = gate.n and not gate.cause and gate.reason != "revised"
        earlier = ((other.gate.estimate, other.gate.n) for other in points)
        repeated = run.record.reused and (gate.estimate, gate.n) in earlier
        if run.kind == "measured" and scored and not repeated:
            points.append(point)
    return points


def _without_incidents(points: Sequence[Point]) -> list[Point]:
    """Drop failures that later cleared: they had their alarm, and would hide a trend."""
    kept, passed_later = [], set()
    for point in reversed(points):
        record, own = point.run.record, point.gate
        ids = own.job_id, replace(own.job_id, against=own.against or "baseline")
        family = [gate for gate in record.gates if gate.job_id in ids]
        terms = record.baseline, record.baseline_date, record.strict, *(g.limit for g in family)
        green = all(gate.green for gate in family)
        if green or terms not in passed_later:
            kept.append(point)
        if green and point.run.kind == "measured":
            passed_later.add(terms)
    return kept[::-1]


def fit_trend(points: Sequence[Point]) -> Trend | None:
    """Fit one slope to all the runs, with an intercept for each group measured alike.

    The noise is read from the scatter about that line. A gate's interval is no guide to it: that
    is mostly the luck of the questions, which the nights share.
    """
    most = max((point.gate.sample.asked for point in points), default=0)
    keys = [_conditions(point, whole=point.gate.sample.asked == most) for point in points]
    groups = np.array([keys.index(key) for key in keys])
    freedom = len(points) - len(set(keys)) - 1
    if freedom < MIN_RUNS - 2:
        return None
    x = np.arange(len(points), dtype=float)
    y = np.array([point.worsening for point in points])
    weight = np.array([point.gate.n for point in points], dtype=float)
    for group in set(groups):
        members = groups == group
        x[members] -= x[members].mean()
        y[members] -= y[members].mean()
        # Not each run's own n, which depends on its luck.
        weight[members] = weight[members].mean()
    spread = weight @ x**2
    slope = weight @ (x * y) / spread
    # A figure moves by whole items, so a perfect line is no more exact than that rounding.
    noise = max(weight @ (y - slope * x) ** 2 / freedom, np.mean(1 / weight) / 12)
    error, steps = np.sqrt(noise / spread), len(points) - 1
    margin = stdtrit(freedom, 0.975) * error
    fall, low, high = (float(steps * (slope + side * margin)) for side in (0, -1, 1))
    return Trend(points, fall, low, high, float(stdtr(freedom, -slope / error)))


def _conditions(point: Point, *, whole: bool) -> Hashable:
    """Return the conditions that move a gate's figure though the model stays the same."""
    record, gate = point.run.record, point.gate
    item_set = record.item_sets.get(gate.items)
    questions = str(item_set.get("hash")) if isinstance(item_set, dict) else None
    versions = record.versions.get("medrel-checks"), record.versions.get("reader")
    scoring = gate.statistic, gate.limit.good, record.judge, record.similarity, versions
    # These decide where asking stops, and so which of the questions the figure is about.
    stopping = record.baseline, record.baseline_date, gate.limit, bool(gate.waiver), record.strict
    if gate.drift:
        return questions, record.seed, scoring, stopping, record.reference, record.reference_date
    return questions, record.seed, scoring, None if whole else stopping


def _is_large_enough(found: Trend) -> bool:
    recovered = found.ends_comparable and found.points[-1].worsening <= found.points[0].worsening
    items = float(np.median([point.gate.n for point in found.points]))
    return found.fall >= max(MIN_FALL, MIN_ITEMS_LOST / items) and not recovered
