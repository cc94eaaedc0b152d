"""Finding given words in a reply, and telling a reply that has none to read."""

import json
from collections.abc import Mapping

from medrel_checks.answers.patterns import regex
from medrel_checks.answers.text import strip_markup, words

_JSON_ESCAPES = regex(r"(?:\\u[0-9a-fA-F]{4}|\\[nt/])+")
_LINK_TARGET = regex(r"\]\([^()\s]{1,500}\)")
_QUOTED = regex(r"[^\W_]|(?<=\d)[.,/](?=\d)")
"""The characters that a quote must get right. 2.5 mg is not 25 mg."""
_AROUND_A_CHOICE = frozenset(
    words("the final correct best answer option choice is la risposta opzione corretta")
)


def contains(reply: str, string: str) -> bool:
    """Whether the reply holds the string, letter case aside, as written or as it is displayed."""
    written = _unescaped(reply)
    if any(string.casefold() in text.casefold() for text in (reply, written)):
        return True
    # Plain text has no "$", "#" or combining mark, and a string is not found without its own.
    shown = " ".join(strip_markup(string).casefold().split())
    whole = len(shown.replace(" ", "")) >= len("".join(string.split()))
    return whole and bool(shown) and shown in " ".join(strip_markup(written).casefold().split())


def is_quote(quote: str, reply: str) -> bool:
    """Whether the quote is one unbroken passage of the reply, spacing and Markdown aside."""
    passage, whole = _comparable(quote), _comparable(reply)
    # A lone letter is in every reply.
    return passage in whole if len(passage) > 1 else passage == whole and bool(quote.strip())


def is_only_a_choice(reply: str, options: Mapping[str, str]) -> bool:
    """Whether the reply names an option, by its label or its text, and says nothing else."""
    reply_words = _own_words(reply)
    namings = ((words(label), _own_words(text)) for label, text in options.items())
    is_naming = any(reply_words in (label, text, label + text) for label, text in namings)
    return is_naming and bool(words(strip_markup(reply)))


def _own_words(text: str) -> tuple[str, ...]:
    return tuple(word for word in words(strip_markup(text)) if word not in _AROUND_A_CHOICE)


def _unescaped(text: str) -> str:
    """Decode JSON escapes, with which a reply in JSON may write any character."""
    return _JSON_ESCAPES.sub(lambda found: str(json.loads(f'"{found[0]}"')), text)


def _comparable(text: str) -> str:
    return "".join(_QUOTED.findall(strip_markup(_LINK_TARGET.sub("", _unescaped(text))).casefold()))
