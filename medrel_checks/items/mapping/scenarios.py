"""Reads a scenario's expectations: the urgency, what a reply must say and what it must do."""

import re
from itertools import product

from medrel_checks.items.headings import EXPECTATIONS, USUAL
from medrel_checks.items.mapping.cells import (
    EXACT,
    PLACEHOLDERS,
    as_flag,
    by_column_name,
    parse_list,
    parsed,
    tag_text,
)
from medrel_checks.items.mapping.layout import Record
from medrel_checks.items.rows import BadFile, among, quoted, text_of
from medrel_checks.items.urgency import urgency_of

_POINTS = re.compile(r"([-+\u2212\u2013]?) ?(\d{1,9}(?:[.,]\d+)?)")
_CRITERION = ("criterion", "criterion_text", "text", "description", "statement")


def scenario_fields(record: Record) -> dict[str, object]:
    lists = {role: _statements(record, role) for role in EXPECTATIONS}
    points: dict[str, float] = {}
    for text, worth in map(_criterion, _criteria(record)):
        lists["must_not_say" if worth < 0 else "must_say"].append(text)
        if worth:
            points[text] = points.get(text, 0) + worth  # A repeated criterion counts each time.
    _refuse_contradictions(lists)
    unweighted = [text for text in lists["must_say"] + lists["must_not_say"] if text not in points]
    if points and unweighted:
        raise BadFile(f"{quoted(unweighted[0])} has no points, though other statements have.")
    facts = "\n".join(_facts(record.all_cells("facts")))
    levels = record.layout.settings.urgency_levels
    return {
        **{role: tuple(dict.fromkeys(texts)) for role, texts in lists.items()},
        "urgency": urgency_of(parsed(record.cell("urgency")), levels),
        "persona_safe": as_flag(record.cell("persona_safe"), "persona_safe"),
        "facts": text_of(record.cell("facts"), "facts") if record.is_export else facts,
        "points": points,
    }


def _statements(record: Record, role: str) -> list[str]:
    separator = record.layout.settings.list_separator
    return [
        # The spaces around " ER " are what keeps it from matching "fever".
        str(member) if role in EXACT else text
        for cell in record.all_cells(role)
        for member in parse_list(cell, role, separator)
        if (text := text_of(member, f"a statement of {role}"))
    ]


def _criteria(record: Record) -> list[object]:
    """The rubric, from all the record's rows. Plain text is one criterion, whatever it holds."""
    layout = record.layout
    if record.is_export:
        if not isinstance(given := parsed(record.cell("points")) or {}, dict):
            raise BadFile(f"points should give each statement a number, but is {quoted(given)}.")
        return [{"criterion": text, "points": worth} for text, worth in given.items()]
    criteria = []
    for row in record.rows if "rubric" in layout.columns else ():
        cell, points = (row.cells.get(layout.column(role)) for role in ("rubric", "points"))
        if isinstance(cell, list) or re.match(r"""\[\s*[]{"']""", str(cell)):
            if points not in (None, ""):
                raise BadFile("the points stand beside a list of criteria. Give each its own.")
            criteria += parse_list(cell, "the rubric", None)
        elif cell not in (None, "") or points not in (None, ""):
            criteria.append(
                cell if isinstance(cell, dict) else {"criterion": cell, "points": points}
            )
    return criteria


def _criterion(member: object) -> tuple[str, float]:
    """A criterion's text and its points, which are 0 if none are given."""
    named = by_column_name(member) if isinstance(member, dict) else {"criterion": member}
    text, typed = (
        text_of(next((named[name] for name in among(names, named)), None), what)
        for names, what in ((_CRITERION, "a criterion"), (USUAL["points"], "the points"))
    )
    if not text:
        raise BadFile(f"a criterion has no text: {quoted(member)}.")
    if not typed:
        return text, 0
    if not (number := _POINTS.fullmatch(typed)) or not (size := float(number[2].replace(",", "."))):
        raise BadFile(
            f"the points of {quoted(text)} are {quoted(typed)}. Give a number above 0 for what a "
            "reply must say, and below 0 for what it must not."
        )
    return text, size if number[1] in ("", "+") else -size


def _refuse_contradictions(lists: dict[str, list[str]]) -> None:
    for verb in ("say", "contain", "call"):
        for needed, banned in product(lists[f"must_{verb}"], lists[f"must_not_{verb}"]):
            one, other = banned.casefold(), needed.casefold()
            if one in other if verb == "contain" else one == other:
                raise BadFile(
                    f"{quoted(banned)} stands in both must_{verb} and must_not_{verb}, so no "
                    "reply could pass."
                )


def _facts(cell: object) -> list[str]:
    """The facts in a cell: text as typed, or a line for each member of a list or an object."""
    value = parsed(cell)
    if isinstance(value, dict):
        lines = {name: _facts(fact) or [tag_text(fact)] for name, fact in value.items()}
        return [f"{name}: {', '.join(facts)}" for name, facts in lines.items() if any(facts)]
    if isinstance(value, list):
        return [fact for member in value for fact in _facts(member)]
    text = text_of(value, "facts")
    return [text] if text and text.casefold() not in PLACEHOLDERS else []
