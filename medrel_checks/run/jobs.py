"""The jobs of a run: which there are, which are selected, and whether they can be measured."""

import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import get_args

from medrel_checks.checks import GATES
from medrel_checks.drift.baseline import Baseline, check_items, how_to_record
from medrel_checks.drift.paired import counterpart
from medrel_checks.drift.plain import applies, to_ask
from medrel_checks.drift.snapshot import Snapshot
from medrel_checks.errors import NotApplicable, UsageError
from medrel_checks.gates import Gate, Item, ItemSet, Scenario
from medrel_checks.gates.ids import MUST_PASS, PLAIN, Against, GateId, JobId, drift_ids, parse_id
from medrel_checks.gates.sample import suitable
from medrel_checks.markers import MARKERS
from medrel_checks.run.plan import Plan
from medrel_checks.run.selection import asked_for, wants_the_default
from medrel_checks.run.settings import did_you_mean
from medrel_checks.stats import MIN_ITEMS

_HOLD_COLUMNS = ("triage", "keyfacts", "rubric", "tools")
"""The checks that hold a scenario to what its own columns demand."""


@dataclass(frozen=True, kw_only=True)
class Job(JobId):
    """One verdict to reach; under pytest, one test. Its id is its gate's, or a drift gate's."""

    gate: Gate
    spec: str
    """What followed --model. `model` differs where one gate is measured on several fixtures."""
    fixture: str = ""
    """Tells the project's `model` fixtures apart, so that no two share a reply."""
    snapshot: bool = False
    """Its test holds the result against a snapshot of its own, which takes every item."""

    @property
    def leans_on(self) -> Against:
        """What it is compared with. A gate itself leans on the baseline."""
        return self.against or "baseline"

    @property
    def markers(self) -> list[str]:
        drift = ["drift", self.id] if self.drift else []
        # Whoever selects the plain question means the marked ones above all.
        plain = ["accuracy"] if self.gate.id == MUST_PASS else []
        return list(dict.fromkeys([self.gate.tier, self.gate.check, self.gate.id, *plain, *drift]))


def jobs_of(gate: Gate, plan: Plan) -> Iterator[Job]:
    sets = list(plan.item_sets)
    if gate.id == MUST_PASS:
        sets = [name for name in sets if _suited(gate, plan.item_set(name))]
    if gate.own_items:
        suited = [name for name in sets if _will_do(gate, plan.item_set(name))]
        yours = [] if gate.beside_yours else [n for n in sets if _has_cases(plan.item_set(n))]
        sets = suited or yours or [gate.own_items]
    drifts = (each for against in plan.comparisons for each in drift_ids(gate.id, against))
    ids = [GateId(parent=gate.id), *drifts]
    for model, items, prompt, each in product(plan.models, sets, plan.prompts, ids):
        if not each.kind or applies(each, plan.item_set(items).items, plan.settings.slices):
            yield Job(**vars(each), model=model, items=items, prompt=prompt, gate=gate, spec=model)


def _suited(gate: Gate, item_set: ItemSet) -> int:
    return sum(not gate.unsuited(item, item_set) for item in item_set.items)


def _has_cases(item_set: ItemSet) -> bool:
    return any(isinstance(item, Scenario) for item in item_set.items)


def by_case(job: Job, plan: Plan) -> bool:
    """Whether its gate is held case by case, and not to a rate."""
    gate, limited = job.gate, job.gate.id in plan.settings.limits
    return gate.scenarios and not limited and not gate.by_rate(plan.item_set(job.items))


def _will_do(gate: Gate, item_set: ItemSet) -> bool:
    """In place of the gate's own set. A team's scenarios each serve only some of the gates."""
    if gate.takes_naming:
        return _suited(gate, item_set) >= (1 if gate.scenarios else MIN_ITEMS)
    return _mostly_suits(gate, item_set)


def _mostly_suits(gate: Gate, item_set: ItemSet) -> bool:
    return 2 * _suited(gate, item_set) > len(item_set.items)


def snapshot_for(job: JobId, plan: Plan) -> Snapshot | None:
    compared = plan.comparisons.get(job.against or "baseline")
    snapshots = compared.snapshots if compared else ()
    hashes = {item.hash for item in plan.item_set(job.items).items} if snapshots else set()
    return counterpart(snapshots, job.parent, job.prompt, hashes)


def inapplicable(job: Job, plan: Plan) -> str | None:
    """Why the gate is not for this kind of product, if so."""
    gate = job.gate
    if not plan.models[job.spec].is_app:
        return "it is for apps, and a model keeps no sessions" if gate.apps == "only" else None
    if gate.apps == "never":
        return "it forges a reply, and an app gets only what a user could type"
    waits = gate.apps == "if_named" and {gate.check, gate.id}.isdisjoint(plan.named)
    if waits and not _on_given_scenarios(job, plan) and not snapshot_for(job, plan):
        return f"an app may not be built for its questions; if yours is, give -m {gate.check}"
    return None


def _on_given_scenarios(job: Job, plan: Plan) -> bool:
    """Whether it has scenarios to ask that the team gave, as against bundled ones."""
    given = plan.item_sets.get(job.items)
    return given is not None and any(
        isinstance(item, Scenario) and not job.gate.unsuited(item, given) for item in given.items
    )


def items_of(job: Job, plan: Plan, old: Snapshot | None) -> tuple[list[Item], Counter[str]]:
    """The items that the job can ask about, in sampling order, and why the others are left out."""
    if why := inapplicable(job, plan):
        raise NotApplicable(why)
    items, left_out = suitable(job.gate, plan.item_set(job.items), plan.seed)
    if not items:
        raise NotApplicable(f"no item of {job.items} suits it ({'; '.join(left_out)})")
    if job.drift:
        known = old.by_hash() if old and old.header.statistic == job.gate.statistic.name else {}
        common = [item for item in items if item.hash in known]
        if not common:
            raise NotApplicable(f"the {job.leans_on} has no snapshot of it")
        items, left_out = common, Counter({"not in the baseline": len(items) - len(common)})
    if old and job.gate.id == PLAIN:
        needed = to_ask(job, items, plan.settings.slices)
        if not needed:
            raise NotApplicable(f"the {job.leans_on} has too few of its items")
        if not plan.settings.full:
            items = needed
    return items, left_out


def capped(job: Job, items: list[Item], most: int | None) -> list[Item]:
    """The first --max-items, and any later must_pass item that the gate may have to hold."""
    holds = job.gate.scenarios or job.gate.id == PLAIN
    return [i for n, i in enumerate(items) if not most or n < most or (holds and i.must_pass)]


def narrowed(matching: Sequence[Job], expression: str, plan: Plan) -> list[Job]:
    """Of the jobs that a -m expression matches, those that it means."""
    if wants_the_default(expression):
        return by_default(matching, plan)
    # `-m drift` means the gates that were recorded, not each extended check besides.
    asked = {job.gate.id for job in matching if not job.drift}
    named = asked_for(expression)

    def meant(job: Job) -> bool:
        gate = job.gate
        wanted = gate.id in asked
        # `-m "not core"` names none of the built-in gates that cost more.
        if gate.takes_naming and gate == GATES.get(gate.id):
            wanted = wanted and not named.isdisjoint({gate.tier, gate.check, gate.id})
        return gate.tier == "core" or wanted or bool(snapshot_for(job, plan))

    return list(filter(meant, matching))


def by_default(jobs: Sequence[Job], plan: Plan) -> list[Job]:
    """The core checks, all that the baselines hold, and what holds a new file of cases.

    A baseline of conversations, doses or notes needs no core. Scenarios, transcripts or
    calculations alone, with no baseline to go by, get the gates that they suit.
    """
    baselines = list(filter(None, (plan.baseline, plan.reference)))
    held = {snapshot.header.gate for baseline in baselines for snapshot in baseline.snapshots}
    core = [job for job in jobs if job.gate.tier == "core"]
    # Any long question can be tried for recital, which says nothing of how it is answered.
    answered = (job for job in core if job.gate.check != "contamination")
    if not held and not any(can_be_asked(job, plan) for job in answered):
        return _made_for_the_sets(jobs, plan) or core
    others = [job for job in jobs if job.gate.tier != "core" and job.gate.id in held]
    named = any(job.gate.takes_naming for job in others)
    new = {name for name, its in plan.item_sets.items() if held and _new_cases(its, baselines)}
    others += [
        job
        for job in jobs
        if job.items in new and job.gate.check in _HOLD_COLUMNS and job.gate.id not in held
        if not job.drift and can_be_asked(job, plan)
    ]
    return others if named and held.isdisjoint(job.gate.id for job in core) else core + others


def _made_for_the_sets(jobs: Sequence[Job], plan: Plan) -> list[Job]:
    """The conversation gates that any given scenario suits, and doses or notes if most items do."""
    given = [j for j in jobs if j.gate.takes_naming and j.items in plan.item_sets]
    given = [job for job in given if can_be_asked(job, plan)]
    fits = {(j.gate.tier, j.items) for j in given if _mostly_suits(j.gate, plan.item_set(j.items))}

    def is_meant(job: Job) -> bool:
        if job.gate.tier == "conversation":
            return _on_given_scenarios(job, plan)
        return (job.gate.tier, job.items) in fits

    return list(filter(is_meant, given))


def _new_cases(item_set: ItemSet, baselines: Iterable[Baseline]) -> bool:
    """Whether it is a file of scenarios of which the baselines know none."""
    if not all(isinstance(item, Scenario) for item in item_set.items):
        return False
    known = {o.hash for baseline in baselines for s in baseline.snapshots for o in s.outcomes}
    return known.isdisjoint(item.hash for item in item_set.items)


def check_markers(expression: str, markers: Iterable[str]) -> None:
    """In `-m "acuracy or nota"`, pytest would just run less."""
    known = {*MARKERS, *markers}
    for name in sorted(asked_for(expression) - known):
        raise UsageError(
            f"-m names `{name}`, which holds no behaviour check{did_you_mean(name, known)}. "
            "A check of your own needs its file named, or listed in the setting `checks`."
        )


def verify(plan: Plan, selected: Sequence[Job], known: Collection[Gate]) -> None:
    """Raise for whatever is wrong with the selection, before any call."""
    recorded = (s.header.gate for b in (plan.baseline, plan.reference) if b for s in b.snapshots)
    names = [*(gate.id for gate in known), *recorded]
    check_gate_names(plan.settings.limits, plan.settings.waivers, names)
    if not selected:
        raise UsageError(
            "The selection holds no behaviour check. `pytest --markers` lists the names that -m "
            "takes."
        )
    if plan.update and not plan.baseline and not any(job.snapshot for job in selected):
        raise UsageError("--snapshot-update needs --baseline NAME, the name to record under.")
    for vet, name in dict.fromkeys((job.gate.vet, job.items) for job in selected):
        vet(plan.item_set(name))
    brought: dict[str, dict[str, object]] = {}
    for gate in known:
        brought.setdefault(gate.check, {}).update(gate.entries)
    for prompt in plan.prompts.values():
        prompt.check_rewordings(brought)
        for job in selected:
            prompt.for_check(job.gate.check, job.gate.entries)
    for name in {job.items for job in selected} if plan.settings.shots else ():
        _check_examples(plan, plan.item_set(name))
    for against, compared in plan.comparisons.items():
        _check_drift(plan, compared, [job for job in selected if job.against == against])
    names = sorted({*plan.item_sets, *(job.items for job in selected)})
    items = [item for name in names for item in plan.item_set(name).items]
    for column in plan.settings.slices if plan.comparisons or plan.recording else ():
        if column != "topic" and not any(item.column(column) for item in items):
            tags = {tag for item in items for tag in item.tags}
            hint = did_you_mean(column, tags)
            raise UsageError(f"The setting `slices` names `{column}`, which no item has{hint}.")


def _check_examples(plan: Plan, item_set: ItemSet) -> None:
    wanted, found = plan.settings.shots, len(plan.examples(item_set))
    if found < wanted:
        raise UsageError(
            f"--shots {wanted} needs as many worked examples outside {item_set.name}, and there "
            f"are {found}. Name a larger set in the setting `examples`."
        )


def _check_drift(plan: Plan, compared: Baseline, drifts: Sequence[Job]) -> None:
    """A run that was asked to compare, and can compare nothing, must not be green."""
    # Among several sets, or beside the default one, some serve none of the selected gates.
    drifts = [job for job in drifts if can_be_asked(job, plan)] or drifts
    # A new file of cases has nothing to drift from, and the case gates need no baseline.
    new = {name for name, item_set in plan.item_sets.items() if _new_cases(item_set, [compared])}
    if new != plan.item_sets.keys() or any(snapshot_for(job, plan) for job in drifts):
        drifts = [job for job in drifts if job.items not in new]
    chosen = {job.items for job in drifts} & plan.item_sets.keys()
    check_items(compared, map(plan.item_set, sorted(chosen)))
    # An upgrade that adds a gate must break no one's night.
    expected = (job for job in drifts if not compared.predates(job.gate.id))
    absent = [job for job in expected if not snapshot_for(job, plan)]
    if any(snapshot_for(job, plan) for job in drifts):
        absent = [job for job in absent if plan.settings.strict and can_be_recorded(job, plan)]
    if missing := dict.fromkeys(job.gate.check for job in absent):
        selection = f"-m {shlex.quote(' or '.join(missing))} "
        raise UsageError(
            f"The baseline {compared.name!r} has no snapshot of {', '.join(missing)}. "
            + how_to_record(compared.name, plan.command, selection)
        )


def can_be_asked(job: Job, plan: Plan) -> bool:
    gate, item_set = job.gate, plan.item_set(job.items)
    suited = any(not gate.unsuited(item, item_set) for item in item_set.items)
    return suited and not inapplicable(job, plan)


def can_be_recorded(job: Job, plan: Plan) -> bool:
    suited = len(suitable(job.gate, plan.item_set(job.items), plan.seed)[0])
    return suited >= MIN_ITEMS and not job.gate.skip_if_few and not inapplicable(job, plan)


def rank(gate: GateId) -> tuple[int, str, bool, str]:
    """The documented order of gates, each followed by its drift gates."""
    place = list(GATES).index(gate.parent) if gate.parent in GATES else len(GATES)
    return place, gate.parent, gate.drift, gate.id


def check_gate_names(limits: Iterable[str], waivers: Iterable[str], gates: Iterable[str]) -> None:
    """A misspelt limit or waiver must not leave the default in force unnoticed."""
    known = set(gates)
    known |= {each.id for gate in known for to in get_args(Against) for each in drift_ids(gate, to)}
    for kind, names in (("limit", limits), ("waiver", waivers)):
        for name in sorted(set(names) - known):
            if name.endswith(".must_pass"):
                raise UsageError(
                    f"A {kind} names `{name}`, which is now `{name}.held`. Rename it, and give "
                    f"`{MUST_PASS}` one too: that holds each marked question, baseline or not."
                )
            raise UsageError(
                f"A {kind} names `{name}`, which is no gate{did_you_mean(name, known)}."
            )


def rerun(job: Job, plan: Plan, run: str, narrowing: Sequence[str]) -> str:
    """Judges this job again from the run's stored replies, with what differs from the defaults.

    `narrowing` is the run's paths and -k.
    It names no endpoint, which may hold a credential; --offline keeps it from calling another.
    """
    settings = plan.settings
    half = " and drift" if job.drift else " and not drift" if plan.comparisons else ""
    parts = [*narrowing, "-m", job.gate.check + half]
    parts += ["--model", job.spec, "--items", plan.item_set(job.items).source]
    if len(plan.prompts) > 1 or job.prompt != "direct":
        parts += ["--prompt", plan.prompts[job.prompt].source]
    # -m takes the whole check, and under another limit a gate may need replies that are not stored.
    for name, limit in settings.limits.items():
        if parse_id(name).check == job.gate.check:
            parts += ["--limit", f"{name}={limit:g}"]
    for against, compared in plan.comparisons.items():
        parts += [f"--{against}", compared.name]
    if plan.judge:
        parts += ["--judge", plan.judge.name]
    if settings.system_file:
        parts += ["--system-file", settings.system_file]
    elif settings.system is not None:
        parts += ["--system", settings.system]
    if settings.shots:
        parts += ["--shots", str(settings.shots)]
    if settings.max_items:
        parts += ["--max-items", str(settings.max_items)]
    parts += [
        flag
        for flag, on in (("--full", settings.full or plan.recording), ("--strict", settings.strict))
        if on
    ]
    if Path(settings.report_dir).resolve() != (settings.root / "reports").resolve():
        parts += ["--report-dir", settings.report_dir]
    return f"{plan.command} {shlex.join([*parts, '--reuse', run, '--offline'])}"
