"""The side of the plugin that asks the model: the only process, or each xdist worker."""

from collections.abc import Generator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import pytest

from medrel_checks.drift.extension import Comparable
from medrel_checks.errors import MedrelError
from medrel_checks.gates.result import Result, Unmeasured
from medrel_checks.models import as_model
from medrel_checks.models.fingerprint import fingerprint
from medrel_checks.plugin.collection import JOB
from medrel_checks.plugin.overrides import LazyModel, overrides_model
from medrel_checks.plugin.xdist import Findings, packed, when_orphaned
from medrel_checks.run.gate_json import to_json
from medrel_checks.run.jobs import Job
from medrel_checks.run.measure import Measured, Override
from medrel_checks.run.plan import Plan
from medrel_checks.run.rerun import rerun
from medrel_checks.run.reuse import LAST, different_model_error
from medrel_checks.run.run import INTERRUPTED, Run
from medrel_checks.run.worker import Assignment, Background, Worker, wait_for
from medrel_checks.text import printable

_ENTRIES = pytest.StashKey[list[Measured | Unmeasured]]()


@dataclass(frozen=True)
class GateUnderTest:
    _measuring: "Measuring"
    _item: pytest.Item
    named_model: LazyModel

    def require(self, model: object) -> Comparable:
        """Measure the gate on the model, and fail the test unless it gets through.

        What it returns can be held against the `snapshot` fixture.
        """
        __tracebackhide__ = True
        entry = self._measuring.measure(self._item, model)
        if isinstance(entry, Unmeasured):
            # The cause of a stop is told once, at the end, where it also sets the exit code.
            pytest.skip(printable(entry.reason if entry.skipped else "not measured"))
        result = entry.result
        self._item.user_properties += _properties(result)
        if result.red:
            pytest.fail(self._measuring.failure(self._item, result), pytrace=False)
        if not result.green:
            pytest.xfail(printable(f"waived: {result.waiver}"))
        return Comparable([entry.snapshot], self._measuring.plan.extension)


def _properties(result: Result) -> list[tuple[str, object]]:
    names = ("model", "items", "prompt", "verdict", "estimate", "low", "high", "limit", "n")
    entry = to_json(result)
    return [("gate", result.id), *((name, entry[name]) for name in names)]


class Measuring:
    def __init__(
        self, config: pytest.Config, plan: Plan, assignment: Assignment, run: Run | None
    ) -> None:
        """`run` is None on an xdist worker, since the run is in another process."""
        self.plan, self._config, self._assignment, self._run = plan, config, assignment, run
        self._named = {name: LazyModel(spec) for name, spec in plan.models.items()}
        self._started: dict[pytest.Item, Future[Measured | Unmeasured] | None] = {}
        self._sent = 0
        self._identified: set[str] = set()

    @cached_property
    def _worker(self) -> Worker:
        worker = Worker(self.plan, self._assignment)
        when_orphaned(self._config, lambda: worker.store.halt(INTERRUPTED))
        return worker

    @cached_property
    def _loop(self) -> Background:
        return Background()

    def gate_of(self, item: pytest.Item) -> GateUnderTest:
        return GateUnderTest(self, item, self._named[item.stash[JOB].spec])

    def measure(self, item: pytest.Item, model: object) -> Measured | Unmeasured:
        job, entries = item.stash[JOB], item.stash.setdefault(_ENTRIES, [])
        entry: Measured | Unmeasured
        try:
            if entries:  # A test that requires the gate again does so of another model.
                fixture = f"{job.fixture} #{len(entries) + 1}"
                again = replace(job, model=f"{job.spec}[{fixture}]", fixture=fixture)
                entry = wait_for(self._submit(again, model)).result()
            else:
                entry = self._measure_with_peers(item, model)
        except MedrelError as error:
            entry = Unmeasured(**vars(job.job_id), status="stopped", reason=str(error))
        entries.append(entry)
        return entry

    def _measure_with_peers(self, item: pytest.Item, model: object) -> Measured | Unmeasured:
        """Start every test that will be given the same model, so that all measure at once."""
        job = item.stash[JOB]
        own = self._started.get(item) or self._submit(job, model)
        self._started[item] = None  # Outcomes are most of a run's memory, and are handed on.
        submitted = []
        # An xdist worker does not know which tests it will be handed.
        for other in item.session.items if self._run else ():
            peer = other.stash[JOB]
            if other in self._started or _may_not_run(other):
                continue
            if (peer.spec, peer.fixture) == (job.spec, job.fixture):
                submitted.append(self._submit(peer, model))
                self._started[other] = submitted[-1]
            elif not overrides_model(other) and not peer.fixture:
                self._started[other] = self._submit(peer, self._named[peer.spec])
        if model is not self._named[job.spec]:
            for future in submitted:  # The fixture may be torn down when this test ends.
                wait_for(future)
        return wait_for(own).result()

    def _submit(self, job: Job, model: object) -> Future[Measured | Unmeasured]:
        if model is self._named[job.spec]:
            job, override = replace(job, model=job.spec, fixture=""), None
        else:
            name = getattr(model, "__qualname__", type(model).__qualname__)
            override = Override(as_model(model), f"{job.fixture} {name}".strip())
            self._identify(job, override)
        return self._loop.submit(self._worker.measure(job, override))

    def _identify(self, job: Job, override: Override) -> None:
        """Fingerprint a fixture's model before its first call, as the plan does for --model."""
        name, plan, store = f"{job.spec}[{override.fixture}]", self.plan, self._worker.store
        if name not in self._identified:
            now = fingerprint(plan.models[job.spec], override.model)
            if plan.reused and plan.settings.reuse == LAST and store.differs(name, now):
                raise different_model_error(name, plan.reused)
            store.identify({name: now})
            self._identified.add(name)

    def failure(self, item: pytest.Item, result: Result) -> str:
        from medrel_checks.report import terminal

        config = self._config
        narrowing = config.args if config.args_source == pytest.Config.ArgsSource.ARGS else []
        if config.option.keyword:
            narrowing = [*narrowing, "-k", config.option.keyword]
        command = rerun(item.stash[JOB], self._assignment.run, narrowing)
        return terminal.failure(result, command)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if call.when == "call" and _ENTRIES in item.stash:
            findings = Findings(tuple(item.stash[_ENTRIES]))
            del item.stash[_ENTRIES]  # The run keeps its own copy.
            if self._assignment.store is None:
                replies, self._sent = self._worker.store.export(only_new=True, after=self._sent)
                findings = replace(findings, replies=replies)
            # xdist carries a report's extra attributes; a property would end up in the JUnit file.
            vars(report)["medrel"] = findings if self._run else packed(findings)
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        if self._run:
            self._run.ending = True
        if "_worker" in vars(self):
            with self._loop as loop:
                loop.cancel()
                loop.run(self._close())

    async def _close(self) -> None:
        await self._worker.aclose(lambda: bool(self._run and self._run.skip_waiting))
        for model in self._named.values():
            with suppress(Exception):  # The replies are saved, so nothing is lost.
                await model.aclose()


def _may_not_run(item: pytest.Item) -> bool:
    return any(item.get_closest_marker(name) for name in ("skip", "skipif"))
