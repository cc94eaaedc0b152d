"""A betting test that clears a gate after few items, by using what the baseline says of each.

Each item is a bet that the gate is within its limit. Were it not, the bets would lose on average,
and the stake could ever grow 25-fold at most one time in 25, however often it is looked at.

A plain paired difference holds the noise of two nights. So an item is held against a prediction:
its baseline score, pulled towards the mean of items that the baseline found equally hard. The
pulls add up to zero over the set, so they bias nothing, and the bar is raised for their variance.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import Self

from medrel_checks.stats.lazy import np
from medrel_checks.stats.statistic import Statistic, as_table
from medrel_checks.stats.values import ArrayLike, Direction, Floats, Limit

ALPHA = 0.04
INTERVAL_SHARE = 0.2
"""The 5% error budget is split: 4% for this test, and a fifth for the ordinary interval."""
PULLS = (0, 0.2, 0.4, 0.7, 1)
"""How far to pull. Each bet takes the one that has predicted best so far."""
PRIOR_VARIANCE, PRIOR_ITEMS = 0.05, 20
_HALVINGS = 6


@dataclass(frozen=True)
class Screen:
    """The test for one gate. Scores have a row an item, in the order asked; NaN if not scored."""

    statistic: Statistic
    good: Direction
    old: Floats
    """The baseline's harms: items x claims, and 0 where it has none."""
    known: Floats
    """1 for the items that the baseline scored."""
    shifts: Floats
    """From `old` to its prediction: pulls x items x claims."""

    @classmethod
    def of(
        cls, statistic: Statistic, good: Direction, old: ArrayLike, groups: ArrayLike
    ) -> Self | None:
        """Build the test, or None if the statistic has none. `groups` numbers similar items."""
        table = as_table(old)
        known = np.isfinite(table).min(axis=1)[:, None].astype(float)
        harms = statistic.harms(np.nan_to_num(table), good) if known.any() else None
        if harms is None:
            return None
        harms, group = harms * known, np.asarray(groups)
        sums = np.column_stack([np.bincount(group, column) for column in harms.T])
        means = sums / np.maximum(np.bincount(group, known[:, 0]), 1)[:, None]
        # Predicting no harm below zero keeps the worst loss near 1, which allows larger bets.
        shifts = np.maximum(harms + np.multiply.outer(PULLS, means[group] - harms), 0) - harms
        return cls(statistic, good, harms, known, _centred(shifts, known))

    def no_worse(self, new: ArrayLike, limit: float) -> bool:
        """Whether the number is shown to have worsened by less than `limit`."""
        # A spread is never below zero, so a contrast that was has that much more room.
        room = limit + np.maximum(-self._means, 0) * (self.old.shape[1] > 1)
        return self._wins(new, room + self.old, self.known, self.shifts, room)

    def within(self, new: ArrayLike, limit: Limit) -> bool:
        """Whether the number is shown to be on the good side of `limit`."""
        most = limit.value if limit.good == "low" else 1 - limit.value
        allowed, every = np.full_like(self.old, most), np.ones_like(self.known)
        return self._wins(new, allowed, every, self._predictions, most - self._means)

    @cached_property
    def _predictions(self) -> Floats:
        """Each pull's predictions, centred on their mean; and last, no prediction at all."""
        predicted = _centred(self.old + self.shifts, self.known)
        return np.concatenate([predicted, 0 * predicted[:1]])

    @cached_property
    def _means(self) -> Floats:
        means: Floats = self.old.sum(axis=0) / self.known.sum()
        return means

    def _wins(
        self, new: ArrayLike, allowed: Floats, counts: Floats, shifts: Floats, room: Floats
    ) -> bool:
        """Bet on each claim that the harm is less than `allowed`, on the items that count."""
        table = as_table(new)
        n, (size, claims) = len(table), self.old.shape
        harms = self.statistic.harms(np.nan_to_num(table), self.good)
        if harms is None or harms.shape[1] != claims or room.min() <= 0:
            return False
        scored = ~np.isnan(table).any(axis=1, keepdims=True)
        gains = (allowed[:n] - harms) * scored * counts[:n] + shifts[:, :n]
        worst = -(np.minimum(allowed - 1, 0) * counts + shifts).min(axis=1, keepdims=True)
        edge = room * self.known.mean()

        # A bet is sized on the earlier items alone: about Kelly's, and never the whole stake.
        squares, earlier = (gains - edge) ** 2, np.arange(n)[:, None]
        variance = PRIOR_ITEMS * PRIOR_VARIANCE + squares.cumsum(axis=1) - squares
        variance /= PRIOR_ITEMS + earlier
        bets = 2 * edge / (variance + np.hypot(variance, 2 * edge * worst))
        bar = -log(ALPHA)
        errors = shifts.std(axis=1, keepdims=True) / size**0.5
        bars = bar + 2 * (bar * errors / edge) ** 2
        best = (bars / bets).argmin(axis=0), earlier, np.arange(claims)
        wealth = np.log1p(bets[best] * gains[best]).cumsum(axis=0)
        # Every bet shares the error of the baseline's mean, so the bar rises with the sum staked.
        needed = bar + (bets * errors)[best].cumsum(axis=0) ** 2 / 2
        return bool((wealth >= needed).any(axis=0).all())


def _centred(values: Floats, known: Floats) -> Floats:
    centred: Floats = (values - (values * known).sum(axis=1, keepdims=True) / known.sum()) * known
    return centred


def tightest_bound(clears: Callable[[float], bool], cleared: float, estimate: float) -> float:
    """Bisect for the limit nearest to the estimate that is still cleared: a confidence bound."""
    for _ in range(_HALVINGS):
        middle = (cleared + estimate) / 2
        cleared, estimate = (middle, estimate) if clears(middle) else (cleared, middle)
    return cleared
