"""Generating and shrinking with Hypothesis. It is slow to start, so import this lazily."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from hypothesis import HealthCheck, Phase, Verbosity, find, given, settings
from hypothesis.errors import NoSuchExample
from hypothesis.strategies import permutations, sampled_from

from medrel_checks.perturb.space import POOL_SIZE, Space, Values

T = TypeVar("T")

# Passed to each use: loading a profile would change the user's own Hypothesis tests.
SETTINGS = settings(
    max_examples=POOL_SIZE,
    database=None,
    deadline=None,
    derandomize=True,
    verbosity=Verbosity.quiet,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate, Phase.shrink],
)


def orders(options: Sequence[int]) -> Values:
    """Return a strategy for orders. It favours few swaps, so it takes fewer calls than a list."""
    return permutations(options).map(tuple)


def examples(space: Space, size: int) -> list[Any]:
    """Draw `POOL_SIZE` values from the space's strategy, or all of them if it has fewer."""
    drawn = []

    # Hypothesis seeds itself from the text of these four lines. An edit changes the pools.
    @settings(SETTINGS, phases=[Phase.generate])
    @given(space.strategy(size))  # type: ignore[arg-type]
    def collect(value: Any) -> None:
        drawn.append(value)

    collect()
    return drawn


def simplest(
    values: Values, best: T, complexity: Callable[[T], int], breaks: Callable[[T], bool]
) -> T:
    """Find the simplest value that `breaks`. Only values simpler than the `best` are tried."""

    def is_better(value: T) -> bool:
        return complexity(value) < complexity(best) and breaks(value)

    strategy = sampled_from(values) if isinstance(values, Sequence) else values
    while complexity(best) > 1:
        try:
            best = find(strategy, is_better, settings=SETTINGS)
        except NoSuchExample:
            break
    return best
