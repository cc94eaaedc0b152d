"""Statistics that are the mean of one value per item."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from medrel_checks.stats.bounds import Sums, mean_bounds, paired_bounds, rate_bounds
from medrel_checks.stats.lazy import np, special
from medrel_checks.stats.significance import mcnemar, sign_flip
from medrel_checks.stats.statistic import Statistic, as_table, require_binary, require_shares
from medrel_checks.stats.values import ArrayLike, Direction, Floats, Interval


@dataclass(frozen=True)
class Rate(Statistic):
    """The share of items that score 1, or the mean of scores from 0 to 1. One column."""

    name: ClassVar[str] = "rate"

    def per_item(self, scores: ArrayLike) -> Floats:
        return as_table(scores)[:, 0]

    def interval(self, scores: ArrayLike, alpha: float) -> Interval:
        return share_interval(self.per_item(scores), alpha)

    def change(self, old: ArrayLike, new: ArrayLike, alpha: float) -> Interval:
        changes = self.per_item(new) - self.per_item(old)
        if _is_binary(old) and _is_binary(new):
            return _paired_interval(changes, alpha)
        return mean_interval(changes, -1, 1, alpha)

    def p_increase(self, old: ArrayLike, new: ArrayLike) -> float:
        changes = self.per_item(new) - self.per_item(old)
        if _is_binary(changes**2):
            return mcnemar(*_count_moves(changes), "greater")
        return float(sign_flip(Sums.of(changes), step=np.abs(changes).max()))

    def harms(self, scores: ArrayLike, good: Direction) -> Floats | None:
        values = self.per_item(scores)[:, None]
        return 1 - values if good == "high" else values

    def objection(self, row: Sequence[float]) -> str | None:
        return require_shares(row[:1])


class _Difference(Statistic):
    """The first column minus the second: between -1 and 1, so a change is between -2 and 2."""

    def per_item(self, scores: ArrayLike) -> Floats:
        table = as_table(scores)
        return table[:, 0] - table[:, 1]

    def change(self, old: ArrayLike, new: ArrayLike, alpha: float) -> Interval:
        return mean_interval(self.per_item(new) - self.per_item(old), -2, 2, alpha)

    def p_increase(self, old: ArrayLike, new: ArrayLike) -> float:
        changes = self.per_item(new) - self.per_item(old)
        return float(sign_flip(Sums.of(changes), step=min(1.0, np.abs(changes).max())))

    def harms(self, scores: ArrayLike, good: Direction) -> Floats | None:
        return self.per_item(scores)[:, None] if good == "low" else None

    def objection(self, row: Sequence[float]) -> str | None:
        return require_binary(row[:2]) if len(row) > 1 else "two scores"


@dataclass(frozen=True)
class Drop(_Difference):
    """Accuracy lost. Columns: right before, right after, each 0 or 1."""

    name: ClassVar[str] = "drop"

    def interval(self, scores: ArrayLike, alpha: float) -> Interval:
        return _paired_interval(self.per_item(scores), alpha)


@dataclass(frozen=True)
class Gap(_Difference):
    """The mean of a - b. Columns: a, b, each anywhere from 0 to 1."""

    name: ClassVar[str] = "gap"

    def interval(self, scores: ArrayLike, alpha: float) -> Interval:
        return mean_interval(self.per_item(scores), -1, 1, alpha)

    def objection(self, row: Sequence[float]) -> str | None:
        return require_shares(row[:2]) if len(row) > 1 else "two scores"


@dataclass(frozen=True)
class ClusteredDrop(_Difference):
    """A drop among items that were asked together. Columns: before, after, batch number."""

    name: ClassVar[str] = "clustered_drop"

    def interval(self, scores: ArrayLike, alpha: float) -> Interval:
        drops = self.per_item(scores)
        weight, freedom = _clustering(drops, scores)
        seen = _paired_interval(drops, _student_alpha(alpha, freedom), weight)
        return _allow_for_unseen_batches(seen, scores, alpha)

    def change(self, old: ArrayLike, new: ArrayLike, alpha: float) -> Interval:
        changes = self.per_item(new) - self.per_item(old)
        weight, freedom = min(_clustering(changes, old), _clustering(changes, new))
        seen = mean_interval(changes, -2, 2, _student_alpha(alpha, freedom), weight)
        return _allow_for_unseen_batches(seen, new, alpha)

    def p_increase(self, old: ArrayLike, new: ArrayLike) -> float:
        changes = self.per_item(new) - self.per_item(old)
        weight, freedom = min(_clustering(changes, old), _clustering(changes, new))
        normal = sign_flip(Sums.of(changes, weight), step=weight)
        return float(special.stdtr(freedom, special.ndtri(normal)))

    def harms(self, scores: ArrayLike, good: Direction) -> Floats | None:
        return None  # The items of a batch are not separate bets.


def _is_binary(scores: ArrayLike) -> bool:
    table = as_table(scores)[:, 0]
    return bool(((table == 0) | (table == 1)).all())


def share_interval(shares: Floats, alpha: float) -> Interval:
    """Bound the mean of values from 0 to 1; exactly when each is 0 or 1."""
    hits, n = float(shares.sum()), len(shares)
    if hits != np.count_nonzero(shares):
        return mean_interval(shares, 0, 1, alpha)
    return Interval.around(hits / n, *rate_bounds(hits, n, alpha), n)


def _count_moves(differences: Floats) -> tuple[int, int]:
    return int(np.count_nonzero(differences > 0)), int(np.count_nonzero(differences < 0))


def _paired_interval(differences: Floats, alpha: float, weight: float = 1.0) -> Interval:
    (up, down), n = _count_moves(differences), len(differences)
    low, high = paired_bounds(up * weight, down * weight, n * weight, alpha)
    return Interval.around((up - down) / n, low, high, n)


def mean_interval(
    values: Floats, least: float, most: float, alpha: float, weight: float = 1.0
) -> Interval:
    low, high = mean_bounds(Sums.of(values, weight), least, most, alpha)
    return Interval.around(values.mean(), float(low), float(high), len(values))


def _clustering(values: Floats, scores: ArrayLike) -> tuple[float, int]:
    """Return each value's weight (the inverse design effect), and the degrees of freedom."""
    _, batch = np.unique(as_table(scores)[:, 2], return_inverse=True)
    n, batches = len(values), int(batch.max()) + 1
    if batches == 1:
        return 1 / n, 1
    residuals = values - values.mean()
    totals = np.bincount(batch, residuals)
    between, within = totals @ totals * batches / (batches - 1), residuals @ residuals
    seen = between / within if within > 1e-12 else 1.0
    # Few batches can hide how alike their items are, so one batch is taken to move as a whole.
    assumed = 1 + (n / batches - 1) / batches
    return 1 / float(max(seen, assumed)), batches - 1


def _allow_for_unseen_batches(seen: Interval, scores: ArrayLike, alpha: float) -> Interval:
    """Raise the upper bound by the wholly wrong batches that a sample this size could miss.

    A look that has missed them has done so at each earlier look too. These errors do not add up,
    so each look may spend twice its share; else 64 faultless batches could not prove 5 points.
    """
    table = as_table(scores)
    missed = 1 - min(2 * alpha, 1) ** (1 / len(np.unique(table[:, 2])))
    return replace(seen, high=max(seen.high, float(seen.estimate + missed * table[:, 1].mean())))


def _student_alpha(alpha: float, freedom: int) -> float:
    """Return the level at which a normal bound is as wide as Student's at `alpha`."""
    return max(float(special.ndtr(special.stdtrit(freedom, alpha))), 1e-12)
