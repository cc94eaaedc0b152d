"""Excel workbooks: each cell as the person who saved it saw it."""

import io
import re
import warnings
import zipfile
from datetime import date, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import repeat
from typing import Any

from medrel_checks.items.formats.foreign import exam_format_error
from medrel_checks.items.formats.table import Line
from medrel_checks.items.maxima import (
    MAX_BYTES,
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_EXPANSION,
    MAX_ROWS,
    check_count,
)
from medrel_checks.items.progress import with_progress
from medrel_checks.items.rows import BadFile, LostCell, quoted, trimmed

_NUMBER_FORMAT = re.compile(r"([#,]*)(0+)(?:\.(0+))?( ?%)?([^0#?/]*)")


def read_sheets(data: bytes, wanted: str | None) -> dict[str, list[Line]]:
    """The non-empty rows of the wanted sheet, or else of every visible sheet."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl warns about styles and data validation.
            return _sheets(data, wanted, has_formulas=_inspect_archive(data))
    except (BadFile, MemoryError):
        raise
    except Exception as error:  # A damaged workbook raises almost anything inside openpyxl.
        raise BadFile(
            f"the workbook is damaged ({type(error).__name__}). Save it again as .xlsx or CSV."
        ) from None


def _inspect_archive(data: bytes) -> bool:
    """Refuse a bomb before any XML is parsed, and return whether a sheet holds a formula."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(part.file_size for part in archive.infolist())
        if size > min(MAX_BYTES, max(2**23, MAX_EXPANSION * len(data))):
            raise BadFile(
                f"the workbook unpacks to {size / 2**20:,.0f} MiB; the limit is "
                f"{MAX_BYTES >> 20} MiB, and {MAX_EXPANSION} times its own size."
            )
        if "imsmanifest.xml" in archive.namelist():
            raise exam_format_error("QTI package")
        if not any(name.startswith("xl/") for name in archive.namelist()):
            raise BadFile("this archive is not an Excel workbook. Save it as .xlsx or CSV.")
        has_formulas = False
        for part in archive.infolist():
            with archive.open(part) as file:
                # A bounded read, since the declared size may be a lie.
                content = file.read(part.file_size + 1)
            if part.filename.endswith((".xml", ".rels")):
                if b"<!ENTITY" in content or b"<!DOCTYPE" in content:
                    raise BadFile("the workbook declares XML entities, which are not allowed.")
                check_count(content.count(b"<") - content.count(b"</"), MAX_CELLS, "elements")
                has_formulas |= re.search(rb"<(?:\w+:)?f[ >]", content) is not None
        return has_formulas


def _sheets(data: bytes, wanted: str | None, *, has_formulas: bool) -> dict[str, list[Line]]:
    from openpyxl import load_workbook

    values = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    formulas = load_workbook(io.BytesIO(data), read_only=True) if has_formulas else None
    if wanted is None:
        names = [sheet.title for sheet in values.worksheets if sheet.sheet_state == "visible"]
    else:
        names = [n for n in values.sheetnames if n.strip().casefold() == wanted.strip().casefold()]
        if not names:
            raise BadFile(
                f"there is no sheet {quoted(wanted)}; it has {', '.join(values.sheetnames)}.",
                f'sheet = "{values.sheetnames[0]}"',
            )
    return {name: _lines(values[name], formulas and formulas[name]) for name in names}


def _lines(sheet: Any, formulas: Any) -> list[Line]:
    # Many writers state a wrong size, and openpyxl would stop there.
    sheet.reset_dimensions()
    if formulas:
        formulas.reset_dimensions()
    typed_rows = formulas.iter_rows() if formulas else repeat(())
    hidden, has_filter = _hidden_rows(sheet)
    lines = []
    total = 0
    rows = with_progress(sheet.iter_rows(), "reading rows")
    for number, (row, typed) in enumerate(zip(rows, typed_rows, strict=False), 1):
        total += len(row)
        if number > MAX_ROWS or total > MAX_CELLS:
            raise BadFile(f"a sheet is over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells.")
        if any(cell.value is not None for cell in row[MAX_COLUMNS:]):
            raise BadFile(f"line {number}: too many columns; the limit is {MAX_COLUMNS:,}.")
        cells = [_displayed_text(cell) for cell in row[:MAX_COLUMNS]]
        for index, cell in enumerate(typed[: len(cells)]):
            if cell.data_type == "f" and row[index].value is None and row[index].data_type == "n":
                cells[index] = LostCell("a formula with no saved result")
        if any(cells):
            unseen = number in hidden
            lines.append(Line(number, cells, unseen and not has_filter, unseen and has_filter))
    return lines


def _hidden_rows(sheet: Any) -> tuple[set[int], bool]:
    """The numbers of the hidden rows, and whether a filter is on."""
    # openpyxl gives neither in read-only mode, and its other mode holds every cell in memory.
    with sheet._get_source() as source:
        xml = source.read()
    hidden, number = set(), 0
    for row in re.finditer(rb"<(?:\w+:)?row\b([^<>]*)>", xml):
        stated = re.search(rb"""\sr=["'](\d+)""", row[1])
        number = int(stated[1]) if stated else number + 1
        if re.search(rb"""\shidden=["'](?:1|true)""", row[1]):
            hidden.add(number)
    return hidden, re.search(rb"<(?:\w+:)?(?:filters|customFilters)\b", xml) is not None


def _displayed_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if cell.data_type == "e" and value != "#N/A":
        return LostCell(f"the error {value}")
    if isinstance(value, bool):
        return str(value)
    if isinstance(value, int | float):
        return _format_number(value, cell.number_format or "")
    if isinstance(value, date | time | timedelta):
        # Excel turns "1-2", "3/4" and "1:10" into dates and times, and forgets what was typed.
        saved = str(value).removesuffix(" 00:00:00")
        lost = LostCell(f"the date or time {saved}")
        lost.saved = saved
        return lost
    return trimmed(str(value).replace("_x000D_", "\r"))


def _format_number(value: float, number_format: str) -> str:
    """Format a number as Excel shows it. Its format holds the zeros of 007 and the % of 25%."""
    plain = f"{value:.15g}"
    pattern = re.sub(r'_.|["\\]', "", number_format.split(";")[0])
    if "?/" in pattern:
        return LostCell(f"the number {plain} shown as a fraction")
    if not (form := _NUMBER_FORMAT.fullmatch(pattern)):
        return plain if "e" not in plain else format(Decimal(plain), "f")
    grouping, whole, decimals, percent, unit = form.groups("")
    number = (Decimal(plain) * (100 if percent else 1)).quantize(
        Decimal(1).scaleb(-len(decimals)), context=Context(prec=400, rounding=ROUND_HALF_UP)
    )
    width = len(whole) + bool(decimals) + len(decimals)
    return f"{number:0{width}{',' if ',' in grouping else ''}f}{percent}{unit}".strip()
