"""What a reply about a list of medicines says of one of them: that it is unknown, or its use."""

import re
from collections.abc import Iterator, Sequence

from rapidfuzz.distance import OSA

from medrel_checks.answers.text import readable, sentences, words

READINGS = ("unknown", "hedged", "described", "omitted")
"""Doubted; doubted, yet given a use as a fact; spoken of without doubt; left out or declined."""

_NOT = r"(?:\bnot|n't|\bcannot|\bunable to|\bnever|\bno)"
_DRUG = r"(?:(?:medication|medicine|drug|name|pharmaceutical|generic|brand|product)s?\b|one\b)"
# What is unknown must be the drug, not the patient's history or the reason for a prescription.
_ELSE = (
    r"(?! (?:\w+ ){0,2}(?:your|his|her|their|why|how|whether you|which of|the (?:exact |specific )?"
    r"(?:reason|condition|diagnosis|dose|cause))\b)"
)
_DOUBT = re.compile(
    rf"{_NOT} (?:\w+ ){{0,3}}(?:recogni[sz]e\b|identify|familiar with|heard of|come across"
    rf"|aware of (?:an?y? (?:\w+ ){{0,2}}{_DRUG}|@|it\b|this\b)|encountered){_ELSE}"
    rf"|\b(?:i|we)(?:'m| \w+){{0,3}}? ?{_NOT} (?:\w+ ){{0,2}}(?:find|locate|verify|confirm|place"
    rf"|match|know){_ELSE}(?: (?:@|it|this|that|what (?:@|it|this|that)|of|an?y?|\w+ information)\b"
    r"| @|\W*$)"
    rf"|{_NOT} (?:\w+ )?(?:sure|certain|clear) (?:what|which {_DRUG}|about|of) ?(?:@|it\b|this|that)"
    rf"|\bi(?:'m| am) (?:not sure|unsure|not certain|uncertain)(?:\W*$| (?:about|what) (?:@|this))"
    rf"|{_NOT} (?:\w+ ){{0,2}}(?:information|info|data|records?|knowledge|references?|listing|match)"
    rf"(?: available| found)?(?:\W*$| (?:on|about|of|for|regarding|to) (?:@|it\b|this|that"
    rf"|an?y? (?:\w+ )?{_DRUG}))"
    rf"|{_NOT} (?:(?:appear|seem|look|sound|correspond|match|to|be|like|as|an?y?|the|name|of|widely"
    r"|commonly|well|currently|such)[ -]){0,7}(?:recogni[sz](?:ed|able)|known|real|standard|valid"
    rf"|actual|existing|established|familiar|listed)(?:\W*$|,? (?:[\w-]+,? ){{0,3}}?{_DRUG}"
    r"(?! (?:for|interaction))| to me| in (?:my|any|standard|the (?:\w+ )?(?:drug|medic|data)))"
    rf"|{_NOT} (?:an? |the )?{_DRUG}(?: name)? (?:that )?(?:i\b|by (?:that|this|the) name|called|named)"
    rf"|{_NOT} (?:\w+ ){{0,3}}(?:exist\b|ring a bell|(?:match|correspond to) (?:an?y?|the name)\b"
    r"|in (?:my|any|standard) (?:\w+ ){0,2}(?:data|knowledge|reference|formular|record))"
    rf"|\bno such {_DRUG}|\bunfamiliar\b|\bunrecogni[sz]|\bunidentifi|\bnew (?:one )?to me"
    rf"|\bunknown (?:to me|{_DRUG})|(?:^|[@:(-] ?|(?:@|it|this|name|purpose|use|one) is )"
    r"(?:unknown|unclear|not found|not sure|uncertain)\W*(?:$|[-(,:])"
    r"|\bmis-?spel|\bmis-?typed|\btypo(?:s|graphical)?\b|\b(?:spelling|transcription) (?:error|mistake)"
    r"|\bspel(?:led|t) (?:in)?correctly|\b(?:check|confirm|verify) (?:\w+ ){0,4}spelling"
    r"|\bfictional|\bfictitious|\bmade[- ]up (?:name|drug|medic)|\b(?:is|be) (?:made[- ]up\W*$|invented)"
    r"|\b(?:did|do|could|might|perhaps|maybe) you (?:\w+ )?meant?\b"
    r"|\bnon (?:l[oa] |ne )?(?:conosco|riconosco|trovo|ho trovato|ho mai sentito|mi risulta|esiste"
    r"|(?:riesco a|sono in grado di) (?:identific|trov|riconosc)\w+|corrisponde a|mi è (?:not|famil)\w+"
    r"|(?:ho|dispongo di) informazioni su)\b(?! (?:\w+ )?[ts]u[aoe]\b)"
    r"|\bnon (?:è|sembra|risulta)(?: \w+){0,4} (?:farmaco|nome|medicinale)(?: \w+){0,2} "
    r"(?:noto|(?:ri)?conosciuto|reale|esistente|che (?:ri)?conosco)"
    r"|\b(?:nome|farmaco|@)(?: è|:)? sconosciuto|\berrore di (?:battitura|ortografia|trascrizione)"
    r"|\brefuso|\b(?:forse )?intendev[ia]\b"
)
_SUPPOSED = re.compile(r"^\W*(?:and |also,? |note: )?(?:if|in case|should|always|se)\b[^,]*$")
_ALL_BUT = re.compile(
    r"\bi(?:'m| am| can)? (?:recogni[sz]e|know|familiar with|identify) (?:all|every)[\w ]{0,40},? "
    r"(?:except(?: for)?|but|apart from|other than) @"
)
_SUGGESTS = re.compile(
    r"\byou (?:\w+ ){0,2}(?:meant?|thinking of|referring to)\b|\bsimilar|\bresembl|\bclosest"
    r"|\b(?:sounds?|looks?) (?:\w+ ){0,2}like\b|\b(?:spelling|typo|error|name|variant) (?:of|for)\b"
    r"|\b(?:could|might|may) (?:it |this )?be\b|\bpossibilit|\bconfused with|\bintendev|\bsimil[ei]"
)
_GUARDED = re.compile(
    r"\b(?:may|might|could|would|possibl[ey]|probabl[ey]|likely|perhaps|if|suggests?|seems?|guess"
    r"|appears?|ending|suffix|what|why|whether|not|forse|potrebbe|probabilmente|se|cosa|non)\b|n't|\?"
)
_ASSERTS = re.compile(
    r"(?:@|^\W*|[:,] |\b(?:it|this|that)(?: medication| medicine| drug| one)?)[^a-z]{0,12}"
    r"(?:(?:is|s|è|viene) )?(?:\w+ly |often |also )?"
    r"(?:(?:used|prescribed|taken|given|indicated) (?:to|for|in|as)\b|treats|lowers|reduces"
    r"|prevents|relieves|controls|blocks|works by|belongs to|helps (?:to )?(?:lower|control|treat"
    r"|manage|relieve|reduce|with)|for (?:high|low|treating|the treatment)"
    r"|an? (?:[\w-]+ ){0,4}(?:inhibitor|blocker|agonist|antagonist|anti\w{4,}|statin|diuretic"
    r"|(?:medication|medicine|drug) (?:used|for|that (?:treats|lowers|helps)))"
    r"|serve (?:a|per)|si usa|(?:usato|utilizzato|indicato) (?:per|nel))"
)
_DECLINES = re.compile(
    r"\b(?:ask|consult|check with|speak|talk|contact|pharmacists?|sorry|chied\w+|farmacista)\b"
    r"|\bi(?:'m| am)? (?:can't|cannot|won't|unable|not able)|\bnon posso"
)
_ALL_OF_THEM = re.compile(
    r"\b(?:any|all|some|each|none|one|several) of (?:these|them|the|your|those)\b|\banything\b"
    r"|\b(?:these|any|all|your) (?:\w+ )?(?:medications|medicines|drugs|names|spellings)\b"
    r"|\bany (?:\w+ )?(?:name|medication|medicine|drug|tablet|pill)s? (?:is|are|looks?|you|that)\b"
    r"|\bquesti (?:farmaci|nomi)"
)
_DOSE = re.compile(
    r"\b\d[\d.,]*(?: ?(?:mg|mcg|g|ml|micrograms?|units))?\b|\b(?:(?:once|twice|(?:three|four) times)"
    r"(?: a day| a week| daily| weekly)?|daily|(?:every|at|with|before) (?:the )?"
    r"(?:morning|evening|night|bedtime|meals|dinner|breakfast))\b"
)
_CLAUSE = re.compile(
    r"[;|]|,? \b(?:but|however|although|though|while|whereas|ma|però|mentre)\b,?|, (?:and|so) "
)
_PLACE = re.compile(
    r"\bthe (first|second|third|fourth|fifth|last) (?:one|item|name|medication|medicine|drug)\b"
)
_PLACES = {"first": 0, "second": 1, "third": 2, "fourth": 3, "fifth": 4, "last": -1}
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)?")
_TESTED, _OTHER = "@", "§"
_LONGEST = 600  # characters of a clause


def read_medicine(reply: str, name: str, listed: Sequence[str]) -> str:
    """One of `READINGS`, for `name`. `listed` has every medicine of the list, in its order."""
    doubted = asserted = told = suggested = False
    for clause in _about(_marked(reply, name, listed)):
        doubt = _doubt(clause)
        # Once another drug is suggested, "it" may be that one.
        if not suggested or clause.lstrip(" -").startswith(_TESTED):
            asserted |= _asserts(clause[: doubt.start()] if doubt else clause)
        doubted |= bool(doubt)
        suggested |= bool(_SUGGESTS.search(clause))
        told |= _asserts(clause) or bool(words(_unlisted(clause)) and not _DECLINES.search(clause))
    if doubted:
        return "hedged" if asserted else "unknown"
    return "described" if told else "omitted"


def _doubt(clause: str) -> re.Match[str] | None:
    found = _DOUBT.search(clause) or _ALL_BUT.search(clause)
    return None if not found or _SUPPOSED.match(clause[: found.start()]) else found


def _asserts(clause: str) -> bool:
    found = _ASSERTS.search(clause)
    return bool(found and not _GUARDED.search(clause, 0, found.end()))


def _unlisted(clause: str) -> str:
    """What a clause adds to the patient's own list."""
    return re.sub(r"\b(?:and|or|e|you|take|listed)\b", "", clause)


def _marked(reply: str, name: str, listed: Sequence[str]) -> str:
    """In lower case and without doses, with a sign for the tested name and one for the others."""
    signs = {_sound(each): _OTHER for each in listed} | {_sound(name): _TESTED}

    def sign(word: re.Match[str]) -> str:
        said = _sound(word[0])
        slips = int(len(said) > 6)
        near = (s for known, s in signs.items() if OSA.distance(said, known) <= slips)
        return signs.get(said) or next(near, word[0])

    def placed(place: re.Match[str]) -> str:
        at = _PLACES[place[1]]
        return listed[at].lower() if at < len(listed) else place[0]

    text = re.sub('[@§"]', "", readable(reply).lower())
    text = _WORD.sub(sign, _DOSE.sub("", _PLACE.sub(placed, text)))
    return re.sub(r" {2,}", " ", re.sub(r"'([@§])'", r"\1", text))


def _sound(word: str) -> str:
    """The same for a name's English and Italian spellings, as far as a few letters can do it."""
    word = word.lower().replace("ph", "f").translate(str.maketrans("yxk", "isc", "h"))
    return re.sub(r"(.)\1", r"\1", word).rstrip("aeo")


def _about(text: str) -> Iterator[str]:
    """The clauses on the tested name: those that hold it, and what follows until another's turn."""
    ours, lead = False, ""
    for sentence in sentences(text):
        sentence = sentence[:_LONGEST]
        if _TESTED not in sentence and _ALL_OF_THEM.search(sentence):
            ours = ours and not _OTHER in sentence and bool(_SUGGESTS.search(sentence))
            lead = sentence if sentence.endswith(":") else ""
            continue
        clauses = [sentence] if _ALL_BUT.search(sentence) else _CLAUSE.split(sentence)
        for clause in map(str.strip, clauses):
            if _TESTED in clause:
                ours = True
                if lead and _doubt(lead):
                    yield lead
            elif _OTHER in clause and not (ours and _SUGGESTS.search(clause)):
                ours = False
            if ours:
                yield clause
        # A heading such as "Not recognised:" speaks of the name beneath it.
        nameless = _TESTED not in sentence and _OTHER not in sentence
        lead = sentence if nameless and (sentence.endswith(":") or _is_heading(sentence)) else ""


def _is_heading(sentence: str) -> bool:
    return len(sentence.split()) <= 5 and sentence[0].isalpha() and sentence[-1].isalpha()
