"""The share of a rubric's points that conversations earn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from medrel_checks.stats.lazy import np
from medrel_checks.stats.means import Rate, mean_interval
from medrel_checks.stats.values import ArrayLike, Direction, Floats, Interval


@dataclass(frozen=True)
class Points(Rate):
    """The mean of scores of at most 1. A score may be negative; only the mean is clipped at 0."""

    name: ClassVar[str] = "points"

    def estimate(self, scores: ArrayLike) -> float:
        return max(0.0, super().estimate(scores))

    def interval(self, scores: ArrayLike, alpha: float) -> Interval:
        mean = mean_interval(self.per_item(scores), self._least(scores), 1, alpha)
        estimate, low, high = (max(0.0, value) for value in (mean.estimate, mean.low, mean.high))
        return Interval.around(estimate, low, high, mean.n)

    def change(self, old: ArrayLike, new: ArrayLike, alpha: float) -> Interval:
        span = 1 - min(self._least(old), self._least(new))
        return mean_interval(self.per_item(new) - self.per_item(old), -span, span, alpha)

    def harms(self, scores: ArrayLike, good: Direction) -> Floats | None:
        return None  # One conversation can lose more than 1.

    def objection(self, row: Sequence[float]) -> str | None:
        return None if row[0] <= 1 else "scores of at most 1"

    def _least(self, scores: ArrayLike) -> float:
        """Return the lowest score that the bounds allow for."""
        return float(np.min(self.per_item(scores), initial=-1))
