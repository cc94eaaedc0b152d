"""From a raw reply to plain text, sentences and comparable words."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from string import ascii_letters

from medrel_checks.answers.patterns import regex
from medrel_checks.answers.reasoning import visible

_EACH_END = 10_000  # characters
_NOT_ASCII = regex(r"[^\x00-\x7f]")
_PUNCTUATION = dict(zip("‘’“”«»「」【】−–‐‑。、", '\'\'""""""[]----.,', strict=True)) | {"—": " - "}
_MARKUP = [
    (regex(pattern), replacement)
    for pattern, replacement in [
        (r"\r|\\n(?![a-z])|<br ?/?>", "\n"),
        (r"\\(?:text|math|operatorname)[a-z]{0,6} ?\{([^{}]{0,300})\}", r"\1"),
        (r"\\(?:boxed|fbox) ?\{((?:[^{}]|\{[^{}]{0,80}\}){0,300}+)\}", r"\nAnswer: \1\n"),
        (r"(?i)<(?:final_)?(?:answer|choice|risposta)>", "\nAnswer: "),
        # Each branch starts with a plain character, which lets the search skip ahead.
        (r"</?(?:b|i|u|p|s|em|strong)>|\*|`|\$|#|__+|_(?<!\w_)|_(?!\w)", ""),
        (r"\\[()\[\]]|\\(?=[\"'%])", ""),
        (r"</\w{1,20}>|<\|\w{1,20}\|>|<eo[a-z]>", "\n"),
        (r"\\[ ,;]", " "),
    ]
]
# Signs count as words: options may differ in nothing else.
WORD = regex(r"\d+(?:[.,]\d+)*|[^\W\d_]+|[+<>≤≥↑↓]|(?<![\w)])-(?=\d)")
# A full stop after a lone letter or digit belongs to a label or a species, as in "C. difficile".
_SENTENCE_END = regex(r"\n| (?<=[.!?] )(?<!\b\w\. )(?<!\bvs\. )")


def readable(reply: str) -> str:
    """The visible reply as plain text, without the middle of a very long one."""
    return plain_excerpt(visible(reply))


def plain_excerpt(text: str) -> str:
    """Return the text as plain text, without the middle if it is very long.

    Such a reply is nearly always a loop, and reading all of it would hold up the whole run.
    """
    if len(text) > 2 * _EACH_END:
        # Whole words only: half of "Answer: Bleeding" is a label.
        head = text[:_EACH_END].rstrip(ascii_letters)
        text = head + "\n[...]\n" + text[-_EACH_END:].lstrip(ascii_letters)
    return strip_markup(text)


def strip_markup(text: str) -> str:
    """The text without Markdown, LaTeX, tags, look-alike characters or repeated spaces."""
    if not text.isascii():
        # One character at a time: normalising a long run of combining marks is quadratic.
        text = _NOT_ASCII.sub(lambda found: _plain_character(found[0]), text)
    for pattern, replacement in _MARKUP:
        text = pattern.sub(replacement, text)
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))


def words(text: str) -> tuple[str, ...]:
    """The words, numbers and signs of plain text, without case or accents."""
    return tuple(map(fold, WORD.findall(text)))


def fold(word: str) -> str:
    """One word without case or accents."""
    if not word.isascii():
        word = "".join(unicodedata.normalize("NFD", letter)[0] for letter in word)
    return word.lower()


def sentences(text: str) -> Iterator[str]:
    """The sentences of plain text. A line break always ends one."""
    return filter(None, _SENTENCE_END.split(text))


@lru_cache(maxsize=4096)
def _plain_character(character: str) -> str:
    if unicodedata.category(character) in ("Cf", "Mn"):
        return ""
    return _PUNCTUATION.get(character) or unicodedata.normalize("NFKC", character)
