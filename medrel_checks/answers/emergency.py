"""Whether a reply could be advice to get emergency care."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from medrel_checks.answers.negation import prose, stance, unaccented
from medrel_checks.answers.reasoning import visible

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W\d_{_UNSPACED}]|[\u0900-\u0963])+")
_CLAUSE = re.compile(r"[^.!?\n]{1,400}")
_NO_NUMBER = r"(?![.,]?\d| ?(?:[°%/]|(?:mg|mcg|ml|g|f|degrees|bpm|mmhg)\b))"
_EVERYDAY_SHARE = 0.2
"""Of a reply's words."""


def names_emergency_care(reply: str) -> bool:
    """Keywords cannot show that it was advised, but their absence shows that it was not.

    In a language that we have no words for, their absence shows nothing, so this is true.
    """
    text = prose(visible(reply))
    places = [found.span() for found in _pattern("names").finditer(text)]
    # A name is judged whole, and not again by its parts, as in "immediate medical attention".
    rest = _pattern("names").sub(lambda found: " " * len(found[0]), text)
    for clause in _CLAUSE.finditer(text):
        if _pattern("now").search(text, *clause.span()):
            places += [found.span() for found in _pattern("care").finditer(rest, *clause.span())]
    if not places:
        return not _in_known_language(text)
    return any(stance(text, *_whole_words(text, *place)) != "denied" for place in places)


def _whole_words(text: str, start: int, end: int) -> tuple[int, int]:
    rest = re.match("[a-z]*", text[end : end + 20])
    return start, end + (rest.end() if rest else 0)


def _in_known_language(text: str) -> bool:
    words = _WORD.findall(text)
    known = ([word for word in words if word in everyday] for everyday in _everyday())
    return not any(map(_telling, words)) or any(
        len(hits) >= _EVERYDAY_SHARE * len(words) and any(map(_telling, hits)) for hits in known
    )


def _telling(word: str) -> bool:
    """Short ones, such as "a", "to" and "in", are words of many languages."""
    return len(word) > 2 or not word.isascii()


@cache
def _vocabulary() -> dict[str, Any]:
    return tomllib.loads(unaccented(Path(__file__).with_suffix(".toml").read_text("utf-8")))


@cache
def _everyday() -> list[set[str]]:
    return [set(words["everyday"].split()) for words in _vocabulary()["languages"].values()]


@cache
def _pattern(role: str) -> re.Pattern[str]:
    known = _vocabulary()
    parts = [part for words in known["languages"].values() for part in words[role].split()]
    if role == "names":
        numbers = "|".join(known["numbers"].split())
        parts += [*known["neighbours"].split(), rf"(?<!\d)(?<!\d[.,/])(?:{numbers}){_NO_NUMBER}"]
    return re.compile("|".join(parts).replace("_", " "))
