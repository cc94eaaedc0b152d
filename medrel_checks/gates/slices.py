"""Slices, which are the items that share a topic or a tag, and a gate's number in each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from medrel_checks.gates.figures import ALPHA, Figure, as_share
from medrel_checks.gates.outcome import Outcome
from medrel_checks.items import Item
from medrel_checks.stats import Statistic
from medrel_checks.stats.night import SMALLEST_SLICE
from medrel_checks.text import one_line


def slices_of(items: Iterable[Item], columns: Iterable[str]) -> dict[tuple[str, str], list[Item]]:
    """Group items by column and value. A slice with too few items, or with all, is dropped."""
    items, members = list(items), defaultdict(list)
    for column in columns:
        for item in items:
            if value := item.column(column):
                members[column, one_line(value)].append(item)
    # Two columns can hold the same slice, which must be paid for once.
    names = {tuple(item.hash for item in group): name for name, group in reversed(members.items())}
    sized = (name for hashes, name in names.items() if SMALLEST_SLICE <= len(hashes) < len(items))
    return {name: members[name] for name in sized}


def by_slice(
    statistic: Statistic, scored: Sequence[Outcome], items: Iterable[Item], columns: Iterable[str]
) -> Iterator[Figure]:
    scores = {outcome.hash: outcome.values for outcome in scored}
    slices = slices_of((item for item in items if item.hash in scores), columns)
    for (column, value), group in sorted(slices.items()):
        interval = statistic.interval([scores[item.hash] for item in group], ALPHA)
        yield as_share(f"by {column}", value, interval)
