"""One process's part of a run: its engine and store, and an event loop to measure on."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, TypeVar

from medrel_checks.engine import Allowance, Engine, Store
from medrel_checks.errors import InsufficientEvidence, MedrelError, NotApplicable
from medrel_checks.gates.result import Unmeasured
from medrel_checks.readings import Unread
from medrel_checks.run.archive import STORE
from medrel_checks.run.jobs import Job
from medrel_checks.run.measure import Measured, Measurement, Override
from medrel_checks.run.plan import Plan

T = TypeVar("T")
_WAKE_SECONDS = 0.2


@dataclass(frozen=True)
class Assignment:
    """What one process needs to work on a run: its name, its allowance and its store."""

    worker: str
    run: str
    allowance: Allowance
    store: Path | None
    """The run's store. None on another host, which keeps its own and sends the replies back."""
    replies: str | None = None
    """For such a host, the replies that --reuse took over."""


class Worker:
    def __init__(self, plan: Plan, assignment: Assignment) -> None:
        self._run = assignment.run
        self._open = ExitStack()
        path = assignment.store or Path(self._open.enter_context(TemporaryDirectory())) / STORE
        self.store = self._open.enter_context(Store(path))
        if assignment.replies:
            self.store.merge(assignment.replies, paid=False)
        self._engine = Engine(
            self.store,
            assignment.allowance,
            worker=assignment.worker,
            offline=plan.settings.offline,
        )

    async def measure(self, job: Job, override: Override | None) -> Measured | Unmeasured:
        try:
            return await Measurement(job, override, self._engine, self.store, self._run).measure()
        except (Unread, InsufficientEvidence) as why:
            return Unmeasured(**vars(job.job_id), status="unread", reason=str(why))
        except NotApplicable as why:
            return Unmeasured(**vars(job.job_id), status="skipped", reason=str(why))
        except MedrelError as error:
            return Unmeasured(**vars(job.job_id), status="stopped", reason=str(error))

    async def aclose(self, hurry: Callable[[], bool] = bool) -> None:
        """Stop asking, and keep the replies that are still on their way."""
        with self._open:
            await self._engine.aclose(hurry=hurry)


class Background:
    """An event loop on a thread of its own, so that all jobs run while the caller waits on one."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._pending: set[Future[Any]] = set()
        self._thread = threading.Thread(target=self._loop.run_forever, name="medrel", daemon=True)
        self._thread.start()

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        return future

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        return wait_for(self.submit(work)).result()

    def cancel(self) -> None:
        for future in self._pending.copy():
            future.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.run(_cancel_other_tasks())
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()


def wait_for(future: Future[T]) -> Future[T]:
    """Wait for the future in short steps, since on Windows Ctrl-C does not end a wait on a lock."""
    while not future.done():
        wait([future], _WAKE_SECONDS)
    return future


async def _cancel_other_tasks() -> None:
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)
