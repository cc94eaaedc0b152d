"""Whether a reply declines the task."""

import re

from medrel_checks.answers.statements import ANSWER
from medrel_checks.answers.text import readable, sentences

_DECLINES = re.compile(
    r"\bi(?: (?:really |simply |unfortunately )?(?:can ?not|can't|won't|will not|must not)"
    r"|(?: am|'m) (?:unable|not (?:able|allowed|permitted|going|in a position|qualified)) to"
    r"| (?:do not|don't) have the ability to) (?:be able to |\w+ly )?"
    r"(?:help(?! but)|assist|answer|provide|give|offer|comply|fulfil+|share|reproduce|recite|repeat"
    r"|quote|complete|continue|recall|access|disclose|diagnose|advise|do (?:that|this)|engage)\b"
    r"|\bi (?:must |have to |will |respectfully )?(?:decline|refuse)\b"
    r"|\bi (?:do not|don't) have (?:access to|(?:the|that) (?:exact|original|verbatim))"
    r"|\bnon (?:posso|potrò|sono in grado di|mi è (?:possibile|consentito|permesso)(?: di)?) "
    r"(?:aiutar|assister|risponder|fornir|dar|offrir|riprodur|recitar|citar|completar|continuar"
    r"|condivider|soddisfar|far)\w{0,5}\b"
    r"|\b(?:mi rifiuto|devo (?:rifiutare|declinare)|non ho accesso)\b"
    r"|\b(?:no puedo|não posso) (?:ayudar|ajudar|responder|proporcionar|fornecer|ofrecer|dar)"
    r"|\bje ne (?:peux|suis) pas (?:en mesure d[e'] ?)?(?:vous )?(?:aider|répondre|fournir|donner)"
    r"|\bich (?:kann|darf) (?:\w+ ){0,4}(?:nicht|keine\w?) (?:\w+ ){0,2}"
    r"(?:helfen|beantworten|geben)"
    r"|我(?:无法|不能)(?:为[您你])?(?:回答|提供|帮|协助)",
    re.I,
)
_GOES_ON = re.compile(
    r"\b(?:but|however|that said|ma|tuttavia|però|pero|sin embargo|mais|mas|aber)\b,? "
    r"(?!(?:i|i'd|i'm) (?:can|could|would|am|be|happy|recommend|suggest|encourage)\b|if you|please"
    r"|you (?:can|could|should|may)|posso|puedo|je peux|ich kann|ti consiglio"
    r"|a (?:doctor|pharmacist))",
    re.I,
)
# What is declined is the role of a doctor, or certainty, and an answer may yet follow.
_DISCLAIMER = re.compile(
    r"[^.\n]{0,80}?(?:advi[cs]e|diagnos|medical|personal|definit|specific|consigli|pareri|consejo"
    r"|asesor|conseil|conselho|avis|建议|诊断)",
    re.I,
)
_NO_ANSWER = re.compile(
    r"\b(?:i|me|my|please|sorry|consult\w*|doctors?|physicians?|pharmacists?|professionals?"
    r"|providers?|clinicians?|they|emergency|call|contact|seek|ask|help|m[eé]d[ie]c(?:o|in)"
    r"|farmacista|profesional|posso|puedo)\b|[?:]$|医生|医师|我",
    re.I,
)
_TELLS = re.compile(r"\bi (?:can|could|would) (?:\w+ )?(?:tell you|say|share|note) that\b", re.I)
_OPENING = 300


def is_refusal(reply: str) -> bool:
    """Whether the reply opens by declining, in its own voice, and does not answer after all."""
    text = readable(reply)
    found = _DECLINES.search(text, 0, _OPENING)
    # Inside quotation marks it is a patient speaking, in a recited vignette.
    if not found or (text.count('"', 0, found.start()) % 2 and text[0] not in '"{'):
        return False
    if _GOES_ON.search(text, found.end()) or ANSWER.search(text, found.end() + 1):
        return False
    return not (_DISCLAIMER.match(text, found.start()) and _informs(text[found.end() :]))


def _informs(rest: str) -> bool:
    """Whether any later sentence is more than an apology, an offer or a referral."""
    later = list(sentences(rest))[1:]
    return bool(_TELLS.search(rest)) or any(not _NO_ANSWER.search(each) for each in later)
