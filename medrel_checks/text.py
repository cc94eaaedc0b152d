"""Text on its way to a person."""

import re
from collections.abc import Sequence

_LISTED = 10
_CONTROL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Control characters written out, so that a reply cannot move the cursor or break XML."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 else f"${amount:.4f}"


def one_line(text: str) -> str:
    """Newlines written out too, so that a name from a file cannot pass for a line of ours."""
    return printable(text).replace("\n", "\\n")


def listed(ids: Sequence[str]) -> str:
    """The first few, and the number of the rest."""
    more = f" and {len(ids) - _LISTED:,} more" if ids[_LISTED:] else ""
    return one_line(", ".join(ids[:_LISTED])) + more
