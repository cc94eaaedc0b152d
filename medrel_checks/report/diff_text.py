"""A diff in the terminal: each gate's change, then the items that moved."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from medrel_checks.drift.diff import MORE_ITEMS
from medrel_checks.files import relative
from medrel_checks.report import sections, words
from medrel_checks.report.diff_view import DiffView, MovedItem
from medrel_checks.report.document import Block, Heading, Text
from medrel_checks.text import counted

_IN_FULL, _NAMED = 5, 100
"""How many of a gate's items are shown with their answers, and how many are named."""


def diff_text(view: DiffView, page: Path) -> Iterator[Block]:
    found = view.diff
    yield Text(f"{view.old.name} -> {view.new.name}, on the n items in common")
    yield from (Text(words.describe_changes(found.since)), Text())
    yield from sections.gates(found.gates, brief=True)
    for heading, items in view.lists.items():
        for gate in dict.fromkeys(item.gate for item in items):
            moved = [item for item in items if item.gate == gate]
            yield Heading(f"{heading}: {counted(len(moved), 'item')} ({gate})")
            yield from _items(moved)
    yield Text()
    if found.uncompared:
        yield Text(f"Not in both, so not compared: {', '.join(found.uncompared)}.")
    yield from map(Text, found.notes)
    yield Heading(view.headline, "bad" if found.exit_code else "good", found.obstacle or view.tally)
    if not found.obstacle:
        yield from sections.explanation(found.gates, found.exit_code, accepted=view.accepted)
        if found.could_ask_more:
            yield Text(f"More items in common would prove more. {MORE_ITEMS}")
    yield Text(relative(page), label="Page")


def _items(items: Sequence[MovedItem]) -> Iterator[Text]:
    for item in items[:_IN_FULL]:
        yield Text(_short(item.question or ""), indent=1, label=f"item {item.item}")
        for when, side, other in (("now", item.new, item.old), ("before", item.old, item.new)):
            reply = "" if side.reply is None else f'replying "{_short(side.reply)}"'
            if text := ", ".join(filter(None, (_short(side.in_words), reply))):
                yield Text(text, indent=2, label=when)
            for detail in side.details if other.conversations else ():
                if detail not in other.details:
                    yield Text(_short(detail), indent=3, label=f"only {when}")
    if names := ", ".join(item.item for item in items[_IN_FULL:_NAMED]):
        yield Text(f"Also: {names}.", indent=1)
    if rest := items[_NAMED:]:
        yield Text(f"... and {len(rest):,} more, on the page and in --json.", indent=1)


def _short(text: str) -> str:
    return words.excerpt(text, 120)
