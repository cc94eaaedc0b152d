"""Cohen's kappa, with an interval for ratings that come in groups."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_DRAWS = 4000


@dataclass(frozen=True)
class Kappa:
    estimate: float
    low: float
    high: float


def cohens_kappa(first: Sequence[int], second: Sequence[int], groups: Sequence[Hashable]) -> Kappa:
    """Ratings are classes from 0, and `first` must hold two. The interval is a 95% one.

    It is a Bayesian bootstrap of whole groups. Two made-up ratings, spread over the table, keep
    a small sample without a disagreement from getting an interval of no width.
    """
    from scipy.stats import norm, t

    places = {group: place for place, group in enumerate(dict.fromkeys(groups))}
    size = max(*first, *second) + 1
    tables = np.zeros((len(places), size, size))
    np.add.at(tables, ([places[group] for group in groups], first, second), 1)
    rng = np.random.default_rng(0)
    drawn = np.array(
        [np.tensordot(rng.exponential(size=len(places)), tables, 1) for _ in range(_DRAWS)]
    )
    drawn += rng.gamma(2 / size**2, size=drawn.shape)
    # A bootstrap of few groups is too narrow, so its tails are widened as Student's are.
    spare = max(len(places) - 1, 1)
    tail = norm.cdf(t.ppf(0.025, spare) * np.sqrt((spare + 2) / spare))
    low, high = np.quantile(_kappa(drawn), [tail, 1 - tail])
    estimate = float(_kappa(tables.sum(axis=0)))
    return Kappa(estimate, min(float(low), estimate), max(float(high), estimate))


def _kappa(tables: NDArray[np.float64]) -> NDArray[np.float64]:
    """In counts until the one division, so that a kappa of 3/5 is not a hair under 0.6."""
    total = tables.sum(axis=(-2, -1))
    chance = (tables.sum(axis=-1) * tables.sum(axis=-2)).sum(axis=-1)
    return np.asarray((total * np.trace(tables, axis1=-2, axis2=-1) - chance) / (total**2 - chance))
