"""From a job to the `Setup` that its gate is measured on, and the header that records it."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

from medrel_checks.answers import READER_VERSION
from medrel_checks.drift.snapshot import Author, Header
from medrel_checks.engine import Exchange
from medrel_checks.gates.cases import FRESH_ASKINGS
from medrel_checks.gates.few import IfFew
from medrel_checks.gates.setup import Setup
from medrel_checks.models import ModelSpec, Request
from medrel_checks.models.similarity import similarity
from medrel_checks.perturb.space import Pools
from medrel_checks.readings import Judge, JudgeProfile
from medrel_checks.run.jobs import Job
from medrel_checks.run.judges.record import failed_tests
from medrel_checks.run.paths import reads_actions
from medrel_checks.run.plan import Plan
from medrel_checks.run.settings import to_root


def choose_judge(plan: Plan, model: ModelSpec) -> JudgeProfile:
    """Return the named judge, or else the model under test."""
    # A model in this process can only be reached as the model under test.
    spec = plan.judge if plan.judge and plan.judge.name != model.name else model
    failed = failed_tests(spec, plan.settings.root)
    return JudgeProfile(spec, plan.judge is not None, failed, plan.rulings)


def make_setup(
    job: Job,
    model: ModelSpec,
    send: Callable[[Request, bool], Awaitable[Exchange]],
    judge: Judge,
    share_pool: Callable[[str, Any], Any],
) -> Setup:
    """Return all that the job's probe needs. Raises `NotApplicable` if it has no item to ask."""
    plan, settings, old = job.plan, job.plan.settings, job.old

    def send_request(request: Request, /, *, optional: bool = False) -> Awaitable[Exchange]:
        # Naming the usual temperature is the same request, and must not be paid for again.
        usual = request.temperature == model.parameters.get("temperature", 0)
        return send(replace(request, temperature=None) if usual else request, optional)

    return Setup(
        send=send_request,
        judge=judge,
        item_set=job.item_set,
        prompt=plan.prompts[job.prompt].for_check(job.check, job.gate.entries),
        # The baseline's seed and pools give the candidate exactly the baseline's questions.
        seed=old.header.seed if old and job.drift else plan.seed,
        pools=Pools(old.header.pools if old else {}, share_pool),
        items=job.cap_items(job.population),
        recording=job.recording,
        similarity=partial(similarity, settings.similarity) if settings.similarity else None,
        load_examples=partial(plan.examples, job.item_set),
        ask_again=settings.ask_again and not model.is_app,
        advise_within=settings.advise_within,
        shots=settings.shots,
        full=settings.full,
        # A project's fixture may wrap the model in anything, so it is only ever sent chat turns.
        continues_text=model.provider == "hf" and not job.fixture,
        offline=settings.offline,
        model=model,
        reads_actions=reads_actions(job.check, model),
        acceptance=partial(plan.rulings.acceptance, job.parent),
    )


def fresh_setup(setup: Setup, replicate: int = FRESH_ASKINGS[0]) -> Setup:
    """Return a setup that gets new replies, for asking again about items that went badly."""
    return replace(setup.with_replicate(replicate), shared={})


def make_header(job: Job, setup: Setup) -> Header:
    """Return the snapshot header, which records how the job has been measured so far."""
    gate, plan, settings, prompt = job.gate, job.plan, job.plan.settings, setup.prompt
    chosen = job.items in plan.item_sets
    if_few: IfFew = "skip" if gate.skip_if_few else "red"
    if gate.scenarios and (job.covers_population or job.by_case):
        if_few = "stand"

    def author(entry: str) -> Author:
        if entry in gate.entries:
            return "user" if entry in prompt.rewordings.get(gate.check, {}) else "check"
        return "bundled" if prompt.is_bundled and entry != "system" else "user"

    return Header(
        gate=gate.id,
        model=job.model,
        served_models=tuple(sorted(setup.served)),
        items=job.items,
        items_source=to_root(job.item_set.source, settings.root) if chosen else None,
        prompt=job.prompt,
        prompt_source=to_root(prompt.source, settings.root),
        seed=setup.seed,
        statistic=gate.statistic.name,
        good=gate.limit.good,
        drift_limit=gate.drift_limit,
        revision=gate.revision,
        if_few=if_few,
        cases=job.by_case,
        shots=settings.shots,
        ask_again=settings.ask_again,
        reader=READER_VERSION,
        judge=plan.judge_name,
        templates=prompt.hashes,
        entries={entry: author(entry) for entry in sorted(prompt.used)},
        pools=dict(sorted(setup.pools.used.items())),
    )
