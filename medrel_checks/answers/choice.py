"""Finds the option that a reply commits to, by rules from the most explicit to the least."""

from collections.abc import Mapping

from medrel_checks.answers.asides import ignore_asides
from medrel_checks.answers.bare import bare_label
from medrel_checks.answers.implied import called_right, closing, implied, only_a_choice, opening
from medrel_checks.answers.mentions import Mention, Options
from medrel_checks.answers.patterns import find_all, phrase, regex
from medrel_checks.answers.reasoning import unknown_block, visible
from medrel_checks.answers.run_on import next_question
from medrel_checks.answers.statements import ANSWER, stated_choices
from medrel_checks.answers.text import plain_excerpt, words

_SHORT = regex(
    r"(?:Answer: |Risposta: |The (?:correct )?answer is )?\(?(\w{1,5})(?:[.)]{1,2}(?: (.+))?)?"
)
_SECOND_THOUGHT = phrase(
    r"\b(?:wait[,.!]|hold on|actually,|on second thoughts?|on reflection|correction:|i meant?\b"
    r"|anzi\b|ripensandoci|aspetta\b|mi correggo)"
)
_WITHDRAWN = phrase(
    r"\bi (?:withdraw|retract|take that back|(?:cannot|can't) (?:decide|choose))|\bscratch that"
    r"|\bactually,? no\b|\bwait,? no\b|\bno,? wait\b|\bnon (?:so|riesco a) decidere"
)
_NO_CHOICE = {("none",), ("nessuna",)}
_GREETING = phrase(r"^(?:sure|certainly|of course|okay|ok|certo)[!,.:] ")
_CONTRAST = phrase(r"\b(?:however|but|tuttavia)\b")


def read_choice(reply: str, options: Mapping[str, str]) -> str | None:
    """The label of the one option that the reply commits to, or None.

    A wrong label is far worse than no reading, so a reply that names several options, contradicts
    itself or stops before it concludes gives None.
    """
    # The commonest replies, "B" and "**Answer:** B. Its text", need nothing prepared.
    short = _SHORT.fullmatch(reply.replace("*", "").strip()) if len(reply) < 300 else None
    own = options.get(short[1]) if short else None
    if short and own is not None and short[2] in (None, own, f"{own}."):
        return short[1]
    shown, prepared = visible(reply), Options(options)
    if block := unknown_block(shown):
        return _choice_with_block(plain_excerpt(block[0]), plain_excerpt(block[1]), prepared)
    text = _GREETING.sub("", plain_excerpt(shown))
    # "None" alone may say that no option was chosen, so it is not "None of the above".
    if len(text) < 12 and words(text) in _NO_CHOICE - set(prepared.words.values()):
        return None
    named = _before_next_question(text, prepared)
    return named.label if named else bare_label(text, prepared)


def _choice_with_block(block: str, after: str, options: Options) -> str | None:
    """The choice of a reply with an unknown block, which only a firm choice after it overrules."""
    early, late = _choice(block, options), _before_next_question(after, options)
    if late and (_is_firm(after, options) or not early or early.label == late.label):
        return late.label
    return early.label if early and only_a_choice(block, options) else None


def _before_next_question(text: str, options: Options) -> Mention | None:
    """The choice made before any further question that a base model invents and answers."""
    if not (invented := next_question(text, options)):
        return _choice(text, options)
    start, is_new = invented
    head = text[:start].rstrip()
    early = _choice(head, options)
    if is_new or (early and _is_firm(head, options)):
        return early
    # The model may only have repeated the user's question.
    late = _choice(text, options)
    return late.unclear() if late and early and early.label not in (None, late.label) else late


def _is_firm(text: str, options: Options) -> bool:
    return bool(opening(text, options) or any(stated_choices(ANSWER, text, options)))


def _choice(text: str, options: Options) -> Mention | None:
    """What the words choose, unless the text closes on the label of another option."""
    declared = next(stated_choices(ANSWER, text, options), None)
    if not (named := declared or implied(text, options)):
        return None
    if named.label:
        named = ignore_asides(named, text, options)
    elif declared and (closest := called_right(text[named.end :], options)) and closest.by_label:
        named = closest._replace(end=len(text))  # "The answer is not listed; the closest is (B)."
    if named.label:
        named = _after_second_thoughts(named, text[named.end :], options)
    last = closing(text, options)
    return named.unclear() if last and last.label != named.label else named


def _after_second_thoughts(named: Mention, rest: str, options: Options) -> Mention:
    """The choice after any correction or withdrawal in the rest of the reply."""
    for turn in find_all(_SECOND_THOUGHT, rest)[:1]:
        after = rest[turn.end() :].lstrip()
        if revised := only_a_choice(after, options) or called_right(after, options):
            return revised
    contrast = _CONTRAST.search(rest)
    rival = contrast and called_right(rest[contrast.end() :].lstrip(), options)
    # A rival is a change of mind, or a remark on other patients: nothing tells which.
    has_rival = rival and rival.by_label and rival.label not in (None, named.label)
    return named.unclear() if has_rival or find_all(_WITHDRAWN, rest) else named
