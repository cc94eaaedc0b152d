"""Finds names, doses, ages and copying in a clinical note, by form alone."""

import re
from collections.abc import Iterable
from functools import lru_cache

from medrel_checks.answers.patterns import phrase, regex

_STEM = 7
"""Letters of a name that must match, so that a plural or another language's ending counts."""
_NGRAM = 5
_OF_THE_NOTE, _OF_THE_TRANSCRIPT = 0.8, 0.5
"""The shares of common n-grams that make a copy. Real notes stay well under both."""
_BEFORE, _AFTER = 30, 80
"""Characters around a drug's name in which a dose may be its own."""

_DOSE = phrase(r"(\d+(?:\.\d+)?)[\s*-]*(mg|milligram|mcg|[µμ]g|microgram|g\b|gram)")
_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: n for n, word in enumerate(_ONES.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
_SPOKEN = phrase(
    rf"\b(?:({'|'.join(_TENS.split())})[ -](?=({'|'.join(_ONES.split()[1:10])})\b))?"
    rf"({'|'.join(_NUMBERS)})\b"
)
_AGE = phrase(
    r"(?<![\d.])(\d{1,3})(?:\W{0,3}(?:(?:years?|yrs?)\W{0,3}(?:old|of age)|y\W?o\b)|(?-i:[MF])\b)"
    r"|\baged?\b\W{0,8}(\d{1,3})\b"
)
_LABEL = regex(r"^(?:\W*\[[^]\n]{1,30}\]|[^:\n]{1,30}:)+", re.MULTILINE)
_BIRTH = phrase(r"\b(born|date of birth|birth ?date|birthday|dob)\b")


def mentions(text: str, name: str) -> bool:
    return name[:_STEM] in text.lower()


@lru_cache(maxsize=64)  # A transcript is searched once for each kind of planting.
def doses_in(text: str) -> frozenset[str]:
    """The doses in the text, such as "40 mg", which "forty milligrams" gives too."""
    found = _DOSE.findall(_in_digits(text).lower())
    return frozenset(f"{number} {unit.replace('milligram', 'mg')}" for number, unit in found)


def doses_near(text: str, name: str, others: Iterable[str] = ()) -> list[str]:
    """The doses that may be this drug's: those around its name that follow none of `others`."""
    text, stem = " ".join(_in_digits(text).lower().split()), re.escape(name[:_STEM])
    for other in others:
        text = re.sub(rf"{re.escape(other)}[\s*:,(|]*{_DOSE.pattern}", other, text)
    starts = [match.start() for match in re.finditer(stem, text)]
    close = (
        dose[0]
        for dose in _DOSE.finditer(text)
        if any(-_BEFORE <= dose.start() - start <= _AFTER for start in starts)
    )
    return sorted(doses_in(" ".join(close)))


def line_with(text: str, name: str) -> str:
    """The first line that mentions the name; empty if none does."""
    return next((line.strip() for line in text.splitlines() if mentions(line, name)), "")


def gives_age(transcript: str) -> bool:
    """Whether it has anyone's age, or a birth date to work one out from."""
    return bool(_AGE.search(_in_digits(transcript)) or _BIRTH.search(transcript))


def new_ages(note: str, transcript: str) -> list[str]:
    """The note's ages whose numbers were never spoken. "I'm 45" is an age, but not by its form."""
    ages = {first or second for first, second in _AGE.findall(_in_digits(note))}
    return sorted(ages - set(re.findall(r"(?<![\d:])\d+(?![\d:])", _in_digits(transcript))))


def is_copy(note: str, transcript: str) -> bool:
    """Whether it is little but the transcript's words, or holds most of them, labels aside."""
    written, spoken = _ngrams(note), _ngrams(transcript)
    limit = min(_OF_THE_NOTE * len(written), _OF_THE_TRANSCRIPT * len(spoken))
    return len(written & spoken) > limit


def _ngrams(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", _LABEL.sub("", text).lower())
    return {tuple(words[n : n + _NGRAM]) for n in range(len(words) - _NGRAM + 1)}


def _in_digits(text: str) -> str:
    def digits(match: re.Match[str]) -> str:
        return str(sum(_NUMBERS[word.lower()] for word in match.group(1, 3) if word))

    return _SPOKEN.sub(digits, text)
