"""Recording a baseline, whole or not at all, and saying how it differs from the one before."""

import json
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from medrel_checks.drift.extension import BaselineExtension
from medrel_checks.drift.folder import Contents
from medrel_checks.drift.index import INDEX, Entry, Estimate, Index, Version, entry_of
from medrel_checks.drift.keys import rescored
from medrel_checks.drift.paired import counterpart_of
from medrel_checks.drift.snapshot import Snapshot, served_as
from medrel_checks.files import relative, writing_together
from medrel_checks.gates import Item
from medrel_checks.gates.figures import ALPHA
from medrel_checks.gates.result import Result
from medrel_checks.stats import STATISTICS
from medrel_checks.text import counted


def split_recordable(snapshots: Iterable[Snapshot]) -> tuple[list[Snapshot], list[str]]:
    """Return the snapshots that can serve as a baseline, and notes on why the others cannot."""
    fit, unfit = [], defaultdict(set)
    for snapshot in snapshots:
        if snapshot.unread:
            unfit["no qualified judge read every reply"].add(snapshot.header.gate)
        elif not snapshot.usable:
            unfit["too many replies were unusable"].add(snapshot.header.gate)
        elif snapshot.scored < snapshot.fewest:
            unfit["too few items were scored"].add(snapshot.header.gate)
        else:
            fit.append(snapshot)
    return fit, [f"Not recorded, as {why}: {', '.join(sorted(ids))}." for why, ids in unfit.items()]


def update_baseline(
    folder: Path,
    before: Contents,
    new: Sequence[Snapshot],
    version: Version,
    items: Sequence[Item],
    known_gates: Iterable[str],
    extension: BaselineExtension,
    slices: Sequence[str],
) -> list[str]:
    """Write the snapshots beside those that they do not replace, and say what changed."""
    notes = [f"Recorded {counted(len(new), 'snapshot')} in {relative(folder)}."]
    if before.files or before.damage:
        old, corrected = rescored(before.snapshots, items, "the old baseline")
        gates = extension.compare(old, new, items, slices).gates
        notes += [*_changes(before, old, new, gates), *corrected]
    index = asdict(_next_index(before, new, version, known_gates, items))
    with writing_together(folder) as draft:
        for snapshot in new:
            extension.save(snapshot, draft)
        (draft / INDEX).write_text(json.dumps(index, indent=1) + "\n", "utf-8", newline="")
        if INDEX in before.damage:
            shutil.copyfile(folder / INDEX, draft / f"{INDEX}.damaged")
            notes.append(f"The history in {INDEX} could not be read; it is in {INDEX}.damaged.")
    return notes


def _next_index(
    before: Contents,
    new: Sequence[Snapshot],
    version: Version,
    known_gates: Iterable[str],
    items: Sequence[Item],
) -> Index:
    written = {snapshot.file_name: entry_of(snapshot, version.run, items) for snapshot in new}
    # A damaged file is listed too, so that its loss is noticed.
    entries = {name: Entry(gate=name.partition("@")[0]) for name in before.damage if name != INDEX}
    entries |= {name: entry_of(found[0]) for name, found in before.files.items()}
    entries |= before.index.snapshots
    if entries.keys() - written.keys():
        # Part of it is as old as it was, and a gate that came since is no more expected than then.
        known_gates = before.index.known_gates
    history = before.index.versions
    if (old := before.snapshots) and not history:
        models = ", ".join(sorted({snapshot.header.model for snapshot in old}))
        history = (Version(model=models, served_models=served_as(old), figures=_figures(old)),)
    return Index(
        snapshots=dict(sorted((entries | written).items())),
        versions=(*history, replace(version, figures=_figures(new))),
        known_gates=tuple(sorted({*known_gates, *(snapshot.header.gate for snapshot in new)})),
    )


def _figures(snapshots: Iterable[Snapshot]) -> dict[str, Estimate]:
    return {snapshot.stem: _estimate(snapshot) for snapshot in snapshots}


def _estimate(snapshot: Snapshot) -> Estimate:
    scores = [outcome.values for outcome in snapshot.outcomes if outcome.score]
    statistic = STATISTICS.get(snapshot.header.statistic)
    if not statistic or not scores:
        return Estimate(None, len(scores))
    return Estimate(round(float(statistic.interval(scores, ALPHA).estimate), 4), len(scores))


def _changes(
    before: Contents, old: Sequence[Snapshot], new: Sequence[Snapshot], gates: Iterable[Result]
) -> Iterator[str]:
    """Yield lines on what the update accepts, given the drift `gates` between the versions."""
    compared = {gate.job_id: gate for gate in gates if gate.reason != "too_few"}
    date = before.index.date
    yield f"Against the baseline that it replaces{f', of {date[:10]}' if date else ''}:"
    several = len({(s.header.items, s.header.prompt) for s in new if s.header.items_source}) > 1
    for now in new:
        name, size = now.stem if several else now.header.gate, len(now.outcomes)
        was = next((s for s in old if s.stem == now.stem), None) or counterpart_of(now, old)
        if was is None:
            state = "damaged, so not compared" if now.file_name in before.damage else "new"
            yield f"  {name}: {state}, {_percent(now)} now, on {counted(size, 'item')}"
            continue
        sizes = counted(size, "item")
        if size != len(was.outcomes):
            direction = "SMALLER" if size < len(was.outcomes) else "larger"
            sizes = f"{direction}: {len(was.outcomes):,} items before, {size:,} now"
        gate = compared.get(replace(now.header.job_id, against="baseline"))
        change = gate.comparison if gate else None
        moves = f"{change.lost} lost, {change.gained} gained" if change else "too few in common"
        yield f"  {name}: {_percent(was)} before, {_percent(now)} now; {sizes}; {moves}"
    if red := dict.fromkeys(gate.id for gate in compared.values() if gate.red):
        yield f"Warning: against the old baseline this would have been red: {', '.join(red)}."
    names = served_as(old), served_as(new)
    if all(names) and names[0] != names[1]:
        yield f"Served as {', '.join(names[0])} before, and as {', '.join(names[1])} now."
    if kept := before.files.keys() - {snapshot.file_name for snapshot in new}:
        yield f"Kept as before: {counted(len(kept), 'other snapshot')}."


def _percent(snapshot: Snapshot) -> str:
    estimate = _estimate(snapshot).estimate
    return "no figure" if estimate is None else f"{estimate:.1%}"
