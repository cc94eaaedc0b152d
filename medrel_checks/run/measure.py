"""One job, from sampling to its result and example."""

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from pydantic import TypeAdapter

from medrel_checks.answers import READER_VERSION
from medrel_checks.drift.paired import Drift, common_items_note
from medrel_checks.drift.snapshot import Header, Snapshot
from medrel_checks.engine import Engine, Exchange, Store
from medrel_checks.gates import Figure, Item, Outcome
from medrel_checks.gates.example import example
from medrel_checks.gates.result import Example, Result, decided, failing
from medrel_checks.gates.sample import Ahead, Rule, sample
from medrel_checks.gates.setup import Send, Setup
from medrel_checks.items import digest, examples_for
from medrel_checks.models import Model, ModelSpec, Request
from medrel_checks.models.similarity import similarity
from medrel_checks.perturb.space import Pools
from medrel_checks.run.jobs import Job, items_of, snapshot_for
from medrel_checks.run.plan import Plan
from medrel_checks.run.settings import to_root
from medrel_checks.stats import Decision, Limit, Look, decide, looks


@dataclass(frozen=True)
class Measured:
    result: Result
    snapshot: Snapshot


@dataclass(frozen=True)
class Override:
    """An object that answers in place of the model that the job names."""

    model: Model
    fixture: str | None = None
    """For a `model` fixture's value: the name that its replies are stored under."""


async def measure(
    job: Job, plan: Plan, engine: Engine, store: Store, override: Override | None
) -> Measured:
    named = own = plan.models[job.spec]
    if override and override.fixture:
        # Still the named model to the budget, since the fixture may only wrap it.
        parameters = named.parameters | {"fixture": override.fixture}
        own = named.model_copy(update={"parameters": parameters})

    def send(spec: ModelSpec, request: Request, optional: bool = False) -> Awaitable[Exchange]:
        if override and spec is named:
            return engine.ask(own, request, model=override.model, optional=optional)
        return engine.ask(spec, request, optional=optional)

    def agree(name: str, pool: Any) -> Any:
        # A store may hold one pool for all gates, and offline only that pool's prompts can serve.
        common = store.recall(f"pool/{name}") if plan.settings.offline else None
        return store.remember(f"pool/{job.gate.id}/{name}", common or pool)

    old = snapshot_for(job, plan)
    items, left_out = items_of(job, plan, old)
    sparing = setup_of(job, plan, old, items, partial(send, optional=True), agree)
    work = _Work(job, plan, engine, store, setup_of(job, plan, old, items, send, agree), sparing)
    if old and job.drift:
        measured = await work.against_baseline(old, len(items), left_out)
    else:
        measured = await work.against_limit(left_out)
    result = measured.result
    if result.red and result.failing:
        result = replace(result, example=await work.example(result, old))
    if override and override.fixture:
        note = f"Answered through the project's `model` fixture ({override.fixture})."
        result = replace(result, notes=(*result.notes, note))
    return replace(measured, result=result)


def setup_of(
    job: Job,
    plan: Plan,
    old: Snapshot | None,
    items: list[Item],
    send: Callable[[ModelSpec, Request], Awaitable[Exchange]],
    agree: Callable[[str, Any], Any],
) -> Setup:
    settings, item_set = plan.settings, plan.item_set(job.items)

    def to(spec: ModelSpec) -> Send:
        def sending(request: Request) -> Awaitable[Exchange]:
            # Naming the usual temperature is the same request, and must not be paid for again.
            usual = request.temperature == spec.parameters.get("temperature", 0)
            return send(spec, replace(request, temperature=None) if usual else request)

        return sending

    return Setup(
        to(plan.models[job.spec]),
        item_set,
        plan.prompts[job.prompt].for_check(job.gate.check, job.gate.entries),
        # The baseline's seed and pools give the candidate exactly the baseline's questions.
        old.header.seed if old and job.drift else plan.seed,
        Pools(old.header.pools if old else {}, agree),
        items[: settings.max_items],
        plan.recording or job.snapshot,
        to(plan.judge) if plan.judge else None,
        partial(similarity, settings.similarity) if settings.similarity else None,
        lambda: settings.load_items(settings.examples or examples_for(item_set)).items,
    )


@dataclass(frozen=True)
class _Work:
    job: Job
    plan: Plan
    engine: Engine
    store: Store
    setup: Setup
    sparing: Setup
    """For calls that the verdict can do without."""

    async def against_limit(self, left_out: Counter[str]) -> Measured:
        gate, settings, item_set = self.job.gate, self.plan.settings, self.setup.item_set
        default = gate.limit_on(item_set) if gate.limit_on else gate.limit.value
        limit = Limit(settings.limits.get(gate.id, default), gate.limit.good)

        def rule(outcomes: Sequence[Outcome], look: Look) -> Decision:
            scores = [outcome.values for outcome in outcomes if outcome.score]
            return decide(gate.statistic, scores, [o.unusable for o in outcomes], limit, look)

        snapshot, decision = await self._sample(rule)
        outcomes = snapshot.outcomes
        scored = [outcome for outcome in outcomes if outcome.score]
        details = list(gate.details(scored, item_set)) if scored else []
        if scored and decision.verdict != "fail" and (doubt := gate.doubt(scored)):
            decision = replace(decision, verdict="inconclusive", more_items=None)
            details.insert(0, doubt)
        if decision.cause == "unusable":
            against = [outcome for outcome in outcomes if outcome.unusable]
        else:
            against = failing(gate.statistic, limit.good, scored)
        result = Result(
            **vars(self.job.job_id),
            **decided(decision, outcomes, strict=settings.strict),
            failure=gate.failure,
            statistic=gate.statistic.name,
            left_out=dict(left_out + Counter(o.left_out for o in outcomes if o.left_out)),
            figures=tuple(detail for detail in details if isinstance(detail, Figure)),
            notes=tuple(detail for detail in details if isinstance(detail, str)),
            failing=tuple(outcome.item for outcome in against),
            waiver=settings.waivers.get(gate.id),
        )
        return Measured(result, snapshot)

    async def against_baseline(
        self, old: Snapshot, common: int, left_out: Counter[str]
    ) -> Measured:
        settings = self.plan.settings
        drift = Drift(self.job.id, old, settings.limits)
        snapshot, decision = await self._sample(drift.decide)
        waiver = settings.waivers.get(drift.id)
        result = drift.result(snapshot, decision, strict=settings.strict, waiver=waiver)
        note = common_items_note(common, len(old.outcomes), common + left_out.total())
        return Measured(replace(result, notes=(*result.notes, *note)), snapshot)

    async def _sample(self, rule: Rule) -> tuple[Snapshot, Decision]:
        gate, plan, setup = self.job.gate, self.plan, self.setup
        settings = plan.settings
        schedule = looks(len(setup.items), full=settings.full or setup.recording)
        window = 2 * settings.concurrency
        # A call made ahead can prove needless, which neither a budget nor a rerun may pay for.
        frugal = settings.reuse or settings.max_calls is not None or settings.max_cost is not None
        ahead = None if frugal else Ahead(lambda: self.engine.idle, self.sparing)
        outcomes, decision = await sample(gate, setup, schedule, rule, window, ahead)
        chosen = self.job.items in plan.item_sets
        header = Header(
            gate=gate.id,
            model=self.job.model,
            served_models=tuple(sorted(setup.served)),
            items=self.job.items,
            items_source=to_root(setup.item_set.source, settings.root) if chosen else None,
            prompt=self.job.prompt,
            prompt_source=to_root(setup.prompt.source, settings.root),
            seed=setup.seed,
            statistic=gate.statistic.name,
            good=gate.limit.good,
            drift_limit=gate.drift_limit,
            reader=READER_VERSION,
            judge=plan.judge.name if plan.judge else None,
            templates=setup.prompt.hashes,
            pools=dict(sorted(setup.pools.used.items())),
        )
        return Snapshot(header, tuple(outcomes)), decision

    async def example(self, result: Result, old: Snapshot | None) -> Example:
        job, setup, store = self.job, self.sparing, self.store
        # Hypothesis may search in another order next time, and a rerun is promised no new calls.
        fixture = [job.fixture] if job.fixture else []
        about = vars(job.job_id), setup.prompt.hashes, setup.seed, result.failing, *fixture
        name = f"example/{digest(*about)}"
        if known := store.recall(name):
            return TypeAdapter(Example).validate_python(known)
        by_id = {item.id: item for item in setup.item_set.items}
        items = [by_id[item] for item in result.failing]
        shown = await example(job.gate, setup, items, shrunk=not (result.cause or job.drift))
        if old and job.drift:
            item = by_id[shown.item]
            before = ("in the baseline", old.by_hash()[item.hash].chosen(item))
            return replace(shown, replies=(before, *shown.replies))
        if shown.confirmed is not None:
            store.remember(name, asdict(shown))
        return shown
