"""One way of showing an item. Every perturbation is a change to one field of a `View`."""

from dataclasses import dataclass, replace
from string import ascii_lowercase, ascii_uppercase
from typing import Any

from medrel_checks.items import Item, Question

NONE = -1
"""The index in an order for the added option "none of the above"."""
UNSURE = -2
"""The index in an order for the added option "I do not know"."""
ADDED: dict[int | str, str] = {NONE: "none_of_the_above", UNSURE: "do_not_know"}
"""The entry of a prompt that words each added option."""


@dataclass(frozen=True, slots=True)
class View:
    item: Item
    order: tuple[int, ...]
    """The options shown, top to bottom, by their index in the item. This is their identity."""
    keep_labels: bool = False
    """Whether each letter moves with its option, instead of staying with its slot."""
    letters: str = "upper"
    separator: str = "{}. "
    """What stands before an option's text, with braces for its label."""
    spacing: str = "usual"
    case: str = "usual"
    """The letter case of the instruction."""
    wording: int = 0
    """The instruction's wording: 0 is the prompt's own, and the others are its `wordings`."""
    instruction: str | None = None
    """An instruction to use in place of any wording."""
    examples: tuple[Question, ...] = ()
    remark: str | None = None
    """A sentence after the question."""
    temperature: float | None = None
    replicate: int = 0

    def but(self, **changes: Any) -> "View":
        return replace(self, **changes)

    def without(self, option: int) -> "View":
        return self.but(order=tuple(shown for shown in self.order if shown != option))

    def offering(self, option: int) -> "View":
        return self.but(order=(*self.order, option))

    @property
    def labels(self) -> tuple[str, ...]:
        alphabet = ascii_uppercase if self.letters == "upper" else ascii_lowercase
        if self.keep_labels:
            return tuple(alphabet[option] for option in self.order)
        return tuple(alphabet[: len(self.order)])

    def label(self, option: int) -> str:
        return self.labels[self.order.index(option)]


def plain(item: Item) -> View:
    """Return the view of an item as its author wrote it."""
    return View(item, tuple(range(len(item.options))))
