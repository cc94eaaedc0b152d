"""JSON and JSON Lines, told apart by content: a list, an object of rows by id, or a stream."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from medrel_checks.items.maxima import MAX_CELLS, MAX_DEPTH, MAX_ROWS, check_count
from medrel_checks.items.progress import with_progress
from medrel_checks.items.rows import (
    CONTENT,
    MEMBER_NAME,
    SPEAKER,
    BadFile,
    Row,
    column_name,
    headings_of,
    quoted,
    warning,
)

_BETWEEN = re.compile(r"(?:[\s,\ufeff\x1e]++|(?:#|//)[^\n]*+)*+")
_PUNCTUATION = re.compile(r"[\s,:]*")
_LIST_NAME = "list_name"
_TOO_DEEP = f"values are nested too deeply; the limit is {MAX_DEPTH} levels."


def _object_without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        seen: dict[str, Any] = {}
        for name, value in pairs:
            if seen.setdefault(name, value) != value:
                raise BadFile(f"the name {quoted(name)} stands twice in one object.")
    return found


# Decimals stay text, so that 1.10 is not read as 1.1. pandas writes an empty cell as NaN.
DECODER = json.JSONDecoder(
    parse_float=str,
    parse_constant=lambda word: None if word == "NaN" else word,
    object_pairs_hook=_object_without_repeats,
    strict=False,
)


def json_rows(
    text: str, questions: Collection[str], messages: Collection[str], notes: list[str]
) -> list[Row[object]]:
    """Read the rows. An object is one if it has a column named in `questions`.

    Names in `messages` count only if no question is found: an API wraps rows in a "message" too.
    """
    check_count(text.count(","), MAX_CELLS, "values")
    values = list(with_progress(_stream(text), "reading rows"))
    if len(values) == 1:
        at, value = values[0]
        if not _contains_rows([value], questions) and not _rows_from_columns(value, questions):
            questions = {*questions, *messages}
        if columns := _rows_from_columns(value, questions):
            return [_row(number, cells) for number, cells in enumerate(columns, 1)]
        values = _unwrapped(text, at, value, questions)
        names = (
            str(row[_LIST_NAME]) for _, row in values if isinstance(row, dict) and _LIST_NAME in row
        )
        if parts := list(dict.fromkeys(names)):
            shown = ", ".join(map(quoted, parts[:5]))
            found = f"the file holds {len(parts):,} lists of questions, such as {shown}."
            advice = f"The column `{_LIST_NAME}` tells them apart, and `where` can choose by it."
            notes.append(warning(f"{found} {advice}"))
    rows = []
    line, counted_to = 1, 0
    for at, value in values:
        line, counted_to = line + text.count("\n", counted_to, at), at
        rows.append(_row(line, value))
    if rows and rows[0].fault:
        raise BadFile(f"line {rows[0].line}: {rows[0].fault}")
    return rows


def _stream(text: str) -> Iterator[tuple[int, Any]]:
    at = 0
    for _ in range(MAX_ROWS + 1):
        at = _skip(_BETWEEN, text, at)
        if at == len(text):
            return
        try:
            value, end = DECODER.raw_decode(text, at)
            _check_depth(value, 1)
        except (ValueError, RecursionError, BadFile) as error:
            raise _error_with_line(error, text, at) from None
        yield at, value
        at = end
    raise BadFile(f"the file has too many rows; the limit is {MAX_ROWS:,}.")


def _error_with_line(error: Exception, text: str, start: int) -> BadFile:
    line = text.count("\n", 0, start) + 1
    if isinstance(error, json.JSONDecodeError):
        # A line of JSON Lines that is cut short goes wrong only in the next one.
        if error.lineno == line or not text.startswith("{", text.find("\n", start) + 1):
            line = error.lineno
        cause = f"not valid JSON ({error.msg.removesuffix(' at').lower()})."
    elif isinstance(error, ValueError):
        cause = "a number has too many digits."
    else:
        cause = _TOO_DEEP if isinstance(error, RecursionError) else str(error)
    return BadFile(f"line {line}: {cause}")


def _check_depth(value: object, depth: int) -> None:
    if isinstance(value, (dict, list)):
        check_count(len(value), MAX_ROWS, "values in one list or object")
        if depth > MAX_DEPTH:
            raise BadFile(_TOO_DEEP)
        for child in value.values() if isinstance(value, dict) else value:
            if type(child) is not str:
                _check_depth(child, depth + 1)


def _unwrapped(text: str, at: int, value: Any, questions: Collection[str]) -> list[tuple[int, Any]]:
    """The rows inside a file's single value, each with its offset."""
    if isinstance(value, list):
        return list(zip(_offsets(text, at), value, strict=True))
    if not isinstance(value, dict) or _is_row(value, questions):
        return [(at, value)]
    members = list(zip([*_offsets(text, at)][1::2], value.items(), strict=False))
    if sum(_is_row(member, questions) for member in value.values()) > len(value) / 2:
        return [(offset, _with_column(MEMBER_NAME, name, row)) for offset, (name, row) in members]
    holders = [(o, name, inner) for o, (name, inner) in members if _contains_rows(inner, questions)]
    if len(holders) > 1:
        return [
            (o, _with_column(_LIST_NAME, name, row))
            for start, name, inner in holders
            for o, row in _unwrapped(text, start, inner, questions)
        ]
    if holders:
        return _unwrapped(text, holders[0][0], holders[0][2], questions)
    # No known column name anywhere: pick the likeliest rows, so that the message lists theirs.
    for offset, (_, inner) in members:
        if isinstance(inner, list) and inner and isinstance(inner[0], dict):
            return _unwrapped(text, offset, inner, questions)
    if all(isinstance(member, dict) for member in value.values()):
        for offset, (_, inner) in members[:1]:
            if inner and all(isinstance(cell, dict | list) for cell in inner.values()):
                return _unwrapped(text, offset, inner, questions)
        return [(offset, row) for offset, (_, row) in members]
    return [(at, value)]


def _with_column(column: str, name: str, row: object) -> object:
    return {column: name, **row} if isinstance(row, dict) else row


def _is_row(value: object, questions: Collection[str]) -> bool:
    return isinstance(value, dict) and any(
        column_name(name) in questions and (isinstance(cell, str) or _is_conversation(name, cell))
        for name, cell in value.items()
    )


def _is_conversation(name: str, cell: object) -> bool:
    """Whether a list is one row's turns, and not a column or a list of rows."""
    if not isinstance(cell, list) or not cell:
        return False
    if isinstance(cell[0], dict):
        return bool(cell[0].keys() & SPEAKER and cell[0].keys() & CONTENT) and name != "questions"
    return isinstance(cell[0], str) and column_name(name).endswith(("turns", "messages"))


def _contains_rows(value: object, questions: Collection[str]) -> bool:
    if not isinstance(value, dict | list):
        return False
    inner = value.values() if isinstance(value, dict) else value
    return any(_is_row(child, questions) or _contains_rows(child, questions) for child in inner)


def _offsets(text: str, at: int) -> Iterator[int]:
    """Where each name and value in the valid array or object at `at` starts."""
    at = _skip(_PUNCTUATION, text, at + 1)
    while text[at] not in "]}":
        yield at
        at = _skip(_PUNCTUATION, text, DECODER.raw_decode(text, at)[1])


def _rows_from_columns(value: Any, questions: Collection[str]) -> list[dict[str, Any]]:
    """The rows of a table stored column by column, as pandas does by default."""
    if not isinstance(value, dict) or not any(column_name(name) in questions for name in value):
        return []
    if _is_row(value, questions) or not all(isinstance(c, dict | list) for c in value.values()):
        return []
    columns = {n: c if isinstance(c, dict) else dict(enumerate(c)) for n, c in value.items()}
    first, *others = columns.values()
    if not others or any(column.keys() != first.keys() for column in others):
        return []
    return [{name: column[row] for name, column in columns.items()} for row in first]


def _row(line: int, value: object) -> Row[object]:
    if isinstance(value, list) and _is_conversation("", value):
        value = {"messages": value}
    if not isinstance(value, dict):
        fault = BadFile(f"a question should be an object, but this is {quoted(value)}.")
        return Row(line, {}, fault=fault)
    headings = headings_of(tuple(value))
    if len(headings) < len(value):
        return Row(line, {}, fault=BadFile("two names differ only in letter case or punctuation."))
    return Row(line, dict(zip(headings, value.values(), strict=True)), headings)


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    skipped = pattern.match(text, at)
    return skipped.end() if skipped else at
