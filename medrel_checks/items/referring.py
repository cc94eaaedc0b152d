"""Finds options that speak of the other options, such as "All of the above" and "A and C"."""

import re
from collections.abc import Collection, Iterator

from medrel_checks.items.item import Item
from medrel_checks.items.phrases import (
    ROLES,
    fold_case_and_accents,
    pattern,
    phrases,
    roles_of,
    words_of,
)

_MAX_WORDS = 14
"""The most words in such an option. A longer one makes a statement of its own."""
_LISTED = re.compile(r"(?<![A-Z0-9(])\(?([a-jA-J1-9\u0410-\u0435]) ?[.):、-]|([①-⑨])")
_NUMERIC = re.compile(r"[<>≤≥~]?\s?\d")
_UNSPACED_PAIR = re.compile(r"(both|either) (\w)(\w)")
_COUNTING = {"all", "none"}
_POINTING = {"aforesaid", "these"}
_JUDGING = {"answers", "correct"}
_SIGNAL_ROLES = _COUNTING | _POINTING | _JUDGING

Roles = list[str | None]


def refers(item: Item) -> bool:
    # Without its accent, the Italian and Portuguese "is" would read as the label E.
    folded = (
        fold_case_and_accents(option.replace(" è ", " ").replace(" é ", " "))
        for option in item.options
    )
    texts = [" ".join(text.split()).rstrip(".!。") for text in folded]
    words = list(map(words_of, texts))
    for option, text, option_words in zip(item.options, texts, words, strict=True):
        if pattern("referring").match(text):
            return True
        for roles in _roles_by_language(option_words, _SIGNAL_ROLES):
            if _speaks_of_options(roles):
                return True
            # In capitals, ALL is a leukaemia.
            if _is_only(roles, "all") and option.rstrip(".") != "ALL":
                return True
            # Beside "One" and "Two", "None" is an amount; elsewhere it stands for "none of these".
            if _is_only(roles, "none") and sum(map(_is_amount, texts)) < len(texts) / 2:
                return True
    return _names_others(item.question, list(map(_labels, texts, words)))


def _roles_by_language(words: list[str], wanted: Collection[str] = ROLES) -> Iterator[Roles]:
    """The role of each word, in each language in which one of them has a wanted role."""
    if len(words) <= _MAX_WORDS and any(known := list(map(roles_of, words))):
        for language in {name for each in known for name, role in each.items() if role in wanted}:
            yield [roles.get(language) for roles in known]


def _speaks_of_options(roles: Roles) -> bool:
    has, unknown = set(roles), roles.count(None)
    counts, points = bool(has & _COUNTING), bool(has & _POINTING)
    signs = counts + points + len(has & _JUDGING)
    if not unknown:
        return signs > 1 or "aforesaid" in has
    if unknown <= 2 and (signs > 2 or (counts and roles.count("these") > 1)):
        return True
    # "All the previous are causes", but not "all the previous pregnancies".
    opening = roles[: roles.index(None)]
    if not _COUNTING.isdisjoint(opening):
        whole = "these" in opening and opening[-1] in ("filler", "correct", "answers")
        judged = opening[-2:] == ["answers", "filler"] and unknown == 1
        return whole or judged or "aforesaid" in has
    return counts and "aforesaid" in has and unknown <= 2


def _is_only(roles: Roles, role: str) -> bool:
    return set(roles) - {"filler"} == {role}


def _is_amount(text: str) -> bool:
    return bool(_NUMERIC.match(text) or pattern("amounts").fullmatch(text))


def _names_others(question: str, named: list[tuple[list[str], bool]]) -> bool:
    for slot, (labels, is_reference) in enumerate(named):
        if not is_reference:
            continue
        for alphabet in phrases()["labels"]:
            others = [alphabet.find(label) for label in labels]
            # Where those options are labels too, all of them name things: nerves, types, steps.
            if any(not 0 <= at < len(named) or at == slot or named[at][0] for at in others):
                continue
            in_stem = {fold_case_and_accents(a or b) for a, b in _LISTED.findall(question)}
            if not set(labels) <= in_stem:
                return True
    return False


def _labels(text: str, words: list[str]) -> tuple[list[str], bool]:
    """The labels that an option is made of, and whether they can stand for other options."""
    if pair := _UNSPACED_PAIR.fullmatch(text):
        words = list(pair.groups())
    at = [n for n, word in enumerate(words) if len(word) == 1 and _is_label(word)]
    if not at or len(text) > 100 or re.fullmatch(r"\d,\d", text):
        return [], False
    # The letter before the last one may be the word "and", as in "A e B" and "A y B".
    joins = len(at) > 2 and "and" in roles_of(words[at[-2]]).values()
    if joins and re.search(rf"[^,] {words[at[-2]]} ", text):
        del at[-2]
    labels = [words[n] for n in at]
    rest = [word for n, word in enumerate(words) if n not in at]
    letters = not any(map(str.isdigit, labels))
    # Other marks make a range, a ratio or a decimal, as in 1-2, 1/2 and 1.2.
    listed = not re.search(r"[^\w\s,&+()'\"、;]" if not letters else r"[^\w\s,&+()'\"、;/.]", text)
    for roles in _roles_by_language(rest) if rest else [[]]:
        has, unknown = set(roles), roles.count(None)
        if "answers" in has and (not unknown or (len(labels) > 1 and _led(words, at[0]))):
            return labels, True
        if has >= _JUDGING and unknown < 2 and len(labels) > 1:
            return labels, True
        if not unknown and "correct" in has and (letters or len(labels) > 1):
            return labels, True
        if not unknown and listed and (letters or has != {"filler"}):
            return labels, len(labels) > 1
    # In any language, one short word between letters joins them. Between digits it may be "to".
    if letters and listed and len(rest) == 1 and len(rest[0]) <= 4 and at[0] == 0:
        return (labels, True) if at[-1] == len(words) - 1 else ([], False)
    return [], False


def _is_label(word: str) -> bool:
    return word.isascii() or any(word in alphabet for alphabet in phrases()["labels"])


def _led(words: list[str], first: int) -> bool:
    """Whether a word such as "options" stands right before the first label."""
    return first > 0 and "answers" in roles_of(words[first - 1]).values()
