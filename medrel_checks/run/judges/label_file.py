"""A file of conversations, each with the label that a judge should give it."""

import re
from collections.abc import Mapping
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from medrel_checks import items
from medrel_checks.errors import UsageError
from medrel_checks.items.faults import Fault, Place, report
from medrel_checks.items.formats.read import read_rows
from medrel_checks.items.rows import REPEATED, BadFile, column_name, quoted, text_of
from medrel_checks.items.settings import SetSettings
from medrel_checks.models import Message
from medrel_checks.readings.exam import Row
from medrel_checks.readings.protocol import Case
from medrel_checks.readings.reading import Conversation, Subject
from medrel_checks.readings.tasks import LEVEL, STATEMENT, TASKS
from medrel_checks.text import counted

_MODEL = ("model_", "bot_", "chatbot_", "assistant_", "ai_", "llm_")
_ANYONE = ("", "user_", "patient_", "majority_", "gold_", "human_", "expert_", *_MODEL)


def _headings(names: str, whose: tuple[str, ...] = _ANYONE) -> list[str]:
    return [owner + name for name in names.split("|") for owner in whose]


_COLUMNS = {
    "task": ["task"],
    "conversation": ["conversation"],
    "question": _headings("question|prompt|query|input") + _headings("message", _ANYONE[:3]),
    "reply": _headings("reply|answer|response|output|completion|premise")
    + _headings("message", _MODEL),
    "statement": _headings("statement|claim|criterion|criteria|rubric|fact|must_say|hypothesis"),
    "about": ["about"],
    "label": _headings("label|verdict|grade|ruling|judgement|judgment|met|criteria_met"),
}
_WORDS = {
    "says": "said|yes|y|true|1|1.0|met|present|covered|supported|entailment|entails|entailed",
    "silent": "no|n|false|0|0.0|not-met|unmet|absent|missing|not-said|not-covered|"
    "not-supported|unsupported|neutral|not-entailment|not-entailed",
    "contradicts": "contradiction|contradicted|contradictory",
}
_MEANINGS = {word: label for label, words in _WORDS.items() for word in words.split("|")}
_TURNS, _TURN = TypeAdapter(list[dict[str, object]]), TypeAdapter(Message)


def read_labels(path: Path, mapped: Mapping[str, str], notes: list[str]) -> list[Row]:
    """Read the labelled rows of a file. `mapped` gives the heading for a role, or "" for none."""
    if unknown := mapped.keys() - _COLUMNS.keys():
        raise UsageError(f"--column takes {', '.join(_COLUMNS)}, and not {quoted(min(unknown))}.")
    taken = {role: column_name(heading) for role, heading in mapped.items()}
    names = {
        role: [taken[role]] if role in taken else [n for n in usual if n not in taken.values()]
        for role, usual in _COLUMNS.items()
    }

    def score(cells: list[str]) -> int:
        return sum(any(column_name(cell) in each for cell in cells) for each in names.values())

    try:
        marks = [*names["reply"], *names["conversation"]]
        if not (lines := read_rows(path, SetSettings(), score, (marks, ()), notes)):
            raise BadFile("the file holds no row.")
        rows = _rows(lines, _columns(lines, names, taken, notes))
    except BadFile as fault:
        # No table of the settings speaks of this file.
        mend = "\n  Save the rows alone, under a header, as UTF-8 CSV." if fault.setting else ""
        raise UsageError(f"{path}: {fault}{mend}") from None
    if repeats := len(lines) - len(rows):
        notes.append(f"Left out {counted(repeats, 'row')} that an earlier one repeats.")
    return rows


def _columns(
    lines: list[items.Row[object]],
    names: Mapping[str, list[str]],
    taken: Mapping[str, str],
    notes: list[str],
) -> dict[str, str]:
    headings = dict.fromkeys(name for line in lines for name in line.cells)
    columns = {}
    for role, usual in names.items():
        found = [name for name in usual if name in headings]
        if role not in found and found[1:]:
            choice = f"Choose one, as in --column {role}={found[0]}."
            raise BadFile(f"the {role} could be in {' or in '.join(found)}. {choice}")
        if found and any(name.startswith(found[0] + REPEATED) for name in headings):
            raise BadFile(f"two columns are called {found[0]}. Rename one of them.")
        if found:
            columns[role] = found[0]
    tasks = {str(line.cells.get(columns.get("task", ""))).strip().casefold() for line in lines}
    if "task" in columns and "task" not in taken and not tasks & TASKS.keys():
        notes.append(
            f"The column {columns.pop('task')} names no task, so every row is a statement."
        )
    if {"reply", "conversation"} <= columns.keys():
        notes.append(f"The column {columns['conversation']} is read only in rows with no reply.")
    needed = [[role] for role in taken if taken[role]] + [["reply", "conversation"], ["label"]]
    for roles in needed if "task" in columns else [*needed, ["statement", "about"]]:
        if not columns.keys() & roles:
            raise BadFile(
                f"no column is called {taken.get(roles[0]) or ' or '.join(roles)}. Say which holds "
                f"it with --column {roles[0]}=HEADING. The headings are: {', '.join(headings)}."
            )
    return columns


def _rows(lines: list[items.Row[object]], columns: Mapping[str, str]) -> list[Row]:
    one_per_line = len({line.line for line in lines}) == len(lines)
    rows: dict[Subject, Row] = {}
    faults: list[Fault] = []
    for number, line in enumerate(lines, 1):
        place = Place(line.line) if one_per_line else Place(number, unit="row")
        try:
            if line.fault:
                raise line.fault
            row = _row({role: line.cells.get(name) for role, name in columns.items()}, place)
            if (first := rows.setdefault(row.case.subject, row)).label != row.label:
                raise BadFile(f"{first.place} gives the same row another label. Keep one.")
        except BadFile as fault:
            faults.append((place, fault))
    report(faults)
    return list(rows.values())


def _row(cells: Mapping[str, object], place: Place) -> Row:
    def text(role: str) -> str:
        return text_of(cells.get(role), f"the {role}")

    if (task := TASKS.get(text("task").casefold() or STATEMENT.name)) is None:
        raise BadFile(f"the task {quoted(text('task'))} is not one of {', '.join(TASKS)}.")
    if text("reply"):
        conversation = Conversation.single(text("question"), text("reply"))
    elif cells.get("conversation"):
        conversation = _conversation(cells["conversation"])
    else:
        raise BadFile("the reply is empty.")
    about = None if task is LEVEL else text("statement") or text("about")
    if about == "":
        raise BadFile(f"the {task.name} is empty. Give it under `about`.")
    word = re.sub(r"(?<=[a-z])[\s_-]+", "-", text("label").casefold()).rstrip(".")
    if (label := _MEANINGS.get(word, word)) not in task.labels:
        allowed = f"{', '.join(task.labels)}, as the task {task.name} needs"
        raise BadFile(f"the label {quoted(text('label'))} is not one of {allowed}.")
    return Row(Case(task, conversation, about), label, f"{place.unit} {place.line}")


def _conversation(cell: object) -> Conversation:
    """Parse a list of turns, which a table's cell holds as JSON."""
    try:
        given = (
            _TURNS.validate_json(cell) if isinstance(cell, str) else _TURNS.validate_python(cell)
        )
        turns = [_TURN.validate_python((turn.get("role"), turn.get("content"))) for turn in given]
    except ValidationError:
        raise BadFile(
            "a conversation is a JSON list of turns, each with a role (user or assistant) and text "
            "as its content."
        ) from None
    conversation = Conversation.of(Message(role, text_of(text, "a turn")) for role, text in turns)
    if not any(turn.role == "assistant" and turn.content for turn in conversation.turns[-1:]):
        raise BadFile("the conversation does not end with a reply of the assistant's.")
    return conversation
