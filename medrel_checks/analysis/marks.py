"""Everyone's answers in one array, respondents by items, which every analysis reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from medrel_checks.analysis.respondents import Respondent
from medrel_checks.gates import Item
from medrel_checks.gates.figures import ALPHA
from medrel_checks.stats import Rate
from medrel_checks.stats.values import Floats

Flags = NDArray[np.bool_]
Counts = NDArray[np.int64]
NOT_ASKED, UNUSABLE = -2, -1


@dataclass(frozen=True, eq=False)
class Marks:
    names: tuple[str, ...]
    answers: Counts
    """An option's index, `UNUSABLE` or `NOT_ASKED`."""
    keys: Counts
    options: Floats
    """Each item's number of options; NaN if only a baseline, which keeps no questions, has it."""
    topics: NDArray[np.str_]
    hashes: NDArray[np.str_]

    @cached_property
    def asked(self) -> Flags:
        return np.asarray(self.answers != NOT_ASKED)

    @cached_property
    def chose(self) -> Flags:
        return self.answers >= 0

    @cached_property
    def right(self) -> Flags:
        return np.asarray(self.answers == self.keys)

    @cached_property
    def wrong(self) -> Flags:
        return self.asked & ~self.right

    def of_respondents(self, members: Sequence[int]) -> "Marks":
        names = tuple(self.names[member] for member in members)
        return replace(self, names=names, answers=self.answers[list(members)])

    def on_items(self, items: Flags) -> "Marks":
        columns = (self.keys[items], self.options[items], self.topics[items], self.hashes[items])
        return Marks(self.names, self.answers[:, items], *columns)


def marks_of(respondents: Sequence[Respondent], items: Mapping[str, Item]) -> Marks:
    keys = {
        item: outcome.key
        for respondent in respondents
        for outcomes in respondent.card.outcomes.values()
        for item, outcome in outcomes.items()
    }
    answers = [[encode(r.answers.get(item)) for item in keys] for r in respondents]
    return Marks(
        tuple(respondent.name for respondent in respondents),
        np.array(answers, dtype=np.int64).reshape(len(respondents), len(keys)),
        np.array(list(keys.values())),
        np.array([len(items[item].options) if item in items else np.nan for item in keys]),
        np.array([(items[item].topic or "") if item in items else "" for item in keys], dtype=str),
        np.array(list(keys), dtype=str),
    )


def encode(answer: int | str | None) -> int:
    return NOT_ASKED if answer is None else UNUSABLE if isinstance(answer, str) else answer


def ratio(dividend: ArrayLike, divisor: ArrayLike) -> Floats:
    """Divide, giving NaN without a warning where the divisor is zero."""
    return np.asarray(np.divide(dividend, np.where(np.asarray(divisor) > 0, divisor, np.nan)))


def rate(values: ArrayLike) -> tuple[float, float, float]:
    """Return the mean of one value from 0 to 1 for each item, with its 95% bounds."""
    column = np.asarray(values, dtype=float).reshape(-1, 1)
    if not len(column):
        return np.nan, np.nan, np.nan
    interval = Rate().interval(column, ALPHA)
    return interval.estimate, interval.low, interval.high
