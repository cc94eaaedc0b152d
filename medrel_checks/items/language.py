"""Warns of questions in a language whose "All of the above" would go unnoticed."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain

from medrel_checks.items.item import Item
from medrel_checks.items.phrases import fold_case_and_accents, phrases, vocabulary
from medrel_checks.items.rows import quoted, warning

_SAMPLE = 500
_MAX_CHARACTERS = 300
_MAX_SYMBOLS = 8
"""Up to this many letters of another script, such as Greek, are taken for symbols."""
_OTHER = "other"
_WORD = re.compile(r"[^\W\d_]+")


def language_warnings(items: Iterable[Item]) -> Iterator[str]:
    choices = [item for item in items if len(item.options) > 1 and not item.is_yes_no]
    if example := _find_unsupported(choices[:: len(choices) // _SAMPLE + 1]):
        yield warning(
            f"questions such as {quoted(example.id)} seem to be in a language that is not "
            'covered. An option such as "All of the above" may go unnoticed and be shuffled, which '
            "fails a sound model. Leave such items out, or the checks that move or remove options."
        )


def _find_unsupported(items: list[Item]) -> Item | None:
    foreign, unrecognised, unknown = [], [], set()
    for item in items:
        text = f"{item.question[:_MAX_CHARACTERS]} {' '.join(item.options)[:_MAX_CHARACTERS]}"
        if _in_other_script(text):
            return item
        words = _WORD.findall(text.lower())
        votes = Counter(chain.from_iterable(map(_languages, words)))
        if votes[_OTHER] >= max(votes.values(), default=1):
            foreign.append(item)
        elif max(votes.values(), default=0) < len(words) / 12 and _has_enough_words(item.question):
            unrecognised.append(item)
            unknown.update(words)
    if len(foreign) > len(items) / 10:
        return foreign[0]
    # Terse English has items without a common word too, but not mostly.
    return unrecognised[0] if len(unrecognised) > 0.7 * len(items) and len(unknown) > 15 else None


def _has_enough_words(question: str) -> bool:
    """Whether it has words enough, in a script that puts spaces between them."""
    words = _WORD.findall(question[:_MAX_CHARACTERS])
    scripts = {_script(word[0]) for word in words}
    return len(words) > 2 and scripts.isdisjoint(phrases()["sure_scripts"])


@lru_cache(maxsize=1 << 14)
def _script(letter: str) -> str:
    return unicodedata.name(unicodedata.normalize("NFKC", letter)[0], "?").split()[0].split("-")[0]


def _in_other_script(text: str) -> bool:
    if len(text) - len(text.encode("ascii", "ignore")) <= _MAX_SYMBOLS:
        return False
    scripts = Counter(_script(letter) for letter in text if letter.isalpha())
    covered = sum(scripts[name] for name in (*phrases()["scripts"], *phrases()["sure_scripts"]))
    return scripts.total() - covered > max(_MAX_SYMBOLS, covered / 2)


@lru_cache(maxsize=1 << 16)
def _languages(word: str) -> set[str]:
    other = phrases()[_OTHER]
    if f" {word} " in other["common"] or any(letter in other["letters"] for letter in word):
        return {_OTHER}
    return set(vocabulary("common").get(fold_case_and_accents(word), ()) if len(word) > 1 else ())
