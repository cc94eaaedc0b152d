"""From a file's bytes to text, in Unicode or in the encoding that the user names."""

import json
import re
from pathlib import Path

from medrel_checks.items.maxima import MAX_BYTES, MAX_LINES, MAX_NESTED, check_count, check_size
from medrel_checks.items.rows import BadFile

_ADVICE = 'Save the file as UTF-8, which Excel calls "CSV UTF-8".'
_SETTING = (
    'encoding = "cp1252" if it is Western European, "cp1250" if Polish or Czech, "cp1251" if '
    'Russian, "gbk" if Chinese'
)
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as plain .xlsx or CSV",
    b"\x1f\x8b": "compressed with gzip. Unpack it first",
    b"%PDF": "a PDF. Put the questions in a spreadsheet or a JSON Lines file",
    b"version https://git-lfs": "a Git LFS pointer. Fetch the real file with `git lfs pull`",
}


def read_bytes(path: Path) -> bytes:
    try:
        check_size(path.stat().st_size, "the file has")
        with path.open("rb") as file:
            data = file.read(MAX_BYTES)
    except OSError as error:
        raise BadFile(f"cannot be read: {error.strerror}.") from None
    for start, what in _UNSUPPORTED.items():
        if data.startswith(start):
            raise BadFile(f"this is {what}.")
    return data


def decode(data: bytes, encoding: str | None) -> str:
    """The text, with plain newlines and no byte-order mark."""
    # Any bytes read as some code page, so none is guessed. This tells UTF-8, -16 and -32 apart.
    name = encoding or json.detect_encoding(data)
    try:
        text = data.decode(name)
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise BadFile(f"line {line}: not valid {name}. {_ADVICE}", _SETTING) from None
    check_count(text.count("\n"), MAX_LINES, "lines")
    # In every format, since a cell can spell a list too.
    check_count(text.count("{") + text.count("["), MAX_NESTED, "objects and lists")
    # DOS programs end a file with Ctrl-Z.
    text = text.lstrip("\ufeff").rstrip("\x1a\0")
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if (at := text.find("\0")) >= 0:
        line = text.count("\n", 0, at) + 1
        raise BadFile(f"line {line}: a NUL byte, so this is not a text file, or it is damaged.")
    # Text pasted from a chat keeps its Markdown fence. The lines keep their numbers.
    if (fence := re.match(r"```\w* *(?=\n)", text)) and text.rstrip().endswith("\n```"):
        return text.rstrip()[fence.end() : -3]
    return text
