"""Confidence bounds. Each of a pair is one-sided, and wrong at most `alpha` of the time."""

from dataclasses import dataclass
from functools import lru_cache
from math import sqrt
from typing import Self

from medrel_checks.stats.lazy import np, special
from medrel_checks.stats.values import Floats


@lru_cache(maxsize=16384)
def rate_bounds(hits: float, n: int, alpha: float) -> tuple[float, float]:
    """Return exact (Clopper-Pearson) bounds on a binomial rate."""
    low = special.betaincinv(hits, n - hits + 1, alpha) if hits > 0 else 0.0
    high = 1 - special.betaincinv(n - hits, hits + 1, alpha) if hits < n else 1.0
    return float(low), float(high)


def paired_bounds(up: float, down: float, n: float, alpha: float) -> tuple[float, float]:
    """Return Tango's score bounds on (up - down) / n, where the other items did not move."""
    return -paired_high(down, up, n, alpha), paired_high(up, down, n, alpha)


@lru_cache(maxsize=65536)
def paired_high(up: float, down: float, n: float, alpha: float) -> float:
    """Find the upper of `paired_bounds` by bisection, as scipy.optimize is slow to import."""
    z = -float(special.ndtri(alpha))
    inside, outside = (up - down) / n, 1.0
    for _ in range(32):
        delta = (inside + outside) / 2
        # The likeliest share of items moving down, were the true difference `delta`.
        b = (2 * n - up + down) * delta - up - down
        share = (sqrt(max(b * b + 8 * n * down * delta * (1 - delta), 0)) - b) / (4 * n)
        variance = max(n * (2 * share + delta * (1 - delta)), 0)
        # Without the half item, 50 items with losses and no gains fail wrongly 6% of the time.
        if n * delta - (up - down) - 0.5 > z * sqrt(variance):
            outside = delta
        else:
            inside = delta
    return outside


@dataclass(frozen=True)
class Sums:
    """The sums of `n` values, of their squares and of their cubes; arrays hold many at once."""

    n: float
    values: Floats
    squares: Floats
    cubes: Floats

    @classmethod
    def of(cls, values: Floats, weight: float = 1.0) -> Self:
        """Sum one column, in which each value counts as `weight` of an item."""
        squares = values * values
        sums = (np.asarray(weight * power.sum()) for power in (values, squares, squares * values))
        return cls(weight * len(values), *sums)

    @classmethod
    def of_differences(cls, left: Floats, right: Floats) -> Self:
        """Sum left[:, i] - right[:, j] for all i and j, without building every such column."""
        left2, right2 = left * left, right * right
        return cls(
            len(left),
            np.subtract.outer(left.sum(0), right.sum(0)),
            np.add.outer(left2.sum(0), right2.sum(0)) - 2 * left.T @ right,
            np.subtract.outer((left2 * left).sum(0), (right2 * right).sum(0))
            + 3 * (left.T @ right2 - left2.T @ right),
        )


def mean_bounds(sums: Sums, least: float, most: float, alpha: float) -> tuple[Floats, Floats]:
    """Bound the mean of values that lie between `least` and `most`, however skewed.

    This is Gaffke's bound: add one item at the far end of the range, weight all items by a flat
    Dirichlet draw, and take a quantile of the weighted mean. The added item stands for the rare
    extremes that a sample can miss, such as a few recited questions.
    """
    negated = Sums(sums.n, -sums.values, sums.squares, -sums.cubes)
    return -_mean_high(negated, -least, alpha), _mean_high(sums, most, alpha)


def _mean_high(sums: Sums, most: float, alpha: float) -> Floats:
    # A gamma curve with the weighted mean's first three moments replaces random draws, so that
    # the same replies always give the same bound.
    m = sums.n + 1
    mean = (sums.values + most) / m
    square = (sums.squares + most**2) / m
    cube = (sums.cubes + most**3) / m
    variance = np.maximum(square - mean**2, 1e-18) / (m + 1)
    third = 2 * (cube - 3 * mean * square + 2 * mean**3) / ((m + 1) * (m + 2))
    skew = third / variance**1.5
    shape = 4 / np.clip(skew**2, 1e-4, 4)
    quantile = special.gammainccinv(shape, np.where(skew > 0, alpha, 1 - alpha))
    high: Floats = np.minimum(mean + np.abs(quantile - shape) * np.sqrt(variance / shape), most)
    return high
