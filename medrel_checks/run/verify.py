"""Validation of the selected jobs before any call. Each function raises `UsageError`."""

import shlex
from collections.abc import Collection, Iterable, Sequence

from medrel_checks.drift.baseline import Baseline, check_items, how_to_record
from medrel_checks.errors import UsageError
from medrel_checks.gates import Gate
from medrel_checks.markers import MARKERS
from medrel_checks.run.jobs import Job, check_gate_names
from medrel_checks.run.plan import Plan
from medrel_checks.run.scope import is_new_cases
from medrel_checks.run.selection import requested_markers
from medrel_checks.run.settings import did_you_mean


def check_markers(expression: str, markers: Iterable[str]) -> None:
    """Refuse an unknown marker: given `-m "acuracy or nota"`, pytest would just run less."""
    known = {*MARKERS, *markers}
    for name in sorted(requested_markers(expression) - known):
        raise UsageError(
            f"-m names `{name}`, which holds no behaviour check{did_you_mean(name, known)}. "
            "A check of your own needs its file named, or listed in the setting `checks`."
        )


def verify(plan: Plan, selected: Sequence[Job], known: Collection[Gate]) -> None:
    settings = plan.settings
    check_gate_names(settings.limits, settings.waivers, {g.id for g in known} | plan.recorded_gates)
    if not selected:
        raise UsageError(
            "The selection holds no behaviour check. `pytest --markers` lists the names that -m "
            "takes."
        )
    if plan.update and not any(job.recording for job in selected):
        raise UsageError("--snapshot-update needs --baseline NAME, the name to record under.")
    for vet, name in dict.fromkeys((job.gate.vet, job.items) for job in selected):
        vet(plan.item_set(name))
    prompt_entries: dict[str, dict[str, object]] = {}
    for gate in known:
        prompt_entries.setdefault(gate.check, {}).update(gate.entries)
    for prompt in plan.prompts.values():
        prompt.check_rewordings(prompt_entries)
        for job in selected:
            prompt.for_check(job.check, job.gate.entries)
    sets = {job.items for job in selected}
    if settings.shots:
        _check_examples(plan, sets)
    for against, compared in plan.comparisons.items():
        _check_drift(plan, compared, [job for job in selected if job.against == against])
    if plan.baselines:
        _check_slices(plan, sets | plan.item_sets.keys())


def _check_examples(plan: Plan, sets: Iterable[str]) -> None:
    for name in sets:
        wanted, found = plan.settings.shots, len(plan.examples(plan.item_set(name)))
        if found < wanted:
            raise UsageError(
                f"--shots {wanted} needs as many worked examples outside {name}, and there "
                f"are {found}. Name a larger set in the setting `examples`."
            )


def _check_slices(plan: Plan, sets: Iterable[str]) -> None:
    items = [item for name in sets for item in plan.item_set(name).items]
    for column in plan.settings.slices:
        if column != "topic" and not any(item.column(column) for item in items):
            hint = did_you_mean(column, {tag for item in items for tag in item.tags})
            raise UsageError(f"The setting `slices` names `{column}`, which no item has{hint}.")


def _check_drift(plan: Plan, compared: Baseline, drifts: Sequence[Job]) -> None:
    """Refuse a run that was asked to compare and can compare nothing, as it would be green."""
    # Among several sets, or beside the default one, some serve none of the selected gates.
    drifts = [job for job in drifts if job.can_be_asked] or drifts
    # A new file of cases has nothing to drift from, and the case gates need no baseline.
    new = {name for name, each in plan.item_sets.items() if is_new_cases(each, [compared])}
    if new != plan.item_sets.keys() or any(job.old for job in drifts):
        drifts = [job for job in drifts if job.items not in new]
    chosen = {job.items for job in drifts} & plan.item_sets.keys()
    check_items(compared, map(plan.item_set, sorted(chosen)))
    # An upgrade that adds a gate must break no one's night.
    absent = [job for job in drifts if not job.old and not compared.predates(job.parent)]
    if any(job.old for job in drifts):
        absent = [job for job in absent if plan.settings.strict and job.can_be_recorded]
    if missing := dict.fromkeys(job.check for job in absent):
        selection = f"-m {shlex.quote(' or '.join(missing))} "
        raise UsageError(
            f"The baseline {compared.name!r} has no snapshot of {', '.join(missing)}. "
            + how_to_record(compared.name, plan.command, selection)
        )
