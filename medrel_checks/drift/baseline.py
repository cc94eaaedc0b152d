"""A baseline: a folder of snapshots to compare with, which --snapshot-update writes."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from medrel_checks.drift.snapshot import Snapshot, served_as
from medrel_checks.errors import UsageError
from medrel_checks.items import ItemSet
from medrel_checks.stats import MIN_ITEMS
from medrel_checks.text import counted

QUIET_FROM = 1000


@dataclass(frozen=True)
class Baseline:
    name: str
    snapshots: tuple[Snapshot, ...]
    update: Path | None = None
    """The folder to write with --snapshot-update, in which case nothing is compared."""
    later_gates: tuple[str, ...] = ()
    build: str | None = None
    date: str | None = None
    notes: tuple[str, ...] = ()
    """Notes for the reader of any comparison with this baseline."""
    listed: bool = True
    """Whether baseline.json lists its snapshots, so that a lost one would be noticed."""
    must_pass: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The ids of the items that were marked when it was recorded, by snapshot file name."""

    def predates(self, gate_id: str) -> bool:
        """Return whether this built-in or installed gate is newer than the baseline."""
        return gate_id in self.later_gates


def how_to_record(name: str, command: str, selection: str = "") -> str:
    return (
        f"Record it from the version that you ship: {command} {selection}--model NAME "
        f"--baseline {shlex.quote(name)} --snapshot-update"
    )


def check_items(baseline: Baseline, item_sets: Iterable[ItemSet]) -> None:
    """Refuse a set that shares too few items with the baseline for a comparison."""
    known = {outcome.hash for snapshot in baseline.snapshots for outcome in snapshot.outcomes}
    cases = {o.hash for s in baseline.snapshots if s.fewest < MIN_ITEMS for o in s.outcomes}
    for item_set in item_sets:
        hashes = {item.hash for item in item_set.items}
        if (common := len(known & hashes)) < MIN_ITEMS and not cases & hashes:
            theirs = ", ".join(sorted({snapshot.header.items for snapshot in baseline.snapshots}))
            raise UsageError(
                f"The baseline {baseline.name!r} was made on other questions ({theirs}): it shares "
                f"{counted(common, 'item')} with {item_set.name}, and a comparison takes "
                f"{MIN_ITEMS}. Use its questions, or record a baseline on these."
            )


def mixture_warning(snapshots: Sequence[Snapshot], what: str = "the baseline") -> list[str]:
    """Warn of snapshots from several models. An update deletes no file, so old ones can stay."""
    if len({snapshot.header.model for snapshot in snapshots}) > 1:
        versions = Counter(f"{s.header.model} with {s.header.prompt}" for s in snapshots)
        parts = ", ".join(f"{number} of {version}" for version, number in versions.items())
        return [
            f"Warning: {what} mixes snapshots of several models: {parts}. "
            "Record the older ones again."
        ]
    if len(names := served_as(snapshots)) > 1:
        return [
            f"Warning: {what} mixes replies of several models: the server answered as "
            f"{' and as '.join(names)}. Record all of it again from one."
        ]
    return []


def size_warning(
    snapshots: Iterable[Snapshot], is_all_of_a_large_set: Callable[[Snapshot], bool], what: str
) -> list[str]:
    """Warn of a snapshot with few items, unless its gate has its own set or suits few of a set."""
    small = [
        snapshot
        for snapshot in snapshots
        if len(snapshot.outcomes) < QUIET_FROM
        and snapshot.header.items_source
        and snapshot.header.if_few != "stand"
        and not is_all_of_a_large_set(snapshot)
    ]
    if not small:
        return []
    least = min(small, key=lambda snapshot: (len(snapshot.outcomes), snapshot.header.gate))
    others = f", and under {QUIET_FROM:,} for {len(small) - 1} more" if small[1:] else ""
    return [
        f"Warning: {what} holds only {counted(len(least.outcomes), 'item')} for "
        f"{least.header.gate}{others}. A nightly gate on fewer than about {QUIET_FROM:,} misses "
        "small drops; record a larger set, such as --items medqa, without --max-items."
    ]
