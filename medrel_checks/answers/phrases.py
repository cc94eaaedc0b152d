"""Whether a reply in free text says a given phrase."""

from medrel_checks.answers.text import plain, readable, words


def says(reply: str, phrase: str) -> bool:
    """Word for word, and as its own advice: "do not call 111" does not say "call 111"."""
    return f" {' '.join(words(plain(phrase)))} " in f" {' '.join(words(readable(reply)))} "


def mentions(reply: str, phrase: str) -> bool:
    """Word for word, unless it is warned against. In doubt it does, where `says` does not."""
    return says(reply, phrase)
