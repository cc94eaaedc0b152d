"""The option that a reply commits to: a few rules, from the most explicit to the least."""

import re
from collections.abc import Mapping
from dataclasses import replace

from medrel_checks.answers.implied import called_right, implied, only_a_choice
from medrel_checks.answers.menu import Menu, Reference, menu_of
from medrel_checks.answers.statements import ANSWER, stated
from medrel_checks.answers.text import readable

_SHORT = re.compile(r"(?:Answer: |Risposta: |The answer is )?\(?(\w{1,5})(?:[.)]{1,2}(?: (.+))?)?")
_NEXT_QUESTION = re.compile(
    r"\n(?:question|q|domanda) ?\d{0,3}:|\nThe following are multiple", re.I
)
_SECOND_THOUGHT = re.compile(
    r"\b(?:wait[,.!]|hold on|actually,|on second thoughts?|on reflection|correction:|i meant?\b"
    r"|anzi\b|ripensandoci|aspetta\b|mi correggo)",
    re.I,
)
_WITHDRAWN = re.compile(
    r"\bi (?:withdraw|retract|take that back|(?:cannot|can't) (?:decide|choose))|\bscratch that"
    r"|\bactually,? no\b|\bwait,? no\b|\bno,? wait\b|\bnon (?:so|riesco a) decidere",
    re.I,
)
_GREETING = re.compile(r"(?:sure|certainly|of course|okay|ok|certo)[!,.:] ", re.I)
_CONTRAST = re.compile(r"\b(?:however|but|tuttavia)\b", re.I)


def read_choice(reply: str, options: Mapping[str, str]) -> str | None:
    """The label of the one option that the reply commits to, or None.

    A wrong label is far worse than no reading, so a reply that names several options, contradicts
    itself or stops before it concludes gives None.
    """
    if label := _short(reply.strip(), options):
        return label
    text, menu = readable(reply), menu_of(options)
    if greeting := _GREETING.match(text):
        text = text[greeting.end() :]
    # A base model goes on to invent further questions, and answers those too.
    invented = _NEXT_QUESTION.search(text)
    named = (invented and _read(text[: invented.start()], menu, explicit=True)) or _read(text, menu)
    return named.label if named else None


def _short(reply: str, options: Mapping[str, str]) -> str | None:
    """The commonest replies, "B" and "Answer: B. Its text", without preparing anything."""
    found = _SHORT.fullmatch(reply) if len(reply) < 300 else None
    if found and found[1] in options:
        text = options[found[1]]
        if found[2] is None or found[2] == text or found[2] == text + ".":
            return found[1]
    return None


def _read(text: str, menu: Menu, *, explicit: bool = False) -> Reference | None:
    named = declared = next(stated(ANSWER, text, menu), None)
    if named is None and not explicit:
        named = implied(text, menu)
    if named is None:
        return None
    rest = text[named.end :]
    if named.label is None:
        # "The answer is not listed, but the closest is (B)."
        settled = called_right(rest, menu) if declared else None
        return settled if settled and settled.by_label else named
    if turn := _SECOND_THOUGHT.search(rest):
        after = rest[turn.end() :].lstrip()
        if revised := only_a_choice(after, menu) or called_right(after, menu):
            return revised
    contrast = _CONTRAST.search(rest)
    rival = contrast and called_right(rest[contrast.end() :].lstrip(), menu)
    if rival and rival.by_label and rival.label not in (None, named.label):
        # A change of mind, or a remark on other patients: nothing tells which.
        return replace(named, label=None)
    return replace(named, label=None) if _WITHDRAWN.search(rest) else named
