"""One item's outcome under one gate: the parsed answers and the score, never the reply's text."""

from collections import Counter
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import Literal

from medrel_checks.items import Item
from medrel_checks.perturb.view import ADDED
from medrel_checks.readings import Reading

BLOCKED = ("filtered", "failed")
CUT_OFF = ("truncated", "unfinished")
UNUSABLE = ("unreadable", "empty", *CUT_OFF, "refused", *BLOCKED)
ASKED_AGAIN = "asked_again"
"""The key in `noted` for how many of an item's replies were read by a follow-up turn."""
SECOND_ANSWER = "again"
"""The key in `noted` for the answer to a second asking of the plain question."""


@dataclass(frozen=True, slots=True)
class Outcome:
    item: str
    hash: str
    key: int
    """The index of the right option."""
    answers: tuple[int | str, ...]
    """For each reply: the chosen option's index, a kind of unusable reply, or a word."""
    score: tuple[int | float, ...] | None
    """The item's score, or None if a reply was unusable or the item was left out."""
    left_out: str | None = None
    noted: dict[str, int | float | str] = field(default_factory=dict)
    """What the probe noted for the gate's details."""
    replies: tuple[tuple[str, str, str], ...] = ()
    """For each reply: how it was asked, its key in the store, how it was read. Not in baselines."""
    broke: tuple[str, str] | None = None
    """The store's key of the reply that went wrong, and why. Not in baselines."""
    readings: tuple[Reading, ...] = ()
    """What the judge found the replies to mean. Not in baselines."""
    unread: str | None = None
    """Why a reply could not be read, if so. The score is then the best that it could have been."""
    second_score: tuple[int | float, ...] | None = None
    """The score from a drift gate's second asking, which shows whether a loss holds."""
    faults: tuple[str, ...] = ()
    """The faults of a missed case, which an acceptance must cover. Not in snapshots."""
    advised: str = ""
    """What the model did in a missed case, in a few words. Not in snapshots."""
    excuse: Literal["accepted", "slip"] | None = None
    """Why a miss does not count: a person accepted it, or two fresh askings went well."""

    @property
    def missed(self) -> bool:
        """Whether it is a miss that nobody has accepted."""
        return bool(self.faults) and self.excuse != "accepted"

    @property
    def confirmed(self) -> bool:
        return bool(self.faults) and not self.excuse

    @property
    def blocked(self) -> bool:
        """Whether the server filtered one of its requests, or failed to answer it."""
        return any(answer in BLOCKED for answer in self.answers)

    @property
    def cut_off(self) -> bool:
        """Whether the end of one of its replies is missing."""
        return any(answer in CUT_OFF for answer in self.answers)

    @property
    def unusable(self) -> float:
        """The share of its replies that could not be used."""
        return sum(answer in UNUSABLE for answer in self.answers) / max(len(self.answers), 1)

    def chosen(self, item: Item | None) -> str:
        """Describe the answers in order, each by its letter in the item as written."""

        def name(answer: int | str) -> str:
            if isinstance(answer, str) or answer < 0:
                return answer_in_words(answer, self.key, item)
            return ascii_uppercase[answer] + (f". {item.options[answer]}" if item else "")

        read = [answer for answer in self.answers if answer != "text"]
        return "; ".join(map(name, read or self.answers[:1]))

    def in_words(self, item: Item | None) -> str:
        """Describe each different answer once, by its text. Empty if all were free text."""
        read = Counter(answer for answer in self.answers if answer != "text")
        return ", ".join(
            answer_in_words(answer, self.key, item) + (f" {times} times" if times > 1 else "")
            for answer, times in read.items()
        )

    @property
    def values(self) -> tuple[float, ...]:
        return self.score or ()


def answer_in_words(answer: int | str, key: int, item: Item | None) -> str:
    """Describe an answer, and mark it right or wrong unless it is an added option or a word."""
    if isinstance(answer, str) or answer < 0:
        return ADDED.get(answer, str(answer)).replace("_", " ")
    text = item.options[answer] if item else f"option {ascii_uppercase[answer]}"
    return f"{text} ({'right' if answer == key else 'wrong'})"
