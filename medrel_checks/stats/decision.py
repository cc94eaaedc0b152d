"""The one verdict rule, shared by every gate."""

from dataclasses import dataclass
from math import ceil, sqrt
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from medrel_checks.stats.means import share_interval
from medrel_checks.stats.schedule import Look
from medrel_checks.stats.statistic import Statistic, as_table
from medrel_checks.stats.values import TOLERANCE, Interval, Limit, Verdict, at_most

MIN_ITEMS = 20
UNUSABLE_LIMIT = at_most(0.10)
SIGNIFICANT = 0.01
_HOPELESS = 100_000

Cause = Literal["unusable", "too_few"]


@dataclass(frozen=True)
class Decision:
    """What one look at a gate's scores shows."""

    verdict: Verdict
    interval: Interval | None  # None when no item was scored
    limit: Limit
    unusable: Interval | None = None  # None when no item was asked
    cause: Cause | None = None  # why the gate is red, when its number is not the reason
    settled: bool = True  # asking may stop at this look
    more_items: int | None = None  # about how many would decide; None if decided or hopeless
    p: float | None = None  # drift gates: one-sided p of the worsening
    warning: bool = False  # over its limit, but excused by gains
    acceptable: bool = False  # green unless the run is strict
    excused: bool = False  # green even when the run is strict
    held: float | None = None  # the baseline's number, where the gate keeps that one's colour

    def green(self, strict: bool) -> bool:
        """Whether the gate's test passes."""
        return self.verdict == "pass" or self.excused or (self.acceptable and not strict)


def decide(
    statistic: Statistic, scores: ArrayLike, unusable: ArrayLike, limit: Limit, look: Look
) -> Decision:
    """Judge a gate.

    `scores` has a row for each scored item. `unusable` has, for each asked item, the share of its
    replies that were unusable.
    """
    table = as_table(scores)
    interval = statistic.interval(table, look.alpha) if len(table) else None
    return apply_rule(interval, unusable, limit, look)


def apply_rule(
    interval: Interval | None, unusable: ArrayLike, limit: Limit, look: Look, p: float | None = None
) -> Decision:
    """Judge an interval. With `p`, an estimate over the limit is red only if it is significant."""
    shares = np.asarray(unusable, dtype=float)
    share = share_interval(shares, look.alpha) if len(shares) else None
    replies = UNUSABLE_LIMIT.verdict(share) if share else "pass"
    number = limit.verdict(interval) if interval else "inconclusive"
    if replies == "fail":
        return Decision("fail", interval, limit, share, "unusable", p=p)

    too_few = interval is None or interval.n < MIN_ITEMS
    too_unusable = share is not None and not UNUSABLE_LIMIT.allows(share.estimate)
    verdict = number
    if number == "pass" and (too_few or replies != "pass"):
        verdict = "inconclusive"
    cause: Cause | None = None
    if too_few:
        cause = "too_few"
    elif too_unusable and number != "fail":
        cause = "unusable"
    within = interval is not None and limit.allows(interval.estimate)
    maybe_noise = number == "inconclusive" and p is not None and p >= SIGNIFICANT
    return Decision(
        verdict,
        interval,
        limit,
        share,
        cause,
        settled=look.last or (verdict != "inconclusive" and replies == "pass" and not too_few),
        more_items=_more_items(interval, limit, share) if verdict == "inconclusive" else None,
        p=p,
        acceptable=cause is None and (within or maybe_noise),
    )


def _more_items(interval: Interval | None, limit: Limit, share: Interval | None) -> int | None:
    """How many more items to ask, if the estimates and the share of scored items hold."""
    if interval is None:
        return None
    growth = max(_growth(interval, limit), MIN_ITEMS / interval.n)
    # A number that is heading for a fail need not wait for the share of unusable replies.
    if share and limit.allows(interval.estimate):
        growth = max(growth, _growth(share, UNUSABLE_LIMIT))
    more = (growth - 1) * max(interval.n, share.n if share else 0)
    if more > _HOPELESS:
        return None
    unit: int = 10 ** max(len(str(int(more))) - 2, 0)  # two digits are all that the guess can bear
    return max(1, ceil(more / unit - TOLERANCE) * unit)


def _growth(interval: Interval, limit: Limit) -> float:
    """The factor by which the sample must grow for the interval to clear the limit."""
    if limit.verdict(interval) != "inconclusive":
        return 1.0
    distance = max(abs(limit.value - interval.estimate), TOLERANCE)
    below, above = interval.estimate - interval.low, interval.high - interval.estimate
    towards = above if limit.value > interval.estimate else below
    # The width common to both sides shrinks with the root of n; the lopsided rest, with n itself.
    even = min(below, above)
    root = (even + sqrt(even**2 + 4 * distance * (towards - even))) / (2 * distance)
    return root**2 if distance > TOLERANCE else float("inf")
