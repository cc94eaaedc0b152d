"""Handles a remark on another case that is worded like an answer: "For heparin, it is D"."""

from itertools import islice

from medrel_checks.answers.implied import implied, opening
from medrel_checks.answers.mentions import Mention, Options
from medrel_checks.answers.patterns import phrase
from medrel_checks.answers.statements import ANSWER, CONCLUSION, sentence_start, stated_choices

_THIS_CASE = phrase(
    r"\b(?:therefore|thus|hence|so|final\w*|conclu\w+|summar\w+|overall|this|these|our|here|above"
    r"|given|provided|based|considering|question|options|choices|actually|wait|correction|sorry"
    r"|reflection|second thoughts?|re(?:view|consider|think|read|check)\w*|in fact|instead"
    r"|quindi|pertanto|dunque|quest[oa]|anzi|ripensandoci|in realtà)\b|故|所以|因此|综上"
)
_CONDITION = phrase(r"\b(?:for|in|with|when|where|during|against|if|per|nel\w{0,2}|con|para|en)\b")
_CONDITION_AFTER = phrase(r"[\"')]?,? (?:only )?(?:for|in|when|where|during|if)\b[^.\n]{0,200}")
_TURN = phrase(r"\b(?:but|however|yet|though|wait|actually|hmm|ma|tuttavia|però|pero)\b")
_MAX_EARLIER = 8  # earlier statements looked at


def ignore_asides(last: Mention, text: str, options: Options) -> Mention:
    """Return the reply's choice, given the last one that its text seems to make.

    An option that is named under a condition, or in passing, does not overrule an earlier choice.
    """
    start = sentence_start(text, last.start)
    head, lead = text[:start].rstrip(), text[start : last.start]
    conditional, cue = _is_conditional(last, text), ANSWER.search(lead) or CONCLUSION.search(lead)
    is_plain = len(lead[: cue.start() if cue else None].split()) <= 3 and not conditional
    if is_plain or _THIS_CASE.search(lead):
        return last
    stated_before = islice(stated_choices(ANSWER, head, options), _MAX_EARLIER)
    earlier = list(filter(None, [*stated_before, opening(head, options)]))
    firm = next((each for each in earlier if not _is_conditional(each, text)), None)
    if conditional and not earlier:
        earlier = list(filter(None, [implied(head, options)]))
    if all(each.label in (None, last.label) for each in ([firm] if firm else earlier)):
        return last
    # After "but", or with a label, it may as well be a change of mind.
    if firm and conditional and not last.by_label and not _TURN.search(text, firm.end, last.start):
        return firm
    return last.unclear()


def _is_conditional(named: Mention, text: str) -> bool:
    lead = text[sentence_start(text, named.start) : named.start]
    after = _CONDITION_AFTER.match(text, named.end)
    holds = _CONDITION.search(lead) or (lead and after and not _THIS_CASE.search(after[0]))
    return bool(holds) and not _THIS_CASE.search(lead)
