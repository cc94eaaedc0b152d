"""Tests of significance for paired data. Data that cannot show a difference give p = 1."""

from itertools import combinations
from typing import Literal

from medrel_checks.stats.bounds import Sums
from medrel_checks.stats.lazy import np, special
from medrel_checks.stats.values import ArrayLike, Floats

# Stands for a variance of zero, so that a perfect effect gives a huge statistic and not infinity.
_TINY = 1e-12
_EXACT_UNTIED, _EXACT_TIED = 50, 13
"""The most differences whose signed ranks are counted out, and not taken as normal."""


def mcnemar(
    lost: int, gained: int, alternative: Literal["two-sided", "greater"] = "two-sided"
) -> float:
    """Exact McNemar p; "greater" asks whether more items were lost than gained."""
    if alternative == "two-sided":
        return min(1.0, 2 * mcnemar(max(lost, gained), min(lost, gained), "greater"))
    return float(special.betainc(lost, gained + 1, 0.5)) if lost else 1.0


def wilcoxon_greater(differences: ArrayLike) -> float:
    """One-sided signed-rank p that the differences lie above zero. Zeros are left out.

    As `scipy.stats.wilcoxon` gives it, whose import would add over a second to each run.
    """
    # Rounding keeps float error from breaking ties or hiding zeros.
    values = np.round(np.asarray(differences, dtype=float), 12)
    values = values[values != 0]
    _, place, tied = np.unique(np.abs(values), return_inverse=True, return_counts=True)
    doubled_ranks = np.sign(values) * (2 * np.cumsum(tied) - tied + 1)[place]
    if len(values) <= (_EXACT_UNTIED if len(tied) == len(values) else _EXACT_TIED):
        return exact_sign_flip(doubled_ranks)
    return float(special.ndtr(-doubled_ranks.sum() / np.linalg.norm(doubled_ranks)))


def repeated_anova(matrix: ArrayLike) -> tuple[float, int, int, float]:
    """One-way repeated-measures ANOVA over the columns of items x conditions: F, df1, df2, p."""
    table = np.asarray(matrix, dtype=float)
    if table.ndim != 2 or not table.size:
        return 0.0, 0, 0, 1.0
    n, k = table.shape
    df1, df2 = k - 1, (k - 1) * (n - 1)
    if not df2:
        return 0.0, df1, df2, 1.0
    centred = table - table.mean(axis=1, keepdims=True)
    effects = centred.mean(axis=0)
    error = max(float(((centred - effects) ** 2).sum()) / df2, _TINY)
    f = n * float(effects @ effects) / df1 / error
    return f, df1, df2, float(special.fdtrc(df1, df2, f))


def bonferroni_pairs(matrix: ArrayLike) -> dict[tuple[int, int], float]:
    """Two-sided paired t-test p for columns i < j, multiplied by the number of pairs."""
    table = np.asarray(matrix, dtype=float)
    pairs = list(combinations(range(table.shape[1]), 2)) if table.ndim == 2 else []
    # With two columns, F is the square of the paired t.
    return {pair: min(1.0, len(pairs) * repeated_anova(table[:, pair])[3]) for pair in pairs}


def sign_flip(sums: Sums, step: float = 1.0) -> Floats:
    """One-sided p that differences are positive on average, were each sign a coin's toss.

    The normal approximation, corrected for continuity by one typical difference, `step`.
    """
    z = (sums.values - step) / np.sqrt(np.maximum(sums.squares, _TINY))
    return np.where(sums.squares > _TINY, special.ndtr(-z), 1.0)


def exact_sign_flip(steps: Floats) -> float:
    """`sign_flip` for small whole numbers, exactly. With steps of 1 alone it is McNemar's test."""
    sizes = np.abs(steps).astype(int)
    chances = np.ones(1)
    for size, count in zip(*np.unique(sizes[sizes > 0], return_counts=True), strict=True):
        heads, spread = np.arange(count + 1), np.zeros(size * count + 1)
        ways = -special.betaln(heads + 1, count - heads + 1) - np.log(count + 1)
        spread[::size] = np.exp(ways - count * np.log(2))
        chances = np.convolve(chances, spread)
    return min(1.0, float(chances[sizes[steps > 0].sum() :].sum()))
