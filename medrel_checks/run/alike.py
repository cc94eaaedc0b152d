"""Groups of items that the core gates ask in the same way, so that a dry run rehearses only one.

The number of their requests depends on an item's shape alone. Each request is fixed words around
the whole item, the opening that `cut` shows, or, for the judge, all of that in JSON.
"""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence

from medrel_checks.checks import GATES
from medrel_checks.gates import Item
from medrel_checks.gates.cut import cut
from medrel_checks.run.plan import Plan
from medrel_checks.run.rehearsal import Call, PlannedRequest, Rehearsal

_EVERY_ORDER = 5
"""Up to so many options, every pool holds the same orders."""
_WORDS_A_SHAPE = 8


def ask_alike(rehearsals: Sequence[Rehearsal], plan: Plan) -> bool:
    """Whether the jobs of one model, set and prompt can be rehearsed by groups of items."""
    gates = [rehearsal.job.gate for rehearsal in rehearsals]
    return (
        # Nothing is known of how any other probe or prompt asks.
        all(gate.tier == "core" and gate == GATES.get(gate.id) for gate in gates)
        and rehearsals[0].setup.prompt.is_bundled
        # Under two seeds, it is chance how many orders a gate shares with its drift gate.
        and len({rehearsal.setup.seed for rehearsal in rehearsals}) == 1
        and not plan.reused
    )


def group_items(
    likely_items: Mapping[Rehearsal, int], *, by_shape: bool
) -> dict[Rehearsal, list[tuple["ItemGroup", bool]]]:
    """Return each job's items, singly or in groups, and whether it is likely to reach each.

    All the jobs get the same groups, so that they share requests as they will in the run.
    """
    asked_by: dict[str, list[tuple[Rehearsal, bool]]] = defaultdict(list)
    items: dict[str, Item] = {}
    for rehearsal, likely in likely_items.items():
        for place, item in enumerate(rehearsal.setup.items):
            asked_by[item.hash].append((rehearsal, place < likely))
            items[item.hash] = item
    alike: dict[Hashable, list[Item]] = defaultdict(list)
    for item in items.values():
        askers = asked_by[item.hash]
        alike[_shape(item, askers[0][0].job.plan) if by_shape else item.hash, *askers].append(item)
    groups = defaultdict(list)
    for group in map(ItemGroup, alike.values()):
        for rehearsal, reached in asked_by[group.sample.hash]:
            groups[rehearsal].append((group, reached))
    return groups


def _shape(item: Item, plan: Plan) -> Hashable:
    if item.narrative or (plan.comparisons and len(item.options) > _EVERY_ORDER):
        return item.hash
    return len(item.options), item.is_yes_no, bool(item.context), _hidden(item) // _WORDS_A_SHAPE


def _in_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _hidden(item: Item) -> int:
    return len(parts.hidden) if (parts := cut(item)) else 0


def _shown(item: Item) -> str:
    return parts.shown if (parts := cut(item)) else ""


def _sizes(item: Item) -> list[int]:
    """Return the bytes of the stem, `cut`'s opening and the options, in a judge's JSON."""
    texts = _in_json(item.opening), _shown(item), json.dumps(item.options, ensure_ascii=False)
    return [len(text.encode(errors="replace")) for text in texts]


class ItemGroup:
    """Items of one shape, which the same jobs ask."""

    def __init__(self, items: Sequence[Item]) -> None:
        # Its caps on a reply are the largest. Its options count towards every other's requests.
        self.sample = max(items, key=lambda item: (_hidden(item), -_sizes(item)[-1]))
        self._others = {item.hash: _sizes(item) for item in items if item is not self.sample}

    def calls(self, askings: Mapping[str, PlannedRequest]) -> Iterator[tuple[str, Call, bool]]:
        """Yield a bound on each item's requests, from the sample's: key, tokens and if likely."""
        sample, shown = self.sample, _shown(self.sample)
        own_stem, own_opening, _ = _sizes(sample)
        for key, (request, call, likely) in askings.items():
            yield key, call, likely
            text = request.messages[-1].content
            whole, opens = sample.opening in text, shown and shown in text
            is_reading = _in_json(sample.opening) in text and text.startswith('{"task"')
            for item, (stem, opening, options) in self._others.items():
                if is_reading:
                    more = stem - own_stem + 2 * options
                elif whole:
                    more = stem - own_stem + options
                else:
                    more = opening - own_opening if opens else options
                yield key + item, call.longer(more), likely
