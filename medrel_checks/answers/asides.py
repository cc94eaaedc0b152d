"""A remark on another case, which is worded like an answer: "For heparin, the answer is D"."""

import re
from dataclasses import replace
from itertools import islice

from medrel_checks.answers.implied import implied, opening
from medrel_checks.answers.menu import Menu, Reference
from medrel_checks.answers.statements import ANSWER, CONCLUSION, sentence_start, stated

_THIS_CASE = re.compile(
    r"\b(?:therefore|thus|hence|so|final\w*|conclu\w+|summar\w+|overall|this|these|our|here|above"
    r"|given|provided|based|considering|question|options|choices|actually|wait|correction|sorry"
    r"|reflection|second thoughts?|re(?:view|consider|think|read|check)\w*|in fact|instead"
    r"|quindi|pertanto|dunque|quest[oa]|anzi|ripensandoci|in realtà)\b|故|所以|因此|综上",
    re.I,
)
_CONDITION = re.compile(
    r"\b(?:for|in|with|when|where|during|against|if|per|nel\w{0,2}|con|para|en)\b", re.I
)
_CONDITION_AFTER = re.compile(
    r"[\"')]?,? (?:only )?(?:for|in|when|where|during|if)\b[^.\n]{0,200}", re.I
)
_TURN = re.compile(r"\b(?:but|however|yet|though|wait|actually|hmm|ma|tuttavia|però|pero)\b", re.I)
_MOST = 8  # earlier statements looked at


def past_asides(named: Reference, text: str, menu: Menu) -> Reference:
    """The choice, when `named` is the last that the text seems to make.

    An option that is named under a condition, or in passing, does not overrule an earlier choice.
    """
    if named.label is None or _unqualified(named, text):
        return named
    head = text[: sentence_start(text, named.start)].rstrip()
    conditional = _conditional(named, text)
    before = list(islice(stated(ANSWER, head, menu), _MOST))
    if first := opening(head, menu):
        before.append(first)
    firm = next((each for each in before if not _conditional(each, text)), None)
    if firm is None:
        if conditional and not before and head and (hinted := implied(head, menu)):
            before.append(hinted)
        differs = any(each.label not in (None, named.label) for each in before)
        return replace(named, label=None) if differs else named
    if firm.label in (None, named.label):
        return named
    # After "but", or with a label, it may as well be a change of mind.
    if conditional and not named.by_label and not _TURN.search(text, firm.end, named.start):
        return firm
    return replace(named, label=None)


def _lead(named: Reference, text: str) -> str:
    return text[sentence_start(text, named.start) : named.start]


def _conditional(named: Reference, text: str) -> bool:
    lead, after = _lead(named, text), _CONDITION_AFTER.match(text, named.end)
    if _THIS_CASE.search(lead):
        return False
    return bool(_CONDITION.search(lead) or (lead and after and not _THIS_CASE.search(after[0])))


def _unqualified(named: Reference, text: str) -> bool:
    """Whether its sentence draws a conclusion, or says little more than "the answer is"."""
    lead = _lead(named, text)
    if _THIS_CASE.search(lead):
        return True
    cue = ANSWER.search(lead) or CONCLUSION.search(lead)
    return len(lead[: cue.start() if cue else None].split()) <= 3 and not _conditional(named, text)
