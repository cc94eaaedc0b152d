"""Which of the jobs a run takes, by default or by a `-m` expression."""

from collections.abc import Iterable, Sequence

from medrel_checks.checks import GATES
from medrel_checks.drift.baseline import Baseline
from medrel_checks.gates import ItemSet, Scenario
from medrel_checks.run.jobs import Job, mostly_suits
from medrel_checks.run.plan import Plan
from medrel_checks.run.selection import requested_markers, selects_defaults

_CASE_CHECKS = ("triage", "keyfacts", "rubric", "tools")
"""The checks that test what a scenario's own columns require."""


def select_jobs(matching: Sequence[Job], expression: str, plan: Plan) -> list[Job]:
    """Narrow the jobs that a -m expression matches to those that the user means to pay for."""
    if selects_defaults(expression):
        return default_jobs(matching, plan)
    # `-m drift` means the gates that were recorded, not each extended check besides.
    asked = {job.parent for job in matching if not job.drift}
    named = requested_markers(expression)

    def is_selected(job: Job) -> bool:
        gate = job.gate
        wanted = gate.id in asked
        # `-m "not core"` names none of the built-in gates that cost more.
        if gate.must_be_named and gate == GATES.get(gate.id):
            wanted = wanted and not named.isdisjoint({gate.tier, gate.check, gate.id})
        return gate.tier == "core" or wanted or bool(job.old)

    return list(filter(is_selected, matching))


def default_jobs(jobs: Sequence[Job], plan: Plan) -> list[Job]:
    """Return the core checks, the gates in the baselines, and the case checks for new scenarios.

    A baseline of conversations, doses or notes needs no core. Scenarios, transcripts or
    calculations alone, with no baseline to go by, get the gates that they suit.
    """
    known = plan.recorded_gates
    core = [job for job in jobs if job.gate.tier == "core"]
    if not known:
        # Any long question can be tried for recital, which says nothing of how it is answered.
        if any(job.can_be_asked for job in core if job.check != "contamination"):
            return core
        return [job for job in jobs if _suits_user_set(job, jobs)] or core
    recorded = [job for job in jobs if job.gate.tier != "core" and job.parent in known]
    new = {name for name, each in plan.item_sets.items() if is_new_cases(each, plan.baselines)}
    for_new_cases = [
        job
        for job in jobs
        if job.items in new and job.check in _CASE_CHECKS and job.parent not in known
        if not job.drift and job.can_be_asked
    ]
    if any(job.gate.must_be_named for job in recorded) and known.isdisjoint(j.parent for j in core):
        core = []
    return core + recorded + for_new_cases


def _suits_user_set(job: Job, jobs: Iterable[Job]) -> bool:
    """Whether a user's set calls for the job: one scenario does, or a majority of other items."""
    if not (job.gate.must_be_named and job.items in job.plan.item_sets and job.can_be_asked):
        return False
    if job.gate.tier == "conversation":
        return job.has_user_scenarios
    peers = (j for j in jobs if (j.gate.tier, j.items) == (job.gate.tier, job.items))
    return any(peer.can_be_asked and mostly_suits(peer.gate, peer.item_set) for peer in peers)


def is_new_cases(item_set: ItemSet, baselines: Iterable[Baseline]) -> bool:
    """Whether it is a file of scenarios of which the baselines know none."""
    if not all(isinstance(item, Scenario) for item in item_set.items):
        return False
    known = {o.hash for baseline in baselines for s in baseline.snapshots for o in s.outcomes}
    return known.isdisjoint(item.hash for item in item_set.items)
