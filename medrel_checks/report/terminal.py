"""Reports as terminal text: the end of a run, a failure, and the renderer of any blocks."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from math import ceil
from pathlib import Path
from textwrap import wrap
from unicodedata import east_asian_width

from medrel_checks.files import relative
from medrel_checks.gates.result import Result, Unmeasured
from medrel_checks.report import sections, words
from medrel_checks.report.document import Block, Heading, Table, Text, Tone, row
from medrel_checks.run.archive import PAGE, RunRecord
from medrel_checks.text import one_line

PIPED_WIDTH = 160
_ANSI = {"good": 32, "bad": 31, "unsure": 33, "quiet": 2, "missing": 2, "bold": 1}
_GAP = "  "
_FIRST_COLUMN, _OTHER_COLUMN = 26, 18
"""The least column widths, in a table that is split across a narrow terminal."""

_Span = tuple[str, str]
"""Text, and the names of its styles."""


def summary(record: RunRecord, folder: Path) -> Iterator[Block]:
    """Yield the end-of-run summary. The verdict is last, where a terminal leaves it in view."""
    if record.gates:
        gates: list[Result | Unmeasured] = [*record.gates, *record.unmeasured]
        yield from sections.gates(gates, remark_on_red=False, brief=True)
        yield Text()
    yield from sections.context(record)
    tone: Tone = "bad" if record.exit_code else "good"
    yield Heading(words.headline(record), tone, record.stopped or words.totals(record))
    if record.stopped:
        yield from map(Text, words.resume_advice(record))
    else:
        yield from sections.explanation(record.gates, record.exit_code, record.unmeasured)
    if record.gates and (folder / PAGE).is_file():
        yield Text(relative(folder / PAGE), label="Report")


def failure(result: Result, rerun: str = "") -> str:
    blocks = [
        *sections.failure(result),
        sections.slices(result)._replace(indent=2),
        *(Text(remark, indent=1) for remark in words.remarks(result)),
        *sections.example(result),
        Text(rerun and f"Rerun without new calls: {rerun}", indent=1),
    ]
    return rendered(blocks, width=PIPED_WIDTH, colour=False)


def show(blocks: Iterable[Block]) -> None:
    """Print the blocks, with the width and colour that suit standard output."""
    is_tty = sys.stdout.isatty()
    width = shutil.get_terminal_size().columns if is_tty else PIPED_WIDTH
    print(rendered(blocks, width=width, colour=is_tty and "NO_COLOR" not in os.environ))


def rendered(blocks: Iterable[Block], *, width: int, colour: bool) -> str:
    """Render blocks as text. Only tables are fitted to the width, as a terminal wraps the rest."""

    def styled(text: str, styles: str) -> str:
        codes = ";".join(str(_ANSI[style]) for style in styles.split())
        return f"\x1b[{codes}m{one_line(text)}\x1b[0m" if colour and codes else one_line(text)

    lines: list[str] = []
    for spans in (line for block in blocks for line in _lines(block, width)):
        line = "".join(styled(*span) for span in spans if span[0]).rstrip()
        if line or (lines and lines[-1]):
            lines.append(line)
    return "\n".join(lines).rstrip()


def _lines(block: Block, width: int) -> Iterator[list[_Span]]:
    if isinstance(block, Heading):
        first, *rest = block.subtitle.split("\n")
        yield from ([], [(block.text, f"bold {block.tone}"), (_GAP + first, "")])
        # Indented, so that a line of a server's error cannot pass for a verdict.
        yield from ([(_GAP + line, "")] for line in rest)
    elif isinstance(block, Text):
        yield [(_margin(block.indent) + ("- " if block.bullet else ""), ""), _span(block)]
    elif block.rows:
        if block.title:
            yield from _lines(Heading(block.title), width)
        if block.legend:
            yield [(block.legend, "quiet")]
        for part, columns in enumerate(_column_groups(block, width)):
            if part:
                yield []
            yield from _table(block, columns, width)
        if block.footer:
            yield from _lines(Text(block.footer, indent=block.indent), width)


def _margin(indent: int) -> str:
    return " " * (4 * indent - 2)


def _span(text: Text) -> _Span:
    whole = ": ".join(filter(None, (text.label, text.text)))
    return f"-- {whole} --" if text.tone == "missing" else whole, text.tone


def _column_groups(table: Table, width: int) -> list[list[int]]:
    """Split a wide table's columns evenly into parts that fit the width."""
    others = range(1, len(table.header))
    fitting = max((width - _FIRST_COLUMN) // _OTHER_COLUMN, 1) if table.splits else len(others)
    per_part = ceil(len(others) / ceil(len(others) / fitting))
    return [[0, *others[start : start + per_part]] for start in range(0, len(others), per_part)]


def _table(table: Table, columns: Sequence[int], width: int) -> Iterator[list[_Span]]:
    rows, margin, group = [row(*table.header), *table.rows], _margin(table.indent), ""
    cells = [[_cell(table_row.cells[column]) for column in columns] for table_row in rows]
    texts = [[text for cell in column for text, _ in cell] for column in zip(*cells, strict=True)]
    widths = _fit_widths(texts, width - len(margin) - len(_GAP) * (len(columns) - 1))
    for table_row, row_cells in zip(rows, cells, strict=True):
        if table_row.group and table_row.group != group:
            yield [(table_row.group, "bold")]
        group = table_row.group
        wrapped = [_wrap_cell(cell, room) for cell, room in zip(row_cells, widths, strict=True)]
        for line in zip_longest(*wrapped, fillvalue=("", "")):
            spans = [(margin, "")]
            for column, room, (text, tone) in zip(columns, widths, line, strict=True):
                span = text, "bold" if table_row is rows[0] else tone
                padding = " " * (room - _width(text)), ""
                spans += (span, padding) if column in table.left else (padding, span)
                spans.append((_GAP, ""))
            yield spans


def _cell(cell: Text) -> list[_Span]:
    return [(one_line(text), tone) for text, tone in (_span(cell), (cell.note, "quiet"))]


def _wrap_cell(cell: Sequence[_Span], room: int) -> list[_Span]:
    return [
        (line, tone) for text, tone in cell for line in wrap(text, room, break_on_hyphens=False)
    ]


def _fit_widths(columns: Sequence[Sequence[str]], room: int) -> list[int]:
    """Return column widths that fit. The widest shrinks first, and words are broken last."""
    widths = [max(1, *map(_width, texts)) for texts in columns]
    word = [max(map(_width, " ".join(texts).split()), default=1) for texts in columns]
    while sum(widths) > max(room, len(widths)):
        widths[max(range(len(widths)), key=lambda n: (widths[n] > word[n], widths[n]))] -= 1
    return widths


def _width(text: str) -> int:
    return len(text) + sum(east_asian_width(character) in "WF" for character in text)
