"""Groups an item's rows: one for each option, each criterion or each logged message."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from unicodedata import normalize

from medrel_checks.items.faults import Place
from medrel_checks.items.headings import CASE_IDS, SCENARIO, USUAL, scenario_headings
from medrel_checks.items.mapping.cells import as_flag, tag_text
from medrel_checks.items.mapping.layout import Layout, Record, Rows, column_names, filled_cells
from medrel_checks.items.mapping.turns import ROLES
from medrel_checks.items.maxima import MAX_ITEMS
from medrel_checks.items.rows import CONTENT, SPEAKER, BadFile, Row, among, quoted, warning
from medrel_checks.text import counted

_CONVERSATION = ("question", "context", "turns", "history")


def group_into_records(layout: Layout) -> list[Record]:
    """Group the rows into one record for each item."""
    if "option" in layout.columns:
        groups = _option_groups(layout)
    elif "rubric" in layout.columns:
        groups = _rubric_groups(layout)
    else:
        groups = [[row] for row in layout.rows]
    if len(groups) > MAX_ITEMS:
        raise BadFile(f"{len(groups):,} questions; the limit is {MAX_ITEMS:,}. Split the file.")
    own_lines = len({rows[0].line for rows in groups}) == len(groups)
    records = []
    for number, rows in enumerate(groups):
        first, name = rows[0], tag_text(rows[0].cells.get(layout.column("id")))
        line, unit = (first.line, first.unit) if own_lines else (number + 1, "question")
        records.append(Record(layout, rows, Place(line, name, unit), number, first.cells))
    return records


def _option_groups(layout: Layout) -> list[Rows]:
    # A stem that is no text still starts a question, which is refused by itself.
    stems = (row.cells.get(layout.column("question")) for row in layout.rows)
    keys = list(_row_keys(layout, [tag_text(stem) or str(stem or "").strip() for stem in stems]))
    # Runs keep a repeated question apart; a file sorted by something else has no runs.
    runs = [[number for _ in run] for number, (_, run) in enumerate(groupby(keys))]
    if any(len(run) == 1 for run in runs):
        return _group_by(keys, layout.rows)
    return _group_by((number for run in runs for number in run), layout.rows)


def _rubric_groups(layout: Layout) -> list[Rows]:
    """Group a rubric's rows by conversation. A row that lists its criteria stands alone."""
    columns = _columns(layout, _CONVERSATION)
    texts = ("\0".join(str(row.cells.get(name) or "") for name in columns) for row in layout.rows)
    folded = [" ".join(normalize("NFC", text.rstrip("\0")).casefold().split()) for text in texts]
    keys: list[Hashable] = list(_row_keys(layout, folded))
    for number, row in enumerate(layout.rows):
        if str(row.cells.get(layout.column("rubric"))).startswith(("[{", '["', "['")):
            keys[number] = number
    return _group_by(keys, layout.rows)


def _row_keys(layout: Layout, texts: list[str]) -> Iterator[tuple[str, str]]:
    """The id and the text of the item that each row belongs to."""
    ids = [tag_text(row.cells.get(layout.column("id"))) for row in layout.rows]
    given = list(filter(None, ids))
    # A question has two options or more, so merged cells would leave half of the ids blank.
    least = len(ids) // 2 + 1 if "option" in layout.columns else len(ids)
    if len(set(given)) == len(given) >= least:
        ids = [""] * len(ids)  # Such ids number the rows, not the items.
    last = "", ""
    for name, text in zip(ids, texts, strict=True):
        # Merged cells leave the id or the text on an item's first row only.
        if name not in ("", last[0]) or text not in ("", last[1]):
            last = name, text
        yield last


def _group_by(keys: Iterable[Hashable], rows: Rows) -> list[Rows]:
    groups = defaultdict(list)
    for group_key, row in zip(keys, rows, strict=True):
        groups[group_key].append(row)
    return list(groups.values())


def _columns(layout: Layout, roles: Iterable[str]) -> list[str]:
    return [name for role in roles for name in layout.columns.get(role, ())]


def fault_in_rows(rows: Rows) -> BadFile | None:
    """Why an item's rows cannot be trusted, if so."""
    if len({row.hidden for row in rows}) > 1:
        return BadFile("only some rows of this item are hidden.")
    return next((row.fault for row in rows if row.fault and not row.hidden), None)


def merge_rows(record: Record) -> None:
    """Give a record of several rows its cells. A `must_pass` on any row holds for all."""
    layout = record.layout
    if "option" in layout.columns:
        record.cells = _merge_cells(record.rows, first=_columns(layout, layout.columns))
    elif "rubric" in layout.columns:
        first = _columns(layout, ("id", *_CONVERSATION))
        record.cells = _merge_cells(record.rows, first=first, agreed=_columns(layout, SCENARIO))
    else:
        return
    if name := layout.column("must_pass"):
        record.cells[name] = max(as_flag(row.cells.get(name), "must_pass") for row in record.rows)


def _merge_cells(
    rows: Rows, *, first: Collection[str] = (), agreed: Collection[str] = ()
) -> dict[str, object]:
    """Merge the rows' cells. A column in which they differ is about each row, and is left out.

    In the columns of `first` the first filled cell counts, and in those of `agreed` it is a fault.
    """
    merged = {}
    for name in column_names(rows):
        cell, *others = filled_cells(rows, name) or [""]
        if name in first or all(other == cell for other in others):
            merged[name] = cell
        elif name in agreed:
            raise BadFile(f"the rows of this conversation differ in {quoted(name)}. Give it once.")
    return merged


def as_conversations(rows: Rows, notes: list[str]) -> Rows:
    """Turn a log with a row for each message into a row for each conversation, if it is one."""
    names = column_names(rows)
    speaker, content = among(SPEAKER, names)[:1], among(CONTENT, names)[:1]
    if not speaker or not content:
        return rows
    roles = {ROLES.get(tag_text(row.cells.get(speaker[0])).casefold()) for row in rows}
    # A file of patients' messages may well have a tag called `role`.
    if "user" not in roles or ("assistant" not in roles and content != ["content"]):
        return rows
    key = "".join(among(CASE_IDS, names)[:1])
    if not key and 1 < len({tag_text(row.cells.get("id")) for row in rows}) < len(rows):
        key = "id"
    name = ""
    groups = _group_by([name := tag_text(row.cells.get(key)) or name for row in rows], rows)
    read = f"read {counted(len(rows), 'message')} as {counted(len(groups), 'conversation')}."
    advice = "A column `conversation_id` would tell several apart."
    notes.append(read.capitalize() if key else warning(f"{read} {advice}"))
    own = {*speaker, *content, key, *among(USUAL["id"], names), "type", "tool_calls"}
    agreed = {*scenario_headings(names), "must_pass"} - own

    def conversation(group: Rows) -> Row[object]:
        try:
            shared, fault = _merge_cells(group, agreed=agreed), fault_in_rows(group)
        except BadFile as error:
            shared, fault = {}, error
        cells = {name: cell for name, cell in shared.items() if name not in own}
        cells |= {"id": tag_text(group[0].cells.get(key)), "messages": [row.cells for row in group]}
        return replace(group[0], cells=cells, fault=fault, hidden=all(row.hidden for row in group))

    return list(map(conversation, groups))
