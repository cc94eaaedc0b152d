"""Finds which column plays which role: from the settings, else from its heading and its cells."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import count, takewhile

from medrel_checks.items.export import SPEAKER_COLUMNS
from medrel_checks.items.headings import (
    MESSAGES,
    OPENINGS,
    OPTION_COLUMN,
    USUAL,
    WEAK_KEYS,
    Columns,
)
from medrel_checks.items.mapping.layout import MAPPING, Layout, Rows, listing
from medrel_checks.items.mapping.scenario_columns import (
    ambiguous_columns,
    is_scenario_file,
    message_column,
    scenario_parts,
    take_scenario_columns,
)
from medrel_checks.items.rows import MEMBER_NAME, REPEATED, BadFile, among, column_name, quoted
from medrel_checks.items.settings import SetSettings

_DISTRACTOR = re.compile(r"(distractor|(incorrect|wrong)(_?answer|_?option)?)(s|_?\d\d?)")
_BY_POSITION = 'header = false and columns = { question = "1", answer = "2" }'


def detect_layout(rows: Rows, settings: SetSettings) -> Layout:
    layout = Layout(rows, settings)
    layout.take("id")
    layout.take("question")
    parts = scenario_parts(layout)
    # Beside a question or a message, a column called `transcript` is a tag.
    has_message = "question" in layout.columns or "turns" in parts or among(OPENINGS, layout.unused)
    if (layout.stated.get("transcript") or not has_message) and layout.take("transcript"):
        layout.kind = "transcripts"
        layout.columns.pop("question", None)
        for column in among(list(SPEAKER_COLUMNS.values()), layout.unused):
            layout.take(column, [column])
    else:
        _take_question_columns(layout, parts)
    layout.take("topic")
    layout.take("must_pass")
    layout.unused = [name for name in layout.unused if name != MEMBER_NAME]
    for name in layout.unused:
        if (repeated := name.partition(REPEATED)[0]) and repeated not in layout.unused:
            raise BadFile(f"two columns are called {quoted(repeated)}. Rename one of them.")
    return layout


def _take_question_columns(layout: Layout, parts: Columns) -> None:
    """Assign the columns of a file of questions or of scenarios."""
    asks = "question" in layout.columns
    if not (asks or layout.take("question", message_column(layout, parts)) or "turns" in parts):
        # Two unknown names may well be a first question and its answer.
        headless = len(layout.names) == 2 and not among(USUAL["answer"], layout.names)
        raise BadFile(
            f"no column is known as the question; it has {listing(layout.names)}.",
            f"{MAPPING}, or if there is no header, {_BY_POSITION}" if headless else MAPPING,
        )
    chooses, keys = _take_options(layout), _key_columns(layout)
    answered = any(map(layout.filled, keys))
    context = layout.usual("context")
    if is_scenario_file(layout, parts, asks=asks, chooses=chooses, answered=answered):
        take_scenario_columns(layout, parts)
        rivals = among(MESSAGES, layout.unused)
        if rivals and asks and not answered and "question" not in layout.stated:
            raise ambiguous_columns("question", [rivals[0], layout.column("question")])
        if not asks:
            # Beside a message, `scenario` is its title and `label` its class. Neither is for the
            # model to see or to match.
            context = among(["context"], context)
            keys = keys if chooses or not set(keys) <= set(WEAK_KEYS) else []
    if "correct" not in layout.columns:
        layout.take("answer", keys)
    layout.take("context", context[:1])
    for role in ("explanation", "tempting", "why_wrong", "nota_valid", "narrative"):
        layout.take(role)


def _take_options(layout: Layout) -> bool:
    """Assign the options' columns, if any: one for each, distractors, or a row for each."""
    found = []
    if "options" not in layout.stated:
        marked = [name for name in layout.unused if _is_marked(layout.rows[0].cells.get(name))]
        found = _option_columns(layout.unused) or [*layout.usual("options"), *marked][:1]
    if layout.take("options", found):
        return True
    if layout.take("distractors", list(filter(_DISTRACTOR.fullmatch, layout.unused))):
        return True
    found = layout.usual("option")[:1]
    # A column such as `answer` holds an option only beside a mark for the right one.
    if not (layout.stated.get("correct") or layout.usual("correct")):
        found = [name for name in found if not name.endswith(("answer", "answer_text"))]
    if not layout.take("option", found):
        return False
    layout.take("correct")
    layout.take("label")
    return True


def _key_columns(layout: Layout) -> list[str]:
    """The columns that give the right option. Where there are several, they must agree."""
    if "correct" in layout.columns:
        return []
    found = layout.usual("answer")
    found = list(filter(layout.filled, found)) or found
    found = [name for name in found if name not in WEAK_KEYS] or found
    return layout.stated.get("answer", found[:3])


def _is_marked(value: object) -> bool:
    """Whether it is a list of objects marked right or wrong, which are options by any name."""
    members = [m for m in value if isinstance(m, dict)] if isinstance(value, list) else []
    names = [column_name(name) for member in members for name in member]
    return len(members) > 1 and bool(among(USUAL["correct"], names))


def _option_columns(names: Sequence[str]) -> list[str]:
    """The longest run such as A, B, C or option_1, option_2, in the order of its labels."""
    families: dict[tuple[str, bool], dict[int, str]] = defaultdict(dict)
    for name in names:
        if match := OPTION_COLUMN.fullmatch(name):
            prefix, label = match.groups()
            slot = int(label) if label.isdigit() else ord(label) - ord("a") + 1
            families[prefix, label.isdigit()][slot] = name
    best: list[str] = []
    for family in families.values():
        slots = list(takewhile(family.__contains__, count(0 if 0 in family else 1)))
        if len(family) > 1 and (after := family.get(max(slots, default=0) + 2)):
            raise BadFile(f"the option column before {quoted(after)} is missing.", MAPPING)
        if len(slots) > max(1, len(best)):
            best = [family[slot] for slot in slots]
    return best
