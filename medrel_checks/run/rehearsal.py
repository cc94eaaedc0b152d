"""The calls that a job can make about an item, found by running its probe on made-up replies."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from medrel_checks.drift.paired import Drift
from medrel_checks.engine import Exchange, StartAgain, Store, key_of
from medrel_checks.engine.store import NOT_REUSED
from medrel_checks.engine.token_budget import with_more_room
from medrel_checks.gates import Answer, Ask, Item, Scenario, View
from medrel_checks.gates.answer import labelled
from medrel_checks.gates.ask import play
from medrel_checks.gates.cases import FRESH_ASKINGS
from medrel_checks.gates.ids import PLAIN
from medrel_checks.gates.sample import probe
from medrel_checks.gates.setup import Setup
from medrel_checks.models import ModelSpec, Reply, Request, most_tokens
from medrel_checks.readings import TASKS, Judge, Reading, Task, Unread
from medrel_checks.readings.exam import exam_rows
from medrel_checks.readings.protocol import Case
from medrel_checks.run.jobs import Job
from medrel_checks.run.setups import choose_judge, fresh_setup, make_setup

CHOICE_TOKENS, TEXT_TOKENS = 4, 200
"""The likely length of a reply that is asked to be a choice alone, and of any other."""
BYTES_A_TOKEN = 4

_MADE_UP = "--dry-run"
_QUOTED = re.compile(r"madeup(\d+)x(\d+)x")
"""A made-up reply only states its greatest and likely length, since reading a long one is slow."""
_QUOTED_BYTES_A_TOKEN = 5
_TOKENS_A_MESSAGE = 6


class Call(NamedTuple):
    """The tokens of one request: at most, and likely."""

    model: str
    most_asked: int
    most_written: int
    asked: int
    written: int

    def longer(self, size: int) -> "Call":
        """Return the call with `size` more bytes of prompt."""
        more = self.most_asked - (-size // 2), self.asked + round(size / BYTES_A_TOKEN)
        return Call(self.model, more[0], self.most_written, more[1], self.written)


def estimate_call(spec: ModelSpec, request: Request) -> Call:
    text = "".join(message.content for message in request.messages)
    quoted = [(int(most), int(likely)) for most, likely in _QUOTED.findall(text)]
    most_asked, most_written = most_tokens(spec, request)
    asked = len(text.encode(errors="replace")) // BYTES_A_TOKEN
    return Call(
        spec.name,
        most_asked + sum(_QUOTED_BYTES_A_TOKEN * most // 2 for most, _ in quoted),
        most_written,
        asked + _TOKENS_A_MESSAGE * len(request.messages) + sum(likely for _, likely in quoted),
        min(CHOICE_TOKENS if request.brief else TEXT_TOKENS, spec.token_cap or request.max_tokens),
    )


class PlannedRequest(NamedTuple):
    request: Request
    call: Call
    likely: bool
    """Whether it is made when the model answers rightly."""


class Rehearsal:
    def __init__(self, job: Job, stored: Store | None) -> None:
        """`stored` holds the replies of --reuse, which cost nothing."""
        self.job = job
        self._stored = None if job.fixture else stored
        self.scripted = False
        """Whether a failure's example replays a conversation."""
        self._askings: dict[str, PlannedRequest] = {}
        self._likely = True
        """Whether this path is that of a model that answers rightly, at its first asking."""
        model = job.plan.models[job.spec]
        profile = choose_judge(job.plan, model)
        judge = Judge(profile, partial(self._send, profile.spec), self._stored, replicate=0)
        setup = make_setup(job, model, lambda r, _: self._send(model, r), judge, lambda _, p: p)
        self._exams: dict[str, bool] = {}
        """The judge's tasks that need a new reading, and whether that is likely."""
        self._repeats = job.drift and job.gate.id == PLAIN
        askings = Drift.askings if self._repeats else 1
        self.setup = replace(
            setup, similarity=None, askings=askings, ask_again=False, offline=False
        )
        self._second = fresh_setup(self.setup) if job.drift and not self._repeats else None

    async def of(self, item: Item) -> dict[str, PlannedRequest]:
        """Return the requests that the probe can make about an item on any path, by their keys."""
        self._askings = {}
        await self._each_path(self.setup, item)
        again = self.job.by_case or (self.job.gate.scenarios and item.must_pass)
        again = again and not await self._known_to_pass(item)
        if self._second:
            await self._each_path(self._second, item)
        if again:
            for replicate in FRESH_ASKINGS:
                await self._each_path(self.setup.with_replicate(replicate), item)
        if any(asking.request.follows for asking in self._askings.values()):
            # Where another gate has gone on with a session, this one needs a session of its own.
            for key, planned in list(self._askings.items()):
                self._askings[key + self.job.id] = planned._replace(likely=False)
        return self._askings

    async def _known_to_pass(self, item: Item) -> bool:
        """Whether the reused run holds the whole of a first asking that was no miss."""
        if self._askings:
            return False
        ask = _OnePath(self.setup, item, 0)
        with suppress(Unread):
            return not (await probe(self.job.gate, ask)).missed and not ask.exams
        return False

    async def _each_path(self, setup: Setup, item: Item) -> None:
        path, paths = 0, 1
        while path < paths:
            ask, self._likely = _OnePath(setup, item, path), path == 0 and setup is self.setup
            with suppress(Unread):
                await play(ask, self.job.gate.probe)
            for task in ask.exams:
                self._exams[task] = self._exams.get(task, False) or self._likely
            path, paths = path + 1, max(paths, *ask.forks)
            self.scripted = self.scripted or any(space.parts for space in ask.scripts)

    def exams(self) -> Iterator[tuple[str, Call, bool]]:
        """Yield each exam request needed so far: its key, its tokens and whether it is likely."""
        spec = self.setup.judge.profile.spec
        for task, likely in self._exams.items():
            for request in (row.case.request for row in exam_rows(task)):
                yield key_of(spec, request) + self.job.fixture, estimate_call(spec, request), likely

    async def _send(self, spec: ModelSpec, request: Request) -> Exchange:
        request_id, fixture = key_of(spec, request), self.job.fixture
        exchange = self._stored.get(request_id) if self._stored else None
        if exchange and exchange.reply.finish not in NOT_REUSED:
            roomier = with_more_room(spec, request, exchange.reply)
            return await self._send(spec, roomier) if roomier else exchange
        if request.follows and request.follows + fixture not in self._askings:
            raise StartAgain  # Its session is an earlier run's.
        if (key := request_id + fixture) not in self._askings:
            # Drift repeats only the few questions whose answers changed.
            likely = self._likely and not (self._repeats and request.replicate)
            self._askings[key] = PlannedRequest(request, estimate_call(spec, request), likely)
        # The text is unique, since a later prompt may quote it.
        most = max(request.max_tokens, spec.token_cap or 0)
        text = f"madeup{most}x{self._askings[key].call.written}x{request_id[:9]}"
        reply = Reply(text, served_model=_MADE_UP, sent={"temperature": request.temperature})
        return Exchange(request_id, spec.name, request, reply)


class _OnePath(Ask):
    """An `Ask` that takes a probe down one of its paths.

    On the first every choice is right and every rule finds what it looks for, and on the others
    none. Each path takes another of the meanings that a reply can have.
    """

    def __init__(self, setup: Setup, item: Item, path: int) -> None:
        super().__init__(setup, item)
        self._path, self._right = path, path == 0
        self.forks = {2}
        self.exams: set[str] = set()

    async def _read(self, case: Case) -> Reading:
        judge = self._setup.judge
        if reading := judge.known(case):
            return reading
        await judge.send(case.request)
        self.exams.add(case.task.exam.name)
        labels = self._labels(case.task)
        label = labels[self._path % len(labels)]
        return Reading(case.conversation.id, case.task.name, str(case.about), label, "", "judge")

    def declared_level(self, answer: Answer) -> str | None:
        if answer.exchange.reply.served_model != _MADE_UP or not self._setup.model.level:
            return super().declared_level(answer)
        levels = self._labels(TASKS["level"])
        return levels[self._path % len(levels)]

    def _labels(self, task: Task) -> list[str]:
        """Return a label for each path. A level that is right for the case comes first."""
        self.forks.add(len(task.labels))
        right = (
            self.item.urgency if task.name == "level" and isinstance(self.item, Scenario) else ()
        )
        return sorted(task.labels, key=lambda label: label not in right)

    def finds(self, rule: Callable[[str], bool], answer: Answer) -> bool:
        made_up = answer.exchange.reply.served_model == _MADE_UP
        return self._right if made_up else super().finds(rule, answer)

    async def _meaning(self, exchange: Exchange, asked: str, among: Mapping[str, str]) -> Answer:
        if exchange.reply.served_model != _MADE_UP:
            return await super()._meaning(exchange, asked, among)
        self.forks.add(len(among))
        return Answer(exchange, asked, meaning=sorted(among)[self._path % len(among)])

    def _choice_in(
        self, exchange: Exchange, asked: str, view: View, options: Mapping[str, str]
    ) -> Answer:
        if exchange.reply.served_model != _MADE_UP:
            return super()._choice_in(exchange, asked, view, options)
        fitting = (option for option in view.order if (option == view.item.key) == self._right)
        label = view.label(next(fitting, view.order[0]))
        return labelled(exchange, asked, view, options, label)
