"""The turns of a transcript, found by the speaker labels that open its lines."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

_CLOCK = r"(?:\d{4}-\d\d-\d\d[ T])?\d{1,3}(?::\d\d){1,2}(?:[.,]\d{1,6})?(?: ?[AaPp][Mm]\b)?"
_TIME = rf"[\[(]?{_CLOCK}(?: ?(?:-->|[-\u2013]) ?{_CLOCK})?[\])]?"
_STAMP = rf"(?P<stamp>[ \t]{{0,16}}(?:(?:\d{{1,5}}\n)?{_TIME}(?: [-\u2013|])?\s{{0,4}})?)"
_WORD = r"[\w.'\u2019#-]{1,30}"
_NAME = rf"(?P<label>(?=[^\W\d_]){_WORD}(?:,? {_WORD}){{0,3}}?(?: \([^\W\d][\w .]{{0,30}}\))?)"
_TIME_AFTER = rf"(?: {{1,3}}{_TIME})"
_STYLES = [
    rf"(?m)^{_STAMP}(?P<head>{head}(?:[ \t]*\n)?[ \t]*)"
    for head in (
        rf"(?:[-*] )?\**{_NAME}\**{_TIME_AFTER}? ?:(?!\d\d\b|//)\**",
        rf"\[{_NAME}\]{_TIME_AFTER}?:?",
        rf"{_NAME}{_TIME_AFTER}? [-\u2013\u2014](?=\s)",
        rf"{_NAME}{_TIME_AFTER}(?=[ \t]*\n)",
    )
]


class Turn(NamedTuple):
    label: str
    text: str
    stamp: str
    """The indent and time stamp before the label."""
    head: str
    """The label with its punctuation, up to the first word."""
    start: int
    end: int


def turns_in_each_style(text: str) -> Iterable[list[Turn]]:
    """Yield the turns as each style of label would split them. A transcript keeps to one."""
    for style in _STYLES:
        heads = list(re.finditer(style, text.replace("\xa0", " ")))
        uses = Counter(head["label"] for head in heads)
        heads = [h for h in heads if uses[h["label"]] > 1 or not _reads_as_speech(h["label"])]
        turns = []
        for head, following in zip(heads, [*heads[1:], None], strict=False):
            whole = text[head.start() : following.start() if following else None].rstrip()
            body, end = whole[len(head[0]) :].strip(), head.start() + len(whole)
            turns.append(Turn(head["label"], body, head["stamp"], head["head"], head.start(), end))
        yield turns


def _reads_as_speech(label: str) -> bool:
    """Whether it is a phrase such as "The plan is", which may open a turn's second line."""
    words = label.split()
    return len(words) > 2 and words[-1].isalpha() and words[-1].islower()


def turns_between(text: str, *labels: str) -> list[Turn]:
    """The turns in the style in which these speakers are most often labelled."""
    return max(turns_in_each_style(text), key=lambda turns: sum(t.label in labels for t in turns))


def with_turns(text: str, turns: list[Turn], place: int, added: Iterable[tuple[str, str]]) -> str:
    """Insert (label, words) after turn `place`, laid out and stamped like its neighbours."""
    before = turns[place]
    gap = text[turns[-2].end : turns[-1].start]
    time = re.search(_TIME, before.head)
    new = ""
    for label, words in added:
        head = next(turn.head for turn in reversed(turns) if turn.label == label)
        if time:
            head = re.sub(_TIME, time[0], head)
        new += f"{gap}{before.stamp}{head}{words}"
    return text[: before.end] + new + text[before.end :]
