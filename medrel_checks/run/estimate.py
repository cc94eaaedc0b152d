"""--dry-run: the most that a job can ask, found by running its probe on made-up replies."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice

from medrel_checks.drift.paired import PLAIN, Terms
from medrel_checks.drift.plain import drift_for
from medrel_checks.engine import Exchange, Store, key_of
from medrel_checks.errors import NotApplicable
from medrel_checks.gates import Answer, Ask, Item, View
from medrel_checks.gates.answer import labelled
from medrel_checks.gates.example import MOST_CALLS, MOST_REPLAYS
from medrel_checks.gates.setup import Setup
from medrel_checks.models import ModelSpec, Reply, Request, most_tokens, price_of
from medrel_checks.run.archive import STORE
from medrel_checks.run.jobs import Job, items_of, snapshot_for
from medrel_checks.run.measure import setup_of
from medrel_checks.run.plan import Plan
from medrel_checks.text import counted, dollars, printable

_MADE_UP = "--dry-run"

Calls = dict[str, tuple[str, int, int]]
"""By request: the model's name, and the most input and output tokens."""


class _Rehearsal(Ask):
    """Takes a probe down one of its paths.

    On the first every choice is right and every rule finds what it looks for, and on the others
    none. Each path takes another of the meanings that a reply can have.
    """

    def __init__(self, setup: Setup, item: Item, path: int) -> None:
        super().__init__(setup, item)
        self._path, self._right = path, path == 0
        self.forks = {2}

    def finds(self, rule: Callable[[str], bool], answer: Answer) -> bool:
        made_up = answer.exchange.reply.served_model == _MADE_UP
        return self._right if made_up else super().finds(rule, answer)

    async def _meaning(self, exchange: Exchange, asked: str, among: Mapping[str, str]) -> Answer:
        if exchange.reply.served_model != _MADE_UP:
            return await super()._meaning(exchange, asked, among)
        self.forks.add(len(among))
        return Answer(exchange, asked, meaning=sorted(among)[self._path % len(among)])

    def read(self, exchange: Exchange, asked: str, view: View) -> Answer:
        if exchange.reply.served_model != _MADE_UP:
            return super().read(exchange, asked, view)
        fitting = (option for option in view.order if (option == view.item.answer) == self._right)
        label = view.label(next(fitting, view.order[0]))
        return labelled(exchange, asked, view, self.options(view), label)


async def _most_calls(job: Job, plan: Plan, stored: Store | None) -> Calls:
    """`stored` holds the replies of --reuse, which cost nothing."""
    calls: Calls = {}

    async def send(spec: ModelSpec, request: Request) -> Exchange:
        request_id = key_of(spec, request)
        if stored and not job.fixture and (exchange := stored.get(request_id)):
            return exchange
        calls[request_id + job.fixture] = (spec.name, *most_tokens(spec, request))
        # As long as a reply can be and like no other, since a later prompt may quote it.
        text = f"{request_id[:9]} " + "text " * (request.max_tokens - 2)
        reply = Reply(text, served_model=_MADE_UP, sent={"temperature": request.temperature})
        return Exchange(request_id, spec.name, request, reply)

    old = snapshot_for(job, plan)
    setup = setup_of(job, plan, old, items_of(job, plan, old)[0], send, lambda name, pool: pool)
    repeats = job.drift and job.gate.id == PLAIN
    askings = drift_for(job.id, old, Terms((), {})).askings if old and repeats else 1
    setup = replace(setup, similarity=None, askings=askings, ask_again=False, offline=False)
    scripted = False
    dearest: list[tuple[str, int, int]] = []
    for item in setup.items:
        path, paths, before = 0, 1, len(calls)
        while path < paths:
            await job.gate.probe(item, ask := _Rehearsal(setup, item, path))
            path, paths = path + 1, max(paths, *ask.forks)
            scripted = scripted or any(space.parts for space in ask.scripts)
        its = list(islice(reversed(calls.values()), len(calls) - before))
        dearest = max(dearest, its, key=lambda calls: (len(calls), sum(c[1] for c in calls)))
    if scripted and not job.drift:
        replays = enumerate(dearest * MOST_REPLAYS)
        calls |= {f"{job.job_id} replay {number}": call for number, call in replays}
    if job.gate.breaks and not job.drift and calls:
        longest = max(calls.values(), key=lambda call: call[1])
        calls |= {f"{job.job_id} example {number}": longest for number in range(MOST_CALLS)}
    return calls


async def estimate(plan: Plan, jobs: Iterable[Job]) -> str:
    calls: Calls = {}
    skipped: dict[str, str] = {}
    with Store(plan.reused / STORE, read_only=True) if plan.reused else nullcontext() as stored:
        for job in jobs:
            try:
                calls |= await _most_calls(job, plan, stored)
            except NotApplicable as reason:
                skipped[job.id] = f"{job.id} will be skipped: {reason}."
    return printable("\n".join([*plan.warnings, *skipped.values(), *bounds(calls, plan)]))


def bounds(calls: Calls, plan: Plan) -> Iterator[str]:
    for spec in plan.specs:
        own = [call for call in calls.values() if call[0] == spec.name]
        asked, written = sum(call[1] for call in own), sum(call[2] for call in own)
        tokens = f"{asked:,} input and {written:,} output tokens"
        cost = (
            dollars(price.cost(asked, written)) if (price := price_of(spec)) else "no price known"
        )
        yield f"{spec.name}: at most {counted(len(own), 'call')}, {tokens}, {cost}."
    if plan.settings.max_calls is not None:
        yield f"--max-calls stops the run at {plan.settings.max_calls:,}."
    if plan.settings.max_cost is not None:
        yield f"--max-cost stops the run at {dollars(plan.settings.max_cost)}."
    yield "That is with every item asked and every reply at its longest, retries aside."
    if plan.settings.ask_again:
        yield "Each reply that no rule can read takes one short call more."
    yield "Nothing was asked."
