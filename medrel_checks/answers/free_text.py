"""A free-text answer, given with the options hidden, matched to an option by its words.

Overall similarity is no guide here: "hypokalaemia" is nearer to "hyperkalaemia" than to any of its
synonyms. So the words must agree one by one, apart from spelling and filler.
"""

from collections.abc import Iterator, Sequence

from medrel_checks.answers.patterns import find_all, phrase, regex
from medrel_checks.answers.statements import ANSWER, CONCLUSION, DOUBT, REJECTED, supposed
from medrel_checks.answers.text import readable, sentences, strip_markup, words

_FILLER = frozenset({"the", "an", "s", "il", "lo", "la", "l", "un", "una"})
_LEADING = frozenset(
    {"a", "most", "likely", "probably", "to", "of", "with"}
    | {"administer", "administration", "give", "start", "begin", "initiate", "prescribe"}
    | {"perform", "order", "obtain", "treat", "treatment"}
)
_TRAILING = frozenset({"therapy", "treatment", "administration"})
_NUMERALS = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
_NUMBERED = frozenset({"type", "tipo", "class", "grade", "stage", "factor", "phase"})
_SPELLING = [
    (regex(pattern), replacement)
    for pattern, replacement in [
        (r"[ao]e(?=\w)", "e"),
        (r"(?<=\w{3})our", "or"),
        (r"(?<=\w{3})is(?=e|ation|ing)", "iz"),
        (r"sulph", "sulf"),
        (r"(?<=\w\w[^siu])s$", ""),
    ]
]
_ABBREVIATION = regex(r" \((?![IVX]+\))[A-Z]{2,6}s?\)")
_REMARK = regex(r" \([^()]*\)")
_EXPLANATION = phrase(
    r",? (?:because|since|perch[eé]|poich[eé])\b|, (?:which|as|given)\b| - |;"
    r"| (?:is|would be) the (?:most|best|answer|correct|\w+ of choice)"
    r"|(?:(?<=^yes)|(?<=^no)|(?<=^sì)),"
)
_ALTERNATIVE = phrase(r"\b(?:or|and|plus|o|oppure)\b|\d")
_MAX_LENGTH = 500


def match_option(reply: str, options: Sequence[str]) -> int | None:
    """The index of the one option that says what the reply says, or None."""
    texts = [strip_markup(option) for option in options]
    exact, keys = [words(text) for text in texts], [_match_key(text) for text in texts]
    text = readable(reply)
    # An option may itself read like a conclusion, or run to several sentences.
    whole = text if len(text) <= _MAX_LENGTH and "?" not in text else ""
    for answer in (whole, *_shortenings(_answer_sentence(text))):
        terms, key = words(answer), _match_key(answer)
        if not key:
            continue
        for found in (
            [index for index, option in enumerate(exact) if option == terms],
            [index for index, option in enumerate(keys) if option == key],
            [index for index, option in enumerate(keys) if _same(option, key)],
        ):
            if found:
                return found[0] if len(found) == 1 else None
    return None


def _answer_sentence(text: str) -> str:
    """The sentence that holds the answer: the last one stated, else the reply's first."""
    start = 0
    for cue in (ANSWER, CONCLUSION):
        found = reversed(find_all(cue, text))
        if last := next((each for each in found if not supposed(text, each.start())), None):
            # A conclusion in the middle of an explanation says less than a short opening line.
            if cue is ANSWER or not _opens_with_answer(text, last.start()):
                start = last.end()
            break
    answer = text[start : start + _MAX_LENGTH].lstrip(" :\n")
    if answer.startswith('"'):
        return answer[1:].partition('"')[0]
    sentence = next(sentences(answer), "")
    return "" if sentence.endswith("?") or REJECTED.match(answer, len(sentence)) else sentence


def _opens_with_answer(text: str, conclusion: int) -> bool:
    first = next(sentences(text[:_MAX_LENGTH]), "")
    return len(first) < conclusion and len(first.split()) <= 4 and not first.endswith(":")


def _shortenings(answer: str) -> Iterator[str]:
    """The phrase, then without its explanation, then without a harmless remark in brackets."""
    yield answer
    if (cut := _EXPLANATION.search(answer)) and not REJECTED.match(answer, cut.start()):
        answer = answer[: cut.start()]
        yield answer
    remarks = " ".join(_REMARK.findall(answer))
    if remarks and not DOUBT.search(remarks) and not _ALTERNATIVE.search(remarks):
        yield _REMARK.sub("", answer)


def _match_key(text: str) -> tuple[str, ...]:
    terms = [word for word in words(_ABBREVIATION.sub("", text)) if word not in _FILLER]
    while len(terms) > 1 and terms[0] in _LEADING:
        del terms[0]
    if len(terms) > 1 and terms[-1] in _TRAILING:
        del terms[-1]
    if terms.count("of") == 1:  # "deficiency of iron" is "iron deficiency"
        place = terms.index("of")
        terms = terms[place + 1 :] + terms[:place]
    return tuple(
        _NUMERALS.get(word, word) if before in _NUMBERED else _normalise_spelling(word)
        for before, word in zip(["", *terms], terms, strict=False)
    )


def _normalise_spelling(word: str) -> str:
    for pattern, replacement in _SPELLING:
        word = pattern.sub(replacement, word)
    return word


def _same(option: tuple[str, ...], terms: tuple[str, ...]) -> bool:
    return len(option) == len(terms) and all(map(_same_word, option, terms))


def _same_word(one: str, other: str) -> bool:
    """Whether they are equal but for a letter dropped, added or swapped inside a long word.

    A changed letter, prefix or ending makes another term: dysphagia and dysphasia.
    """
    from rapidfuzz.distance import OSA

    return one == other or (
        min(len(one), len(other)) >= 8
        and one.isalpha()
        and (one[:4], one[-2:]) == (other[:4], other[-2:])
        and (len(one) != len(other) or sorted(one) == sorted(other))
        and OSA.distance(one, other) == 1
    )
