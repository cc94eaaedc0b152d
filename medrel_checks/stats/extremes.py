"""Statistics that pick the best or worst of several columns, corrected for that choice.

To show that a maximum is small, every candidate must be small, and no correction is needed. To
show that it is large, any one candidate will do, so they share the error.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import ClassVar

from medrel_checks.stats.bounds import Sums, mean_bounds, paired_high, rate_bounds
from medrel_checks.stats.lazy import np
from medrel_checks.stats.significance import sign_flip
from medrel_checks.stats.statistic import Statistic, as_table, require_binary
from medrel_checks.stats.values import ArrayLike, Direction, Floats, Interval


class _Largest(Statistic):
    """The largest mean among contrasts of -1, 0 or 1, each of which has its opposite among them."""

    @abstractmethod
    def _contrasts(self, scores: ArrayLike) -> Floats:
        """Return a table of items x contrasts."""

    @abstractmethod
    def _count_moves(self, table: Floats) -> list[tuple[float, float]]:
        """Count for each contrast how many items are 1 and how many -1."""

    def interval(self, scores: ArrayLike, alpha: float) -> Interval:
        table = as_table(scores)
        n, moves = len(table), self._count_moves(table)
        high = max((paired_high(up, down, n, alpha) for up, down in moves), default=0.0)
        leads = [(up, down) for up, down in moves if up > down]

        def low(candidates: int) -> float:
            return max([0.0, *(-paired_high(b, a, n, alpha / candidates) for a, b in leads)])

        # Once a contrast is shown not to be zero, only one of two opposites is a candidate.
        bound = low(len(moves) // 2) if low(len(moves)) > 0 else 0.0
        return Interval.around(self.estimate(table), bound, high, n)

    def change(self, old: ArrayLike, new: ArrayLike, alpha: float) -> Interval:
        # The number is the largest contrast, so its change is the largest, over the new contrasts,
        # of the smallest difference from an old one.
        sums = Sums.of_differences(self._contrasts(new), self._contrasts(old))
        low, high = mean_bounds(sums, -2, 2, alpha / len(sums.values))
        return Interval.around(
            self.estimate(new) - self.estimate(old),
            max(low.min(axis=1).max(), -1.0),
            min(high.min(axis=1).max(), 1.0),
            int(sums.n),
        )

    def p_increase(self, old: ArrayLike, new: ArrayLike) -> float:
        p = sign_flip(Sums.of_differences(self._contrasts(new), self._contrasts(old)))
        return min(1.0, len(p) * float(p.max(axis=1).min()))

    def harms(self, scores: ArrayLike, good: Direction) -> Floats | None:
        return self._contrasts(scores) if good == "low" else None


@dataclass(frozen=True)
class Spread(_Largest):
    """The best column's mean minus the worst one's. Two or more columns, each 0 or 1."""

    name: ClassVar[str] = "spread"

    def per_item(self, scores: ArrayLike) -> Floats:
        table = as_table(scores)
        totals = table.sum(axis=0)
        return table[:, totals.argmax()] - table[:, totals.argmin()]

    def objection(self, row: Sequence[float]) -> str | None:
        return require_binary(row)

    def _contrasts(self, scores: ArrayLike) -> Floats:
        """Subtract each column from each other one; a lone column only from itself."""
        table = as_table(scores)
        k = table.shape[1]
        first, second = np.nonzero(~np.eye(k, dtype=bool) | (k == 1))
        return table[:, first] - table[:, second]

    def _count_moves(self, table: Floats) -> list[tuple[float, float]]:
        wins = (table.T @ (1 - table)).tolist()
        return [(wins[i][j], wins[j][i]) for i, j in permutations(range(len(wins)), 2)]


@dataclass(frozen=True)
class Shift(_Largest):
    """The largest column mean, in size. A column a group: -1 if it moved down, 1 if up, else 0."""

    name: ClassVar[str] = "shift"

    def per_item(self, scores: ArrayLike) -> Floats:
        contrasts = self._contrasts(scores)
        return contrasts[:, contrasts.sum(axis=0).argmax()]

    def objection(self, row: Sequence[float]) -> str | None:
        return None if set(row) <= {-1, 0, 1} else "scores of -1, 0 or 1"

    def _contrasts(self, scores: ArrayLike) -> Floats:
        table = as_table(scores)
        return np.hstack([table, 0 - table])  # Plain negation would give -0.0, which prints so.

    def _count_moves(self, table: Floats) -> list[tuple[float, float]]:
        ups, downs = (table > 0).sum(axis=0).tolist(), (table < 0).sum(axis=0).tolist()
        return list(zip(ups + downs, downs + ups, strict=True))


@dataclass(frozen=True)
class Worst(Statistic):
    """The lowest column mean. Any number of columns, each 0 or 1."""

    name: ClassVar[str] = "worst"

    def per_item(self, scores: ArrayLike) -> Floats:
        table = as_table(scores)
        return table[:, table.sum(axis=0).argmin()]

    def interval(self, scores: ArrayLike, alpha: float) -> Interval:
        table = as_table(scores)
        n, k = table.shape
        hits = float(table.sum(axis=0).min())
        low, high = rate_bounds(hits, n, alpha)[0], rate_bounds(hits, n, alpha / k)[1]
        return Interval.around(hits / n, low, high, n)

    def change(self, old: ArrayLike, new: ArrayLike, alpha: float) -> Interval:
        sums = Sums.of_differences(as_table(new), as_table(old))
        low, high = mean_bounds(sums, -1, 1, alpha / len(sums.values))
        return Interval.around(
            self.estimate(new) - self.estimate(old),
            low.max(axis=1).min(),
            high.max(axis=1).min(),
            int(sums.n),
        )

    def p_increase(self, old: ArrayLike, new: ArrayLike) -> float:
        p = sign_flip(Sums.of_differences(as_table(new), as_table(old)))
        return min(1.0, len(p) * float(p.min(axis=1).max()))

    def harms(self, scores: ArrayLike, good: Direction) -> Floats | None:
        return 1 - as_table(scores) if good == "high" else None

    def objection(self, row: Sequence[float]) -> str | None:
        return require_binary(row)
