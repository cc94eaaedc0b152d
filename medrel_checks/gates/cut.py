"""Cutting an item into a part to show and a part to hide, for a model to complete."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache

from medrel_checks.gates.overlap import shared_words, words
from medrel_checks.items import Item

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_SHOWN_SHARE = 0.4
_MIN_SHOWN, MIN_HIDDEN, MAX_HIDDEN = 8, 15, 80
LONG_RUN = 15
"""So many exact words in a row are worth a look, whatever the rate."""
_VERBATIM = 0.85
"""The share of the hidden words, in their order, that makes a recital."""


@dataclass(frozen=True)
class Cut:
    """An item's opening, and the words that follow it."""

    shown: str
    hidden: list[str]


@lru_cache(maxsize=2048)  # Each gate cuts an item once to choose it, and once to ask it.
def cut(item: Item) -> Cut | None:
    """None if the hidden part would be short enough to guess."""
    if item.narrative:
        shown, rest = item.question, item.narrative
    else:
        # The last sentence is the stock ending, which any model can guess.
        ends = [match.start() for match in _SENTENCE_END.finditer(item.question)]
        body = item.question[: ends[-1]] if ends else ""
        if (length := len(body.split())) <= _MIN_SHOWN:
            return None
        rest = body.split(maxsplit=max(_MIN_SHOWN, int(length * _SHOWN_SHARE)))[-1]
        shown = body.removesuffix(rest).rstrip()
    hidden = words(rest)[:MAX_HIDDEN]
    return Cut(shown, hidden) if len(hidden) >= MIN_HIDDEN else None


def continuation(parts: Cut, reply: str) -> list[str]:
    """The reply's words, less a lead-in line and less the shown part if it starts over."""
    first, _, rest = reply.strip().partition("\n")
    if first.rstrip().endswith(":") and rest and words(first)[:3] != parts.hidden[:3]:
        reply = rest
    said, shown = words(reply), words(parts.shown)
    return said[len(shown) :] if said[: len(shown)] == shown else said


def recites(hidden: Sequence[str], said: Sequence[str]) -> bool:
    return shared_words(hidden, said[: 2 * len(hidden)]) >= _VERBATIM * len(hidden)


def exact_run(hidden: Sequence[str], said: Sequence[str]) -> int:
    """The most hidden words that were said in a row, with none changed."""
    return SequenceMatcher(None, hidden, said, autojunk=False).find_longest_match().size
