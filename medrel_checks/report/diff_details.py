"""The scenarios whose replies differ between two versions in tool calls, sources or fields."""

import json
from collections.abc import Callable, Iterator

from medrel_checks.drift.diff import Diff, Moved
from medrel_checks.drift.paired import counterpart
from medrel_checks.gates import Outcome, Scenario
from medrel_checks.run.archive import Archive
from medrel_checks.run.review.earlier import Recorded


def other_details(
    diff: Diff, old: Archive, new: Archive, recorded: Callable[[Moved], Recorded]
) -> list[Moved]:
    """Return each such scenario once. Tools are compared by name, as arguments are free text.

    A field's value counts only if both versions give it somewhere, which no id or time does.
    """
    compared = []
    for pair in _unmoved(diff, old, new):
        sides = recorded(pair), (pair.outcomes[1], new)
        if all(outcome.replies and run.store for outcome, run in sides):
            compared.append((pair, set(_details(*sides[0])), set(_details(*sides[1]))))
    recurring = {d for _, before, _ in compared for d in before}
    recurring &= {d for _, _, now in compared for d in now}
    found: dict[str, Moved] = {}
    for pair, before, now in compared:
        if any(detail[0] != "field" or detail in recurring for detail in before ^ now):
            found.setdefault(pair.outcomes[1].hash, pair)
    return list(found.values())


def _unmoved(diff: Diff, old: Archive, new: Archive) -> Iterator[Moved]:
    """Yield the scenarios that both versions were asked, with the same result."""
    moved = {move.outcomes[1].hash for move in (*diff.lost, *diff.gained)}
    gates = {gate.parent for gate in diff.gates}
    for now in (snapshot for snapshot in new.snapshots if snapshot.header.gate in gates):
        header, items = now.header, new.items(now.header.items)
        if before := counterpart(old.snapshots, header.gate, header.prompt, {*now.by_hash()}):
            was = before.by_hash()
            for outcome in (o for o in now.outcomes if o.hash in was and o.hash not in moved):
                if isinstance(items.get(outcome.hash), Scenario):
                    yield Moved(before, now, (was[outcome.hash], outcome))


def _details(outcome: Outcome, run: Archive) -> Iterator[tuple[str, str]]:
    for _, key, _ in outcome.replies:
        if run.store and (exchange := run.store.get(key)):
            reply = exchange.reply
            yield from (("tool", call.name) for call in reply.tool_calls)
            yield from (("source", source) for source in reply.sources)
            yield from (("field", json.dumps(it, sort_keys=True)) for it in reply.fields.items())
