"""What every file format is read into, and how its faults are reported."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Generic, TypeVar

from medrel_checks.errors import UsageError

V = TypeVar("V", covariant=True)

MAX_FIELD = 100_000
"""Characters in one cell or value."""
MEMBER_NAME = "#name"
"""The column for the name under which a row stands in a JSON object, which is often its id."""
REPEATED = "#"
"""Joins a repeated column name and its position, so that neither column hides the other."""
SPEAKER, CONTENT = ("role", "from", "speaker"), ("content", "text", "value", "message")
"""The names under which a chat message gives who speaks, and what is said."""

_BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\ufeff\u200b\u200e\u200f\u2060"
"""Every space, and the marks that cannot be seen."""


class BadFile(UsageError):
    """A fault in a file. The reader adds the file's name, and where `setting` is to be written."""

    def __init__(self, message: str, setting: str | None = None) -> None:
        super().__init__(message)
        self.setting = setting


class WarningNote(str):
    """A note on a file that may not have been read as its author meant."""


def warning(text: str) -> WarningNote:
    return WarningNote(f"Warning: {text}")


class LostCell(str):
    """A spreadsheet cell that no longer holds what was typed. It is a fault only if it is used."""

    saved = ""
    """What it holds instead, if that can serve as a tag."""


@dataclass(frozen=True)
class Row(Generic[V]):
    line: int
    """The line on which the row starts, from 1; in a workbook or Parquet file, the row."""
    cells: dict[str, V]
    """Values by `column_name`."""
    headings: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Each column's name as written. Rows with the same columns share it."""
    fault: BadFile | None = None
    """Why its cells cannot be trusted, if so."""
    hidden: bool = False
    filtered: bool = False
    """Whether a sheet's filter hides it. That is only a view, so the row still counts."""
    unit: str = "line"
    """What `line` counts: lines, or the files of a folder."""


@lru_cache(maxsize=4096)
def column_name(typed: str) -> str:
    """Normalise a heading: "Correct Answer", "correct-answer" and "correctAnswer" are one."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", typed[:200])
    spaced = re.sub(r"(?i)^(q|question) ?#$", r"\1 no", spaced)
    letters = (c for c in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(c))
    return "_".join(re.findall(r"[^\W_]+", "".join(letters).casefold())) or trimmed(typed[:200])


@lru_cache(maxsize=256)
def headings_of(typed: tuple[str, ...]) -> Mapping[str, str]:
    """Map each column's name to its heading as typed."""
    return {name if name == MEMBER_NAME else column_name(name): name for name in typed}


def among(wanted: Sequence[str], names: Collection[str]) -> list[str]:
    """The wanted columns that are there, with or without their underscores."""
    present = {name.replace("_", ""): name for name in names}
    return [present[bare] for name in wanted if (bare := name.replace("_", "")) in present]


def trimmed(text: str) -> str:
    return text.strip(_BLANKS)


def text_of(value: object, what: str, limit: int = MAX_FIELD) -> str:
    """A value as it was typed, without stray space; "" for an empty one. `what` is for errors."""
    if value is None:
        return ""
    if isinstance(value, LostCell):
        raise BadFile(
            f"{what} holds {value}, not text. Format the cell as text and type it in again."
        )
    if isinstance(value, (list, dict, bytes)):
        raise BadFile(f"{what} should be text, but is {quoted(value)}.")
    text = str(value)
    if len(text) > limit:
        raise BadFile(f"{what} has {len(text):,} characters; the limit is {limit:,}.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            cause = "holds half of a Unicode character. Export the file again."
            raise BadFile(f"{what} {cause}") from None
        text = unicodedata.normalize("NFC", text)
    return text.strip(_BLANKS)


def quoted(value: object) -> str:
    """Quote a value for a message: short, and with control characters escaped."""
    shown = repr(value[:80] if isinstance(value, str | list | bytes) else value)
    return shown if len(shown) <= 60 else f"{shown[:57]}..."
