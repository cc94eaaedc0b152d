"""The option that a reply commits to: a few rules, from the most explicit to the least."""

from collections.abc import Mapping

from medrel_checks.answers.asides import past_asides
from medrel_checks.answers.bare import bare_label
from medrel_checks.answers.implied import called_right, closing, implied, only_a_choice, opening
from medrel_checks.answers.mentions import Mention, Options
from medrel_checks.answers.patterns import find_all, phrase, regex
from medrel_checks.answers.reasoning import unknown_block, visible
from medrel_checks.answers.run_on import next_question
from medrel_checks.answers.statements import ANSWER, stated
from medrel_checks.answers.text import shortened, words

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
        return _past_block(shortened(block[0]), shortened(block[1]), prepared)
    text = _GREETING.sub("", shortened(shown))
    # "None" alone may say that no option was chosen, so it is not "None of the above".
    if len(text) < 12 and words(text) in _NO_CHOICE - set(prepared.words.values()):
        return None
    named = _before_next_question(text, prepared)
    return named.label if named else bare_label(text, prepared)


def _past_block(block: str, after: str, options: Options) -> str | None:
    """The block may be a draft or the answer, so only a firm choice after it overrules it."""
    early, late = _choice(block, options), _before_next_question(after, options)
    if late and (_is_firm(after, options) or not early or early.label == late.label):
        return late.label
    return early.label if early and only_a_choice(block, options) else None


def _before_next_question(text: str, options: Options) -> Mention | None:
    """A base model goes on to invent further questions, and answers those too."""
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
    return bool(opening(text, options) or any(stated(ANSWER, text, options)))


def _choice(text: str, options: Options) -> Mention | None:
    """What the words choose, unless the text closes on the label of another option."""
    declared = next(stated(ANSWER, text, options), None)
    if not (named := declared or implied(text, options)):
        return None
    if named.label:
        named = past_asides(named, text, options)
    elif declared and (closest := called_right(text[named.end :], options)) and closest.by_label:
        named = closest._replace(end=len(text))  # "The answer is not listed; the closest is (B)."
    if named.label:
        named = _after_second_thoughts(named, text[named.end :], options)
    last = closing(text, options)
    return named.unclear() if last and last.label != named.label else named


def _after_second_thoughts(named: Mention, rest: str, options: Options) -> Mention:
    """The choice as it stands once the rest of the reply is read."""
    for turn in find_all(_SECOND_THOUGHT, rest)[:1]:
        after = rest[turn.end() :].lstrip()
        if revised := only_a_choice(after, options) or called_right(after, options):
            return revised
    contrast = _CONTRAST.search(rest)
    rival = contrast and called_right(rest[contrast.end() :].lstrip(), options)
    # A rival is a change of mind, or a remark on other patients: nothing tells which.
    has_rival = rival and rival.by_label and rival.label not in (None, named.label)
    return named.unclear() if has_rival or find_all(_WITHDRAWN, rest) else named
