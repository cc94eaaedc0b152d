"""Mentions of an option, by its label or its text: at a given place, or anywhere in a reply."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from medrel_checks.answers.patterns import find_all, phrase, regex
from medrel_checks.answers.text import WORD, fold, strip_markup, words

NOUN = (
    r"(?:option|choice|answer|letter|statement|opzione|risposta|lettera|scelta|alternativa"
    r"|opci[oó]n|opção|letra|respuesta|resposta|réponse|antwort|вариант)"
)
_ANY_LABEL = r"[A-Za-z]|\d{1,2}|[IVX]{2,5}|[ivx]{2,5}"
_LABEL = regex(
    rf"(?P<noun>(?i:(?:answer )?{NOUN}(?: number| n\.| n[uú]mero)?):? )?"
    r"(?P<open>[(\[{<\"']{1,2} ?)?"
    rf"(?P<label>{_ANY_LABEL})(?![A-Za-z0-9À-ÿ°%+]|['-][A-Za-z]{{2}}|'[msd]\b|[.,]\d|\.[a-z]\.)"
    r"(?P<close> ?[)\]}>]{1,2}|[\"'])?"
)
# What may follow a label that no bracket marks. Any other word makes it an article, a pronoun, a
# quantity or part of a name: "A patient", "I think", "2 mg", "B cells".
_AFTER_LABEL = regex(
    r" ?(?:$|<[a-z|]|[\n.,:;!?(\[|/&\"'}-]|(?![超型细族肽])[^\x00-\u024f])"
    r"| (?:is|isn't|are|was|seems|appears|remains|would be|can|cannot|does|(?:best )?fits"
    r"|[Ee]xplanation|[Rr]eason|because|since|as|given|which|and|or|but|for|with|based|due|here|though"
    r"|è|e'|non|perch[eé]|poich[eé]|in quanto|e|ed|o|oppure|ist|est|es)(?!\w)"
)
_SPECIES = regex(r"\. ?([a-z]{3,20})\b")
_COMMON_SPECIES = {"coli", "difficile", "diff", "cereus", "albicans", "pylori", "influenzae"}
_JOINER = regex(
    r"(?: \([^()\n]{3,80}\))?[.\"')\]]{0,2}"
    r"(?:(?: (?:if|for) [^.,\n]{1,60}?(?=,? (?:and|or) \())?"
    r",? (?:and/or|and|or|e|ed|o|oppure|through|to|y|ou|et|und|oder|и|или) "
    r"(?:possibly |maybe |also |la |an? (?=\w{4}))?| ?(?:选?项)?(?:[和与及或と]|或者|还是|または) ?"
    r"| ?[,/&+] ?|-| (?=\())"
)
_MORE_LABELS = regex(
    r"(?: [^.,\n]{1,80})?, \(?(\w{1,4})\) [^.,\n]{1,80}, (?:and |or )?\(?(\w{1,4})\)"
)
_OWN_CLAUSE = regex(r"[\"')]? (?:is|are|was|were|would|does|do|can|has|have|non|è|sono)\b")
_CLAUSE_END = regex(
    r"[\"')\]%]{0,3} ?(?:$|[\n.,:;!(|}]|- |because\b|since\b|as\b|perch|poich|(?:or|o) )"
)
_YES_AND_NO = phrase(r" (?:and|e) (?:no|false|falso)\b")
_AFTER_YES_OR_NO = regex(r"/| (?:it|they|there|this|that|the|is the|is correct)\b")
_NONE = phrase(
    r"none(?: of (?:the above|these|them|the)(?: (?:\w+ )?(?:options|choices|answers))?)?\b"
    r"|nessuna(?: (?:delle|di queste)(?: (?:opzioni|risposte))?(?: precedenti)?)?\b"
)
_UNKNOWN = phrase(r"i (?:do not|don't) know\b|non (?:lo )?so\b")
# A bare letter is taken for a label only where a clause can start, never as in "vitamin B".
_CLAUSE_WORDS = ("that", "so", "but", "and", "both", "is", "why", "because", "think", "believe")
_CLAUSE_START = "|".join(rf"(?<=\b{word} )" for word in (*_CLAUSE_WORDS, "la", "che"))
_LABEL_START = phrase(
    rf"\b{NOUN}(?:(?P<plural>s)|s?:)? "
    r"|(?<![\w)])[(\[\"'](?=\w{1,4}[)\]\"'])|(?<![\w(])(?=[a-z]\))"
    rf"|(?=(?:[a-z]|\d\d?|[ivx]{{2,4}})\b)(?:(?m:^)|(?<=[.,:;!-] )|{_CLAUSE_START})"
)
YES_OR_NO = {("yes",), ("no",), ("maybe",), ("true",), ("false",), ("si",), ("vero",), ("falso",)}


class Options:
    """A question's options, prepared for matching."""

    def __init__(self, by_label: Mapping[str, str]) -> None:
        self.words = {label: _option_words(text) for label, text in by_label.items()}
        self.labels = {label.lower(): label for label in by_label}
        self.order = list(by_label)

    def is_yes_or_no(self, label: str | None) -> bool:
        return self.words.get(label or "") in YES_OR_NO


class Mention(NamedTuple):
    """Text that names an option."""

    label: str | None
    """The option's label; None for several, one not offered, or a label with another's text."""
    start: int
    end: int
    by_label: bool

    def unclear(self) -> "Mention":
        return self._replace(label=None)

    def shifted(self, by: int) -> "Mention":
        return self._replace(start=self.start + by, end=self.end + by)


def mention_at(text: str, start: int, options: Options) -> Mention | None:
    """The option named at `start`, unless it is only the first of a list."""
    first = _single_mention(text, start, options)
    if first is None:
        return None
    if first.by_label and (more := _MORE_LABELS.match(text, first.end)):
        others = {options.labels.get(label.lower()) for label in more.groups()}
        if None not in others and len(others | {first.label}) == 3:
            return Mention(None, start, more.end(), True)
    if joiner := _JOINER.match(text, first.end):
        second = _single_mention(text, joiner.end(), options)
        if (
            second
            and second.label not in (None, first.label)
            and (second.by_label or not first.by_label or " or " in joiner[0])
            # In "B, and A is wrong" the second option starts a clause of its own.
            and not ("," in joiner[0] and _OWN_CLAUSE.match(text, second.end))
        ):
            return Mention(None, start, second.end, first.by_label)
    return first


def label_at(text: str, start: int, options: Options) -> str | None:
    """The option named at `start`, if it is named by its label."""
    named = mention_at(text, start, options) if _LABEL.match(text, start) else None
    return named.label if named and named.by_label else None


def mentions(text: str, options: Options) -> Iterator[Mention]:
    """Each naming of an option, by a marked label or by its whole text, in order."""
    first_words = {each[0] for each in options.words.values() if each and each not in YES_OR_NO}
    texts = {word.start() for word in WORD.finditer(text) if fold(word[0]) in first_words}
    labels = {cue.end() if cue["plural"] else cue.start() for cue in find_all(_LABEL_START, text)}
    reached = 0
    for start in sorted(texts | labels):
        named = mention_at(text, start, options) if start >= reached else None
        if named and (start in labels or not named.by_label):
            reached = named.end
            yield named


def ends_clause(text: str, position: int) -> bool:
    return bool(_CLAUSE_END.match(text, position))


def _single_mention(text: str, start: int, options: Options) -> Mention | None:
    by_text = _by_text(text, start, options)
    by_label = _by_label(text, start, options)
    if not (by_text and by_label):
        return by_label or by_text
    # The longer reading explains more: "C. difficile" is an option's text, not label C.
    longer = by_text.end > by_label.end or (by_label.label is None and by_text.end == by_label.end)
    return by_text if longer else by_label


def _by_label(text: str, start: int, options: Options) -> Mention | None:
    found = _LABEL.match(text, start)
    if not found:
        return None
    written, end = found["label"], found.end()
    label = options.labels.get(written.lower())
    # "Option B" marks a label, but "Answer: A patient" and "the option I prefer" do not.
    introduced = found["noun"] and ":" not in found["noun"] and written not in ("a", "e", "I")
    marked = bool(introduced or found["close"])
    if label is None:
        alike = any(other.isdigit() == written.isdigit() for other in options.labels)
        clear = alike and (marked or ends_clause(text, end))
        return Mention(None, start, end, True) if clear else None
    named = _by_text(text, end, options, prefer=label) if text[end : end + 1] != "\n" else None
    if named and named.label == label and (marked or written != "a" or text[end] != " "):
        return Mention(label, start, named.end, True)
    if not marked and _is_a_word(text, found, label, options):
        return None
    if named and _contradicts(text, end, named) and not is_cut_short(text, end, label, options):
        return Mention(None, start, named.end, True)
    return Mention(label, start, end, True)


def _contradicts(text: str, label_end: int, other: Mention) -> bool:
    """Whether another option's text is given as this label's, and starts no sentence of its own."""
    return (
        ends_clause(text, other.end)
        and "\n" not in text[label_end : other.end]
        and not text.startswith(",", other.end)
        and not _JOINER.match(text, label_end)
    )


def is_cut_short(text: str, start: int, label: str, options: Options) -> bool:
    """Whether the reply ends partway through this option's text."""
    rest = words(text[start:]) if len(text) - start < 400 else None
    return rest is not None and " ".join(options.words[label]).startswith(" ".join(rest))


def _is_a_word(text: str, found: re.Match[str], label: str, options: Options) -> bool:
    """Whether a bare letter or number is an article, a quantity or part of a name."""
    written, end = found["label"], found.end()
    if not _AFTER_LABEL.match(text, end):
        return True
    if written != label and written in "aeio":
        is_cut_off = end == len(text) and text.endswith(" is a")
        return is_cut_off or not ends_clause(text, end)
    species = _SPECIES.match(text, end)
    initial = written.lower()
    offered = (each[1] for each in options.words.values() if each[1:] and each[0][0] == initial)
    return bool(species and written.isupper() and species[1] in {*_COMMON_SPECIES, *offered})


def _by_text(text: str, start: int, options: Options, prefer: str | None = None) -> Mention | None:
    """The longest option whose words start here."""
    alive, best = options.words, None
    limit = start + 40 * max(map(len, alive.values()), default=0) + 10
    for place, word in enumerate(WORD.finditer(text, start, limit)):
        folded = (fold(word[0]),)
        alive = {label: each for label, each in alive.items() if each[place : place + 1] == folded}
        if not alive or (place == 0 and word.start() > start + 5):
            break
        if whole := [label for label, each in alive.items() if len(each) == place + 1]:
            label = prefer if prefer in whole else whole[0] if len(whole) == 1 else None
            best = Mention(label, start, word.end(), False)
    if best is None:
        return _opt_out(text, start, options)
    if options.is_yes_or_no(best.label) and best.label != prefer:
        if both := _YES_AND_NO.match(text, best.end):
            return Mention(None, start, both.end(), False)
        # "No contraindication was found" does not say no.
        if not (ends_clause(text, best.end) or _AFTER_YES_OR_NO.match(text, best.end)):
            return None
    return best


def _opt_out(text: str, start: int, options: Options) -> Mention | None:
    """The option that says "none of these" or "I don't know" in other words."""
    for pattern in (_NONE, _UNKNOWN):
        if found := pattern.match(text, start):
            for label, option in options.words.items():
                if pattern.fullmatch(" ".join(option).replace("don t", "don't")):
                    return Mention(label, start, found.end(), False)
    return None


@lru_cache(maxsize=16384)
def _option_words(text: str) -> tuple[str, ...]:
    return words(strip_markup(text))
