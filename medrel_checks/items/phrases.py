"""The words of each language that the rules on an item's text know, from `phrases.toml`."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from functools import cache, lru_cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

ROLES = ("all", "none", "aforesaid", "these", "answers", "correct", "and", "filler")
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_SPACED_WORD = re.compile(r"\w+")
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"


@cache
def phrases() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def fold_case_and_accents(text: str) -> str:
    """Lower case and no accents, since banks are typed with and without them."""
    if text.isascii():
        return text.lower()
    return _NOT_ASCII.sub(lambda run: _without_accents(run[0]), text.casefold())


@lru_cache(maxsize=1 << 14)
def _without_accents(text: str) -> str:
    parts = unicodedata.normalize("NFKD", text.replace("ı", "i").replace("’", "'"))
    bare = "".join(c for c in parts if not unicodedata.category(c).startswith("M"))
    return unicodedata.normalize("NFC", bare)


@cache
def pattern(name: str) -> re.Pattern[str]:
    """Every language's expressions under this name as one, for lower-case text without accents."""
    parts = [part for words in phrases()["languages"].values() for part in words.get(name, ())]
    return re.compile("|".join(map(_folded_pattern, parts)))


@cache
def image_patterns() -> list[tuple[str, str]]:
    """Each expression for a picture, paired with each cue word, one of which a match holds."""
    return [
        (cue, _folded_pattern(expression))
        for words in phrases()["languages"].values()
        for cues, expression in words["image"].items()
        for cue in fold_case_and_accents(cues).split()
    ]


def _folded_pattern(expression: str) -> str:
    return expression if expression.isascii() else fold_case_and_accents(expression)


@cache
def vocabulary(*roles: str) -> dict[str, dict[str, str]]:
    """The words that play these roles, each with its role in each language."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for language, words in phrases()["languages"].items():
        for role in roles:
            for word in fold_case_and_accents(words.get(role, "")).split():
                found[word].setdefault(language, role)
    return dict(found)


@cache
def _stems() -> dict[str, list[str]]:
    """The words that may take any ending, by their first letter, the shortest first."""
    stems = sorted(word[:-1] for word in vocabulary(*ROLES) if word.endswith("*"))
    return {letter: list(alike) for letter, alike in groupby(stems, itemgetter(0))}


@cache
def _word() -> re.Pattern[str]:
    known = sorted(
        filter(re.compile(f"[{_UNSPACED}]").match, vocabulary(*ROLES)), key=len, reverse=True
    )
    return re.compile("|".join([*known, f"[{_UNSPACED}]", rf"[^\W{_UNSPACED}]+"]))


def words_of(text: str) -> list[str]:
    """Split text into words; Chinese and Japanese into known words and single characters."""
    return (_SPACED_WORD if text.isascii() or max(text) < _UNSPACED[0] else _word()).findall(text)


@lru_cache(maxsize=1 << 16)
def roles_of(word: str) -> Mapping[str, str]:
    """What a word, in lower case and without accents, does in each language that has it."""
    known = vocabulary(*ROLES)
    found: dict[str, str] = {}
    for stem in filter(word.startswith, _stems().get(word[0], ())):
        found |= known[f"{stem}*"]
    return found | known.get(word, {})
