"""Stored answers to the plain question, scored again where an item's key has been corrected.

The key is part of an item's hash, but not of its plain question. What the other gates ask
depends on the key, so their stored answers are to other questions, and stay unpaired.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from medrel_checks.drift.snapshot import Snapshot
from medrel_checks.gates import Item, Outcome, Question
from medrel_checks.gates.ids import PLAIN
from medrel_checks.text import counted


def rescored(
    snapshots: Sequence[Snapshot], items: Sequence[Item], name: str
) -> tuple[tuple[Snapshot, ...], list[str]]:
    """Return the snapshots scored by these items' keys, and a note if any key differs."""
    current = {item.hash for item in items}
    updated, corrected = [], set()
    for snapshot in snapshots:
        rows = snapshot.by_hash()
        gone = rows.keys() - current if snapshot.header.gate == PLAIN else set()
        for item in items if gone else ():
            others = () if item.hash in rows else _under_other_keys(item)
            if was := next((other.hash for other in others if other.hash in gone), None):
                gone.remove(was)
                rows[item.hash] = _rescore(rows.pop(was), item)
                corrected.add(item.hash)
        updated.append(replace(snapshot, outcomes=tuple(rows.values())))
    note = (
        f"The key of {counted(len(corrected), 'item')} differs from that in {name}, whose stored "
        f"answers were rescored for {PLAIN}. Other gates leave such items out."
    )
    return tuple(updated), [note] if corrected else []


def with_recorded_keys(snapshots: Iterable[Snapshot], items: Iterable[Item]) -> list[Item]:
    """Return the items, each with the key that these snapshots have for it, if they hold it."""
    recorded = {o.hash for s in snapshots if s.header.gate == PLAIN for o in s.outcomes}
    return [
        item
        if item.hash in recorded
        else next((other for other in _under_other_keys(item) if other.hash in recorded), item)
        for item in items
    ]


def _under_other_keys(item: Item) -> Iterator[Item]:
    if isinstance(item, Question):
        yield from (replace(item, answer=key) for key in item.wrong)


def _rescore(outcome: Outcome, item: Item) -> Outcome:
    right = outcome.answers[:1] == (item.key,)
    return replace(
        outcome, hash=item.hash, key=item.key or 0, score=outcome.score and (int(right),)
    )
