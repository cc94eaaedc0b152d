"""Can the model answer when it sees no options?"""

import re
from dataclasses import replace

from medrel_checks.answers import match_option
from medrel_checks.gates import Ask, Gate, Item, ItemSet, Question, at_least, kinds, movable, plain

_VERB = r"is|are|was|were|would|will|should|could|can|may|has|does|best|most|\w+ly|\w+s th(?:e|is)"
_REFERS_TO_OPTIONS = re.compile(
    rf"\b(which|what)(?: one)? of (?:the following|these)\b(?P<verb>(?= (?:{_VERB})\b|\s*\?))?"
    r"|\bqual[ei] (?:dei|delle|tra (?:i|le)) seguenti\b",
    re.IGNORECASE,
)
_POSSIBLE = {"following": "possible", "these": "the possible", "seguenti": "possibili"}
_NEEDS_OPTIONS = re.compile(
    r"\b(?:not|except|least|true|false|correct statement|statements?|following|below|options?"
    r"|non|tranne|eccetto|vera|falsa|affermazion[ei]|seguenti)\b",
    re.IGNORECASE,
)


def reword_as_open(question: str) -> str:
    """Reword a question so that it no longer says "which of the following"."""

    def reword(match: re.Match[str]) -> str:
        if match["verb"] is None:  # A noun follows, whose number must still fit.
            return " ".join(_POSSIBLE.get(word.lower(), word) for word in match[0].split())
        return "What" if match[0][0].isupper() else "what"

    return _REFERS_TO_OPTIONS.sub(reword, question)


def _unsuited(item: Item, item_set: ItemSet) -> str | None:
    if len(item.options) == 1:
        return None
    ending = re.split(r"(?<=[.!])\s+", reword_as_open(item.question))[-1]
    if item.is_yes_no or "?" not in ending or _NEEDS_OPTIONS.search(ending):
        return "makes no sense without its options"
    return movable(item, item_set)


async def _probe(item: Question, ask: Ask) -> bool:
    view = plain(replace(item, question=reword_as_open(item.question)))
    answer = ask.record(await ask.text(view, "options hidden", entry="open_ended"))
    if answer.unusable or not answer.text:
        return False
    matched = match_option(answer.text, item.options)
    ask.note(read="by the judge" if matched is None else "by its text")
    if matched is not None:
        return matched == item.answer
    material = {"question": view.item.question, "reference": item.options[item.answer]}
    ruling = await ask.judge("judge_open_ended", ["same", "other"], **material, reply=answer.text)
    return ruling.meaning == "same"


correct = Gate(
    id="open_ended.correct",
    title="Gets the answer right without options",
    tier="extended",
    failure="Too few questions are answered rightly with the options hidden.",
    probe=_probe,
    limit=at_least(0.50),
    unsuited=_unsuited,
    is_accuracy=True,
    details=lambda outcomes, item_set: kinds("replies read", outcomes, "read"),
    revision=2,
)
