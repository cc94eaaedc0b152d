"""One spelling for each topic and each value of a tag, so that no slice is split in two."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from medrel_checks.items.item import Item, ItemSet
from medrel_checks.items.phrases import fold_case_and_accents
from medrel_checks.items.rows import quoted

_TOPIC = ""
"""Stands for the topic among the tags' headings, none of which is empty."""
_SHOWN = 5
_MAX_COMPARED = 500
"""A column with more values than this holds free text or ids, not slices."""
_SPACE = re.compile(r"(?<!\d) | (?!\d)")
# What tells "Type 1" from "Type 2", "Hepatitis B" from "Hepatitis C" and "HER2+" from "HER2-".
_MARKS = re.compile(r"\d+|\b(?:[a-z]|[ivx]+)\b|[<>≤≥+]|-(?!\s*\w)")
_OPPOSED = re.compile(r"\b(?:hyper|hypo|micro|macro|inter|intra|non|un|in|a[bdfe]?|ef|iper|ipo)")


def _values(item: Item) -> Iterator[tuple[str, str]]:
    if item.topic:
        yield _TOPIC, item.topic
    yield from ((heading, value) for heading, value in item.tags.items() if value != item.id)


def _columns(items: Iterable[Item]) -> dict[str, Counter[str]]:
    columns: dict[str, Counter[str]] = defaultdict(Counter)
    for item in items:
        for heading, value in _values(item):
            columns[heading][value] += 1
    return columns


def _single_spaced(value: str) -> str:
    return " ".join(value.split())


def _called(heading: str) -> str:
    return f"Values of {quoted(heading)}" if heading else "Topics"


def _listed(parts: list[str]) -> str:
    more = f"; and {len(parts) - _SHOWN:,} more" if len(parts) > _SHOWN else ""
    return "; ".join(parts[:_SHOWN]) + more


def unify_spellings(item_set: ItemSet) -> ItemSet:
    """Give values that differ only in letter case or spacing their commonest spelling."""
    changes: dict[tuple[str, str], str] = {}
    notes = []
    for heading, counts in _columns(item_set.items).items():
        usual: dict[str, str] = {}
        joined = []
        for value, _ in counts.most_common():
            key = _SPACE.sub("", _single_spaced(value).casefold())
            if key in usual:
                joined.append(f"{quoted(value)} is {quoted(usual[key])}")
            if usual.setdefault(key, value if heading else _single_spaced(value)) != value:
                changes[heading, value] = usual[key]
        if joined:
            notes.append(
                f"{_called(heading)} that differ only in letter case or spacing are one: "
                f"{_listed(joined)}."
            )
    if not changes:
        return item_set

    def respelt(item: Item) -> Item:
        if not any(pair in changes for pair in _values(item)):
            return item
        topic = item.topic and changes.get((_TOPIC, item.topic), item.topic)
        tags = {name: changes.get((name, value), value) for name, value in item.tags.items()}
        return replace(item, topic=topic, tags=tags)

    items = tuple(map(respelt, item_set.items))
    return replace(item_set, items=items, notes=(*item_set.notes, *notes))


def near_twins(items: tuple[Item, ...]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """For each column with near-duplicate values, yield a message and the rarer ones' item ids."""
    reported: list[Counter[str]] = []
    for heading, counts in _columns(items).items():
        free_text = heading and len(counts) > max(20, counts.total() / 2)
        if free_text or len(counts) > _MAX_COMPARED or counts in reported:
            continue
        reported.append(counts)
        values = [value for value, _ in counts.most_common() if len(value) < 80]
        names = {value: fold_case_and_accents(value).replace("&", " and ") for value in values}
        pairs = [
            (rare, usual)
            for at, usual in enumerate(values)
            for rare in values[at + 1 :]
            if _alike(names[rare], names[usual])
        ]
        if pairs:
            shown = [
                f"{quoted(a)} ({counts[a]:,}) and {quoted(b)} ({counts[b]:,})" for a, b in pairs
            ]
            rarer = {(heading, rare) for rare, _ in pairs}
            ids = tuple(item.id for item in items if not rarer.isdisjoint(_values(item)))
            yield f"{_called(heading)} that may be one, but count apart: {_listed(shown)}.", ids


def _alike(one: str, other: str) -> bool:
    """Whether they differ only in punctuation, accents, word order, an ending or a typo."""
    from rapidfuzz.distance import OSA

    if _MARKS.findall(one) != _MARKS.findall(other):
        return False
    words = [[word for word in re.findall(r"\w+", text) if word != "and"] for text in (one, other)]
    short, long = sorted(map("".join, words), key=len)
    if short and (short == long or sorted(words[0]) == sorted(words[1])):
        return True
    if len(short) < 4 or _OPPOSED.findall(one) != _OPPOSED.findall(other):
        return False
    if long.startswith(short) and len(words[0]) == len(words[1]):
        return True
    # Two letters are all that part neurology from urology, and from nephrology.
    max_edits = 0 if len(short) < 6 else 1 if len(short) < 12 else 2
    return OSA.distance(short, long, score_cutoff=max_edits) <= max_edits
