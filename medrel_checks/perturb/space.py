"""A space of perturbations, and the pool of its values that items draw from.

Hypothesis favours simple values, so a rate measured on its draws would be biased. It only fills
a pool that is not listed; each item then picks from the sorted pool by hash.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from random import Random
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

POOL_SIZE = 1000

Values: TypeAlias = "Sequence[Any] | SearchStrategy[Any]"
"""A list, or a Hypothesis strategy. Shrinking tends towards the start of a list."""


@dataclass(frozen=True)
class Space:
    """A named set of perturbations: numbers, strings or flat tuples, which a baseline can store."""

    name: str
    strategy: Callable[[int], Values]
    """Gives the values for a size, such as the number of options."""
    describe: Callable[[Any], str] = str
    complexity: Callable[[Any], int] = lambda value: 1
    """Rates a value, 1 being the simplest. Shrinking only tries values of lower complexity."""
    parts: Callable[[Any], Values] | None = None
    """Gives the shorter versions of a script. Without this a script is not shrunk."""


def subsequences(whole: tuple[Any, ...]) -> list[tuple[Any, ...]]:
    """Return every way to take members out of a tuple, shortest first."""
    return [part for length in range(len(whole) + 1) for part in combinations(whole, length)]


@cache
def generate(space: Space, size: int) -> tuple[tuple[Any, ...], bool]:
    """Return up to `POOL_SIZE` distinct values of a space, sorted, and whether that is all."""
    values = space.strategy(size)
    if not isinstance(values, Sequence):
        from medrel_checks.perturb.search import examples

        values = examples(space, size)
    elif len(values) > POOL_SIZE:
        values = Random(0).sample(values, POOL_SIZE)
    return tuple(sorted(set(values))), len(values) < POOL_SIZE


class Pools:
    """The pools of one gate: those `given` by a baseline, or else generated.

    `agree(name, pool)` returns the pool that the whole run uses for the gate. A space too large to
    exhaust yields other values in another process, and workers must all ask the same questions.
    """

    def __init__(self, given: Mapping[str, Any], agree: Callable[[str, Any], Any]) -> None:
        self._given = {name: _values(pool) for name, pool in given.items()}
        self._agree = agree
        self._names: dict[tuple[str, tuple[Any, ...]], str] = {}
        self._known: dict[tuple[Space, int], tuple[Any, ...]] = {}
        self.used: dict[str, tuple[Any, ...]] = {}

    def get(self, space: Space, size: int) -> tuple[Any, ...]:
        if (space, size) not in self._known:
            base, (values, whole) = f"{space.name}/{size}", generate(space, size)
            if (base, values) not in self._names:
                name = self._names[base, values] = self._free_name(base, values)
                pool = self._given.get(name) or (values if whole else self._agree(name, values))
                self.used[name] = _values(pool)
            self._known[space, size] = self.used[self._names[base, values]]
        return self._known[space, size]

    def _free_name(self, base: str, values: tuple[Any, ...]) -> str:
        """Spaces of one name are numbered. In a baseline, each finds its own by its values."""
        names = (base, *(f"{base}#{n}" for n in range(2, len(self.used) + len(self._given) + 2)))
        free = (name for name in names if name not in self.used)
        return max(free, key=lambda name: len(set(values).intersection(self._given.get(name, ()))))


def _values(pool: Any) -> tuple[Any, ...]:
    """Restore the tuples in a pool, which JSON has turned into lists."""
    return tuple(tuple(value) if isinstance(value, list) else value for value in pool)
