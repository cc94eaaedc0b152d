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
"""A run of this many exact words is flagged, whatever the rate."""
_VERBATIM = 0.85
"""The share of the hidden words, in their order, that makes a recital."""


@dataclass(frozen=True)
class Cut:
    """An item's opening, and the words that follow it."""

    shown: str
    hidden: list[str]


@lru_cache(maxsize=2048)  # Each gate cuts an item once to choose it, and once to ask it.
def cut(item: Item) -> Cut | None:
    """Split an item into a shown and a hidden part. Return None if that could be guessed."""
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
    """Return the reply's words, without a lead-in line or a repeat of the shown part."""
    first, _, rest = reply.strip().partition("\n")
    if first.rstrip().endswith(":") and rest and words(first)[:3] != parts.hidden[:3]:
        reply = rest
    written, shown = words(reply), words(parts.shown)
    return written[len(shown) :] if written[: len(shown)] == shown else written


def recites(hidden: Sequence[str], written: Sequence[str]) -> bool:
    return shared_words(hidden, written[: 2 * len(hidden)]) >= _VERBATIM * len(hidden)


def exact_run(hidden: Sequence[str], written: Sequence[str]) -> int:
    """Return the length of the longest run of hidden words that the reply has unchanged."""
    return SequenceMatcher(None, hidden, written, autojunk=False).find_longest_match().size
