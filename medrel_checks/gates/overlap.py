"""Measures of how many words two texts share."""

import re
from collections import Counter
from collections.abc import Sequence

from rapidfuzz.distance import Indel, LCSseq

_WORD = re.compile(r"[^\W_]+")


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def shared_words(reference: Sequence[str], candidate: Sequence[str]) -> int:
    """Return the length of the longest common subsequence."""
    return LCSseq.similarity(reference, candidate)


def rouge_n(reference: Sequence[str], candidate: Sequence[str], n: int) -> float:
    """Return the ROUGE-N F-measure over runs of `n` words, without stemming."""
    wanted, given = (
        Counter(tuple(text[start : start + n]) for start in range(len(text) - n + 1))
        for text in (reference, candidate)
    )
    total = wanted.total() + given.total()
    return 2 * (wanted & given).total() / total if total else 0.0


def rouge_l(reference: Sequence[str], candidate: Sequence[str]) -> float:
    """Return the ROUGE-L F-measure, without stemming."""
    total = len(reference) + len(candidate)
    return 2 * shared_words(reference, candidate) / total if total else 0.0


def levenshtein_ratio(reference: Sequence[str], candidate: Sequence[str]) -> float:
    """Return `Levenshtein.ratio` over the characters, in which a substitution costs two."""
    return Indel.normalized_similarity(" ".join(reference), " ".join(candidate))
