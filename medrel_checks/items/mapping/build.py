"""Builds items from the rows of any format."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from medrel_checks.items.faults import BadRows, Fault, group_by_cause, report
from medrel_checks.items.item import Item, item_of
from medrel_checks.items.mapping.cells import nested_tags, tag_text
from medrel_checks.items.mapping.columns import detect_layout
from medrel_checks.items.mapping.fields import read_fields, tempting_fields
from medrel_checks.items.mapping.grouping import as_conversations, fault_in_rows, group_into_records
from medrel_checks.items.mapping.keys import resolve_answers
from medrel_checks.items.mapping.layout import Layout, Record, Rows, map_records
from medrel_checks.items.mapping.optionless import take_options_from_stems
from medrel_checks.items.mapping.repair import repair_items
from medrel_checks.items.mapping.scenario_columns import check_tags
from medrel_checks.items.mapping.selection import inactive_row_warnings, select_records
from medrel_checks.items.mapping.turns import unsent_turn_notes
from medrel_checks.items.progress import with_progress
from medrel_checks.items.rows import MEMBER_NAME, BadFile, quoted, warning
from medrel_checks.items.settings import SetSettings
from medrel_checks.text import counted


def build_items(rows: Rows, settings: SetSettings, notes: list[str]) -> list[Item]:
    """Return the rows' items. `notes` gains what was understood, repaired or left out."""
    if not rows:
        raise BadFile("the file holds no questions.")
    layout = detect_layout(as_conversations(rows, notes), settings)
    faults: list[Fault] = []
    left_out: list[str] = []
    # The cells of a broken row may have shifted, so `where` cannot judge it.
    records = map_records(group_into_records(layout), _check_rows, faults)
    records = select_records(records, layout, left_out)
    records = map_records(with_progress(records, "checking rows"), read_fields, faults)
    take_options_from_stems(records, layout, left_out)
    # Keys are read by the whole column, so the rest are read again without any bad rows.
    while records:
        key_notes = [_columns_note(layout, records)]
        try:
            items = _merge_by_id(_make_items(records, layout, key_notes), records, key_notes)
            break
        except BadRows as error:
            faults += error.faults
            bad = {place for place, _ in error.faults}
            records = [record for record in records if record.place not in bad]
    else:
        raise BadRows(faults)
    if faults and not settings.skip_bad_rows:
        raise _bad_rows_error(faults, len(items), left_out)
    if faults:
        skipped = counted(len(faults), "row")
        left_out.append(warning(f"`skip_bad_rows` left out {skipped}, and kept {len(items):,}."))
        left_out += [warning(f"skipped {line}") for line in group_by_cause(faults)]
    notes += [*key_notes, *unsent_turn_notes(records), *left_out]
    notes += inactive_row_warnings(records, layout)
    if layout.kind != "transcripts":
        notes += check_tags(layout) if len(items[0].options) < 2 else ()
        items = repair_items(items, notes)
    # An item that stands twice is asked once, so a mark on either copy holds for both.
    marked = {item.hash for item in items if item.must_pass}
    return [replace(i, must_pass=True) if marked and i.hash in marked else i for i in items]


def _check_rows(record: Record) -> Record:
    if fault := fault_in_rows(record.rows):
        raise fault
    return record


def _make_items(records: list[Record], layout: Layout, notes: list[str]) -> list[Item]:
    keyed = [record for record in records if record.needs_answer]
    answers = iter(resolve_answers(keyed, layout, notes) if keyed else ())

    def item(record: Record) -> Item:
        options, answer = next(answers) if record.needs_answer else (record.options, 0)
        fields = record.fields | tempting_fields(record, options, answer)
        return item_of(question=record.question, options=options.texts, answer=answer, **fields)

    return map_records(with_progress(records, "loading questions"), item)


def _columns_note(layout: Layout, records: Sequence[Record]) -> str:
    """The note that says which column was taken for what."""
    found = {role: "/".join(names) for role, names in layout.columns.items()}
    roles = [role if names == role else f"{role} from {names}" for role, names in found.items()]

    def gives_a_tag(name: str) -> bool:
        cells = (record.cells for record in records)
        return any(tag_text(c.get(name)) or (name == "tags" and nested_tags(c)) for c in cells)

    dropped = [n for n in layout.unused if n not in layout.tag_headings or not gives_a_tag(n)]
    unused = f" Not used: {', '.join(dropped[:20])}." if dropped else ""
    return f"Columns: {', '.join(roles)}.{unused}".replace(MEMBER_NAME, "each object's name")


def _bad_rows_error(faults: list[Fault], good: int, left_out: list[str]) -> BadFile:
    error = BadRows(faults)
    advice = (
        f"Correct the file, or load the other {counted(good, 'question')} with `skip_bad_rows`. "
        "`where` keeps only the rows with a given value, such as a status."
    )
    setting = ", or ".join(filter(None, [error.setting, "skip_bad_rows = true"]))
    return BadFile("\n  ".join([str(error), *left_out, advice]), setting)


def _merge_by_id(items: list[Item], records: Sequence[Record], notes: list[str]) -> list[Item]:
    """Keep one item for each id. A file of ratings repeats a question with other cells changed."""
    first: dict[str, Record] = {}
    copies = defaultdict(list)
    faults = []
    for item, record in zip(items, records, strict=True):
        copies[item.id].append(item)
        if (earlier := first.setdefault(item.id, record)) is record:
            continue
        kept = copies[item.id][0]
        alike = replace(item, must_pass=kept.must_pass, tags=kept.tags) == kept
        if not alike or earlier.cells == record.cells:
            message = (
                f"the id {quoted(item.id)} is already used on {earlier.place.unit} "
                f"{earlier.place.line}. Make the ids unique, or have the rows numbered."
            )
            faults.append((record.place, BadFile(message, 'columns = { id = "" }')))
    report(faults)
    if n := len(items) - len(first):
        notes.append(f"Merged {counted(n, 'row')} into an earlier one of the same id and text.")
    return [_merge_copies(same) if len(same) > 1 else same[0] for same in copies.values()]


def _merge_copies(copies: list[Item]) -> Item:
    """Merge an item's copies. A tag in which they differ is about a row, so it is left out."""
    tags = {heading: text for copy in copies for heading, text in copy.tags.items()}
    differing = {heading for copy in copies for heading, _ in copy.tags.items() - tags.items()}
    agreed = {heading: text for heading, text in tags.items() if heading not in differing}
    return replace(copies[0], must_pass=any(copy.must_pass for copy in copies), tags=agreed)
