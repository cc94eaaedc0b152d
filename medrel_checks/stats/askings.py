"""Whether a fall beyond the limit holds when the items that went badly are asked again."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from medrel_checks.stats.decision import Reason
from medrel_checks.stats.lazy import np
from medrel_checks.stats.means import Rate
from medrel_checks.stats.statistic import Statistic
from medrel_checks.stats.values import TOLERANCE, Direction, Floats, Mask

SMALLEST_FALL = 5
"""In items, after gains. A smaller one is red only if it is significant."""


@dataclass(frozen=True)
class Askings:
    """Each item's scores in the baseline, in the new version, and at a second asking."""

    statistic: Statistic
    good: Direction
    old: Floats
    new: Floats
    again: Floats
    """At the new version's second asking; NaN where there was none."""

    @classmethod
    def from_correctness(cls, old: Floats, new: Floats) -> Self:
        """Build from two askings a side. An item on which the baseline wavered is no real loss."""
        again = np.where(old[:, :1] > old[:, 1:], 1, new[:, 1:])
        return cls(Rate(), "high", old[:, :1], new[:, :1], again)

    @cached_property
    def lost(self) -> Mask:
        return self._harm(self.new) > self._harm(self.old)

    @property
    def to_repeat(self) -> Mask:
        """The items that were lost, or that count against the new version."""
        return self.lost | (self._harm(self.new) > 0)

    def finding(self, limit: float) -> Reason | None:
        """Return `repeated` if the fall holds; `unconfirmed` if it needs items not asked again.

        Each item keeps the better of its two scores. That leans towards the candidate, and the
        more, the noisier it is, which offsets a baseline that was lucky.
        """

        def holds(unasked: Floats) -> bool:
            second = np.where(np.isnan(self.again), unasked, self.again)
            better = self.to_repeat & (self._harm(second) < self._harm(self.new))
            return self._is_large(np.where(better[:, None], second, self.new), limit)

        if not self._is_large(self.new, limit) or not holds(unasked=self.new):
            return None
        recovered = np.where(self.lost[:, None], self.old, self.new)
        return "repeated" if holds(unasked=recovered) else "unconfirmed"

    def _is_large(self, scores: Floats, limit: float) -> bool:
        items = float((self._harm(scores) - self._harm(self.old)).sum())
        return items / len(scores) > limit + TOLERANCE and items >= SMALLEST_FALL - TOLERANCE

    def _harm(self, scores: Floats) -> Floats:
        values = self.statistic.per_item(scores)
        return 1 - values if self.good == "high" else values
