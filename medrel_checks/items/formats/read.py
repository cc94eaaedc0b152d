"""Reads a file into rows. Its content decides the format, since endings often mislead."""

import re
from collections.abc import Collection
from pathlib import Path

from medrel_checks.items.faults import Place, reading, report
from medrel_checks.items.formats import table
from medrel_checks.items.formats.delimited import delimited_lines
from medrel_checks.items.formats.excel import read_sheets
from medrel_checks.items.formats.folder import folder_rows
from medrel_checks.items.formats.foreign import MARKUP, PLAIN, refuse_exam_format
from medrel_checks.items.formats.json import json_rows
from medrel_checks.items.formats.text import decode, read_bytes
from medrel_checks.items.rows import REPEATED, BadFile, Row, column_name, text_of
from medrel_checks.items.settings import SetSettings

_ZIP = b"PK\x03\x04"
_JSON = re.compile(r'(?:\s++|(?:#|//)[^\n]*+)*+(?:\{\s*["}\']|\[\s*[\[{\]])')
_XML = re.compile(r"\s*<(?:\?xml|!|[\w:-]+[^>\n]*>\s*<)")


def read_rows(
    path: Path,
    settings: SetSettings,
    score: table.HeaderScore,
    names: tuple[Collection[str], Collection[str]],
    notes: list[str],
) -> list[Row[object]]:
    """A question file's rows. `names` are those for a question's column, and for a message's."""
    if path.is_dir():
        return folder_rows(path, settings.encoding, notes)
    data = read_bytes(path)
    if data.startswith(b"PAR1"):
        from medrel_checks.items.formats.parquet import parquet_rows

        return parquet_rows(data)
    if data.startswith(_ZIP):
        lines = table.table_sheet(read_sheets(data, settings.sheet), score, notes)
        return table.question_rows(lines, settings, score, notes)
    text = decode(data, settings.encoding)
    ending = path.suffix.lower()
    if _JSON.match(text) or ending in (".json", ".jsonl", ".ndjson"):
        return json_rows(text, *names, notes)
    if _XML.match(text[:2000]) or ending == ".xml":
        from medrel_checks.items.formats.xml import xml_rows

        refuse_exam_format(text, MARKUP)
        return xml_rows(text)
    headed = any(score(re.split(r"[,;\t|]", line)) > 1 for line in text[:2000].split("\n"))
    if not headed and not settings.columns:
        refuse_exam_format(text, PLAIN)
    lines = delimited_lines(text, settings.delimiter, score, notes)
    return table.question_rows(lines, settings, score, notes)


def read_table(path: Path, *, expect: Collection[str] = ()) -> list[Row[str]]:
    """Every non-empty row, with cells as typed, by lower-case column name ("Item ID": item_id).

    `expect` holds column names that help to tell the header from a title above it.
    """
    known = set(map(column_name, expect))

    def score(cells: list[str]) -> int:
        return len(known.intersection(map(column_name, cells)))

    with reading(path):
        if (data := read_bytes(path)).startswith(_ZIP):
            lines = table.table_sheet(read_sheets(data, None), score, [])
        else:
            lines = delimited_lines(decode(data, None), None, score, [])
        if not lines:
            raise BadFile("the file is empty.")
        at = table.named_header(lines, score)
        rows = table.under_header(lines, table.widest_row(lines) if at is None else at, [])
        for name in rows[0].cells if rows else ():
            if REPEATED in name and (twice := name.partition(REPEATED)[0]) in known:
                raise BadFile(f"two columns are called {twice}. Rename one of them.")
        faults = [(Place(row.line), row.fault) for row in rows if row.fault]
        for row in rows:
            try:
                row.cells.update({n: text_of(c, n) for n, c in row.cells.items() if n in known})
            except BadFile as fault:
                faults.append((Place(row.line), fault))
        report(faults)
        return rows
