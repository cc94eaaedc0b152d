"""Cohen's kappa of two ratings, with an interval for ratings that come in groups."""

from collections.abc import Sequence
from dataclasses import dataclass

from medrel_checks.stats.lazy import np, special
from medrel_checks.stats.values import Floats

_DRAWS = 4000


@dataclass(frozen=True)
class Kappa:
    estimate: float
    low: float
    high: float


def cohens_kappa(first: Sequence[object], second: Sequence[object], groups: Sequence[str]) -> Kappa:
    """Return kappa, with a 95% Bayesian bootstrap interval over groups. `first` must vary."""
    names, group = np.unique(np.array(groups, object), return_inverse=True)
    labels, rated = np.unique(np.array([*first, *second]), return_inverse=True)
    tables = np.zeros((len(names), len(labels), len(labels)))
    np.add.at(tables, (group, rated[: len(first)], rated[len(first) :]), 1)
    # Groups with the same table share one weight, so that a large file takes little memory.
    kinds, counts = np.unique(tables, axis=0, return_counts=True)
    rng = np.random.default_rng(0)
    drawn = np.tensordot(rng.gamma(counts, size=(_DRAWS, len(counts))), kinds, 1)
    # Two ratings spread over the cells, or a sample with no disagreement would leave no doubt.
    drawn += rng.gamma(2 / len(labels) ** 2, size=drawn.shape)
    # A bootstrap of few groups is too narrow, so its tails are widened as Student's are.
    spare = max(len(names) - 1, 1)
    tail = special.ndtr(special.stdtrit(spare, 0.025) * np.sqrt((spare + 2) / spare))
    low, high = np.quantile(_kappa(drawn), [tail, 1 - tail])
    estimate = float(_kappa(tables.sum(axis=0)))
    return Kappa(estimate, min(float(low), estimate), max(float(high), estimate))


def _kappa(tables: Floats) -> Floats:
    """Compute kappa in counts until the one division, so that 3/5 is not a hair under 0.6."""
    total = tables.sum(axis=(-2, -1))
    chance = (tables.sum(axis=-1) * tables.sum(axis=-2)).sum(axis=-1)
    return np.asarray((total * np.trace(tables, axis1=-2, axis2=-1) - chance) / (total**2 - chance))
