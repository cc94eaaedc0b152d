"""Numbered answers given as JSON: an object keyed by number, an array, or JSON Lines."""

import re
from collections.abc import Iterator
from typing import Any

from medrel_checks.answers.patterns import phrase

_NUMBER_KEY = phrase(r"(?:(?:q|question|domanda|item|answer|risposta)[ _]?)?(\d{1,2})")
_NUMBER_FIELDS = ("number", "question_number", "id", "question_id", "question", "q", "n", "domanda")
_WRAPPERS = ("answers", "results", "responses", "questions", "risposte")


def json_parts(text: str, count: int) -> Iterator[tuple[int, str]]:
    """Each question's number and the text of its answer; nothing if the reply is not JSON."""
    start = re.search(r'\{\s*"|\[\s*[{"]', text[:2000])
    if not start:
        return
    import json_repair

    # What follows the last bracket is prose, or an answer that was cut off and must not be mended.
    whole = text[start.start() : text.rfind("}" if "{" in start[0] else "]") + 1]
    try:
        # The brackets make one list of JSON Lines.
        values: Any = json_repair.loads(f"[{whole}]")
    except (ValueError, RecursionError):
        return
    value = values[0] if isinstance(values, list) and values else None
    if _own_number(value):
        value = [entry for entry in values if _own_number(entry)]
    elif isinstance(value, dict):
        value = next((value[key] for key in value if key.lower() in _WRAPPERS), value)
    if isinstance(value, dict):
        yield from ((_number(key), _entry_text(value[key])) for key in value if _number(key))
    elif isinstance(value, list):
        for place, entry in enumerate(value, 1):
            if number := _own_number(entry) or (place if len(value) == count else 0):
                yield number, _entry_text(entry)


def _number(key: object) -> int:
    return int(found[1]) if (found := _NUMBER_KEY.fullmatch(str(key))) else 0


def _own_number(entry: object) -> int:
    fields = {key.lower(): entry[key] for key in entry} if isinstance(entry, dict) else {}
    return next(filter(None, (_number(fields.get(name)) for name in _NUMBER_FIELDS)), 0)


def _entry_text(entry: object) -> str:
    if isinstance(entry, dict):
        fields = (
            f'"{key}": {value}' for key, value in entry.items() if isinstance(value, str | int)
        )
        return "\n".join(fields).replace("|", " ")
    return str(entry) if isinstance(entry, str | int) else ""
