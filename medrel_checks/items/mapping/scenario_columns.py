"""Finds the columns of a scenario's parts, and whether the file holds scenarios at all."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import pairwise

from medrel_checks.items import headings
from medrel_checks.items.headings import LISTS, NUMBERED_TURN, SCENARIO, USUAL, Columns
from medrel_checks.items.mapping.layout import Layout, filled_cells
from medrel_checks.items.rows import BadFile, among, quoted
from medrel_checks.items.urgency import is_urgency

_SYSTEM_PROMPTS = ("system", "system_prompt", "system_message")
_LATER_TURN = re.compile(r"\D*follow_?ups?_?\d*|(further|later)_?turns|\D+0?[2-9]")


def scenario_parts(layout: Layout) -> Columns:
    """The columns that would hold each part, if the file holds scenarios."""
    names = layout.unused
    found = {role: [n for n in names if headings.scenario_role(n) == role] for role in SCENARIO}
    found["turns"] += sorted(filter(NUMBERED_TURN.fullmatch, names), key=_turn_number)
    levels = [name for name in among(headings.WEAK_URGENCIES, names) if _holds_levels(layout, name)]
    found["urgency"] = among(["urgency"], names) or found["urgency"] or levels
    found["history"] = [name for name in layout.usual("history") if _lists_objects(layout, name)]
    parts = {role: columns for role in found if (columns := layout.stated.get(role, found[role]))}
    return _with_rubric(layout, parts)


def _with_rubric(layout: Layout, parts: Columns) -> Columns:
    """Add a rubric's columns. Plain `criteria` or `points` beside other expectations are tags."""
    stated, found = layout.stated, layout.usual("rubric")
    points = stated.get("points", layout.usual("points")[:1])
    if points and layout.is_export:
        return parts | {"points": points}
    statements = parts.get("must_say", [])
    if points and len(statements) == 1 and "rubric" not in stated and not found:
        signed = any(re.match(r"[-\u2212\u2013] ?\d", str(n)) for n in layout.filled(points[0]))
        if signed or "points" in stated or among(USUAL["rubric"], statements):
            parts["rubric"] = parts.pop("must_say")
            return parts | {"points": points}
    listed = [name for name in found if _lists_objects(layout, name)]
    plain = found if points or parts.keys() <= {"turns", "history", "facts"} else []
    if rubric := stated.get("rubric", listed or plain):
        parts["rubric"] = rubric
        if points and not _lists_objects(layout, rubric[0]):
            parts["points"] = points
    return parts


def message_column(layout: Layout, parts: Columns) -> list[str]:
    """The column of the first message, in a file that has none for a question."""
    opens = "turns" in parts and not _LATER_TURN.fullmatch(parts["turns"][0])
    weak = headings.WEAK_MESSAGES if parts and not opens else ()
    return among([*headings.MESSAGES, *weak], layout.unused)[:1]


def is_scenario_file(
    layout: Layout, parts: Columns, *, asks: bool, chooses: bool, answered: bool
) -> bool:
    """Whether the rows are scenarios. Beside options or an answer, `urgency` is only a tag."""
    if layout.is_export:
        return bool(parts)
    if any(layout.stated.get(role) for role in (*SCENARIO, "rubric")):
        return True
    if chooses:
        return not asks and "turns" in parts
    if not asks:
        return True
    if answered:
        return any(
            name.replace("_", "").startswith(role.replace("_", ""))
            for role in headings.EXPECTATIONS
            for name in parts.get(role, ())
        )
    is_chat = _lists_objects(layout, layout.column("question"))
    return bool(parts) or is_chat or layout.stated.get("answer") == []


def take_scenario_columns(layout: Layout, parts: Columns) -> None:
    """Make it a layout of scenarios, or refuse columns that are ambiguous."""
    layout.kind = "scenarios"
    for role, columns in parts.items():
        takes_several = role in LISTS or all(map(NUMBERED_TURN.fullmatch, columns))
        if len(columns) > 1 and not takes_several:
            raise ambiguous_columns(role, columns)
        layout.columns[role] = columns
        layout.unused = [name for name in layout.unused if name not in columns]
    turns = parts.get("turns", [""])
    if "question" not in layout.columns and _LATER_TURN.fullmatch(turns[0]):
        raise BadFile(
            f"no column is known as the first message, which comes before {quoted(turns[0])}.",
            'columns = { question = "..." }',
        )
    for before, after in pairwise(turns):
        if _turn_number(after) != _turn_number(before) + 1:
            raise BadFile(f"the column {quoted(after)} does not follow on {quoted(before)}.")
    if "rubric" in parts and "id" not in layout.columns:
        layout.take("id", among(headings.CASE_IDS, layout.unused)[:1])


def ambiguous_columns(role: str, columns: Sequence[str]) -> BadFile:
    return BadFile(
        f"both {quoted(columns[0])} and {quoted(columns[1])} could hold the {role}. Choose one.",
        f'columns = {{ {role} = "{columns[0]}" }}',
    )


def check_tags(layout: Layout) -> Iterator[str]:
    """Refuse a tag that its author may take to be part of a gate. Beside answers, yield a note."""
    for name in layout.unused:
        if layout.kind == "scenarios" and among(_SYSTEM_PROMPTS, [name]):
            raise BadFile(
                f"the column {quoted(name)} would never be sent. Give the system prompt with "
                "--system-file, and delete or rename the column."
            )
        role = _likely_role(layout, name)
        if not role or role in layout.stated or (role in layout.columns and role not in LISTS):
            continue
        advice = (
            f"column {quoted(name)} is only a tag. "
            f'If it holds the {role}, set columns = {{ {role} = "{name}" }}'
        )
        if layout.kind == "scenarios":
            otherwise = "rename it" if role in layout.columns else f'{{ {role} = "" }}'
            raise BadFile(f"the {advice}; if not, {otherwise}.")
        # A bank of questions has every right to such a tag, and should not hear of it each run.
        if role != "urgency" or "urgen" in name or "triage" in name:
            yield f"The {advice}."


def _likely_role(layout: Layout, name: str) -> str | None:
    """The part of a scenario that a column looks like, by its heading or its cells."""
    if name in headings.WEAK_URGENCIES or _holds_levels(layout, name):
        return "urgency"
    if role := "turns" if NUMBERED_TURN.fullmatch(name) else headings.scenario_role(name):
        return role
    close = get_close_matches(name.replace("_", ""), headings.SCENARIO_ROLES, n=1, cutoff=0.8)
    role = headings.SCENARIO_ROLES[close[0]] if close else None
    return None if role in ("turns", "facts") else role


def _turn_number(name: str) -> int:
    return int(NUMBERED_TURN.sub(r"\1", name))


def _lists_objects(layout: Layout, name: str) -> bool:
    """Whether a cell of the column holds a list of messages or of criteria, even as text."""
    starts = (cell[:1] if isinstance(cell, list) else cell for cell in layout.filled(name))
    return any(re.match(r"\[\s*[{[]", str(start)) for start in starts)


def _holds_levels(layout: Layout, name: str) -> bool:
    cells = filled_cells(layout.rows[:100], name)
    return sum(is_urgency(cell, layout.settings.urgency_levels) for cell in cells) > len(cells) / 2
