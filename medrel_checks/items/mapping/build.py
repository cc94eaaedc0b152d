"""From rows of any format to items."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from medrel_checks.items.faults import BadRows, Fault, by_cause, report
from medrel_checks.items.item import Item, item_of
from medrel_checks.items.mapping.cells import nested_tags, tag_text
from medrel_checks.items.mapping.columns import layout_of
from medrel_checks.items.mapping.fields import read_fields, tempting_fields
from medrel_checks.items.mapping.grouping import as_conversations, fault_of, records_of
from medrel_checks.items.mapping.keys import answers_of
from medrel_checks.items.mapping.layout import Layout, Record, Rows, map_records
from medrel_checks.items.mapping.optionless import take_options_from_stems
from medrel_checks.items.mapping.repair import repaired
from medrel_checks.items.mapping.scenario_columns import check_tags
from medrel_checks.items.mapping.selection import doubtful_rows, selected
from medrel_checks.items.mapping.turns import unsent_turns
from medrel_checks.items.progress import with_progress
from medrel_checks.items.rows import MEMBER_NAME, BadFile, quoted, warning
from medrel_checks.items.settings import SetSettings
from medrel_checks.text import counted


def build_items(rows: Rows, settings: SetSettings, notes: list[str]) -> list[Item]:
    if not rows:
        raise BadFile("the file holds no questions.")
    layout = layout_of(as_conversations(rows, notes), settings)
    faults: list[Fault] = []
    left_out: list[str] = []
    # The cells of a broken row may have slipped, so `where` cannot judge it.
    records = selected(map_records(records_of(layout), _unbroken, faults), layout, left_out)
    records = map_records(with_progress(records, "checking rows"), read_fields, faults)
    take_options_from_stems(records, layout, left_out)
    # Keys are read by the whole column, so each kind of bad row sends the rest round again.
    while records:
        understood = [_described(layout, records)]
        try:
            items = _distinct(_items(records, layout, understood), records, understood)
            break
        except BadRows as error:
            faults += error.faults
            bad = {place for place, _ in error.faults}
            records = [record for record in records if record.place not in bad]
    else:
        raise BadRows(faults)
    if faults and not settings.skip_bad_rows:
        raise _refusal(faults, len(items), left_out)
    if faults:
        skipped = counted(len(faults), "row")
        left_out.append(warning(f"`skip_bad_rows` left out {skipped}, and kept {len(items):,}."))
        left_out += [warning(f"skipped {line}") for line in by_cause(faults)]
    notes += [*understood, *unsent_turns(records), *left_out, *doubtful_rows(records, layout)]
    if layout.kind != "transcripts":
        notes += check_tags(layout) if len(items[0].options) < 2 else ()
        items = repaired(items, notes)
    # An item that stands twice is asked once, so a mark on either copy holds for both.
    marked = {item.hash for item in items if item.must_pass}
    return [replace(i, must_pass=True) if marked and i.hash in marked else i for i in items]


def _unbroken(record: Record) -> Record:
    if fault := fault_of(record.rows):
        raise fault
    return record


def _items(records: list[Record], layout: Layout, notes: list[str]) -> list[Item]:
    keyed = [record for record in records if record.needs_answer]
    answers = iter(answers_of(keyed, layout, notes) if keyed else ())

    def item(record: Record) -> Item:
        options, answer = next(answers) if record.needs_answer else (record.options, 0)
        fields = record.fields | tempting_fields(record, options, answer)
        return item_of(question=record.question, options=options.texts, answer=answer, **fields)

    return map_records(with_progress(records, "loading questions"), item)


def _described(layout: Layout, records: Sequence[Record]) -> str:
    """The note that says which column was taken for what."""
    found = {role: "/".join(names) for role, names in layout.columns.items()}
    roles = [role if names == role else f"{role} from {names}" for role, names in found.items()]

    def gives_a_tag(name: str) -> bool:
        cells = (record.cells for record in records)
        return any(tag_text(c.get(name)) or (name == "tags" and nested_tags(c)) for c in cells)

    dropped = [n for n in layout.unused if n not in layout.tag_headings or not gives_a_tag(n)]
    unused = f" Not used: {', '.join(dropped[:20])}." if dropped else ""
    return f"Columns: {', '.join(roles)}.{unused}".replace(MEMBER_NAME, "each object's name")


def _refusal(faults: list[Fault], good: int, left_out: list[str]) -> BadFile:
    error = BadRows(faults)
    advice = (
        f"Correct the file, or load the other {counted(good, 'question')} with `skip_bad_rows`. "
        "`where` keeps only the rows with a given value, such as a status."
    )
    setting = ", or ".join(filter(None, [error.setting, "skip_bad_rows = true"]))
    return BadFile("\n  ".join([str(error), *left_out, advice]), setting)


def _distinct(items: list[Item], records: Sequence[Record], notes: list[str]) -> list[Item]:
    """One item for each id. A file of ratings repeats a question with other columns changed."""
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
    return [_merged(same) if len(same) > 1 else same[0] for same in copies.values()]


def _merged(copies: list[Item]) -> Item:
    """One item from its copies. A tag in which they differ is about a row, so it is left out."""
    tags = {heading: text for copy in copies for heading, text in copy.tags.items()}
    differing = {heading for copy in copies for heading, _ in copy.tags.items() - tags.items()}
    agreed = {heading: text for heading, text in tags.items() if heading not in differing}
    return replace(copies[0], must_pass=any(copy.must_pass for copy in copies), tags=agreed)
