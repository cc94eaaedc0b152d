"""What a gate's number must offer to the verdict rule."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import ClassVar

from medrel_checks.stats.lazy import np
from medrel_checks.stats.values import ArrayLike, Direction, Floats, Interval


class Statistic(ABC):
    """Turns scores, one row an item and at least one row, into a number with bounds.

    `alpha` is one-sided. `old` and `new` hold the same items in the same order.
    """

    name: ClassVar[str]

    @abstractmethod
    def per_item(self, scores: ArrayLike) -> Floats:
        """Return how much each item raises the number; the mean of these is the estimate."""

    def estimate(self, scores: ArrayLike) -> float:
        return float(self.per_item(scores).mean())

    @abstractmethod
    def interval(self, scores: ArrayLike, alpha: float) -> Interval:
        """Return the number with its confidence bounds."""

    @abstractmethod
    def change(self, old: ArrayLike, new: ArrayLike, alpha: float) -> Interval:
        """Return the new number minus the old one, with paired bounds."""

    @abstractmethod
    def p_increase(self, old: ArrayLike, new: ArrayLike) -> float:
        """Return the one-sided p that the number rose; swap the arguments for a fall."""

    def harms(self, scores: ArrayLike, good: Direction) -> Floats | None:
        """Return columns of at most 1, whose largest mean is the number, or 1 less it if high.

        With them, a gate that has a baseline can be cleared on fewer items.
        """
        return None

    def objection(self, row: Sequence[float]) -> str | None:
        """Name the scores that this statistic needs, if this item's would break its bounds."""
        return None


def require_binary(values: Iterable[float]) -> str | None:
    return None if set(values) <= {0, 1} else "scores of 0 or 1"


def require_shares(values: Iterable[float]) -> str | None:
    return None if all(0 <= value <= 1 for value in values) else "scores from 0 to 1"


def as_table(scores: ArrayLike) -> Floats:
    """Return the scores as items x columns; a flat sequence is one column."""
    table = np.asarray(scores, dtype=float)
    return table[:, None] if table.ndim == 1 else table
