"""The phrases with which a reply states its answer, and what each one names."""

import re
from collections.abc import Iterator

from medrel_checks.answers.mentions import NOUN, Mention, Options, ends_clause, mention_at
from medrel_checks.answers.patterns import find_all, phrase, regex

_TAIL = 500  # characters
_ADVERB = (
    r"(?:(?:most |more )?likely|probably|therefore|thus|then|clearly|actually|indeed|still|in fact"
    r"|definitely|really|also|quindi|dunque|invece|probabilmente|proprio|in realtà|comunque)"
)
_IS = (
    rf"(?:{_ADVERB} )?(?:is|are|was|remains|(?:would|should|must|will|has to) (?:{_ADVERB} )?be"
    r"|(?:seems|appears) to be|è|e'|sarebbe|resta|rimane|ist|lautet|est|es|é)(?!\w)"
)
_BEST = r"(?:correct|right|best|final|closest|true|most (?:\w+ )?\w+|remaining|preferred)"
_GIUSTA = r"(?:corrett[ao]|giust[ao]|esatt[ao]|migliore|finale|più \w+)"
ANSWER = phrase(
    r"\b(?:(?:final_|correct_)?answer(?:_?(?:choice|letter|option))?|ans|verdict"
    rf"|(?:(?:correct|right|best|final|closest|my|selected|chosen|most \w+)[ _])"
    r"(?:option|choice|response|letter|selection)"
    rf"|risposta(?: {_GIUSTA})?|(?:opzione|scelta|alternativa) {_GIUSTA}"
    r"|miglior[e]? (?:opzione|scelta)|antwort|r[ée]ponse(?: correcte)?|ответ"
    r"|resp[ou]e?sta(?: correc?ta| final| m(?:ás|ais) (?:\w+ada|prob\w+|correc?ta))?)"
    rf"(?:[\"']? ?[:=]|'s| - |\n|,? (?:(?:to|for|among|from|of|in|here|based|given|alla|tra)\b"
    rf"[^.\n:]{{0,80}}? ?)??\b{_IS})"
    r"|(?:答案|正解|答え|回答|정답)\]?(?:应该?)?(?:是|为|為|は|은)?:?(?:选项)?"
    # "Choose B" must end its clause: "choosing B causes bleeding" starts with the same words.
    r"|(?<![^\s,.;:故应当该以此我题案])[选選][择擇]?:?(?:选项)?"
    r"(?= ?\(?[a-z\d]\)?(?: ?选?项)?(?:$|[.!\n]|,因为))"
    r"|(?<=[\"'])(?:choice|option|letter|label|selection|prediction)[\"'] ?:"
)
CONCLUSION = phrase(
    rf"\b(?:(?:{_BEST}|first.line|next|of choice)\b[^.\n:]{{0,110}}? (?!are:){_IS}"
    r"|(?:i|we)(?:'d|'ll| would| will| must)? (?:choose|pick|select|go with|say|opt for)"
    r"|scelgo|sceglierei|it is|it's|(?:statement|claim) is|affermazione è"
    r"|(?:corresponds?|corresponding|points?|leads? us) to|matches"
    r"|leaves(?: us with)?|(?:conclusione?|diagnosis?) ?:"
    r"|(?<![a-z] )(?:choice|option) ?:"
    rf"|{_GIUSTA} (?:è|e'))"
)
PRAISING = phrase(
    r"(?:correct|right|best|closest|most (?:likely|appropriate|\w+ate|\w+ble))\b"
    rf"|{_GIUSTA}|answer(?<=the answer)\b|(?:answer|choice)(?<=my \w{{6}})|what i would|✓|✔|✅"
)
PRAISE = phrase(
    rf"[\"')\],]{{0,3}}(?: ?\([^()\n]{{0,120}}\))?,? (?!are )(?:(?:{_IS}|as) )?(?:{_ADVERB},? )?"
    rf"(?:(?:the|my|la|quella) ?|l')?(?:only |risposta |opzione |scelta )?"
    rf"(?:{PRAISING.pattern})"
    r"|[ .:(-]{1,4}(?:correct\b[.)\n]|[✓✔✅])"
)
_FILLER = phrase(
    rf"(?:[ \n:,>-](?!\d)|[ \n]|\.{{2,}}|(?:{_ADVERB}|either|(?:the )?answer(?: is|:)|to be"
    rf"|the(?= {NOUN})|la|il)(?!\w)|l'){{0,10}}"
)
_SKIPPED = phrase(
    r"(?:an?|the|to|that|un[ao]?|lo|le) "
    r"|not [^.;,\n]{1,60}?(?:[;,.]| -)? (?:but(?: rather)?|it is|it's|rather) "
)
_NO_OPTION = phrase(
    r"[(\"']?(?:none|neither|nessuna|not (?:listed|among|provided|given|in the|one of|available)"
    r"|all of|both|a combination|unknown|unclear)\b"
)
_HYPOTHETICAL = phrase(
    r"(?:(?:^|[,;(] ?|\b(?:but|and|only|even) )(?:if|had|were|unless|se)\b(?! (?:i|we|forced)\b)"
    r"|\b(?:whether|otherwise|suppose|(?:might|may|could) (?:think|say|argue|assume)"
    r"|(?:initially|at first),? i thought|(?:mistake is|tempting) to|many (?:students|people)"
    r"|you (?:said|say)|(?:question|colleague) (?:suggest|say|think|state)\w*)\b"
    r"|(?:not|n't) (?:think|believe|say|agree)\b|\bnon (?:credo|penso)\b|若(?!干)|如果|假如|否则)"
)
_NEGATED = phrase(
    r"(?:\b(?:incorrect|wrong|tempting|second|next|worst)[ -](?:best )?"
    r"|(?:\bnot|n't) (?:be )?(?:the|an?) (?:(?:most )?\w+ )?|\bnon è la "
    r"|[不勿没未别误][^,.;:]{0,3})$"
)
_PARAPHRASE = regex(r"[^.;:()\n]{3,120}?(?: (?=\()|, (?:which is |i\.e\. )?(?=option |choice ))")
_REASON = regex(r" (?:which|given|based|for this|in this|here|to (?:treat|reverse|prevent))\b")
DOUBT = phrase(
    r"\b(?:not|no|never|cannot|neither|nor|unlikely|less|least|incorrect|wrong|except|avoid\w*"
    r"|rul\w+ out|exclud\w+|eliminat\w+|contraindicated|unlike|whether|if|unable|may|might|could"
    r"|than|instead|stop\w*|without|non|né|sbagliat\w|errat\w|esclud\w+|se)\b|n't\b|\?"
)
_SENTENCE_START = regex(
    r"(?s:.*)(?:[.!?]\"? |\n|[\"'], ?(?=[\"']\w+[\"'] ?:|[\"']$)|\.(?=[一-鿿]))"
)
REJECTED = phrase(
    r"[\"')\],]{0,3}(?: ?\([^()\n]{0,120}\))?"
    r"(?:[ ,:.\n-]{1,3}(?:(?:this option|this|it|that) )?(?:(?:is|are|would be|è|e') )?"
    r"(?:also |clearly |therefore )?(?:incorrect|wrong|unlikely|less likely|inappropriate|ruled out"
    r"|sbagliat|errat|scorrett|(?:not|isn't) (?:the (?:best|answer|most)|(?:the )?(?:correct|right)"
    r"|likely|indicated|appropriate))"
    r"| (?:(?:is|are|does|would|can)(?:n't| ?not)|non (?:è|e')))"
)


def stated_choices(cue: re.Pattern[str], text: str, options: Options) -> Iterator[Mention]:
    """What each cue names, from the last to the first, without those that commit to nothing."""
    # Most long replies end on their answer, and then the rest need not be searched.
    tail = text.rfind("\n", 0, -_TAIL) + 1
    for start, end in ((tail, len(text)), (0, tail)):
        for found in reversed(find_all(cue, text, start, end)):
            named = named_after(text, found.end(), options) or _tagged(text, found.end(), options)
            if named and not supposed(text, found.start()) and not _withheld(text, named, options):
                yield named


def named_after(text: str, position: int, options: Options) -> Mention | None:
    """The option that follows a cue, past words such as "most likely" or "not A but"."""
    start = filler.end() if (filler := _FILLER.match(text, position)) else position
    if named := mention_at(text, start, options):
        return named
    skipped = _SKIPPED.match(text, start)
    if skipped and (named := mention_at(text, skipped.end(), options)):
        return named
    if nothing := _NO_OPTION.match(text, start):
        return Mention(None, start, nothing.end(), False)
    return None


def sentence_start(text: str, position: int) -> int:
    """Where the sentence, or the JSON field, that holds this position starts."""
    start = max(0, position - 200)
    earlier = _SENTENCE_START.match(text, start, position)
    return earlier.end() if earlier else start


def supposed(text: str, position: int) -> bool:
    """Whether the sentence so far makes what follows a supposition or someone else's view."""
    before = text[sentence_start(text, position) : position].rpartition(", but ")[2]
    return bool(_HYPOTHETICAL.search(before.rstrip()) or _NEGATED.search(before))


def _tagged(text: str, position: int, options: Options) -> Mention | None:
    """A paraphrase that ends with its label: "is an injury to the nerve (option B)"."""
    found = _PARAPHRASE.match(text, position)
    if not found or DOUBT.search(found[0]):
        return None
    named = mention_at(text, found.end(), options)
    return named if named and named.by_label and ends_clause(text, named.end) else None


def _withheld(text: str, named: Mention, options: Options) -> bool:
    """Whether what follows shows that the option was asked about, listed or only mentioned."""
    if text.startswith("?", named.end) or _starts_list(text, named, options):
        return True
    if named.label is None or ends_clause(text, named.end):
        return False
    if named.by_label:
        # The label is given, then the option's text starts a sentence: "(C). Iron is not ...".
        return bool(REJECTED.match(text, named.end)) and ". " not in text[named.start : named.end]
    explained = PRAISE.match(text, named.end) or _REASON.match(text, named.end)
    return not (explained or options.is_yes_or_no(named.label))


def _starts_list(text: str, named: Mention, options: Options) -> bool:
    """Whether this is the first label, and the next line starts with the second."""
    line_end = text.find("\n", named.end, named.end + 400)
    following = mention_at(text, line_end + 1, options) if line_end >= 0 else None
    if not (following and following.by_label and named.by_label):
        return False
    # "Answer: A", then why B is wrong, still commits to A.
    is_entry = text.endswith("\n", 0, named.start) or text.startswith("\n", following.end)
    return is_entry and [named.label, following.label] == options.order[:2]
