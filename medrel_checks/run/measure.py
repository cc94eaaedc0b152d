"""Measuring one job: sampling, the verdict, and an example of any failure."""

from asyncio import to_thread
from collections import Counter
from collections.abc import Awaitable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

from pydantic import TypeAdapter

from medrel_checks.answers import READER_VERSION
from medrel_checks.drift.paired import Drift, Terms, common_items_note, revision_note
from medrel_checks.drift.plain import drift_for
from medrel_checks.drift.snapshot import Snapshot
from medrel_checks.engine import Engine, Exchange, Store
from medrel_checks.errors import InsufficientEvidence, NotApplicable
from medrel_checks.gates import Figure, Outcome, Scenario
from medrel_checks.gates.blocked import why_undecidable
from medrel_checks.gates.cases import Miss, decide_cases, describe_misses, misses_by_column
from medrel_checks.gates.example import example
from medrel_checks.gates.few import (
    TOO_FEW,
    can_be_skipped,
    decide_on_estimate,
    mostly_scored,
    untested,
)
from medrel_checks.gates.ids import PLAIN, GateId
from medrel_checks.gates.result import Example, Result, failing, result_of
from medrel_checks.gates.sample import Prefetch, Rule, probe_all, sample
from medrel_checks.gates.setup import Setup
from medrel_checks.gates.slices import by_slice
from medrel_checks.items import digest
from medrel_checks.models import Model, ModelSpec, Request
from medrel_checks.models.function import takes
from medrel_checks.readings import TASKS, Judge, Unread
from medrel_checks.run.cases import ask_misses_again, ungated_cases
from medrel_checks.run.jobs import Job
from medrel_checks.run.paths import check_json_paths
from medrel_checks.run.setups import choose_judge, fresh_setup, make_header, make_setup
from medrel_checks.stats import Decision, Limit, Look, Rate, decide, looks
from medrel_checks.stats.schedule import frequent_looks
from medrel_checks.text import counted, listed

_MIN_SHARED_ITEMS = 0.8


@dataclass(frozen=True)
class Measured:
    result: Result
    snapshot: Snapshot
    judge_tasks: tuple[str, ...] = ()
    """The judge's tasks that the result depends on."""


@dataclass(frozen=True)
class Override:
    """An object that answers in place of the model that the job names."""

    model: Model
    fixture: str | None = None
    """For a `model` fixture's value: the name that its replies are stored under."""


class Measurement:
    def __init__(
        self, job: Job, override: Override | None, engine: Engine, store: Store, run: str
    ) -> None:
        self.job, self.gate, self.settings = job, job.gate, job.plan.settings
        self._override, self._engine, self._store = override, engine, store
        self._model = model = job.plan.models[job.spec]
        if override and override.fixture:
            # Still the named model to the budget, since the fixture may only wrap it.
            parameters = model.parameters | {"fixture": override.fixture}
            both = tuple(sorted({*model.takes, *takes(override.model)}))
            self._model = model.model_copy(update={"parameters": parameters, "takes": both})
        self._judge = choose_judge(job.plan, self._model)
        self._replicate = None if self.settings.offline else int(digest(run)[:8], 16)
        self._window = 2 * self.settings.concurrency
        self.setup = self._make_setup(optional=False)
        self.optional_setup = self._make_setup(optional=True)
        """The setup for calls that the verdict can do without, which leave no trace in it."""

    def _make_setup(self, *, optional: bool) -> Setup:
        ask_judge = partial(self._send, self._judge.spec, optional=optional, ruling=True)
        return make_setup(
            self.job,
            self._model,
            lambda request, extra: self._send(self._model, request, optional=optional or extra),
            Judge(self._judge, ask_judge, self._store, self._replicate),
            lambda name, pool: self._store.remember(f"pool/{self.gate.id}/{name}", pool),
        )

    def _send(self, spec: ModelSpec, request: Request, **flags: bool) -> Awaitable[Exchange]:
        model = self._override.model if self._override and spec is self._model else None
        return self._engine.ask(spec, request, model=model, **flags)

    async def measure(self) -> Measured:
        """Return the job's result. Raises if it is not red and lacks the evidence to be green."""
        job, gate, setup = self.job, self.gate, self.setup
        if gate.needs_judge and not job.plan.reused:
            await setup.judge.qualify(TASKS["statement"])
        old = job.old if job.drift else None
        result, snapshot = await (self._against_baseline(old) if old else self._against_limit())
        outcomes = snapshot.outcomes
        if unread := [outcome for outcome in outcomes if outcome.unread]:
            result = _require_red_despite_unread(result, unread)
        result = check_json_paths(replace(result, title=gate.title), gate.check, setup)
        # A drift gate loses nothing with an item that the baseline has no score for either.
        scored = {o.hash for o in old.outcomes if o.score} if old else setup.places
        at_stake = (outcome for outcome in outcomes if outcome.hash in scored)
        if why := why_undecidable(result, at_stake, cases=gate.scenarios):
            raise InsufficientEvidence(why)
        on_scenarios = all(isinstance(item, Scenario) for item in job.population)
        if on_scenarios and (why := untested(result, outcomes)):
            raise InsufficientEvidence(why)
        if result.red and result.failing:
            result = replace(result, example=await self._find_example(result, old))
        if fixture := self._override and self._override.fixture:
            note = f"Answered through the project's `model` fixture ({fixture})."
            result = replace(result, notes=(*result.notes, note))
        return Measured(result, snapshot, tuple(sorted(setup.judge.tasks)))

    async def _against_limit(self) -> tuple[Result, Snapshot]:
        job, gate, settings, item_set = self.job, self.gate, self.settings, self.job.item_set
        default = gate.limit_on(item_set) if gate.limit_on else gate.limit.value
        limit = Limit(settings.limits.get(gate.id, default), gate.limit.good)
        drift = self._baseline_comparison()

        def rule(outcomes: Sequence[Outcome], look: Look) -> Decision:
            # A miss that a person has accepted is not held against a rate either.
            if not job.by_case and isinstance(gate.statistic, Rate):
                best = (int(limit.good == "high"),)
                outcomes = [replace(o, score=best) if o.excuse else o for o in outcomes]
            if drift and not self._revision_note(drift.old):
                waived = gate.id in settings.waivers
                return drift.decide_parent(
                    outcomes, limit, look, strict=settings.strict, waived=waived
                )
            scores = [outcome.values for outcome in outcomes if outcome.score]
            return decide(gate.statistic, scores, [o.unusable for o in outcomes], limit, look)

        outcomes, decision = await self._sample(rule, self._schedule(drift))
        outcomes, misses = await ask_misses_again(job, self.optional_setup, outcomes)
        decision = self._final_decision(decision, outcomes)
        snapshot = Snapshot(make_header(job, self.setup), tuple(outcomes))
        scored = [outcome for outcome in outcomes if outcome.score]
        # In a thread, as importing a library for a figure must not hold up the other gates' calls.
        details = await to_thread(lambda: list(gate.details(scored, item_set))) if scored else []
        if scored and decision.verdict != "fail" and (doubt := gate.doubt(scored)):
            reason = "within_limit" if decision.verdict == "pass" else decision.reason
            decision = replace(decision, verdict="inconclusive", reason=reason, more_items=None)
            details.insert(0, doubt)
        if drift and decision.reason in ("baseline_passed", "baseline_failed"):
            details.insert(
                0,
                f"Not told apart from the baseline's {100 * drift.estimate_before(outcomes):.1f}, "
                f"so it stays {'green' if decision.green(strict=False) else 'red'} as that is.",
            )
        if gate.scenarios:
            places = (self.setup.places[o.hash] for o in outcomes if not o.left_out)
            cases = [self.setup.items[place] for place in places]
            details += [*misses_by_column(misses, cases), *ungated_cases(outcomes)]
        if gate.must_be_named:
            details += by_slice(gate.statistic, scored, self.setup.items, settings.slices)
        failure, names = self._describe_failure(decision, outcomes, misses)
        result = result_of(
            job,
            decision,
            outcomes,
            statistic=gate.statistic.name,
            failure=failure,
            strict=settings.strict,
            waiver=settings.waivers.get(gate.id),
            left_out=job.suitable[1] + Counter(o.left_out for o in outcomes if o.left_out),
        )
        result = replace(
            result,
            figures=tuple(detail for detail in details if isinstance(detail, Figure)),
            notes=tuple(detail for detail in details if isinstance(detail, str)),
            failing=tuple(names),
            misses=tuple(misses),
        )
        return result, snapshot

    def _final_decision(self, on_rate: Decision, outcomes: Sequence[Outcome]) -> Decision:
        """Apply the rules for case gates and for small samples to the decision on the rate."""
        gate = self.gate
        if gate.skip_if_few and not gate.scenarios and can_be_skipped(on_rate):
            raise NotApplicable(TOO_FEW)
        if gate.skip_if_few and gate.scenarios and all(o.left_out for o in outcomes):
            why = " ".join(["none of its cases counts.", *ungated_cases(outcomes)])
            raise NotApplicable(why.removesuffix("."))
        enough = gate.scenarios and (gate.skip_if_few or mostly_scored(outcomes))
        if self.job.by_case:
            by_case = decide_cases(on_rate, outcomes, gate.limit.good)
            if enough or by_case.reason == "missed":
                return by_case
            return replace(by_case, verdict="inconclusive", reason="too_few")
        if self._must_pass_missed(outcomes):
            return replace(on_rate, verdict="fail", reason="must_pass", more_items=None)
        return decide_on_estimate(on_rate, may_pass=enough and self.job.covers_population)

    def _describe_failure(
        self, decision: Decision, outcomes: Sequence[Outcome], misses: Sequence[Miss]
    ) -> tuple[str, list[str]]:
        """Return what is wrong with the model if the gate is red, and the items that show it."""
        gate, failure = self.gate, self.gate.failure
        if gate.scenarios:
            names = [miss.item for miss in misses if not miss.accepted]
        else:
            scored = [outcome for outcome in outcomes if outcome.score]
            names = [outcome.item for outcome in failing(gate.statistic, gate.limit.good, scored)]
        if decision.reason == "missed":
            failure += f" {describe_misses(outcomes)}"
        elif lost := self._must_pass_missed(outcomes):
            failure += f" Marked must_pass: {listed(lost)}."
            names = [*lost, *(name for name in names if name not in lost)]
        if decision.reason == "unusable":
            names = [outcome.item for outcome in outcomes if outcome.unusable]
        return failure, names

    def _must_pass_missed(self, outcomes: Sequence[Outcome]) -> list[str]:
        marked = {item.hash for item in self.setup.items if item.must_pass}
        return [o.item for o in outcomes if o.confirmed and o.hash in marked]

    async def _against_baseline(self, old: Snapshot) -> tuple[Result, Snapshot]:
        job, settings = self.job, self.settings
        drift = self._make_drift(job, old)
        schedule = self._schedule(drift)
        outcomes, _ = await self._sample(drift.decide, schedule)
        look = next(look for look in schedule if look.items == len(outcomes))
        if job.by_case:
            outcomes, _ = await ask_misses_again(job, self.optional_setup, outcomes)
        if again := {outcome.hash for outcome in drift.to_repeat(outcomes, look)}:
            outcomes = await self._ask_again(outcomes, again, drift.askings)
        snapshot = Snapshot(make_header(job, self.setup), tuple(outcomes))
        if revised := self._revision_note(old):
            revised += f" {job.plan.how_to_record(job)}"
        waiver = settings.waivers.get(job.id)
        result = drift.result(
            snapshot, look, strict=settings.strict, waiver=waiver, revised=revised
        )
        common = len(drift.known.keys() & drift.terms.items.keys())
        added = {item.hash for item in job.suitable[0]} - old.by_hash().keys()
        note = common_items_note(common, len(old.outcomes), common + len(added))
        return replace(result, notes=(*result.notes, *note)), snapshot

    def _make_drift(self, gate: GateId, old: Snapshot) -> Drift:
        job, settings, comparisons = self.job, self.settings, self.job.plan.comparisons
        terms = Terms(
            comparisons[gate.against or "baseline"].snapshots,
            settings.limits,
            {item.hash: item for item in job.item_set.items},
            settings.slices,
            len(comparisons),
            (READER_VERSION, settings.ask_again),
            job.by_case,
        )
        order = [item.hash for item in self.setup.items] if job.may_stop_early else []
        return drift_for(gate, old, terms, order)

    def _baseline_comparison(self) -> Drift | None:
        """Return the comparison with the baseline, if it has this rate on about the same items."""
        old, items = self.job.old, self.setup.items
        if not old or self.job.by_case or old.header.statistic != self.gate.statistic.name:
            return None
        if len(self.setup.places.keys() & old.by_hash().keys()) < _MIN_SHARED_ITEMS * len(items):
            return None
        return self._make_drift(GateId(parent=self.gate.id, against="baseline"), old)

    def _revision_note(self, old: Snapshot) -> str | None:
        return revision_note(old.header, make_header(self.job, self.setup))

    def _schedule(self, drift: Drift | None) -> list[Look]:
        total = len(self.setup.items)
        if drift and drift.screen:
            return frequent_looks(total)
        return looks(total, full=not self.job.may_stop_early)

    async def _sample(self, rule: Rule, schedule: list[Look]) -> tuple[list[Outcome], Decision]:
        settings = self.settings
        # A call made ahead can prove needless, which neither a budget nor a rerun may pay for.
        budget = settings.max_calls is not None or settings.max_cost is not None
        allowed = not (budget or settings.reuse or self._model.is_app)  # An app acts on each call.
        prefetch = Prefetch(lambda: self._engine.idle, self.optional_setup) if allowed else None
        return await sample(self.gate, self.setup, schedule, rule, self._window, prefetch)

    async def _ask_again(
        self, outcomes: list[Outcome], again: set[str], askings: int
    ) -> list[Outcome]:
        """Return the outcomes after asking again about the items whose hashes are in `again`."""
        by_hash = {outcome.hash: outcome for outcome in outcomes}
        plain = self.gate.id == PLAIN
        setup = replace(self.setup, askings=askings) if plain else fresh_setup(self.setup)
        for second in await probe_all(self.gate, setup, self._window, again):
            first = by_hash[second.hash]
            if plain:
                by_hash[first.hash] = second
            elif not first.unread:
                by_hash[first.hash] = replace(
                    first, second_score=second.score, unread=second.unread
                )
        return list(by_hash.values())

    async def _find_example(self, result: Result, old: Snapshot | None) -> Example:
        job, setup = self.job, self.optional_setup
        # Hypothesis may search in another order next time, and a rerun is promised no new calls.
        fixture = [job.fixture] if job.fixture else []
        about = job.names, setup.prompt.hashes, setup.seed, result.failing, *fixture
        name = f"example/{digest(*about)}"
        if known := self._store.recall(name):
            return TypeAdapter(Example).validate_python(known)
        by_id = {item.id: item for item in job.item_set.items}
        items = [by_id[item] for item in result.failing]
        slips = {miss.hash for miss in result.misses if not miss.confirmed}
        items = [item for item in items if item.hash not in slips] or items
        items = [item for item in items if item.must_pass and job.gate.scenarios] or items
        shrunk = not (result.cause or job.drift or setup.model.is_app)
        shown = await example(job.gate, setup, items, shrunk=shrunk)
        if old:
            item = by_id[shown.item]
            was = old.by_hash()[item.hash].in_words(item) or "it did better"
            several = len(shown.replies) > 1
            now = [(f"now, {asked}" if several else "now", reply) for asked, reply in shown.replies]
            return replace(shown, replies=(*now, (f"before, in the {job.against}", was)))
        if shown.confirmed is not None:
            self._store.remember(name, asdict(shown))
        return shown


def _require_red_despite_unread(result: Result, unread: Sequence[Outcome]) -> Result:
    """Raise `Unread` unless the gate fails even with each unread reply counted in its favour."""
    why = unread[0].unread
    if len(unread) < result.sample.asked:
        why = f"on {listed([outcome.item for outcome in unread])}, {why}"
    if not result.red or result.reason in ("strict", "too_few"):
        raise Unread(f"Replies could not be read, which says nothing of the model: {why}")
    note = f"{counted(len(unread), 'item')} could not be read, and counted as right: {why}"
    return replace(result, notes=(note, *result.notes))
