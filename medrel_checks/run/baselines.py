"""Recording a baseline at the end of a run, and notes on those that it was compared with."""

import shlex
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from medrel_checks.drift.baseline import QUIET_FROM, mixture_warning, size_warning
from medrel_checks.drift.folder import damage_message, read_folder
from medrel_checks.drift.index import Version
from medrel_checks.drift.snapshot import Snapshot, served_as
from medrel_checks.drift.update import update_baseline
from medrel_checks.drift.versions import what_changed
from medrel_checks.files import file_name, relative
from medrel_checks.gates.result import Result
from medrel_checks.gates.sample import suitable
from medrel_checks.registry import known_gates
from medrel_checks.run.archive import OUTCOMES
from medrel_checks.run.plan import Plan


def comparison_notes(plan: Plan, results: Sequence[Result], run: Path) -> Iterator[str]:
    for against, baseline in plan.comparisons.items():
        what, old = f"the {against}", baseline.snapshots
        yield from baseline.notes
        yield from size_warning(old, partial(_covers_large_set, plan, results), what)
        several = len({result.model for result in results}) > 1
        for model in sorted({r.model for r in results if r.red and r.against == against}):
            new = run / OUTCOMES / file_name(model) if several else run
            command = shlex.join(["medrel", "diff", baseline.name, str(relative(new))])
            yield f"To read what moved since {what}, old beside new: {command}"


def changes(plan: Plan, snapshots: Sequence[Snapshot]) -> dict[str, dict[str, str]]:
    names = {snapshot.header.items for snapshot in snapshots} if plan.comparisons else ()
    items = {item.hash for name in names for item in plan.item_set(name).items}
    build = plan.settings.build
    return {
        against: found
        for against, baseline in plan.comparisons.items()
        if (found := what_changed(baseline.snapshots, snapshots, items, (baseline.build, build)))
    }


def record_baseline(
    plan: Plan, results: Sequence[Result], snapshots: Sequence[Snapshot], run: str, date: str
) -> list[str]:
    """Write the snapshots to the baseline, and return notes on what has changed."""
    assert plan.baseline
    name, folder, settings = plan.baseline.name, plan.baseline.update, plan.settings
    assert folder
    version = Version(
        date=date,
        run=run,
        reused=plan.reused.resolve().name if plan.reused else None,
        model=snapshots[0].header.model,
        served_models=served_as(snapshots),
        build=settings.build,
        note=settings.note,
    )
    items = [item for used in {r.items for r in results} for item in plan.item_set(used).items]
    before = read_folder(folder)
    notes = update_baseline(
        folder, before, snapshots, version, items, known_gates(), plan.extension(), settings.slices
    )
    after = read_folder(folder)
    if after.damage:
        mend = damage_message(after, name, plan.command)
        notes += f"Warning: the baseline cannot be used yet. {mend}".splitlines()
    notes += mixture_warning(sorted(after.snapshots, key=lambda s: s.header.model == version.model))
    is_large = partial(_covers_large_set, plan, results)
    return notes + size_warning(after.snapshots, is_large, "the baseline")


def _covers_large_set(plan: Plan, results: Sequence[Result], snapshot: Snapshot) -> bool:
    header, sets = snapshot.header, plan.item_sets
    item_set = sets.get(header.items) or max(sets.values(), key=lambda s: len(s.items))
    if gate := known_gates().get(header.gate):
        suited = len(suitable(gate, item_set, 0)[0])
    else:
        own = [r for r in results if (r.id, r.items) == (header.gate, item_set.name)]
        suited = len(item_set.items) - sum(own[0].sample.left_out.values()) if own else 0
    # A few items may have been added since.
    return len(item_set.items) >= QUIET_FROM and len(snapshot.outcomes) >= 0.9 * suited
