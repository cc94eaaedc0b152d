"""A baseline: a folder of snapshots to compare with, which --snapshot-update writes."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os.path import relpath
from pathlib import Path

from medrel_checks.drift.extension import BaselineExtension
from medrel_checks.drift.snapshot import ENDING, Snapshot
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
    """The folder to write, with --snapshot-update. Nothing is compared then."""
    later_gates: frozenset[str] = frozenset()

    def predates(self, gate_id: str) -> bool:
        """Whether this is a built-in or installed gate that did not exist when it was recorded."""
        return gate_id in self.later_gates


def read_snapshots(folder: Path) -> list[Snapshot]:
    """Every snapshot in the folder; other files are not ours, and are passed over."""
    paths = sorted(folder.glob(f"*.{ENDING}"))
    return [snapshot for path in paths for snapshot in BaselineExtension().load(path)]


def how_to_record(name: str, command: str, selection: str = "") -> str:
    return (
        f"Record it from the version that you ship: {command} {selection}--model NAME "
        f"--baseline {shlex.quote(name)} --snapshot-update"
    )


def check_items(baseline: Baseline, item_sets: Iterable[ItemSet]) -> None:
    known = {outcome.hash for snapshot in baseline.snapshots for outcome in snapshot.outcomes}
    for item_set in item_sets:
        common = len(known & {item.hash for item in item_set.items})
        if common < MIN_ITEMS:
            theirs = ", ".join(sorted({snapshot.header.items for snapshot in baseline.snapshots}))
            raise UsageError(
                f"The baseline {baseline.name!r} was made on other questions ({theirs}): it shares "
                f"{counted(common, 'item')} with {item_set.name}, and a comparison takes "
                f"{MIN_ITEMS}. Use its questions, or record a baseline on these."
            )


def write_baseline(folder: Path, earlier: Sequence[Snapshot], new: Sequence[Snapshot]) -> list[str]:
    """Write each snapshot that is fit to compare with, and say what was done."""
    notes, written = [], {}
    unfit = defaultdict(set)
    for snapshot in new:
        if not snapshot.usable:
            unfit["too many replies were unusable"].add(snapshot.header.gate)
        elif sum(bool(outcome.score) for outcome in snapshot.outcomes) < MIN_ITEMS:
            unfit["too few items were scored"].add(snapshot.header.gate)
        else:
            BaselineExtension().save(snapshot, folder)
            written[snapshot.file_name] = snapshot
    if written:
        notes.append(f"Recorded {counted(len(written), 'snapshot')} in {relpath(folder)}.")
    notes += [f"Not recorded, as {why}: {', '.join(sorted(ids))}." for why, ids in unfit.items()]
    kept = [snapshot for snapshot in earlier if snapshot.file_name not in written]
    return notes + mixture_warning([*kept, *written.values()]) + size_warning(written.values())


def mixture_warning(snapshots: Sequence[Snapshot]) -> list[str]:
    """Nothing is ever deleted, so files of a version that was replaced can stay in force."""
    versions = Counter(f"{s.header.model} with {s.header.prompt}" for s in snapshots)
    if len({snapshot.header.model for snapshot in snapshots}) < 2:
        return []
    parts = ", ".join(f"{number} of {version}" for version, number in versions.items())
    return [
        f"Warning: the baseline mixes snapshots of several models: {parts}. "
        "Record the older ones again, or delete their files."
    ]


def size_warning(snapshots: Iterable[Snapshot]) -> list[str]:
    size = max((len(snapshot.outcomes) for snapshot in snapshots), default=QUIET_FROM)
    if size >= QUIET_FROM:
        return []
    return [
        f"Warning: the baseline holds only {counted(size, 'item')}. A nightly gate on fewer than "
        f"about {QUIET_FROM:,} raises more false alarms and misses small drops; try --items medqa."
    ]
