"""Turns the lines of a CSV file or a sheet into rows under a header, wherever that stands."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from medrel_checks.items.maxima import MAX_CELLS, check_count
from medrel_checks.items.rows import REPEATED, BadFile, Row, column_name
from medrel_checks.items.settings import SetSettings
from medrel_checks.text import counted

HeaderScore = Callable[[list[str]], int]
"""How many of a row's cells are column names that the caller knows."""

HEADER_WITHIN = 50
_ASKS = ("?", ":", "\uff1f", "\uff1a", "\u3002", "\u061f")
# Thai, Japanese and Chinese put no space between words.
_UNSPACED = r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]"


@dataclass(frozen=True)
class Line:
    """A table's row before the header is known."""

    line: int
    cells: list[str]
    hidden: bool = False
    filtered: bool = False


def table_sheet(sheets: dict[str, list[Line]], score: HeaderScore, notes: list[str]) -> list[Line]:
    """The rows of the one sheet that holds a table."""
    sheets = {name: lines for name, lines in sheets.items() if lines}
    names = (
        [name for name, lines in sheets.items() if named_header(lines, score) is not None]
        or [name for name, lines in sheets.items() if sum(_filled_count(x) > 1 for x in lines) > 1]
        or list(sheets)
    )
    if len(names) > 1:
        raise BadFile(
            f"several sheets could hold the table: {', '.join(names)}. Choose one.",
            f'sheet = "{names[0]}"',
        )
    if len(sheets) > 1:
        notes.append(f"Read the sheet {names[0]!r}, and no other.")
    return sheets[names[0]] if names else []


def question_rows(
    lines: list[Line], settings: SetSettings, score: HeaderScore, notes: list[str]
) -> list[Row[object]]:
    """The rows of a table of questions, which may have no header."""
    if not lines:
        return []
    at = named_header(lines, score)
    start = widest_row(lines)
    if settings.header is None and not settings.columns and _is_like_mmlu(lines[start:], at):
        if start:
            notes.append(f"The table starts on line {lines[start].line}; the rest was skipped.")
        lines, at = _with_header(lines[start:], by_role=True, notes=notes), 0
    elif settings.header is False:
        lines, at = _with_header(lines, by_role=not settings.columns, notes=notes), 0
    elif at is None and _ends_in_key(lines[start]):
        raise BadFile(
            "no header was found. Add one, or give the columns by their position.",
            'header = false and columns = { question = "2", options = ["3", "4"], answer = "5" }',
        )
    return list(under_header(lines, start if at is None else at, notes))


def _ends_in_key(line: Line) -> bool:
    last = next(cell for cell in reversed(line.cells) if cell)
    return len(last) == 1 and last.isalnum()


def _is_like_mmlu(lines: list[Line], header: int | None) -> bool:
    """Whether there is no header, and each row is a question, its options and a letter."""
    if header is not None or len(lines[0].cells) < 4 or not _ends_in_key(lines[0]):
        return False
    # An id or a topic in the first column would otherwise pass for the question.
    stems = [line.cells[0] for line in lines]
    seconds = [line.cells[1] for line in lines if len(line.cells) > 1]
    first, second = (sum(cell.endswith(_ASKS) for cell in cells) for cells in (stems, seconds))
    wordy = sum(stem.count(" ") > 1 or len(re.findall(_UNSPACED, stem)) > 5 for stem in stems)
    return first >= second and min(wordy, len(set(stems))) > len(lines) / 2


def _with_header(lines: list[Line], *, by_role: bool, notes: list[str]) -> list[Line]:
    filled = [line.cells[: max(i for i, c in enumerate(line.cells) if c) + 1] for line in lines]
    if not by_role:
        return [Line(0, [str(at + 1) for at in range(max(map(len, filled)))]), *lines]
    notes.append("There is no header: each row was read as a question, its options and its key.")
    options = [f"option_{at}" for at in range(1, len(filled[0]) - 1)]
    return [Line(0, ["question", *options, "answer"]), *lines]


def named_header(lines: list[Line], score: HeaderScore) -> int | None:
    """The index of the early row that names the most known columns, if one names two."""
    scores = [score(line.cells) for line in lines[:HEADER_WITHIN]]
    return scores.index(max(scores)) if max(scores, default=0) > 1 else None


def widest_row(lines: list[Line]) -> int:
    """The index of the first row that is as full as the table's usual row; titles are not."""
    widths = [_filled_count(line) for line in lines[:HEADER_WITHIN]]
    usual = Counter(width for width in widths if width > 1).most_common(1)
    return next(at for at, width in enumerate(widths) if not usual or width >= usual[0][0])


def under_header(lines: list[Line], at: int, notes: list[str]) -> list[Row[str]]:
    header = lines[at]
    if at:
        notes.append(f"The header is on line {header.line}; what stands above it was skipped.")
    names = _names(header.cells)
    body = [line for line in lines[at + 1 :] if not _is_comment_or_header(line, header)]
    if skipped := len(lines) - at - 1 - len(body):
        notes.append(f"Skipped {counted(skipped, 'line')} with a comment or the header again.")
    width = len(header.cells)
    check_count(len(body) * len(names), MAX_CELLS, "cells")
    headings = {}
    for index, name in names.items():
        copy = header.cells[: index + 1].count(heading := header.cells[index])
        headings[name] = f"{heading} ({copy})" if copy > 1 else heading

    def row(line: Line) -> Row[str]:
        fault = None
        if any(line.cells[width:]):
            fault = BadFile(
                f"{len(line.cells)} cells under a header of {width}. "
                "A cell that holds the delimiter needs quotes around it."
            )
        cells = line.cells + [""] * (width - len(line.cells))
        named = {name: cells[index] for index, name in names.items()}
        return Row(line.line, named, headings, fault, line.hidden, line.filtered)

    return [row(line) for line in body]


def _names(header: list[str]) -> dict[int, str]:
    names: dict[int, str] = {}
    for index, name in enumerate(map(column_name, header)):
        if name:
            names[index] = f"{name}{REPEATED}{index + 1}" if name in names.values() else name
    return names


def _is_comment_or_header(line: Line, header: Line) -> bool:
    is_comment = line.cells[0].startswith("# ") and _filled_count(line) == 1
    return is_comment or line.cells == header.cells


def _filled_count(line: Line) -> int:
    return len(line.cells) - line.cells.count("")
