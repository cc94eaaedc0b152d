"""The rules of a run with a baseline: stopping early, and whether an undecided gate is red.

Scores have a row for each item in the order of asking, of NaN if it was not scored. `old` may be
longer than `new`. Rights have a column for each asking of the plain question, of NaN if not asked.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from medrel_checks.stats.askings import Askings
from medrel_checks.stats.decision import Decision, Reason, apply_rule
from medrel_checks.stats.lazy import np
from medrel_checks.stats.means import Rate
from medrel_checks.stats.schedule import Look
from medrel_checks.stats.screen import INTERVAL_SHARE, Screen, tightest_bound
from medrel_checks.stats.significance import exact_sign_flip
from medrel_checks.stats.statistic import Statistic, as_table
from medrel_checks.stats.values import (
    TOLERANCE,
    ArrayLike,
    Direction,
    Floats,
    Interval,
    Limit,
    at_most,
)

ACCURACY_ALARMS, SLICE_ALARMS, OTHER_ALARMS = 0.005, 0.002, 0.003
"""How the night's 1% of false alarms is shared. The other gates divide theirs equally."""
MIN_ALARM_SHARE = 0.5
"""The share of its limit that an undecided worsening must reach."""
WORTH_ASKING_AGAIN, SUSPICIOUS_P = 0.3, 0.15
CHANGED_P = 0.001
"""Below this, a model is no longer taken for the baseline's when a gate is undecided."""
SMALLEST_SLICE = 10


def decide_drift(
    statistic: Statistic,
    old: ArrayLike,
    new: ArrayLike,
    unusable: ArrayLike,
    good: Direction,
    limit: float,
    look: Look,
    screen: Screen | None = None,
) -> Decision:
    """Judge how much a gate's number worsened; `good` is that gate's good side.

    A `screen` may also pass it. On a night, `resolve_inconclusive` follows.
    """
    before, now = _scored_both_times(old, new)
    if not len(now):
        return apply_rule(None, unusable, at_most(limit), look)
    sides = (now, before) if good == "high" else (before, now)
    interval = statistic.change(*sides, look.alpha)
    if screen and at_most(limit).verdict(interval) == "pass":
        interval = statistic.change(*sides, INTERVAL_SHARE * look.alpha)
    if screen and interval.estimate <= limit < interval.high and screen.no_worse(new, limit):
        high = tightest_bound(lambda x: screen.no_worse(new, x), limit, max(interval.estimate, 0))
        interval = replace(interval, high=high)
    return apply_rule(interval, unusable, at_most(limit), look, statistic.p_increase(*sides))


def resolve_inconclusive(
    decision: Decision,
    alarms: float,
    askings: Askings,
    fall: "Fall | None" = None,
    enough: float = MIN_ALARM_SHARE,
) -> Decision:
    """Make an undecided drift gate green or red.

    It is red if its worsening is significant and `enough` of its limit, or if it is beyond the
    limit and holds in both `askings`.

    `alarms` is the gate's share of the night's false alarms. `fall` stands for the decision's own
    figures where more askings have measured them better.
    """
    if not _undecided(decision) or decision.green(strict=True):
        return decision
    assert decision.interval
    size, p = (fall.size, fall.p) if fall else (decision.interval.estimate, decision.p)
    if p is not None and p < alarms and size >= enough * decision.limit.value - TOLERANCE:
        return replace(decision, reason="significant", p=p)
    if decision.limit.allows(decision.interval.estimate):
        return replace(decision, reason="within_limit", p=p)
    return replace(decision, reason=askings.finding(decision.limit.value) or "noise", p=p)


def decide_with_baseline(
    statistic: Statistic,
    old: ArrayLike,
    new: ArrayLike,
    unusable: ArrayLike,
    limit: Limit,
    look: Look,
    screen: Screen | None,
    *,
    drift_limit: float | None,
    waived: bool = False,
) -> Decision:
    """Judge a gate against its own limit, with a baseline's help.

    While it is undecided, and proven to be within `drift_limit` of the baseline, it passes or fails
    as that does. A model near its limit takes every item to prove little, so it may then stop.
    With None, for a strict run, it takes no verdict from the baseline and goes on to the end.
    """
    before, now = (table[~np.isnan(table).any(axis=1)] for table in map(as_table, (old, new)))
    if not len(now):
        return apply_rule(None, unusable, limit, look)
    interval = statistic.interval(now, look.alpha)
    if screen and limit.verdict(interval) == "pass":
        interval = statistic.interval(now, INTERVAL_SHARE * look.alpha)
    spans = limit.allows(interval.estimate) and limit.verdict(interval) != "pass"
    if screen and spans and screen.within(new, limit):
        bound = tightest_bound(
            lambda x: screen.within(new, Limit(x, limit.good)), limit.value, interval.estimate
        )
        low, high = (bound, interval.high) if limit.good == "high" else (interval.low, bound)
        interval = replace(interval, low=low, high=high)
    decision = apply_rule(interval, unusable, limit, look)
    first, second = _scored_both_times(old, new)
    if drift_limit is None or not _undecided(decision) or not len(first):
        return decision
    if min(statistic.p_increase(first, second), statistic.p_increase(second, first)) < CHANGED_P:
        return decision
    number = statistic.estimate(before)
    green = limit.allows(number)
    near = abs(number - limit.value) < drift_limit if green else waived
    if not decision.settled and not (screen and near):
        return decision
    drift = decide_drift(statistic, old, new, unusable, limit.good, drift_limit, look, screen)
    if drift.verdict != "pass":
        return decision
    return replace(decision, reason="baseline_passed" if green else "baseline_failed", settled=True)


def _undecided(decision: Decision) -> bool:
    interval = decision.interval
    return bool(
        interval and not decision.cause and decision.limit.verdict(interval) == "inconclusive"
    )


def _scored_both_times(old: ArrayLike, new: ArrayLike) -> tuple[Floats, Floats]:
    second = as_table(new)
    first = as_table(old)[: len(second)]
    both = ~(np.isnan(first).any(axis=1) | np.isnan(second).any(axis=1))
    return first[both], second[both]


@dataclass(frozen=True)
class Fall:
    """Accuracy lost, over the askings that both versions have of each item."""

    size: float
    p: float

    @classmethod
    def of(cls, old: ArrayLike, new: ArrayLike) -> "Fall":
        """Measure the fall over two askings. As many on each side keeps the test exact."""
        losses = np.nanmean(as_table(old) - as_table(new), axis=1)
        return cls(float(losses.mean()), exact_sign_flip(np.rint(2 * losses)))

    def is_unclear(self, limit: float, alarms: float) -> bool:
        """Whether a second asking could change whether an undecided gate is red."""
        certain = self.p < alarms / 10 and self.size >= limit
        return self.size >= WORTH_ASKING_AGAIN * limit and self.p < SUSPICIOUS_P and not certain


@dataclass(frozen=True)
class SliceDrift:
    """How much one slice's accuracy worsened."""

    interval: Interval
    fall: Fall
    red: Reason | None
    """Why it is red, if so."""
    unclear: bool
    """All its items are worth a second asking."""


def decide_slices(
    old: ArrayLike,
    new: ArrayLike,
    slices: Sequence[Sequence[int]],
    unusable: ArrayLike,
    limit: float,
    alarms: float,
    look: Look,
) -> tuple[Decision, list[SliceDrift]]:
    """Judge the worst slice, given the rights and each slice's rows, paying for their number.

    Small slices can rarely be proven, so an undecided gate is green even in a strict run.
    """
    before, now, k = as_table(old), as_table(new), len(slices)
    found = []
    for rows in slices:
        first, second = before[rows, 0], now[rows, 0]
        # To show that all are small takes no correction; to show that one is large does.
        low = Rate().change(second, first, look.alpha / k).low
        interval = replace(Rate().change(second, first, look.alpha), low=low)
        fall, verdict = Fall.of(before[rows], now[rows]), at_most(limit).verdict(interval)
        alarming = fall.p < alarms / k and fall.size >= MIN_ALARM_SHARE * limit - TOLERANCE
        undecided = verdict == "inconclusive"
        red: Reason | None = "beyond_limit" if verdict == "fail" else None
        if undecided:
            askings = Askings.from_correctness(before[rows], now[rows])
            red = "significant" if alarming else askings.finding(limit)
        unclear = undecided and fall.is_unclear(limit, alarms / k)
        found.append(SliceDrift(interval, fall, red, unclear))
    worst = max(found, key=lambda d: (bool(d.red), d.red != "unconfirmed", d.interval.estimate))
    lows, highs = zip(*((d.interval.low, d.interval.high) for d in found), strict=True)
    interval = Interval.around(worst.interval.estimate, max(lows), max(highs), len(now))
    decision = apply_rule(interval, unusable, at_most(limit), look, min(1, k * worst.fall.p))
    if decision.verdict == "inconclusive" and not decision.cause:
        decision = replace(decision, reason=worst.red or "excused")
    return replace(decision, more_items=None), found
