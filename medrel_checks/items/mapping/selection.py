"""Selects the questions that are meant to be asked. Every other one is counted and named."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from medrel_checks.items.faults import row_list
from medrel_checks.items.mapping.cells import nested_cells, tag_text
from medrel_checks.items.mapping.layout import Layout, Record
from medrel_checks.items.rows import BadFile, column_name, quoted, warning
from medrel_checks.text import counted

_NOT_IN_USE = {"draft", "retired", "rejected", "withdrawn", "archived", "deprecated", "obsolete"}


def select_records(records: list[Record], layout: Layout, notes: list[str]) -> list[Record]:
    """The records that `where` keeps and that are not hidden."""
    kept = records
    for heading, value in layout.settings.where.items() if records else ():
        column, wanted = column_name(heading), _folded(value)
        _check_condition(records, heading, wanted)
        others = [record for record in kept if set(wanted).isdisjoint(_values(record, column))]
        kept = [record for record in kept if not set(wanted).isdisjoint(_values(record, column))]
        why = Counter(", ".join(_values(record, column)) for record in others).most_common(10)
        tally = ", ".join(f"{n:,} {quoted(text) if text else 'empty'}" for text, n in why)
        notes += _warn(others, "`where` left out", "row", f" by {heading} ({tally})")
        if not kept:
            raise BadFile("no row meets all the conditions of `where` at once.")
    hidden = [record for record in kept if record.rows[0].hidden]
    if hidden and len(hidden) == len(kept):
        raise BadFile("every question is in a hidden row. Unhide those that are to be asked.")
    notes += _warn(hidden, "left out", "hidden row")
    return [record for record in kept if not record.rows[0].hidden]


def inactive_row_warnings(records: Sequence[Record], layout: Layout) -> Iterator[str]:
    """Warn of questions that will be asked though the bank seems to have them out of use."""
    advice = " To leave rows out, set `where`."
    filtered = [record for record in records if record.rows[0].filtered]
    yield from _warn(filtered, "kept", "row", " hidden under the sheet's filter", advice)
    if "status" in layout.names and "status" not in map(column_name, layout.settings.where):
        inactive = [record for record in records if _NOT_IN_USE & {*_values(record, "status")}]
        yield from _warn(inactive, "kept", "row", " with a status such as draft or retired", advice)


def _warn(
    records: Sequence[Record], verb: str, noun: str, why: str = "", advice: str = ""
) -> Iterator[str]:
    if places := [record.place for record in records]:
        yield warning(f"{verb} {counted(len(places), noun)}{why}: {row_list(places)}.{advice}")


def _check_condition(records: Sequence[Record], heading: str, wanted: list[str]) -> None:
    rows = [row.cells for record in records for row in record.rows]
    names = {name for cells in rows for name in (*cells, *nested_cells(cells))}
    if (column := column_name(heading)) not in names:
        hint = _hint(column, sorted(names))
        raise BadFile(f"`where` names the column {quoted(heading)}, which is not there. {hint}")
    present = Counter(text for record in records for text in _values(record, column))
    if missing := [text for text in wanted if text not in present]:
        hint = _hint(missing[0], [text for text, _ in present.most_common(1000)])
        raise BadFile(f"`where` asks for {heading} = {quoted(missing[0])}; no row has it. {hint}")


def _values(record: Record, column: str) -> list[str]:
    """A record's values in a column or in `tags`. Of several rows, the first filled cell counts."""
    cells = ((nested_cells(row.cells) | row.cells).get(column) for row in record.rows)
    return _folded(next((cell for cell in cells if cell not in (None, "")), None))


def _folded(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [" ".join(tag_text(one).casefold().split()) for one in values]


def _hint(word: str, known: Sequence[str]) -> str:
    if close := get_close_matches(word, known):
        return f"Did you mean {' or '.join(map(quoted, close))}?"
    return f"The file has {', '.join(map(quoted, known[:30]))}."
