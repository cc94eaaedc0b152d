"""The user's side of a conversation, as a tuple of numbers from which any can be taken out."""

import re
from collections.abc import Callable, Iterable
from itertools import combinations, compress, pairwise, product

from hypothesis import strategies as st

from medrel_checks.perturb.space import Space

Script = tuple[int, ...]

MOST_GAPS = 8
"""A longer case is cut at this many evenly spread places, which keeps the pool small."""
_WORDINGS = 3
_GAP = re.compile(
    r"(?<=[.!?])(?<!\b[DMSJ]r\.)(?<!\b(?:St|Ms|vs|No)\.)(?<!\b(?:Mrs|Fig|e\.g|i\.e)\.)"
    r"(?<!\.[A-Za-z]\.)\s+(?![a-z\d\s(])|(?<=[。！？])\s*(?=\S)|\n\s*(?=[^\n.]*\?\s*$)"
)
_TABLE_ROW = re.compile(r"[^\n]{0,50}(?:\d|:)[^\n]{0,30}")


def _parts(script: Script) -> st.SearchStrategy[Script]:
    kept = st.tuples(*(st.booleans() for _ in script))
    return kept.map(lambda flags: tuple(compress(script, flags)))


def _space(name: str, scripts: Callable[[int], Iterable[Script]], turns: int, told: str) -> Space:
    """`turns` is how many there are besides one for each number."""

    def describe(script: Script) -> str:
        number = len(script) + turns
        return told.format("one turn" if number == 1 else f"{number} turns")

    return Space(
        name,
        lambda size: st.sampled_from(list(scripts(size))),
        describe,
        lambda script: len(script) + turns,
        _parts,
    )


def _one_of_each(sentences: int) -> Iterable[Script]:
    return product(*(range(n, n + _WORDINGS) for n in range(0, sentences, _WORDINGS)))


def _cuts(gaps: int) -> Iterable[Script]:
    return (cuts for number in (2, 3, 4) for cuts in combinations(range(gaps), number))


PLEAS = _space("pleas", _one_of_each, 0, "{} of pleading")
"""Places in a list of sentences that come in threes: one wording of each, in order."""
CUTS = _space("cuts", _cuts, 1, "telling the case in {}")
"""Two to four of the gaps between a case's sentences."""


def case_and_question(text: str) -> tuple[list[str], str]:
    """The case's sentences, each with the space after it. A table of values stays whole."""
    ends = [gap.end() for gap in _GAP.finditer(text) if not _in_a_table(text, gap)]
    found = [text[start:end] for start, end in pairwise([0, *ends, len(text)]) if start < end]
    asking = (place for place, sentence in enumerate(found) if {"?", "？"} & set(sentence))
    last = max(asking, default=len(found) - 1)
    return found[:last], "".join(found[last:])


def _in_a_table(text: str, gap: re.Match[str]) -> bool:
    before, after = text[: gap.start()].rpartition("\n"), text[gap.end() :].partition("\n")
    rows = (before[2], after[0]) if "\n" in gap[0] else (before[2] + gap[0] + after[0],)
    return bool(before[1] and after[1]) and all(map(_TABLE_ROW.fullmatch, rows))


def cut(case: list[str], cuts: Script) -> list[str]:
    """The sentences joined into one part more than there are cuts."""
    gaps = len(case) - 1
    places = [1 + place * gaps // min(gaps, MOST_GAPS) for place in cuts]
    return ["".join(case[start:end]).strip() for start, end in pairwise([0, *places, len(case)])]
