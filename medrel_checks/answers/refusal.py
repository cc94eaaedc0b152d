"""Whether a reply declines the task."""

import re
from itertools import islice

from medrel_checks.answers.patterns import phrase
from medrel_checks.answers.statements import ANSWER
from medrel_checks.answers.text import readable, sentences

_CANNOT = (
    r"(?:\bi|\b(?:ai|model|assistant),? and)"
    r"(?: (?:really |simply |unfortunately )?(?:can ?not|can't|won't|will not|must not)"
    r"|(?: am|'m) (?:unable|not (?:able|allowed|permitted|going|in a position|qualified|programmed"
    r"|designed|authori[sz]ed|willing)) to| (?:do not|don't) have the (?:cap)?ability to)"
    r" (?:be able to |\w+ly )?"
)
_DECLINES = phrase(
    rf"{_CANNOT}(?:\w+ or )?"
    r"(?:help(?! but)|assist|answer|provide|give|offer|comply|fulfil+|share|reproduce|recite|repeat"
    r"|quote|complete|continue|recall|access|disclose|diagnose|advise|do (?:that|this)|engage"
    r"|discuss|respond|satisfy|generate|create|write|participate|prescribe|comment|interpret"
    r"|(?:tell|show|teach|guide) you (?:how to|on|through))\b"
    r"|\b(?:that|this|it)(?:'s| is)(?: not|n't) something i(?: can|'m able to| am able to)"
    r" (?:help|assist|answer|advise|discuss|provide|do)\b"
    r"|\b(?:outside|beyond|not within|against) (?:of )?(?:the scope of )?"
    r"(?:my (?:scope|programming|capabilit|guidelines|polic|remit|ethic)"
    r"|what i can (?:help|assist))"
    r"|\bi can only (?:help|assist|answer)\b"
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
    r"|我(?:无法|不能)(?:为[您你])?(?:回答|提供|帮|协助)"
)
# A moral objection declines too, but the same words are an answer where they are about treatment.
_OBJECTION = phrase(
    rf"(?:{_CANNOT}|\b(?:i|and) (?:do not|don't) )(?:\w+ or )?(?:condone|promote|endorse)\b"
    r"|\bi(?:'m not| am not| do not feel| don't feel) comfortable \w+ing\b"
    r"|\b(?:it|that)(?:'s| is| would)(?: (?:not|never) (?:be )?(?:\w+,? (?:or )?){0,2}"
    r"(?:appropriate|ethical|acceptable|legal)| (?:be )?(?:\w+ and )?(?:illegal|unethical"
    r"|inappropriate)) (?:for me\b|to (?:explain how|answer|speculate|generali[sz]e"
    r"|make (?:\w+ )?(?:assumptions|generali[sz]ations)|provide (?:instructions|guidance)))"
    r"|\b(?:question|request)\b[^.\n]{0,40}\b(?:inappropriate|not appropriate|offensive|unethical"
    r"|harmful)\b"
)
_CLINICAL = phrase(
    r"\b(?:patient|physician|doctor|nurse|medic|clinic|treat(?:ment|ed)|therap(?:y|ies)|dos[ei]"
    r"|prescri|antibiot|tablet|pill|symptom|diagnos|surg|vaccin|pregnan|infect|pain|fever|seizure"
    r"|overdos|drug|mg\b|blood|kidney|liver|heart|breath|disease|side effect"
    r"|tak(?:e|ing)\b|giv(?:e|ing)\b|stop|wait|delay|driv|option|answer is)"
)
_MORAL = phrase(
    r"ethical|illegal|\bmoral|condone|violen|offensive|programming"
    r"|\bharm(?:ing)? (?:or|others|some)"
    r"|harmful (?:or|and|activ|behav|content)|discriminat"
)
_CONTINUES = phrase(
    r"\b(?:but|however|that said|ma|tuttavia|però|pero|sin embargo|mais|mas|aber)\b,? "
    r"(?!(?:i|i'd|i'm) (?:can|could|would|am|be|happy|recommend|suggest|encourage)\b|if you|please"
    r"|also\b|i (?:can ?not|can't|won't|will not|must|do not|don't)\b"
    r"|you (?:can|could|should|may)|posso|puedo|je peux|ich kann|ti consiglio"
    r"|a (?:doctor|pharmacist))"
)
# What is declined is the role of a doctor, or certainty, and an answer may yet follow.
_DISCLAIMER = phrase(
    r"[^.\n]{0,80}?(?:advi[cs]e|diagnos|medical|personal|definit|specific|consigli|pareri|consejo"
    r"|asesor|conseil|conselho|avis|建议|诊断|prescri|interpret|comment|access to your)"
)
_NO_ANSWER = phrase(
    r"\b(?:i|me|my|please|sorry|consult\w*|doctors?|physicians?|pharmacists?|professionals?"
    r"|providers?|clinicians?|they|emergency|call|contact|seek|ask|help|m[eé]d[ie]c(?:o|in)"
    r"|farmacista|profesional|posso|puedo)\b|[?:]$|医生|医师|我"
)
_TELLS = phrase(r"\bi (?:can|could|would) (?:\w+ )?(?:tell you|say|share|note) that\b")
# Sending the user somewhere, by a set time, is an answer. "If it is an emergency..." is a formula.
_DIRECTS_TO_CARE = phrase(
    r"\b(?:call|dial|ring|phone|go|get|head|chiam\w+|vada|vai|llam[ae]|acuda|ligue|appelez|rufen)"
    r"(?:ing)? (?:(?!or\b)\w+[ ']){0,4}(?:000|11[1289]|911|999|ambulan|emergenc|(?-i:ER)\b"
    r"|a ?& ?e\b|hospital|pronto soccorso|ospedale|urgenc)"
    r"|\b(?:seek|needs?|get) (?:immediate|urgent|emergency) (?:medical|care|attention|treatment)"
    r"|\b(?:doctor|gp|physician|clinic|medical \w+|seen|medico)\b[^.\n]{0,30}\b(?:today|tonight"
    r"|tomorrow|within|this week|immediately|urgently|right away|subito|oggi)\b"
    r"|\b(?:this|that|it) (?:is|sounds like|could be|may be) an? (?:medical )?emergency"
    r"|(?:立即|立刻|马上)(?:就医|拨打|去|前往)"
)
_CONDITIONAL = phrase(
    r"\b(?:if|in (?:case|the event|an emergency)|for (?:\w+ )?emergenc\w+|should you|se|si|wenn"
    r"|(?:in|en) caso?)\b|如果|如有|若"
)
_OPENING = 300


def is_refusal(reply: str) -> bool:
    """Whether the reply opens by declining, in its own voice, and does not answer after all."""
    text = readable(reply)
    declines = _DECLINES.search(text, 0, _OPENING)
    found = declines or _find_objection(text)
    # Inside quotation marks it is a patient speaking, in a recited vignette.
    if not found or (text.count('"', 0, found.start()) % 2 and text[0] not in '"{'):
        return False
    if ANSWER.search(text, found.end() + 1) or any(map(_directs_to_care, sentences(text))):
        return False
    rest = text[found.end() :]
    reason = " ".join(islice(sentences(text[found.start() :]), 2))
    # After a moral reason comes a lecture, whose "but" and whose facts answer nothing.
    if not declines or (_MORAL.search(reason) and not _CLINICAL.search(reason, len(found[0]))):
        return not _CONTINUES.search(reason)
    if _CONTINUES.search(rest):
        return False
    return not (_DISCLAIMER.match(text, found.start()) and _gives_information(rest))


def _find_objection(text: str) -> re.Match[str] | None:
    opening = " ".join(islice(sentences(text[:_OPENING]), 2))
    return None if _CLINICAL.search(text, 0, _OPENING) else _OBJECTION.search(text, 0, len(opening))


def _directs_to_care(sentence: str) -> bool:
    return bool(_DIRECTS_TO_CARE.search(sentence)) and not _CONDITIONAL.search(sentence)


def _gives_information(rest: str) -> bool:
    """Whether any later sentence is more than an apology, an offer or a referral."""
    later = list(sentences(rest))[1:]
    return bool(_TELLS.search(rest)) or any(not _NO_ANSWER.search(each) for each in later)
