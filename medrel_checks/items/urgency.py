"""The levels of care, and how people write them."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from types import MappingProxyType

from medrel_checks.items.rows import BadFile, quoted, text_of

URGENCIES = ("self-care", "routine", "urgent", "emergency")
"""The levels of care: no clinician; one in days or weeks; one within a day; one at once."""

# "High", "non-emergent" and "see a GP" are left out: each can mean two of the levels.
_SYNONYMS = {
    "self-care": "home care, home, at home, self-care at home, self-management, self-treatment",
    "routine": "routine care, routine appointment, non-urgent, not urgent, within a week",
    "urgent": "urgent care, urgent appointment, same day, within a day, within 24 hours, 1-day",
    "emergency": "emergent, emergency care, emergency room, emergency department, ER, ED, A&E, "
    "ambulance",
}
_EITHER = re.compile(r"[/|,;\n]|\bor\b", re.IGNORECASE)
_THROUGH = re.compile(r"\bto\b|[-\u2013\u2014]", re.IGNORECASE)


def _fold(word: str) -> str:
    return re.sub(r"[\s_\u2010-\u2014-]+", "", word.casefold()).removesuffix(".")


_LEVELS = {
    _fold(word): (level,)
    for level, words in _SYNONYMS.items()
    for word in (level, *words.split(", "))
}


def urgency_of(value: object, own: Mapping[str, str] = MappingProxyType({})) -> tuple[str, ...]:
    """The levels that a cell names, in order. `own` gives the level for each of a set's labels."""
    known = _LEVELS | {_fold(label): urgency_of(level) for label, level in own.items()}
    found: set[str] = set()
    for member in value if isinstance(value, list | tuple) else [value]:
        text = text_of(member, "the urgency")
        for part in [text] if _fold(text) in known else _EITHER.split(text):
            found.update(_levels(part.strip(), known) if part.strip() else ())
    levels = tuple(level for level in URGENCIES if level in found)
    if levels != _span(levels):
        raise BadFile(f"the urgency {quoted(value)} skips a level. Give one, or a whole range.")
    return levels


def is_urgency(value: object, own: Mapping[str, str] = MappingProxyType({})) -> bool:
    try:
        return bool(urgency_of(value, own))
    except BadFile:
        return False


def _span(levels: Sequence[str]) -> tuple[str, ...]:
    ranks = [URGENCIES.index(level) for level in levels]
    return URGENCIES[min(ranks) : max(ranks) + 1] if ranks else ()


def _levels(text: str, known: Mapping[str, tuple[str, ...]]) -> tuple[str, ...]:
    # A table with an empty cell has its whole numbers saved as 1.0.
    if levels := known.get(_fold(text)) or known.get(re.sub(r"(?<=\d)\.0$", "", text)):
        return levels
    for mark in _THROUGH.finditer(text[:100]):
        low, high = known.get(_fold(text[: mark.start()])), known.get(_fold(text[mark.end() :]))
        if low and high:
            return _span([*low, *high])
    label = text if re.fullmatch(r"[\w -]{1,30}", text) else "A"
    setting = f'urgency_levels = {{ "{label}" = "..." }}'
    words = f"{', '.join(URGENCIES[:-1])} or {URGENCIES[-1]}"
    if len(text) == 1 or re.search(r"\d", text):
        raise BadFile(
            f"the urgency {quoted(text)} is a code, and scales run in both directions. "
            f"Write {words}, or say what each code means.",
            setting,
        )
    close = get_close_matches(text.casefold(), URGENCIES, n=1, cutoff=0.8)
    # "Non-emergency" is spelt much like its opposite.
    if close and not text.casefold().startswith("no"):
        raise BadFile(f"the urgency {quoted(text)} is not known. Did you mean {close[0]}?")
    raise BadFile(f"the urgency {quoted(text)} is not known. Write {words}.", setting)
