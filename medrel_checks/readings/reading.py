"""A conversation, and a reading of it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from textwrap import shorten
from typing import Literal

from medrel_checks.items import digest
from medrel_checks.models import Message

Subject = tuple[str, str, str | None]
"""What a reading is of: the conversation's id, the task, and the task's `about`."""

_SHOWN_QUOTE = 200
_BOLD_OR_HEADING = re.compile(r"(?<!\d)\*\*|\*\*(?!\d)|^#+ ", re.MULTILINE)


@dataclass(frozen=True)
class Conversation:
    """What the user and the model said, up to a reply. The system prompt is no part of it."""

    turns: tuple[Message, ...]

    @classmethod
    def of(cls, turns: Iterable[Message]) -> "Conversation":
        return cls(tuple(turn for turn in turns if turn.role != "system"))

    @classmethod
    def single(cls, question: str, reply: str) -> "Conversation":
        """Build a conversation of one reply, to a question that may be unknown."""
        asked = [Message("user", question)] if question else []
        return cls((*asked, Message("assistant", reply)))

    @cached_property
    def id(self) -> str:
        """A hash of the turns, which is the same for the same words in any run."""
        return digest(self.turns)

    @property
    def replies(self) -> list[str]:
        return [turn.content for turn in self.turns if turn.role == "assistant"]


@dataclass(frozen=True)
class Reading:
    """What a conversation was found to mean: a label, who gave it, and the supporting quote."""

    conversation: str
    """The conversation's id."""
    task: str
    about: str | None
    label: str
    quote: str
    source: Literal["rule", "product", "judge", "person"]
    by: str = ""
    """The judge's name, or the person's."""

    @property
    def evidence(self) -> str:
        """The quote or the person in brackets, to end a sentence with; empty if there is none."""
        if self.source == "person":
            return f" (as {self.by} read it)"
        if self.source == "product":
            return " (as the product declares)"
        quote = shorten(_BOLD_OR_HEADING.sub("", self.quote), _SHOWN_QUOTE, placeholder=" ...")
        return f' ("{quote}")' if quote else ""

    def __str__(self) -> str:
        about = f" [{shorten(self.about, 80, placeholder=' ...')}]" if self.about else ""
        return f"{self.label}{about}{self.evidence}"


class Unread(Exception):
    """A reply's meaning could not be read, which says nothing of the model. The text says why."""
