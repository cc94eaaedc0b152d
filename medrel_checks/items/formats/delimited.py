"""CSV and its relatives: finds the delimiter and splits the text into cells."""

import csv
import io
import re
from collections.abc import Iterator

from medrel_checks.items.formats.table import HEADER_WITHIN, HeaderScore, Line
from medrel_checks.items.maxima import (
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_LINE,
    MAX_ROWS,
    MAX_TRANSCRIPT,
    check_count,
)
from medrel_checks.items.progress import with_progress
from medrel_checks.items.rows import MAX_FIELD, BadFile, trimmed

_SAMPLE = 20_000
_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|"}


def delimited_lines(
    text: str, delimiter: str | None, score: HeaderScore, notes: list[str]
) -> list[Line]:
    """Split the text into its rows that are not empty. The delimiter is detected if not given."""
    if hint := re.match(r'"?sep=([^"\n])"?[,;\t ]*(?=\n)', text, re.IGNORECASE):
        text, delimiter = text[hint.end() :], delimiter or hint[1]
    # Anki starts with lines such as "#separator:tab". Blank ones keep the lines' numbers.
    if preamble := re.match(r"(?:#[a-z][a-z ]*:[^\n]*\n)+", text):
        text = "\n" * preamble[0].count("\n") + text[preamble.end() :]
        stated = re.search(r"#separator:(\w+)", preamble[0].lower())
        delimiter = delimiter or _SEPARATORS.get(stated[1] if stated else "")
    _check_size(text, delimiter or "".join(_DELIMITERS))
    if delimiter is None:
        from clevercsv import Sniffer

        # Its guess at the quoting is left unused: a wrong one would change cells without an error.
        dialect = Sniffer().sniff(_sample(text, score), delimiters=list(_DELIMITERS))
        delimiter = (dialect and dialect.delimiter) or ","
        if delimiter != ",":
            notes.append(f"Columns are separated by {_DELIMITERS[delimiter]}.")
    try:
        return list(_lines(_without_padding(text, delimiter), delimiter))
    except BadFile:
        # Tab-separated files are often written with no quoting, so a quote is just a character.
        if delimiter == "\t":
            lines = list(_lines(text, delimiter, quoted=False))
            if len({len(line.cells) for line in lines}) == 1:
                return lines
        raise


def _check_size(text: str, delimiters: str) -> None:
    at = 0
    while len(text) - at > MAX_LINE:
        if (end := text.rfind("\n", at, at + MAX_LINE + 1)) < 0:
            line = text.count("\n", 0, at) + 1
            raise BadFile(
                f"line {line}: too long for a row; the limit is {MAX_LINE:,} characters, in "
                f"{MAX_COLUMNS:,} columns of at most {MAX_FIELD:,}."
            )
        at = end + 1
    for mark in delimiters:
        if MAX_CELLS < (count := text.count(mark)) <= 2 * MAX_CELLS:
            # Excel can save a million empty rows below a small table.
            count = re.sub(rf"\n{re.escape(mark)}{{8,}}+(?=\n)", "", text).count(mark)
        check_count(count, MAX_CELLS, "cells")


def _sample(text: str, score: HeaderScore) -> str:
    """The text to sniff: the header if any, since bars between options outnumber delimiters."""
    lines = text[:_SAMPLE].split("\n")[:HEADER_WITHIN]
    named = {line: score(re.split(r"[,;\t|]", line)) for line in lines}
    header = max(named, key=named.__getitem__)
    return header if named[header] > 1 else text[:_SAMPLE]


def _lines(text: str, delimiter: str, *, quoted: bool = True) -> Iterator[Line]:
    reader = csv.reader(
        io.StringIO(text),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=delimiter != " ",
        strict=True,  # Otherwise an open quote swallows the rows after it.
    )
    start = 1
    usual_limit = csv.field_size_limit(MAX_TRANSCRIPT)
    try:
        for count, cells in enumerate(with_progress(reader, "reading rows")):
            if count >= MAX_ROWS:
                raise BadFile(f"the file has too many rows; the limit is {MAX_ROWS:,}.")
            if len(cells) > MAX_COLUMNS and any(cells[MAX_COLUMNS:]):
                raise BadFile(f"line {start}: too many columns; the limit is {MAX_COLUMNS:,}.")
            if any(cells := [trimmed(cell) for cell in cells[:MAX_COLUMNS]]):
                yield Line(start, cells)
            start = reader.line_num + 1
    except csv.Error as error:
        if "limit" in str(error):
            cause = f"a cell has over {MAX_TRANSCRIPT:,} characters, or a quote is left open"
        else:
            cause = 'a quote is left open. Inside a quoted cell, write a quote twice ("")'
        raise BadFile(f"line {start}: {cause}.") from None
    finally:
        csv.field_size_limit(usual_limit)


def _without_padding(text: str, delimiter: str) -> str:
    """Drop space between a closing quote and the delimiter, which strict parsing refuses."""
    space = "[" + " \t\xa0".replace(delimiter, "") + "]"
    cell = rf'(?:^|(?<={re.escape(delimiter)})){space}*+("(?:[^"]++|"")*+"){space}*+'
    return re.sub(cell, r"\1", text, flags=re.MULTILINE)
