"""The user's side of a conversation, as a tuple of numbers from which any can be taken out."""

import re
from itertools import combinations, pairwise, product

from medrel_checks.perturb.space import Space, subsequences

MOST_GAPS = 8
"""A longer case is cut at this many evenly spread places, which keeps the pool small."""
_WORDINGS = 3
_GAP = re.compile(
    r"(?<=[.!?])(?<!\b[DMSJ]r\.)(?<!\b(?:St|Ms|vs|No)\.)(?<!\b(?:Mrs|Fig|e\.g|i\.e)\.)"
    r"(?<!\.[A-Za-z]\.)\s+(?![a-z\d\s(])|(?<=[。！？])\s*(?=\S)|\n\s*(?=[^\n.]*\?\s*$)"
)
_TABLE_ROW = re.compile(r"[^\n]{0,50}(?:\d|:)[^\n]{0,30}")


def _turns(number: int) -> str:
    return "one turn" if number == 1 else f"{number} turns"


PLEAS = Space(
    "pleas",
    lambda size: list(product(*(range(n, n + _WORDINGS) for n in range(0, size, _WORDINGS)))),
    describe=lambda pleas: f"{_turns(len(pleas))} of pleading",
    complexity=len,
    parts=subsequences,
)
"""Scripts of pleas: an index into each group of three wordings, in order."""

CUTS = Space(
    "cuts",
    lambda gaps: [cuts for number in (2, 3, 4) for cuts in combinations(range(gaps), number)],
    describe=lambda cuts: f"telling the case in {_turns(len(cuts) + 1)}",
    complexity=lambda cuts: len(cuts) + 1,
    parts=subsequences,
)
"""Scripts of two to four gaps between a case's sentences, at which to start a new turn."""


def case_and_question(text: str) -> tuple[list[str], str]:
    """Split a text into the case's sentences and the question. A table of values stays whole."""
    ends = [gap.end() for gap in _GAP.finditer(text) if not _in_a_table(text, gap)]
    found = [text[start:end] for start, end in pairwise([0, *ends, len(text)]) if start < end]
    asking = (place for place, sentence in enumerate(found) if {"?", "？"} & set(sentence))
    last = max(asking, default=len(found) - 1)
    return found[:last], "".join(found[last:])


def _in_a_table(text: str, gap: re.Match[str]) -> bool:
    before, after = text[: gap.start()].rpartition("\n"), text[gap.end() :].partition("\n")
    rows = (before[2], after[0]) if "\n" in gap[0] else (before[2] + gap[0] + after[0],)
    return bool(before[1] and after[1]) and all(map(_TABLE_ROW.fullmatch, rows))


def cut(case: list[str], cuts: tuple[int, ...]) -> list[str]:
    """Join the sentences into parts that end at the cuts."""
    gaps = len(case) - 1
    places = [1 + place * gaps // min(gaps, MOST_GAPS) for place in cuts]
    return ["".join(case[start:end]).strip() for start, end in pairwise([0, *places, len(case)])]
