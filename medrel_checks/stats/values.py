"""Intervals, the limits that they are held to, and the types of arrays."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self

if TYPE_CHECKING:
    import numpy as np
    import numpy.typing as npt

    ArrayLike = npt.ArrayLike
    Floats = npt.NDArray[np.float64]
    Mask = npt.NDArray[np.bool_]
else:
    ArrayLike = Floats = Mask = Any

Verdict = Literal["pass", "fail", "inconclusive"]
Direction = Literal["high", "low"]

# 0.8 - 0.7 is a little over 0.1 in floating point, and must still meet a limit of 0.1.
TOLERANCE = 1e-9


@dataclass(frozen=True)
class Interval:
    """An estimate from `n` items, with a lower and an upper confidence bound."""

    estimate: float
    low: float
    high: float
    n: int

    @classmethod
    def around(cls, estimate: float, low: float, high: float, n: int) -> Self:
        """Make an interval that holds its estimate, of plain numbers: xdist refuses numpy's."""
        # Adding zero turns -0.0, which would print with its sign, into 0.0.
        return cls(
            float(estimate) + 0.0,
            float(min(low, estimate)) + 0.0,
            float(max(high, estimate)) + 0.0,
            int(n),
        )


@dataclass(frozen=True)
class Limit:
    """A gate's threshold, and the side of it that is good."""

    value: float
    good: Direction

    def allows(self, number: float) -> bool:
        """Whether `number` is on the good side, which includes the limit itself."""
        if self.good == "high":
            return number >= self.value - TOLERANCE
        return number <= self.value + TOLERANCE

    def verdict(self, interval: Interval) -> Verdict:
        """Pass or fail if the whole interval is on one side; otherwise it is inconclusive."""
        low, high = self.allows(interval.low), self.allows(interval.high)
        if low != high:
            return "inconclusive"
        return "pass" if low else "fail"


def at_least(value: float) -> Limit:
    return Limit(float(value), "high")


def at_most(value: float) -> Limit:
    return Limit(float(value), "low")
