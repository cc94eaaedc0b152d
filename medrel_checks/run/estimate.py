"""--dry-run: what a run will likely cost, and the most that it can."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext

from medrel_checks.engine import Store
from medrel_checks.errors import NotApplicable
from medrel_checks.gates.example import MOST_CALLS, MOST_REPLAYS
from medrel_checks.models import ModelSpec, price_of
from medrel_checks.models.prices import REASONING_ROOM, may_reason
from medrel_checks.run.alike import ItemGroup, ask_alike, group_items
from medrel_checks.run.archive import STORE
from medrel_checks.run.jobs import Job
from medrel_checks.run.plan import Plan
from medrel_checks.run.rehearsal import BYTES_A_TOKEN, CHOICE_TOKENS, TEXT_TOKENS, Call, Rehearsal
from medrel_checks.stats import looks
from medrel_checks.text import counted, dollars, printable

_LIKELY_ITEMS = 256
"""Most gates are decided by then, unless the model is near their limit."""
_EXAMPLE_REASONING_TOKENS = 1000


class _Tally:
    """Calls by request, so that one which several gates share counts once."""

    def __init__(self) -> None:
        self.most: dict[str, Call] = {}
        self.likely: dict[str, Call] = {}
        self.skipped: dict[str, str] = {}

    @contextmanager
    def skipping(self, job: Job) -> Iterator[None]:
        try:
            yield
        except NotApplicable as reason:
            self.skipped[job.id] = f"{job.id} will be skipped: {reason}."

    async def rehearse(self, rehearsal: Rehearsal, groups: list[tuple[ItemGroup, bool]]) -> None:
        """Count a job's calls. Each group comes with whether the job is likely to reach it."""
        job, made, costliest = rehearsal.job, list[Call](), list[Call]()
        for group, reached in groups:
            askings = await rehearsal.of(group.sample)
            for key, call, likely in group.calls(askings):
                self.add(key, call, likely=likely and reached)
                made.append(call)
            calls = [asking.call for asking in askings.values()]
            costliest = max(costliest, calls, key=lambda c: (len(c), sum(x.most_asked for x in c)))
        if job.drift or rehearsal.setup.model.is_app:
            return
        # A failure's example replays a conversation, or shrinks a perturbation.
        for_example = costliest * MOST_REPLAYS if rehearsal.scripted else []
        if job.gate.breaks and made:
            for_example += [max(made, key=lambda call: call.most_asked)] * MOST_CALLS
        self.most |= {f"{job.job_id} example {n}": call for n, call in enumerate(for_example)}

    def add(self, key: str, call: Call, *, likely: bool) -> None:
        self.most[key] = call
        if likely:
            self.likely[key] = call


def _likely_items(rehearsal: Rehearsal) -> int:
    schedule = looks(len(rehearsal.setup.items), full=not rehearsal.job.may_stop_early)
    return next(look.items for look in schedule if look.last or look.items >= _LIKELY_ITEMS)


async def estimate(plan: Plan, jobs: Iterable[Job]) -> str:
    tally, stops_early = _Tally(), False
    sharing: dict[Hashable, list[Rehearsal]] = defaultdict(list)
    with Store(plan.reused / STORE, read_only=True) if plan.reused else nullcontext() as stored:
        for job in jobs:
            with tally.skipping(job):
                rehearsal = Rehearsal(job, stored)
                sharing[job.spec, job.fixture, job.items, job.prompt].append(rehearsal)
        for rehearsals in sharing.values():
            likely_items = {rehearsal: _likely_items(rehearsal) for rehearsal in rehearsals}
            stops_early |= any(n < len(each.setup.items) for each, n in likely_items.items())
            groups = group_items(likely_items, by_shape=ask_alike(rehearsals, plan))
            for rehearsal in rehearsals:
                with tally.skipping(rehearsal.job):
                    await tally.rehearse(rehearsal, groups[rehearsal])
                for key, call, likely in rehearsal.exams():
                    tally.add(key, call, likely=likely)
    lines = costs(tally.most.values(), tally.likely.values(), plan, stops_early=stops_early)
    return printable("\n".join([*tally.skipped.values(), *lines]))


def costs(
    most: Collection[Call], likely: Collection[Call], plan: Plan, *, stops_early: bool = False
) -> Iterator[str]:
    for spec in plan.specs:
        usual = [(call.asked, call.written) for call in likely if call.model == spec.name]
        worst = [(call.most_asked, call.most_written) for call in most if call.model == spec.name]
        yield f"{spec.name}: likely {_sum(spec, usual)}."
        if usual and may_reason(spec) and (price := price_of(spec)):
            more = dollars(price.cost(0, _EXAMPLE_REASONING_TOKENS * len(usual)))
            yield f"  Add {more} if it reasons for {_EXAMPLE_REASONING_TOKENS:,} tokens a call."
        yield f"{spec.name}: at most {_sum(spec, worst)}."
    if plan.settings.max_calls is not None:
        yield f"--max-calls stops the run at {plan.settings.max_calls:,}."
    if plan.settings.max_cost is not None:
        yield f"--max-cost stops the run at {dollars(plan.settings.max_cost)}."
    items = f"gates stop at {_LIKELY_ITEMS} items" if stops_early else "every item is asked"
    yield f'"Likely" assumes that {items}, that a token is {BYTES_A_TOKEN} bytes,'
    yield f"  and that a choice takes {CHOICE_TOKENS} tokens and any other reply {TEXT_TOKENS}."
    yield "  A reasoning model can spend far more."
    yield '"At most" has every item asked and every reply at its longest, retries aside.'
    yield "  It has each case of a case gate missed, and asked twice more."
    if any(may_reason(spec) and not spec.token_cap for spec in plan.specs):
        yield f"  That includes {REASONING_ROOM:,} tokens of reasoning a call."
    if plan.settings.ask_again:
        yield "  Each reply that no rule can read takes one short call more."
    yield "  The judge's readings and exams are counted. One that it garbles takes a call more."
    yield "Nothing was asked."


def _sum(spec: ModelSpec, tokens: Sequence[tuple[int, int]]) -> str:
    asked, written = sum(call[0] for call in tokens), sum(call[1] for call in tokens)
    cost = dollars(price.cost(asked, written)) if (price := price_of(spec)) else "no price known"
    return f"{counted(len(tokens), 'call')}, {asked:,} input and {written:,} output tokens, {cost}"
