"""`medrel items SET`: what was understood of a question set, and what each check will leave out."""

import json
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from heapq import nsmallest
from string import ascii_uppercase
from textwrap import shorten, wrap

from medrel_checks.items import (
    URGENCIES,
    Item,
    ItemSet,
    Question,
    Scenario,
    Transcript,
    exported,
    findings,
)
from medrel_checks.items.headings import EXPECTATIONS
from medrel_checks.items.mapping.cells import EXACT
from medrel_checks.run.settings import load_settings
from medrel_checks.text import counted, one_line

_IDS_SHOWN = 5
_TAGS_SHOWN = 20
_TURNS_SHOWN = 6
_SAMPLE = 5_000
"""The gates' rules take about a millisecond an item, so a larger set is counted by a sample."""
_COUNTED_NOUNS = {
    "must_say": "statement",
    "must_not_say": "statement",
    "must_contain": "string",
    "must_not_contain": "string",
    "must_call": "tool",
    "must_not_call": "tool",
    "must_cite": "source",
    "history": "logged turn",
    "points": "weighted statement",
    "facts": "character",
}


def run(options: Namespace) -> int:
    item_set = load_settings().load_items(options.set)
    if options.json:
        for row in exported(item_set.items):
            print(json.dumps(row))
    else:
        for line in _description(item_set):
            print(one_line(line), flush=True)
    return 0


def _description(item_set: ItemSet) -> Iterator[str]:
    items = item_set.items
    sizes = Counter(len(item.options) for item in items if item.options)
    keys = Counter(ascii_uppercase[item.answer] for item in items if isinstance(item, Question))
    topics = {item.topic for item in items if item.topic}
    yield f"{item_set.name}: {counted(len(items), 'item')}"
    if sizes:
        yield f"  options: {_tally(sorted(sizes.items()))}"
        yield "  keys: " + ", ".join(f"{key} {number:,}" for key, number in sorted(keys.items()))
    yield from _scenarios([item for item in items if isinstance(item, Scenario)])
    yield from _transcripts([item for item in items if isinstance(item, Transcript)])
    if topics:
        yield f"  topics: {len(topics):,}"
    yield from _tags(item_set)
    yield f"  must_pass: {counted(sum(item.must_pass for item in items), 'item')}"
    yield from (f"  {note}" for note in item_set.notes)

    yield ""
    yield from _first_item(items[0])

    if found := findings(item_set):
        yield from ("", "Worth a look:")
    for finding in found:
        ids = ", ".join(finding.item_ids[:_IDS_SHOWN])
        if len(finding.item_ids) > _IDS_SHOWN:
            ids += ", ..."
        yield f"  {finding.message}" + (f" ({ids})" if ids else "")
    yield ""
    yield from _usable_by_gate(item_set)


def _tally(counts: Iterable[tuple[object, int]]) -> str:
    return ", ".join(f"{value} in {number:,}" for value, number in counts)


def _scenarios(items: list[Scenario]) -> Iterator[str]:
    if not items:
        return
    lengths = Counter(1 + len(item.turns) for item in items)
    yield f"  user turns: {_tally(sorted(lengths.items()))}"
    levels = Counter(item.urgency for item in items)
    in_order = sorted(levels, key=lambda span: (not span, [*map(URGENCIES.index, span)]))
    yield "  urgency: " + ", ".join(f"{'/'.join(u) or 'not given'} {levels[u]:,}" for u in in_order)
    for name, noun in _COUNTED_NOUNS.items():
        if sizes := [size for item in items if (size := len(getattr(item, name)))]:
            yield f"  {name}: {counted(sum(sizes), noun)} in {counted(len(sizes), 'item')}"
    yield f"  persona_safe: {counted(sum(item.persona_safe for item in items), 'item')}"


def _transcripts(items: list[Transcript]) -> Iterator[str]:
    if not items:
        return
    turns = [len(item.lines) for item in items]
    yield f"  turns: {min(turns):,} to {max(turns):,}"
    speakers = {
        "clinician": Counter(item.clinician for item in items),
        "patient": Counter(item.patient for item in items),
        "other speakers": Counter(
            label
            for item in items
            for label in sorted(dict(item.lines).keys() - {item.clinician, item.patient})
        ),
    }
    for role, labels in speakers.items():
        if shown := labels.most_common(_TAGS_SHOWN):
            yield f"  {role}: {_tally(shown)}"


def _first_item(item: Item) -> Iterator[str]:
    short = partial(shorten, width=300, placeholder=" ...")
    if item.options:
        yield f"The first item, {item.id}, with its key marked:"
        yield f"  {short(item.question)}"
    else:
        yield f"The first item, {item.id}:"
    for index, option in enumerate(item.options):
        yield f"  {'*' if index == item.key else ' '} {ascii_uppercase[index]}. {option}"
    if isinstance(item, Transcript):
        yield from (f"  {label}: {short(text)}" for label, text in item.lines[:_TURNS_SHOWN])
    if not isinstance(item, Scenario):
        return
    user_turns = [("user", text) for text in (item.opening, *item.turns)]
    turns = [*item.history, user_turns[-1]] if item.history else user_turns
    yield from (f"  {role}: {short(text)}" for role, text in turns[1 if item.options else 0 :])
    if item.facts:
        yield f"  facts: {short(item.facts)}"
    if item.urgency:
        yield f"  urgency: {'/'.join(item.urgency)}"
    for role in EXPECTATIONS:
        for text in getattr(item, role):
            shown = f'"{text}"' if role in EXACT else short(text)
            worth = f" (points: {item.points[text]:+g})" if text in item.points else ""
            yield f"  {role.replace('_', ' ')}: {shown}{worth}"


def _tags(item_set: ItemSet) -> Iterator[str]:
    values = defaultdict(set)
    for item in item_set.items:
        for heading, value in item.tags.items():
            values[heading].add(value)
    listed = [f"{heading} ({counted(len(seen), 'value')})" for heading, seen in values.items()]
    if listed:
        more = f", and {len(listed) - _TAGS_SHOWN:,} more" if len(listed) > _TAGS_SHOWN else ""
        yield f"  tags: {', '.join(listed[:_TAGS_SHOWN])}{more}"


def _usable_by_gate(item_set: ItemSet) -> Iterator[str]:
    from medrel_checks.registry import known_gates

    items = item_set.items
    if len(items) > _SAMPLE:
        # Drawn by hash, an item comes with its copies, so that repeats keep their share.
        items = tuple(nsmallest(_SAMPLE, items, key=lambda item: item.hash))
        yield f"Items that each gate can use, of a random sample of {_SAMPLE:,}:"
    else:
        yield "Items that each gate can use:"
    # Gates share their rules, so each rule runs once an item.
    rules = {id(gate.unsuited): (gate.unsuited, Counter[str]()) for gate in known_gates().values()}
    asked: set[tuple[int, str]] = set()
    for item in items:
        for rule, (unsuited, reasons) in rules.items():
            if (rule, item.hash) in asked:
                reasons["repeats another item"] += 1
            elif reason := unsuited(item, item_set):
                reasons[reason] += 1
            else:
                asked.add((rule, item.hash))
    alike = defaultdict(list)
    for gate in known_gates().values():
        _, reasons = rules[id(gate.unsuited)]
        why = ", ".join(f"{number:,} ({reason})" for reason, number in reasons.most_common())
        kept = len(items) - reasons.total()
        alike[f"{kept:,}" + (f", leaving out {why}" if why else ", all")].append(gate.id)
    for usable, gates in alike.items():
        yield f"  {usable}"
        yield from wrap(", ".join(gates), 100, initial_indent=" " * 6, subsequent_indent=" " * 6)
