"""A space of perturbations, and the pool that Hypothesis generates from it.

Hypothesis favours simple values, so a rate measured on its draws would be biased. It only fills
the pool; each item then picks from the sorted pool by hash.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from hypothesis import HealthCheck, Phase, Verbosity, given, settings
from hypothesis.strategies import SearchStrategy

POOL_SIZE = 1000

# Passed to each use: loading a profile would change the user's own Hypothesis tests.
SETTINGS = settings(
    max_examples=POOL_SIZE,
    database=None,
    deadline=None,
    derandomize=True,
    verbosity=Verbosity.quiet,
    suppress_health_check=list(HealthCheck),
)


@dataclass(frozen=True)
class Space:
    """Values are numbers, strings or flat tuples of them, so that a baseline can carry a pool."""

    name: str
    strategy: Callable[[int], SearchStrategy[Any]]
    """Given a size, such as the number of options. Shrinks towards the unperturbed value."""
    describe: Callable[[Any], str] = str
    complexity: Callable[[Any], int] = lambda value: 1
    """1 for the simplest perturbations. Shrinking only tries values of lower complexity."""
    parts: Callable[[Any], SearchStrategy[Any]] | None = None
    """Of a script: what is left of it with turns taken out. Without this it is not shrunk."""


@cache
def _generate(space: Space, size: int) -> tuple[tuple[Any, ...], bool]:
    drawn = []

    @settings(SETTINGS, phases=[Phase.generate])
    @given(space.strategy(size))
    def collect(value: Any) -> None:
        drawn.append(value)

    collect()
    return tuple(sorted(set(drawn))), len(drawn) < POOL_SIZE


def generate(space: Space, size: int) -> tuple[Any, ...]:
    """The space's distinct values, sorted: all of them, if there are at most `POOL_SIZE`."""
    return _generate(space, size)[0]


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
            base, (values, whole) = f"{space.name}/{size}", _generate(space, size)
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
    """JSON has turned tuples into lists."""
    return tuple(tuple(value) if isinstance(value, list) else value for value in pool)
