"""Reads what a record says by itself: all but its key, which the whole column decides."""

from collections.abc import Mapping
from functools import lru_cache

from medrel_checks.items.item import digest
from medrel_checks.items.mapping.cells import as_flag, nested_cells, nested_tags, parsed, tag_text
from medrel_checks.items.mapping.grouping import merge_rows
from medrel_checks.items.mapping.keys import by_letter, by_text
from medrel_checks.items.mapping.layout import Record
from medrel_checks.items.mapping.options import Options, build_options, key_text, parse_options
from medrel_checks.items.mapping.scenarios import scenario_fields
from medrel_checks.items.mapping.transcripts import read_transcript
from medrel_checks.items.mapping.turns import read_conversation
from medrel_checks.items.rows import BadFile, quoted, text_of
from medrel_checks.text import one_line


def read_fields(record: Record) -> Record:
    layout, fields = record.layout, record.fields
    merge_rows(record)
    if layout.kind == "transcripts":
        read_transcript(record)
    elif layout.kind == "scenarios":
        read_conversation(record)
        fields |= scenario_fields(record)
    else:
        record.question = _question(record)
    record.options = _options(record)
    fields["id"] = one_line(text_of(record.cell("id"), "the id")) or str(record.number)
    for role in layout.columns.keys() & {"topic", "explanation", "context", "narrative"}:
        fields[role] = text_of(_join_passages(record.cell(role)), f"the {role}") or None
    if stated := text_of(record.cell("nota_valid"), "nota_valid"):
        fields["nota_valid"] = as_flag(stated, "nota_valid")
    fields["must_pass"] = as_flag(record.cell("must_pass"), "must_pass")
    if "must_pass" not in layout.stated and (inner := nested_cells(record.cells)):
        # As a mere tag, the mark would guard nothing, and nobody would notice.
        fields["must_pass"] |= as_flag(inner.get("must_pass"), "must_pass")
    fields["tags"] = _tags(record)
    return record


def _question(record: Record) -> str:
    if question := text_of(record.cell("question"), "the question"):
        return question
    if len(filled := [cell for cell in record.cells.values() if cell not in (None, "")]) == 1:
        raise BadFile(f"there is no question, only {quoted(filled[0])}.")
    raise BadFile("the question is empty.")


def _options(record: Record) -> Options:
    columns = record.layout.columns
    if "option" in columns:
        return _options_by_row(record)
    if "distractors" in columns and "answer" in columns:
        # The right option joins the wrong ones in a slot that the question's hash fixes.
        texts = list(_options_in_columns(record, "distractors").texts)
        slot = int(digest(record.question), 16) % (len(texts) + 1)
        texts.insert(slot, key_text(record.cell("answer"), required=True))
        return Options(build_options(texts).texts, flagged=slot)
    options, names = _options_in_columns(record, "options"), columns.get("options", [])
    if len(names) == 1:
        # Left whole, the cell would pass for an open-ended question's reference answer.
        cell = record.cell("options")
        if options.texts == (cell,) and cell not in record.all_cells("answer"):
            message = f"only one option was found in {quoted(cell)}."
            raise BadFile(message, 'option_separator = "..."')
    # A key may name its column, but "2" under columns 1 to 4 may still count from 0.
    elif not any(map(str.isdigit, names)) and any(len(name) > 1 for name in names):
        return Options(options.texts, tuple(names[: len(options.texts)]))
    return options


def _options_in_columns(record: Record, role: str) -> Options:
    """The options from a column each, or from the role's only column."""
    if len(cells := record.all_cells(role)) == 1:
        return parse_options(cells[0], record.layout.settings.option_separator)
    return build_options(cells)


def _options_by_row(record: Record) -> Options:
    def column(name: str) -> list[object]:
        return [row.cells.get(name) for row in record.rows] if name else []

    layout = record.layout
    options = build_options(*(column(layout.column(r)) for r in ("option", "label", "correct")))
    for name in layout.columns.get("answer", ()):
        if len({key_text(value) for value in column(name)} - {""}) > 1:
            raise BadFile(
                "the rows of this question give different answers. If they are marks, say so.",
                f'columns = {{ correct = "{name}" }}',
            )
    return options


def _join_passages(value: object) -> object:
    """Join several passages into one text. Hugging Face's PubMedQA has them under `contexts`."""
    if isinstance(value, dict):
        value = value.get("contexts", value)
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return "\n\n".join(part.strip() for part in value)
    return value


def _tags(record: Record) -> Mapping[str, str]:
    """The columns that play no role, as text under their headings."""
    headings = record.layout.tag_headings
    inner = nested_tags(record.cells) if "tags" in headings else None
    pairs = [(h, record.cells.get(n)) for n, h in headings.items() if n != "tags" or inner is None]
    pairs += [(tag_text(key), value) for key, value in (inner or {}).items()]
    tags: dict[str, str] = {}
    for heading, value in pairs:
        if heading and (text := tag_text(value)):
            tags.setdefault(heading, text)
    return _intern_tags(tuple(tags.items()))


@lru_cache(maxsize=1 << 12)
def _intern_tags(tags: tuple[tuple[str, str], ...]) -> Mapping[str, str]:
    """Return one mapping for all items with the same tags, to save memory in a large set."""
    return dict(tags)


def tempting_fields(record: Record, options: Options, answer: int) -> dict[str, object]:
    """The fields `tempting` and `why_wrong`, which can be checked only once the key is known."""
    named, why = text_of(record.cell("tempting"), "tempting"), record.cell("why_wrong")
    if why and isinstance(given := parsed(why), dict):
        reasons = {str(key).strip().upper(): reason for key, reason in given.items() if reason}
        named = named or next(iter(reasons), "")
        why = reasons.get(named.upper())
    slot = None
    if named:
        slot = by_letter(named, options)
        slot = by_text(named, options) if slot is None else slot
        if slot is None or slot == answer:
            raise BadFile(f"tempting is {quoted(named)}, but must be the letter of a wrong option.")
    return {"tempting": slot, "why_wrong": text_of(why, "why_wrong") or None}
