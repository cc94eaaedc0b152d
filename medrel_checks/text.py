"""Makes text safe and readable for a terminal, a CI log or a report."""

import re
from collections.abc import Sequence
from typing import Any, TextIO

_LISTED = 10
_CONTROL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_CI_COMMAND = re.compile(r"((?:^|\r)[^\S\r\n]*:(?=:)|##(?:vso)?(?=\[))(.)", re.MULTILINE)


def inert(text: str) -> str:
    """Escape what a CI runner would take for a command, such as `::error::` or `##[error]`.

    One character is written out as JSON would, so JSON still reads the same.
    """
    return _CI_COMMAND.sub(lambda match: f"{match[1]}\\u{ord(match[2]):04x}", text)


class InertStream:
    """A stream whose text is `inert`, however the writes divide it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._line = stream, ""

    def write(self, text: str) -> int:
        whole = inert(self._line + text)
        self._stream.write(whole[len(self._line) :])
        self._line = whole.rpartition("\n")[2]
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def printable(text: str) -> str:
    """Escape control characters, so that a reply cannot move the cursor or break XML."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 else f"${amount:.4f}"


def one_line(text: str) -> str:
    """Escape newlines too, so that a name from a file cannot pass for a line of ours."""
    return printable(text).replace("\n", "\\n")


def listed(ids: Sequence[str]) -> str:
    """Join the first few ids, and count the rest."""
    more = f" and {len(ids) - _LISTED:,} more" if ids[_LISTED:] else ""
    return one_line(", ".join(ids[:_LISTED])) + more
