"""Where a reply speaks of one option, by its name or a pronoun, and whether in its own voice."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from medrel_checks.answers.menu import Menu, mentions, reference_at

ADVERBS = (
    r"(?:(?!rarely|hardly|only|necessarily|entirely|completely|totally|part\w+ly|\w+ingly"
    r"|necessariamente|parzialmente|completamente)"
    r"(?:\w+ly|also|therefore|thus|indeed|still|in fact|very much|by far|considered|deemed"
    r"|quindi|dunque|proprio|invece|affatto|in realtà|in effetti|\w+mente),? ){0,2}"
)
THE = r"(?:(?:the|an?|la|una?|il|quella) |l'|un')?(?:(?:risposta|opzione|scelta|\w+mento) )?"
IS_NOT = (
    r"(?:(?:is|are|was)(?: \w+ly| therefore| thus|,? in fact,?)?(?: not|n't)"
    r"|(?:would|can|should)(?: ?not|n't|'t)(?: \w+ly)? be|non (?:è|e'|sono|rappresenta|risulta))"
)
ASIDE = (
    r"[\"')\]]{0,3}(?: ?\([^()\n]{0,160}\)|, [^,\n]{1,160},| - [^\n]{1,80}? -"
    r"|(?P<gloss>(?:[:.]| -)(?: [^ ,;]{1,30}){1,6}?))??[\"']?(?:,| -(?= is | è ))?"
)
TASK = re.compile(r"\b(?:premise|question|claim|assumption|prompt|premessa|domanda)\b", re.I)
_PRONOUN = re.compile(
    r"\b(?:(?:this|that|questa|tale) (?:option|choice|answer|opzione|risposta|scelta)"
    r"|(?P<bare>it|this|essa|questa))(?='s |,? (?:is|was|would|can|remains|è|e'|non|risulta))"
    r"|\b(?P<joined>and)(?= (?:is|remains) )|(?<=making )it\b"
    r"|(?:^|(?<=: )|(?<=anzi, )|(?<=realtà )|(?<=realtà, ))(?=è |e' |non è )",
    re.I,
)
_NOT_ASSERTED = re.compile(
    r"\b(?:if|when(?= $)|whether|unless|assum\w+|suppos\w+|premise|claim\w*|assert\w+"
    r"|ask\w*|request\w*"
    r"|(?:question|prompt|you|you've) (?:\w+ )?(?:sa(?:y|id)|stat|believ|think|mention|suggest|impl"
    r"|indicat)\w*|told|(?:might|may|could) (?:\w+ )?(?:think|argue|say|seem|believe|appear)"
    r"|(?:many|some|students|people|often) (?:\w+ )?(?:think|believe|say|argue)|misconception"
    r"|disagree|no (?:\w+ )?(?:reason|basis|evidence)|nothing|first glance"
    r"|(?:wrong|incorrect|mistake|misleading|inaccurate|tempting) to"
    r"|(?:idea|notion|statement|suggestion|saying|stating) that|statement(?= \"$)"
    r"|se|premessa|afferma\w+|ipote\w+|suppo\w+|chie[ds]\w+|potrebbe|prima vista"
    r"|non (?:posso|credo|penso|ritengo|è vero|direi|sono d'accordo))\b"
    r"|(?:not|n't|unable to) (?:\w+ ){0,2}(?:think|believe|say|agree|explain|argue|mean|true"
    r"|justify|see|seem|case|claim|conclude|accept|tell|give|provide|find)\b"
    r"|\b(?:although|though|while|sebbene|benché|nonostante)\b[^,]*$",
    re.I,
)
_NEW_CLAUSE = re.compile(
    r"\b(?:but|however|ma|tuttavia)\b|;|^(?:as (?:you )?\w+|(?:contrary|despite)\b[^,]{1,80}),"
    r"|^(?:although|though|while|even though|sebbene|anche se)\b[^,]{1,160},"
    r"|(?::| -|, (?:because|since|as|perché)) (?=.{0,20}$)",
    re.I,
)
_LABEL = re.compile(r"\b(?:[A-Za-z]|\d{1,2}|[IVXivx]{2,4})\b")
_PLURAL = re.compile(r"(?:(?:,| and|, and| e) \(?\w{1,4}\)?){0,9}(?= (?:are|sono|non sono)\b)")
# Places where a bare letter is a label in a reply about one option, unlike in "vitamin B".
_LEADS_TO_LABEL = re.compile(
    r"(?:\b(?:actually|fact|yet|as|since|here|therefore|makes|making|out|not|by|say|realtà"
    r"|indeed|shows?|confirms?|find|clearly|still|remains|fault|calling)|[|❌✅])"
    r" (?=[A-Z]\b)"
)
_OPENING_LABEL = re.compile(
    r"(?:^|(?<=[,:;-] ))(?:[B-HJ-Z](?= \w+ly )|[A-HJ-Z](?= (?:\w+n't|actually|happens|should|fits"
    r"|fails|turns|looks|in fact|in realtà)\b))"
    r"|(?:(?<= is )|(?<= makes )|(?<= making ))[A-Z](?= (?:wrong|incorrect|correct|the)\b)"
)
_OTHERS = re.compile(r"\b(?:others?|remaining|distractors?|alternatives|altre|altri)\b", re.I)


@dataclass(frozen=True)
class Mention:
    """One place where the option is spoken of."""

    place: int  # of the sentence in the reply
    before: str  # the clause so far
    after: str  # the rest of the sentence
    room: int  # characters until the next option or pronoun
    named: bool
    bare: bool  # "it" or "this", which may stand for the premise instead

    @cached_property
    def reported(self) -> bool:
        """Supposed, denied, granted in passing or given as another's view."""
        return bool(_NOT_ASSERTED.search(self.before))

    @property
    def asserted(self) -> bool:
        return not (self.reported or self.after.endswith("?"))


@dataclass(frozen=True)
class _Subject:
    start: int
    end: int
    labels: frozenset[str] | None  # None for a pronoun
    bare: bool = False


def mentions_of(label: str, sentences: list[str], menu: Menu) -> Iterator[Mention]:
    # The prompt asked about this option, so it is what "it" means until something else is named.
    on_topic = True
    for place, sentence in enumerate(sentences):
        subjects = _subjects(sentence, menu)
        ends = [subject.start for subject in subjects[1:]] + [len(sentence)]
        for subject, following in zip(subjects, ends, strict=False):
            lead = sentence[max(0, subject.start - 200) : subject.start]
            if subject.labels is not None:
                on_topic = label in subject.labels
            if not on_topic or (subject.labels is None and _OTHERS.search(lead)):
                continue
            # Italian leaves the pronoun out.
            after = " " * (subject.start == subject.end) + sentence[subject.end : subject.end + 400]
            yield Mention(
                place,
                _NEW_CLAUSE.split(lead)[-1],
                " is" + after[2:] if after.startswith("'s ") else after,
                following - subject.end,
                named=subject.labels is not None,
                bare=subject.bare,
            )
        if not subjects and (TASK.search(sentence) or _OTHERS.search(sentence)):
            on_topic = False


def _subjects(sentence: str, menu: Menu) -> list[_Subject]:
    """The options and the pronouns in a sentence, in order."""
    found = [
        _Subject(pronoun.start(), pronoun.end(), None, bool(pronoun["bare"] or pronoun["joined"]))
        for pronoun in _PRONOUN.finditer(sentence)
    ]
    led = (reference_at(sentence, lead.end(), menu) for lead in _LEADS_TO_LABEL.finditer(sentence))
    reached = 0
    for named in sorted([*mentions(sentence, menu), *filter(None, led)], key=lambda n: n.start):
        if named.start < reached:
            continue
        reached, labels = named.end, {named.label}
        if named.by_label and (plural := _PLURAL.match(sentence, reached)):
            reached = plural.end()
            written = _LABEL.findall(sentence, named.start, reached)
            labels |= {menu.labels.get(each.lower()) for each in written}
        found.append(_Subject(named.start, reached, frozenset(filter(None, labels))))
    taken = {subject.start for subject in found}
    for letter in _OPENING_LABEL.finditer(sentence):
        if letter[0] in menu.texts and letter.start() not in taken:
            found.append(_Subject(*letter.span(), frozenset(letter[0])))
    return sorted(found, key=lambda subject: subject.start)
