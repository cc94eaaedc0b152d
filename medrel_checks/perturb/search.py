"""The two uses of Hypothesis. It is slow to start, so import this only where it is needed."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from hypothesis import HealthCheck, Phase, Verbosity, find, given, settings
from hypothesis.errors import NoSuchExample
from hypothesis.strategies import SearchStrategy, permutations, sampled_from

from medrel_checks.perturb.space import POOL_SIZE, Values

T = TypeVar("T")

# Passed to each use: loading a profile would change the user's own Hypothesis tests.
_SETTINGS = settings(
    max_examples=POOL_SIZE,
    database=None,
    deadline=None,
    derandomize=True,
    verbosity=Verbosity.quiet,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate, Phase.shrink],
)


def _strategy(values: Values) -> SearchStrategy[Any]:
    return sampled_from(values) if isinstance(values, Sequence) else values


def orders(options: Sequence[int]) -> Values:
    """It leans towards few swaps, so a search takes fewer calls than in a list of orders."""
    return permutations(options).map(tuple)


def examples(values: Values) -> list[Any]:
    """Up to `POOL_SIZE` of the values; fewer only if that is all of them."""
    drawn = []

    @settings(_SETTINGS, phases=[Phase.generate])
    @given(_strategy(values))
    def collect(value: Any) -> None:
        drawn.append(value)

    collect()
    return drawn


def simplest(
    values: Values, best: T, complexity: Callable[[T], int], breaks: Callable[[T], bool]
) -> T:
    """The simplest of the values that `breaks`. Only those simpler than the `best` are tried."""

    def is_better(value: T) -> bool:
        return complexity(value) < complexity(best) and breaks(value)

    while complexity(best) > 1:
        try:
            best = find(_strategy(values), is_better, settings=_SETTINGS)
        except NoSuchExample:
            break
    return best
