"""Reading a table with the columns respondent, item and answer."""

import re
from collections import defaultdict
from pathlib import Path
from string import ascii_uppercase

from medrel_checks.answers import read_choice
from medrel_checks.errors import UsageError
from medrel_checks.importers.respondent import Respondent, nothing_imported
from medrel_checks.items import Item, ItemSet, read_table

_COLUMNS = ("respondent", "item", "answer")
_RATINGS = ("worker_id", "qid", "blind_answers")
"""The same three in the MedQA relabelling by Google Health, where an answer is a list."""


def respondents_in_table(path: Path, item_set: ItemSet) -> list[Respondent]:
    """Return a respondent for each name and trial. Any bad row refuses the file."""
    rows = read_table(path, expect=(*_COLUMNS, *_RATINGS, "trial"))
    if not rows:
        raise UsageError(f"{path} holds no answers.")
    columns = next((c for c in (_COLUMNS, _RATINGS) if set(c) <= rows[0].cells.keys()), None)
    if columns is None:
        found = ", ".join(rows[0].cells)
        raise UsageError(f"{path} needs the columns respondent, item and answer; it has {found}.")
    items = {item.id: item for item in item_set.items}
    answers: dict[str, dict[str, int | str]] = defaultdict(dict)
    faults = []
    for row in rows:
        name, item_id, text = (row.cells[column].strip() for column in columns)
        try:
            if not name:
                raise ValueError("no respondent")
            if item_id not in items:
                raise ValueError(f"{item_set.name} has no item {item_id!r}")
            if columns is _RATINGS:
                name = f"rater-{name}"
                answer = _rating(text, items[item_id], row.cells.get("answer_idx", "").strip())
            else:
                answer = _choice(text, items[item_id])
            if trial := row.cells.get("trial", "").strip():
                name = f"{name}-trial-{trial}"
            if answers[name].setdefault(item_id, answer) != answer:
                raise ValueError(f"{name} answers item {item_id} again; add a `trial` column")
        except ValueError as fault:
            faults.append(f"line {row.line}: {fault}")
    if faults:
        raise nothing_imported(faults, f" from {path}")
    return [
        Respondent(name, [(items[item], answer) for item, answer in by_id.items()], path.name)
        for name, by_id in answers.items()
    ]


def _choice(text: str, item: Item) -> int | str:
    """Read the answer in a cell that holds a letter, an option's text or a whole reply."""
    options = dict(zip(ascii_uppercase, item.options, strict=False))
    if not text:
        return "empty"
    if label := text.upper() if text.upper() in options else read_choice(text, options):
        return list(options).index(label)
    if len(text) <= 2:
        raise ValueError(f"{text!r} is no option of item {item.id}, which has A to {max(options)}")
    return "unreadable"


def _rating(text: str, item: Item, key: str) -> int | str:
    """Read the answer in a list such as ['A', 'C']. Several ticks are no choice, nor is none."""
    if key not in ("", ascii_uppercase[item.key or 0]):
        raise ValueError(f"the key of item {item.id} differs: these ratings are for --items medqa")
    labels = list(ascii_uppercase[: len(item.options)])
    ticks = set(re.findall(r"\w+", text.upper()))
    if not ticks <= set(labels):
        raise ValueError(f"{text!r} is no list of the options A to {labels[-1]}")
    if len(ticks) == 1:
        return labels.index(ticks.pop())
    return "unreadable" if ticks else "refused"
