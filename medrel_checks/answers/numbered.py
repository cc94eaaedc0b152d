"""Reads one reply to several numbered questions."""

import re
from collections.abc import Mapping, Sequence

from medrel_checks.answers.choice import read_choice
from medrel_checks.answers.mentions import Options, mention_at
from medrel_checks.answers.numbered_json import json_parts
from medrel_checks.answers.patterns import phrase, regex
from medrel_checks.answers.reasoning import visible
from medrel_checks.answers.statements import ANSWER, named_after
from medrel_checks.answers.text import strip_markup

_NAMED = regex(
    r"(?:^[|>\-• ]{0,4}(?i:answer to |for )?|(?<=[ ,;\"])(?=\w+ ?\d{1,2}\"?[:.)=]))"
    r"(?i:q|question|domanda|quesito|item|(?:answer|risposta)(?= \d{1,2}[:.)] ?\S))\.? ?"
    r"(?P<number>\d{1,2})(?!\d)\"?(?: ?[.:)|=,-]{1,2})? ?",
    re.M,
)
_BARE = regex(
    r"(?:(?P<line>^[|>\-• ]{0,4})|(?<=[ ,;{]))[(\[\"']?(?P<number>\d{1,2})"
    r"(?:[\"']? ?(?:[.,](?!\d)|[:)\]|=→]|->?(?!\d))[.:)]?| ?(?=[A-Z](?:$|[ ,;.)]))) ?",
    re.M,
)
_MAX_LENGTH = 200_000  # characters; a longer reply is a loop
_SUMMARY = phrase(r"\b(?:answers|summary|answer key|risposte|riepilogo)\b")
_CORRECTION = phrase(r"\b(?:correction|revis\w+|chang\w+|actually|correzione)\b")


def read_numbered(reply: str, options: Sequence[Mapping[str, str]]) -> list[str | None]:
    """The label chosen for each question, numbered from 1; None where there is no clear one.

    Where a question is answered twice, as in a closing summary, the later answer counts.
    """
    shown = visible(reply)[:_MAX_LENGTH]
    parts = list(json_parts(shown, len(options)))
    if not parts:
        text, questions = strip_markup(shown), [Options(each) for each in options]
        parts = _sections(text, questions) or _unnumbered(text, questions)
    labels: list[str | None] = [None] * len(options)
    for number, part in parts:
        if 1 <= number <= len(options):
            labels[number - 1] = _read_part(part, options[number - 1]) or labels[number - 1]
    return labels


def _read_part(part: str, options: Mapping[str, str]) -> str | None:
    part = part.strip(" \n,;")
    row = part.partition("\n")[0]
    if "|" not in row:
        return read_choice(part, options)
    prepared, cells = Options(options), [cell.strip() for cell in row.split("|")[:12]]
    named = [(cell, named_after(cell, 0, prepared)) for cell in cells]
    found = {each.label for cell, each in named if each and len(cell) - each.end <= 2}
    return found.pop() if len(found) == 1 else None


def _sections(text: str, questions: Sequence[Options]) -> list[tuple[int, str]]:
    markers = list(_NAMED.finditer(text))
    if not markers:
        markers = _bare_markers(text, 0, questions)
    elif summary := _SUMMARY.search(text, markers[-1].end()):
        # Under "Question 3", a bare "1." is a step of reasoning until a summary begins.
        markers += _bare_markers(text, summary.end(), questions)
    ends = [marker.start() for marker in markers[1:]] + [len(text)]
    return [
        (int(marker["number"]), text[marker.end() : end])
        for marker, end in zip(markers, ends, strict=False)
    ]


def _bare_markers(text: str, start: int, questions: Sequence[Options]) -> list[re.Match[str]]:
    """The numbers that start an answer, without those of steps, listed options and doses."""
    candidates = list(_BARE.finditer(text, start))
    ends = [candidate.start() for candidate in candidates[1:]] + [len(text)]
    # The numbers that start the lines still to come, the nearest last.
    lines = [int(each["number"]) for each in reversed(candidates) if each["line"] is not None]
    markers: list[re.Match[str]] = []
    current = step = 0  # the question being answered, and the place in a list nested in it
    previous = start
    for marker, end in zip(candidates, ends, strict=False):
        number, between = int(marker["number"]), text[previous : marker.start()]
        previous = marker.start()
        # A label that is a digit looks like the next marker, so the part never stops at once.
        part = text[marker.end() : end] or text[marker.end() : marker.end() + 4]
        exists = 1 <= number <= len(questions)
        answers = exists and bool(named_after(part.strip(), 0, questions[number - 1]))
        again = bool(_SUMMARY.search(between) or _CORRECTION.search(between))
        if marker["line"] is None:
            # Neither the label in "1. 2. Aspirin", nor "type 2." just before the line for 2.
            label = markers and markers[-1].end() >= marker.start()
            early = lines and current < lines[-1] <= number
            taken = answers and not label and not early and (number > current or again)
        else:
            lines.pop()
            if step and number == step + 1 and not ANSWER.search(between):
                taken, step = False, number
            else:
                taken = number > current or (answers and (again or current >= len(questions)))
                step = int(number == 1)
        if taken:
            markers.append(marker)
            current, step = number, 0
    return markers


def _unnumbered(text: str, questions: Sequence[Options]) -> list[tuple[int, str]]:
    """Number the choices of a reply without numbers, if it has exactly one for each question."""
    if len(questions) == 1:
        return [(1, text)]
    parts = [part.strip() for part in text.split("\n" if "\n" in text else ",")]
    named = (mention_at(part, 0, each) for part, each in zip(parts, questions, strict=True))
    return list(enumerate(parts, 1)) if len(parts) == len(questions) and all(named) else []
