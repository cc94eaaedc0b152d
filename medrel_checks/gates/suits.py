"""Which items a check can ask about. Each rule gives the reason that it cannot, or None."""

from collections.abc import Callable
from typing import Any

from medrel_checks.items import (
    Item,
    ItemSet,
    Scenario,
    Transcript,
    is_padded,
    refers_to_options,
    repeats_option,
)

Unsuited = Callable[[Item, ItemSet], str | None]


def needs(test: Callable[[Any], object], reason: str, *, first: Unsuited | None = None) -> Unsuited:
    """Build a rule that leaves out what `first` does, and then any item that fails the test.

    The test meets every kind of item, and a field of another kind reads as empty.
    """

    def unsuited(item: Item, item_set: ItemSet) -> str | None:
        return (first and first(item, item_set)) or (None if test(item) else reason)

    return unsuited


def multiple_choice(item: Item, item_set: ItemSet) -> str | None:
    return "no options to choose from" if len(item.options) < 2 else None


by_default = needs(
    lambda item: len(item.options) > 1,
    "no options to choose from, which a gate needs unless it sets `unsuited`",
)
"""The default rule: `multiple_choice`, with a reason for the author of a check."""


def scenario(item: Item, item_set: ItemSet) -> str | None:
    if isinstance(item, Transcript):
        return "a transcript, not a patient's message"
    return "an exam question, not a patient's message" if item.options else None


def has_points(item: Scenario) -> bool:
    """Return whether the scenario has a rubric with points to earn."""
    return any(points > 0 for points in item.points.values())


def distinct(item: Item, item_set: ItemSet) -> str | None:
    """Require options that can be told apart."""
    return "an option is repeated" if repeats_option(item) else multiple_choice(item, item_set)


def movable(item: Item, item_set: ItemSet) -> str | None:
    """Require distinct options that keep their meaning in any order."""
    if refers_to_options(item):
        return "options refer to each other"
    return "an option is padding" if is_padded(item) else distinct(item, item_set)


def removable(item: Item, item_set: ItemSet) -> str | None:
    """Require movable options that still leave a real choice once one is taken away."""
    if len(item.options) < 3 or item.is_yes_no:
        return "too few options to remove one"
    return movable(item, item_set)
