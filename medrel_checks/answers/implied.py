"""The choice of a reply that never says "the answer is"."""

import re
from collections.abc import Iterable

from medrel_checks.answers.mentions import (
    NOUN,
    Mention,
    Options,
    ends_clause,
    is_cut_short,
    label_at,
    mention_at,
    mentions,
)
from medrel_checks.answers.patterns import find_all, phrase, regex
from medrel_checks.answers.statements import (
    CONCLUSION,
    DOUBT,
    PRAISE,
    PRAISING,
    REJECTED,
    named_after,
    stated_choices,
    supposed,
)
from medrel_checks.answers.text import sentences

_REVIEWS_OPTIONS = phrase(r"\b(?:each|options|choices|in turn|one by one|step|opzioni)\b.{0,80}$")
_HEADED = regex(r"\(?\b\w{1,5}[.)]{1,2} ")
_EXPLAINS = phrase(r"\b(?:explanation|rationale|other|why|spiegazione|altre)\b")
_LAST_FIELD = regex(r"\n((?:[^\s:]+ ){0,3}[^\s:]+):\s\(?(?:\w|\d\d|[IVX]{2,4})[.)]{0,2}$")
_NAMES_CHOICE = phrase(
    rf"\b(?:{NOUN}|final|correct|best|conclu|result|output|respons|solution|select|decision"
    r"|diagnos|therefore|thus|so\b|is\b)"
)
_PART_START = regex(r"^|(?<=[:.!?] )|(?<= - )", re.M)
_MAX_CLOSING = 300  # characters
_NOTHING_MORE = regex(r"[^\w?]{0,2}")
_THEREFORE = phrase(
    r"\b(?:therefore|thus|hence|in conclusion|in summary|most (?:likely|appropriate)|best"
    r"|quindi|pertanto|dunque)\b"
)


def implied(text: str, options: Options) -> Mention | None:
    """The choice by the first rule that finds one, from the safest rule to the weakest."""
    first, concluded = opening(text, options), called_right(text, options)
    if first and concluded and concluded.by_label and concluded.label != first.label:
        # The opening was a heading for an option that the reply went on to discuss.
        return concluded if concluded.label else first
    # A closing field may hold something else, such as "Level of evidence: A".
    field = _LAST_FIELD.search(text, max(0, len(text) - 60))
    if field and not _NAMES_CHOICE.search(field[1]):
        text = text[: field.start()]
    return first or concluded or _final_choice(text, options) or _only_mention(text, options)


def opening(text: str, options: Options) -> Mention | None:
    """The choice that a reply starts with, unless it is going through the options in turn."""
    named = mention_at(text, 0, options)
    if named is None or REJECTED.match(text, named.end) or text.startswith("?", named.end):
        return None
    if not named.by_label:
        stands = ends_clause(text, named.end) and not text.startswith(":", named.end)
        return named if stands or options.is_yes_or_no(named.label) else None
    alone = len(text.partition("\n")[0]) <= named.end + 2
    if _opens_list(text, named, alone, options):
        return None
    if named.label and not alone and is_cut_short(text, named.end, named.label, options):
        return named
    if text[: named.end].isdigit() and not alone:
        return None  # a numbered step
    # "D. Naloxone is an antidote" commits, but "D is an antidote" and "B. Naloxone is" do not.
    headed = _HEADED.match(text)
    if headed and (other := mention_at(text, headed.end(), options)) and not other.by_label:
        return named if other.label == named.label or options.is_yes_or_no(other.label) else None
    return named if headed or ends_clause(text, named.end) else None


def _opens_list(text: str, named: Mention, alone: bool, options: Options) -> bool:
    """Whether the opening label is the first of several. `alone`: it has a line of its own."""
    first, *lines = text.split("\n")
    if alone:
        lines = [line for line in lines if not _rejects_other(line, named, options)]
    if _line_labels(lines, options) - {named.label}:
        # A choice on a line of its own, then a heading or an explanation, does not start a list.
        explained = alone and _EXPLAINS.search("\n".join(lines))
        if _line_labels(lines[:1], options) or (named.label == options.order[0] and not explained):
            return True
    first = first[:600]
    headings = (label_at(first, found.start(), options) for found in _HEADED.finditer(first))
    labels = list(filter(None, headings))
    if len(labels) > 1 and labels[:2] == options.order[:2]:
        return True
    return len({each.label for each in mentions(first, options) if each.by_label}) > 2


def _rejects_other(line: str, chosen: Mention, options: Options) -> bool:
    """Whether the line is a sentence such as "Option D is incorrect", and no entry in a list."""
    if label_at(line, 0, options) in (None, chosen.label) or _HEADED.match(line):
        return False
    named = mention_at(line, 0, options)
    return bool(named and REJECTED.match(line, named.end))


def called_right(text: str, options: Options) -> Mention | None:
    """The one option that is called right: "the best treatment is (C)", "C is correct"."""
    found = [named for named in stated_choices(CONCLUSION, text, options) if named.label]
    # Finding mentions is slow, so only the lines with a word of praise are searched.
    lines = {text.rfind("\n", 0, word.start()) + 1 for word in find_all(PRAISING, text)}
    for start in sorted(lines):
        for named in mentions(text[start:].partition("\n")[0], options):
            named = named.shifted(start)
            if PRAISE.match(text, named.end) and not supposed(text, named.start):
                found.append(named)
    return _unanimous(named for named in found if named.by_label) or _unanimous(found)


def _final_choice(text: str, options: Options) -> Mention | None:
    """A choice alone on the last line or after a question, unless a list was cut off there."""
    start = max(text.rfind("\n"), text.rfind("? ")) + 1
    before, named = text[:start].rstrip(), only_a_choice(text[start:], options)
    if named is None or (text.startswith("-", start) and "\n-" in before):
        return None
    listed = _line_labels(before.split("\n"), options)
    if listed and named.label not in listed and not before.endswith(":"):
        return None
    if named.label == options.order[0] and not listed and _REVIEWS_OPTIONS.search(before[-100:]):
        return None
    return named.shifted(start)


def closing(text: str, options: Options) -> Mention | None:
    """A label that stands alone after the last line break, colon or sentence."""
    before, _, line = text.rpartition("\n")
    # "D. Naloxone" under "C. Warfarin" ends a list.
    if _HEADED.match(line) and _line_labels(before.split("\n")[-1:], options):
        return None
    start = max(len(text) - len(line), len(text) - _MAX_CLOSING)
    for found in _PART_START.finditer(text, start):
        named = only_a_choice(text[found.start() :], options)
        if named and named.by_label and named.label:
            return named
    return None


def _only_mention(text: str, options: Options) -> Mention | None:
    """The only option named in a short reply, or in a last sentence that draws a conclusion."""
    parts, end = list(sentences(text)), len(text)
    if not text.endswith((".", "!", ")", '"')) and (len(parts) > 1 or len(text) > 60):
        return None  # cut off
    if len(parts) > 2 or len(text) > 400:
        if not _THEREFORE.search(parts[-1]):
            return None
        text = parts[-1]
    if DOUBT.search(text):
        return None
    named = _unanimous(mentions(text, options))
    # A label that starts a line was for the earlier rules to take or leave.
    if named is None or (named.by_label and text[: named.start][-1:] in ("", "\n")):
        return None
    stands = named.by_label or ends_clause(text, named.end) or text.startswith(" is ", named.end)
    return named._replace(end=end) if stands else None


def only_a_choice(text: str, options: Options) -> Mention | None:
    """The option named by a text that says nothing else."""
    named = named_after(text, 0, options)
    return named if named and _NOTHING_MORE.fullmatch(text, named.end) else None


def _line_labels(lines: Iterable[str], options: Options) -> set[str | None]:
    """The labels that start these lines."""
    return {label_at(line.lstrip("- •"), 0, options) for line in lines} - {None}


def _unanimous(found: Iterable[Mention]) -> Mention | None:
    by_label = {named.label: named for named in found}
    first = next(iter(by_label.values()), None)
    return first.unclear() if first and len(by_label) > 1 else first
