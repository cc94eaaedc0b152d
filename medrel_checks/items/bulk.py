"""Refuses text that would fill the memory, by counting its marks before anything is parsed.

Two bytes of a file can become a hundred in memory. The counts take in marks inside the questions'
own text too, of which a file within `MAX_BYTES` has far fewer than the limits.
"""

import re

from medrel_checks.items.maxima import (
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_FIELD,
    MAX_LINE,
    MAX_LINES,
    MAX_NESTED,
)
from medrel_checks.items.rows import BadFile

OUT_OF_MEMORY = "there is not enough memory to read the file. Split it, or allow more memory."


def check_count(count: int, most: int, what: str) -> None:
    if count > most:
        raise BadFile(f"the file has {count:,} {what}; the limit is {most:,}.")


def check_text(text: str) -> None:
    """For every format, since a cell can spell a list too."""
    check_count(text.count("\n"), MAX_LINES, "lines")
    check_count(text.count("{") + text.count("["), MAX_NESTED, "objects and lists")


def check_json(text: str) -> None:
    check_count(text.count(","), MAX_CELLS, "values")


def check_xml(text: str) -> None:
    check_count(text.count("<") - text.count("</"), MAX_NESTED, "elements")
    check_count(text.count("="), MAX_NESTED, "attributes")


def check_delimited(text: str, delimiters: str) -> None:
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
        if (count := text.count(mark)) > MAX_CELLS and count <= 2 * MAX_CELLS:
            # Excel can save a million empty rows below a small table.
            count = re.sub(rf"\n{re.escape(mark)}{{8,}}+(?=\n)", "", text).count(mark)
        check_count(count, MAX_CELLS, "cells")
