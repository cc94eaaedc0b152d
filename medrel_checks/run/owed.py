"""What a run must measure to be green: each selected gate, must_pass item and baseline gate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from medrel_checks.drift import gaps
from medrel_checks.drift.baseline import Baseline
from medrel_checks.drift.gaps import Gap, must_pass_item
from medrel_checks.drift.snapshot import Snapshot
from medrel_checks.errors import UsageError
from medrel_checks.gates import Item
from medrel_checks.gates.ids import MUST_PASS, GateId, JobId
from medrel_checks.gates.result import Result, Unmeasured
from medrel_checks.run.jobs import Job, has_scenarios
from medrel_checks.run.plan import Plan
from medrel_checks.run.scope import default_jobs
from medrel_checks.run.selection import Narrowing

_MIN_KEPT_SHARE = 0.9
"""The share of a snapshot's items that must still be in the question sets."""
_BLOCKED = "the server failed or filtered a request, so a gate could not hold the model to it"
_UNCHECKED = (
    "no gate held the model to it. It needs an urgency, a key fact or options to choose from, "
    "and a selected gate that scores it"
)


@dataclass(frozen=True)
class Owed:
    """What a run must measure. It is plain data, as only xdist workers know what was selected."""

    jobs: tuple[JobId, ...]
    must_pass: dict[str, str]
    """The ids of the must_pass items, by their hashes."""
    case_gates: tuple[str, ...]
    """The selected gates that one missed must_pass item turns red."""
    gaps: tuple[Gap, ...]
    """The gaps that are known before any call, which no answer can fill."""
    narrowing: str
    left_out: tuple[Gap, ...]
    """What would be owed, but for the narrowing."""


def find_owed(
    plan: Plan, offered: Sequence[Job], selected: Sequence[Job], narrowing: Narrowing
) -> Owed:
    """Work out what the run must measure. `offered` has the jobs of every gate that was found."""
    chosen = {job.id for job in selected}
    parents = {job.parent for job in selected}
    usual = [job for job in default_jobs(offered, plan) if job.can_be_asked]
    left_out = [j.id if j.parent in parents else j.parent for j in usual if j.id not in chosen]
    left_out += _unasked_sets(plan, offered, selected, narrowing)
    must_pass = {}
    for name, item_set in plan.item_sets.items():
        for item in (item for item in item_set.items if item.must_pass):
            if narrowing and chosen.isdisjoint(_gates_checking(item, name, offered)):
                left_out.append(must_pass_item(item.id))
            else:
                must_pass[item.hash] = item.id
    found = [gap for job in selected if (gap := _unasked_cases(job))]
    items = [item for item_set in plan.item_sets.values() for item in item_set.items]
    for against, baseline in plan.comparisons.items():
        for job in selected:
            if job.against == against and _may_be_missing(job, baseline):
                found.append(Gap(job.id, f"{gaps.UNLISTED} {plan.how_to_record(job)}"))
        for old in gaps.owed_snapshots(baseline.snapshots):
            gate = GateId(parent=old.header.gate, against=against)
            for name in gaps.unmarked(baseline, old, items) if gate.parent in parents else ():
                how = plan.how_to_record(gate)
                found.append(Gap(must_pass_item(name), f"{gaps.UNMARKED} {how}"))
            known = any(job.parent == gate.parent for job in offered)
            markers = "drift", gate.check, gate.parent, gate.id
            if gate.id not in chosen and (known or not narrowing.takes(markers)):
                left_out += [] if gate.parent in parents else [gate.parent]
            elif why := _why_uncovered(baseline, old, [j for j in selected if j.id == gate.id]):
                found.append(Gap(gate.id, f"the {against} holds it, but {why}"))
    return Owed(
        jobs=tuple(replace(job.job_id, model=job.spec) for job in selected),
        must_pass=must_pass,
        case_gates=tuple({job.id: None for job in selected if _checks_each_case(job)}),
        gaps=tuple(found),
        narrowing=str(narrowing),
        left_out=tuple(Gap(what, f"left out by {narrowing}") for what in dict.fromkeys(left_out)),
    )


def _checks_each_case(job: Job) -> bool:
    if job.drift:
        return job.by_case and job.id not in job.plan.settings.limits
    return job.gate.scenarios


def _unasked_cases(job: Job) -> Gap | None:
    """Return a gap if --max-items cuts a case gate short: an unasked case may be the miss."""
    cases = job.suitable[0] if job.by_case and job.can_be_asked else []
    if unasked := len(cases) - len(job.cap_items(cases)):
        why = f"--max-items leaves {unasked:,} of its {len(cases):,} cases unasked"
        return Gap(job.parent, f"{why}. Leave it out, or set a limit to hold the gate to a rate")
    return None


def _gates_checking(item: Item, name: str, offered: Sequence[Job]) -> set[str]:
    """Return the ids of the gates that check a must_pass item, or of all gates if none does."""
    holders = (job for job in offered if job.items == name and _checks_each_case(job))
    suited = {job.id for job in holders if job.suits(item) and not job.why_inapplicable}
    return suited or {job.id for job in offered}


def _unasked_sets(
    plan: Plan, offered: Sequence[Job], selected: Sequence[Job], narrowing: Narrowing
) -> list[str]:
    """Return the user's sets that the narrowing leaves out. Raises for any other unasked set."""
    asked = {job.items for job in selected if job.can_be_asked}
    if not asked or not plan.settings.items:
        return []
    unasked = {name: each for name, each in plan.item_sets.items() if name not in asked}
    for name, item_set in unasked.items():
        checks = {job.check for job in offered if job.items == name and job.can_be_asked}
        swapped = has_scenarios(item_set) and asked.isdisjoint(plan.item_sets)
        if swapped or not narrowing or not (checks or narrowing.others):
            hint = f"Select one that does, such as -m {min(checks)}" if checks else ""
            raise UsageError(
                f"Nothing of {item_set.source} would be asked, as no selected gate takes its "
                f"items. {hint or 'See how it was read with `medrel items`'}, or leave it out."
            )
    return list(unasked)


def _may_be_missing(job: Job, baseline: Baseline) -> bool:
    """Whether a baseline with no list of its files may have lost some of this job's snapshot."""
    if baseline.listed or job.kind or baseline.predates(job.parent):
        return False
    if job.old:
        return gaps.may_lack_rows(job.old, {item.hash: item.id for item in job.suitable[0]})
    return job.can_be_recorded


def _why_uncovered(baseline: Baseline, old: Snapshot, jobs: Sequence[Job]) -> str | None:
    """Return why these jobs cannot ask what the snapshot holds, or None if they can."""
    if not jobs:
        return "its check was not found. List its file in the setting `checks`"
    hashes = {item.hash for job in jobs for item in job.item_set.items}
    kept = len(hashes & old.by_hash().keys())
    if kept >= _MIN_KEPT_SHARE * len(old.outcomes):
        return None
    return (
        f"this run has only {kept:,} of its {len(old.outcomes):,} items of {old.header.items}. "
        f"Give --items that has them, or record {baseline.name} again and drop its old files"
    )


def missing_verdicts(owed: Owed, entries: Sequence[Result | Unmeasured]) -> Iterator[Gap]:
    """Yield a gap for each selected gate that applies and has no verdict."""
    for job in owed.jobs:
        matching = [e for e in entries if _belongs_to(e, job.model, job.prompt) and e.id == job.id]
        matching = [entry for entry in matching if entry.items == job.items]
        if not matching:
            yield Gap(job.id, "it was selected, but its test did not run")
        for entry in matching:
            if isinstance(entry, Unmeasured) and not entry.skipped:
                yield Gap(job.id, entry.reason)


def missing_comparisons(plan: Plan, entries: Sequence[Result | Unmeasured]) -> Iterator[Gap]:
    """Yield a gap for each gate that a baseline holds, but that was skipped or not compared."""
    for entry in entries:
        against = entry.against or "baseline"
        if not (old := plan.snapshot_for(entry)):
            continue
        if isinstance(entry, Unmeasured):
            if entry.skipped and not entry.kind and entry.parent != MUST_PASS:
                yield Gap(entry.id, f"the {against} holds it, but it was skipped: {entry.reason}")
        elif entry.drift and (why := gaps.ungated(entry, old)):
            yield Gap(entry.id, f"{why}. {plan.how_to_record(entry)}")


def unchecked_must_pass(
    owed: Owed, plan: Plan, results: Sequence[Result], snapshots: Sequence[Snapshot]
) -> Iterator[Gap]:
    """Yield a gap for each must_pass item that a model could miss with no gate turning red."""
    by_job = {snapshot.header.job_id: snapshot for snapshot in snapshots}
    for model, prompt in product(plan.models, plan.prompts) if owed.must_pass else ():
        checked, blocked = set[str](), set[str]()
        for result in (result for result in results if _belongs_to(result, model, prompt)):
            if result.id in owed.case_gates:
                now = by_job[replace(result.job_id, against=None)]
                checked |= _items_checked_by(result, now)
                blocked |= {o.hash for o in now.outcomes if o.blocked and not o.score}
        for item, name in owed.must_pass.items():
            if item in blocked or item not in checked:
                yield Gap(must_pass_item(name), _BLOCKED if item in blocked else _UNCHECKED)


def _items_checked_by(result: Result, now: Snapshot) -> set[str]:
    scored = [outcome for outcome in now.outcomes if outcome.score and not outcome.unread]
    if result.drift:  # A drift gate accepts a miss that the baseline has too.
        best = (now.header.good == "high",)
        scored = [o for o in scored if o.values == best or o.excuse or o.item in result.failing]
    return {outcome.hash for outcome in scored}


def _belongs_to(entry: JobId, model: str, prompt: str) -> bool:
    """Whether the entry is for this model and prompt. A fixture answers as `model[fixture]`."""
    return entry.prompt == prompt and (entry.model == model or entry.model.startswith(f"{model}["))
