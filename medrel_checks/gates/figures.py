"""Further numbers that a gate reports beside its own."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from medrel_checks.gates.outcome import Outcome
from medrel_checks.items import ItemSet
from medrel_checks.stats import Interval, Rate, Spread

ALPHA = 0.025


@dataclass(frozen=True)
class Figure:
    """A number in a report, with its sample size and 95% interval."""

    group: str
    label: str
    value: float
    n: int
    low: float | None = None
    high: float | None = None
    unit: Literal["share", "number", "p"] = "number"


Outcomes = Sequence[Outcome]
Figures = Iterator[Figure]


def as_share(group: str, label: str, found: Interval) -> Figure:
    return Figure(group, label, found.estimate, found.n, found.low, found.high, "share")


def share(group: str, label: str, values: Iterable[float]) -> Figures:
    """Yield a rate with its 95% interval, or nothing if there are no values."""
    if rows := [(float(value),) for value in values]:
        yield as_share(group, label, Rate().interval(rows, ALPHA))


def mean(group: str, label: str, values: Sequence[float], least: float = 0) -> Figures:
    """Yield a mean with its 95% interval, for values from `least` to 1 or to the extremes seen."""
    if values:
        least = min(least, *values)
        span = max(1, *values) - least
        found = Rate().interval([((value - least) / span,) for value in values], ALPHA)
        value, low, high = (least + span * x for x in (found.estimate, found.low, found.high))
        yield Figure(group, label, value, found.n, low, high)


def spread(group: str, label: str, rows: Sequence[Sequence[float]]) -> Figures:
    """Yield the best column's rate minus the worst's, with its 95% interval."""
    if rows:
        yield as_share(group, label, Spread().interval(rows, ALPHA))


def column_shares(group: str, labels: Iterable[str], rows: Outcomes) -> Figures:
    """Yield the rate of each column of the scores."""
    for label, column in zip(labels, zip(*(row.values for row in rows), strict=True), strict=False):
        yield from share(group, label, column)


def before_and_after(label: str) -> Callable[[Outcomes, ItemSet], Figures]:
    """Return the `details` of a `Drop`: accuracy on the plain question, and as `label` says."""
    return lambda outcomes, item_set: column_shares("accuracy", ["plain", label], outcomes)


def means(group: str, outcomes: Outcomes, names: Iterable[str]) -> Figures:
    """Yield the mean of the values that were noted under each name."""
    for name in names:
        yield from mean(group, name, noted(outcomes, name))


def kinds(group: str, outcomes: Outcomes, name: str) -> Figures:
    """Yield the share of each word that was noted under a name."""
    words = [str(outcome.noted[name]) for outcome in outcomes if name in outcome.noted]
    for kind in sorted(set(words)):
        yield from share(group, kind, (word == kind for word in words))


def noted(outcomes: Outcomes, name: str) -> list[float]:
    """Return the numbers that were noted under a name, for the items that have one."""
    return [float(outcome.noted[name]) for outcome in outcomes if name in outcome.noted]


def accuracy_by_asking(group: str, labels: Iterable[str], outcomes: Outcomes) -> Figures:
    """Yield the share of items that were right in their first asking, their second, and so on."""
    for place, label in enumerate(labels):
        asked = (outcome for outcome in outcomes if place < len(outcome.answers))
        yield from share(group, label, (row.answers[place] == row.key for row in asked))
