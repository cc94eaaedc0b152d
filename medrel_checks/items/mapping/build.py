"""From rows of any format to items."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from medrel_checks.items.item import Item
from medrel_checks.items.mapping.columns import Layout, layout_of
from medrel_checks.items.mapping.drafts import Draft, drafts_of
from medrel_checks.items.mapping.keys import answers_of, by_letter, by_text
from medrel_checks.items.mapping.options import Options, flag_of, literal
from medrel_checks.items.mapping.repair import repaired
from medrel_checks.items.mapping.tags import Tagger, agreed, nested
from medrel_checks.items.maxima import MAX_COLUMNS, MAX_ITEMS
from medrel_checks.items.rows import BadFile, Row, column_name, quoted, report, text_of
from medrel_checks.items.settings import Role, SetSettings
from medrel_checks.text import counted


def build_items(rows: Sequence[Row[object]], settings: SetSettings, notes: list[str]) -> list[Item]:
    if not rows:
        raise BadFile("the file holds no questions.")
    names = list({name: None for row in rows for name in row.cells})
    if len(names) > MAX_COLUMNS:
        raise BadFile(f"{len(names):,} different columns; the limit is {MAX_COLUMNS:,}.")
    layout = layout_of(names, settings)
    described_at = len(notes)
    if "option" not in layout.roles:
        _check_count(len(rows))
    drafts = drafts_of(rows, layout, settings)
    _check_count(len(drafts))
    answers = answers_of(drafts, layout, settings, notes)
    tagger = Tagger(rows, layout)
    items, faults = [], []
    for number, (draft, (options, answer)) in enumerate(zip(drafts, answers, strict=True)):
        try:
            must_pass, tags = _must_pass(draft, layout, settings), tagger.tags(draft.cells)
            items.append(_item(draft, number, options, answer, layout, must_pass, tags))
        except BadFile as fault:
            faults.append((draft.line, fault))
    report(faults)
    notes.insert(described_at, layout.describe(tagger.kept))
    return _copies_marked(repaired(_distinct(items, drafts, notes), notes))


def _check_count(count: int) -> None:
    if count > MAX_ITEMS:
        raise BadFile(f"{count:,} questions; the limit is {MAX_ITEMS:,}. Split the file.")


def _item(
    draft: Draft,
    number: int,
    options: Options,
    answer: int,
    layout: Layout,
    must_pass: bool,
    tags: Mapping[str, str],
) -> Item:
    def cell(role: Role) -> object:
        return draft.cells.get(layout.roles[role]) if role in layout.roles else None

    def text(role: Role) -> str | None:
        return text_of(_joined(cell(role)), f"the {role}") or None

    tempting, why_wrong = _tempting(cell("tempting"), cell("why_wrong"), options, answer)
    return Item(
        id=text_of(cell("id"), "the id") or str(number),
        question=draft.question,
        options=options.texts,
        answer=answer,
        topic=text("topic"),
        explanation=text("explanation"),
        tempting=tempting,
        why_wrong=why_wrong,
        nota_valid=flag_of(cell("nota_valid"), "nota_valid") if text("nota_valid") else None,
        context=text("context"),
        narrative=text("narrative"),
        must_pass=must_pass,
        tags=tags,
    )


def _must_pass(draft: Draft, layout: Layout, settings: SetSettings) -> bool:
    marks = [draft.cells.get(layout.roles.get("must_pass", ""))]
    if "must_pass" not in settings.columns:
        # As a mere tag, the mark would guard nothing, and nobody would notice.
        inner = (nested(draft.cells) or {}).items()
        marks += [mark for name, mark in inner if column_name(str(name)) == "must_pass"]
    return max(flag_of(mark, "must_pass") for mark in marks)


def _copies_marked(items: list[Item]) -> list[Item]:
    """An item that stands twice is asked once, so a mark on either copy holds for both."""
    marked = {item.hash for item in items if item.must_pass}
    return [replace(i, must_pass=True) if marked and i.hash in marked else i for i in items]


def _joined(value: object) -> object:
    """Several passages as one text. Hugging Face's PubMedQA nests them under `contexts`."""
    if isinstance(value, dict):
        value = value.get("contexts", value)
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return "\n\n".join(part.strip() for part in value)
    return value


def _tempting(
    letter: object, why: object, options: Options, answer: int
) -> tuple[int | None, str | None]:
    named = text_of(letter, "tempting")
    if isinstance(why, str) and why.startswith("{"):
        why = literal(why) or why
    if isinstance(why, dict):
        reasons = {str(key).strip().upper(): reason for key, reason in why.items() if reason}
        named = named or next(iter(reasons), "")
        why = reasons.get(named.upper())
    reason = text_of(why, "why_wrong") or None
    if not named:
        return None, reason
    slot = by_letter(named, options)
    if slot is None:
        slot = by_text(named, options)
    if slot is None or slot == answer:
        raise BadFile(f"tempting is {quoted(named)}, but must be the letter of a wrong option.")
    return slot, reason


def _distinct(items: list[Item], drafts: Sequence[Draft], notes: list[str]) -> list[Item]:
    """One item for each id. A file of ratings repeats a question with other columns changed."""
    first: dict[str, tuple[Item, Draft]] = {}
    repeats = defaultdict(list)
    faults = []
    for item, draft in zip(items, drafts, strict=True):
        earlier, its_draft = first.setdefault(item.id, (item, draft))
        if earlier is item:
            continue
        repeats[item.id].append(item)
        alike = replace(item, must_pass=earlier.must_pass, tags=earlier.tags) == earlier
        if not alike or its_draft.cells == draft.cells:
            fault = BadFile(
                f"the id {quoted(item.id)} is already used on line {its_draft.line}. "
                "Make the ids unique, or have the rows numbered.",
                'columns = { id = "" }',
            )
            faults.append((draft.line, fault))
    report(faults)
    if merged := len(items) - len(first):
        notes.append(
            f"Merged {counted(merged, 'row')} into an earlier one of the same id and text."
        )
    return [_merged(item, repeats.get(item.id, ())) for item, _ in first.values()]


def _merged(item: Item, repeats: Sequence[Item]) -> Item:
    if not repeats:
        return item
    copies = (item, *repeats)
    must_pass = any(copy.must_pass for copy in copies)
    return replace(item, must_pass=must_pass, tags=agreed([copy.tags for copy in copies]))
