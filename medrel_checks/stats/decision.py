"""The one verdict rule, shared by every gate."""

from dataclasses import dataclass
from math import ceil, sqrt
from typing import Literal

from medrel_checks.stats.lazy import np
from medrel_checks.stats.means import share_interval
from medrel_checks.stats.schedule import Look
from medrel_checks.stats.statistic import Statistic, as_table
from medrel_checks.stats.values import TOLERANCE, ArrayLike, Interval, Limit, Verdict, at_most

MIN_ITEMS = 20
UNUSABLE_LIMIT = at_most(0.10)
SIGNIFICANT = 0.01
_MAX_MORE_ITEMS = 100_000

Reason = Literal[
    # Green.
    "proven",  # The whole interval is within the limit.
    "held",  # Of a case gate: no miss is confirmed, and few first askings missed.
    "excused",  # It is undecided, and of a kind that need not be proven.
    "outweighed",  # Many items are newly wrong, but significantly more are newly right.
    "revised",  # The check itself has changed, so its drift is shown but not gated.
    # Green, unless the run is strict.
    "within_limit",
    "noise",  # Beyond the limit, but not significant, and too few items stay lost.
    "baseline_passed",  # Not told apart from a baseline that is within the limit.
    # Red.
    "beyond_limit",
    "significant",  # Undecided, but worse than before by more than noise.
    "repeated",  # Undecided, but beyond the limit in two askings.
    "unconfirmed",  # Undecided, but beyond the limit, and no second asking says otherwise.
    "baseline_failed",
    "missed",  # Of a case gate.
    "must_pass",
    "unusable",
    "too_few",
    "strict",  # Green in any other run.
]
"""Why a gate is green or red."""
_GREEN: set[Reason] = {"proven", "held", "excused", "outweighed", "revised"}
_GREEN_UNLESS_STRICT: set[Reason] = {"within_limit", "noise", "baseline_passed"}


def cause_of(reason: Reason) -> Reason | None:
    """Return the reason if it means that the gate has no number to go by, else None."""
    return reason if reason in ("unusable", "too_few") else None


@dataclass(frozen=True)
class Decision:
    """What one look at a gate's scores shows."""

    verdict: Verdict
    reason: Reason
    interval: Interval | None  # None when no item was scored
    limit: Limit
    unusable: Interval | None = None  # None when no item was asked
    settled: bool = True  # asking may stop at this look
    more_items: int | None = None  # about how many would decide; None if decided or hopeless
    p: float | None = None  # drift gates: one-sided p of the worsening

    @property
    def cause(self) -> Reason | None:
        return cause_of(self.reason)

    def green(self, strict: bool) -> bool:
        """Whether the gate's test passes."""
        return self.reason in _GREEN or (self.reason in _GREEN_UNLESS_STRICT and not strict)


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
        return Decision("fail", "unusable", interval, limit, share, p=p)

    too_few = interval is None or interval.n < MIN_ITEMS
    too_unusable = share is not None and not UNUSABLE_LIMIT.allows(share.estimate)
    verdict = number
    if number == "pass" and (too_few or replies != "pass"):
        verdict = "inconclusive"
    reason: Reason = "beyond_limit"
    if too_few:
        reason = "too_few"
    elif too_unusable and number != "fail":
        reason = "unusable"
    elif interval and limit.allows(interval.estimate):
        reason = "proven" if verdict == "pass" else "within_limit"
    elif number == "inconclusive" and p is not None:
        reason = "significant" if p < SIGNIFICANT else "noise"
    return Decision(
        verdict,
        reason,
        interval,
        limit,
        share,
        settled=look.last or (verdict != "inconclusive" and replies == "pass" and not too_few),
        more_items=_more_items(interval, limit, share) if verdict == "inconclusive" else None,
        p=p,
    )


def _more_items(interval: Interval | None, limit: Limit, share: Interval | None) -> int | None:
    """Estimate how many more items would decide, if the rates seen so far hold."""
    if interval is None:
        return None
    growth = max(_growth(interval, limit), MIN_ITEMS / interval.n)
    # A number that is heading for a fail need not wait for the share of unusable replies.
    if share and limit.allows(interval.estimate):
        growth = max(growth, _growth(share, UNUSABLE_LIMIT))
    more = (growth - 1) * max(interval.n, share.n if share else 0)
    if more > _MAX_MORE_ITEMS:
        return None
    unit: int = 10 ** max(len(str(int(more))) - 2, 0)  # two digits are all that the guess can bear
    return max(1, ceil(more / unit - TOLERANCE) * unit)


def _growth(interval: Interval, limit: Limit) -> float:
    """Return the factor by which the sample must grow for the interval to clear the limit."""
    if limit.verdict(interval) != "inconclusive":
        return 1.0
    distance = max(abs(limit.value - interval.estimate), TOLERANCE)
    below, above = interval.estimate - interval.low, interval.high - interval.estimate
    towards = above if limit.value > interval.estimate else below
    # The width common to both sides shrinks with the root of n; the lopsided rest, with n itself.
    even = min(below, above)
    root = (even + sqrt(even**2 + 4 * distance * (towards - even))) / (2 * distance)
    return root**2 if distance > TOLERANCE else float("inf")
