"""The one object that conducts a run, for pytest and for `check()`: start, stop, exit code."""

import asyncio
import shutil
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from medrel_checks.answers import READER_VERSION
from medrel_checks.checks import GATES
from medrel_checks.drift.baseline import mixture_warning, size_warning, write_baseline
from medrel_checks.drift.paired import parent_id
from medrel_checks.drift.snapshot import Snapshot
from medrel_checks.engine import Store
from medrel_checks.errors import CouldNotMeasure, MedrelError, UsageError
from medrel_checks.gates.result import JobId, Result, Unmeasured
from medrel_checks.items import ItemSet, digest
from medrel_checks.models.redaction import describe
from medrel_checks.run.archive import (
    RULES,
    STORE,
    Archive,
    Manifest,
    RunRecord,
    create_run,
    versions,
    write_archive,
)
from medrel_checks.run.jobs import Job, rank
from medrel_checks.run.measure import Measured, Override
from medrel_checks.run.plan import Plan
from medrel_checks.run.settings import to_root
from medrel_checks.run.worker import Assignment, Background, Worker

INTERRUPTED = "Interrupted."


class Run:
    """`conduct` does everything. Under pytest, the tests measure and `enter`, then `finish`."""

    def __init__(self, plan: Plan, publish: Callable[[RunRecord, Archive], None]) -> None:
        """`publish` writes the reports."""
        self.plan = plan
        self.notes: list[str] = []
        self.record: RunRecord | None = None
        self.stopped: str | None = None
        """Why the run could not measure, where no gate knows of it."""
        self.failed = False
        """A test failed on an assertion of its own."""
        self.ending = self.hurried = False
        self._publish = publish
        self._entries: dict[JobId, Result | Unmeasured] = {}
        self._snapshots: dict[JobId, Snapshot] = {}
        self._began = time.monotonic()
        self._manifest = Manifest(
            models=tuple(plan.models),
            items=tuple(to_root(s.source, plan.settings.root) for s in plan.item_sets.values()),
            prompts=tuple(to_root(p.source, plan.settings.root) for p in plan.prompts.values()),
            seed=plan.seed,
            rules=1 if plan.as_stored else RULES,
        )
        self.folder = create_run(Path(plan.settings.report_dir), self._manifest)
        try:
            self.store = Store(self.folder / STORE)
            if plan.reused:
                self.store.adopt(plan.reused / STORE)
        except MedrelError:
            shutil.rmtree(self.folder)
            raise

    @property
    def assignment(self) -> Assignment:
        return Assignment("main", self.folder.name, self.plan.allowance, self.store.path.absolute())

    @property
    def results(self) -> list[Result]:
        return [entry for entry in self._entries.values() if isinstance(entry, Result)]

    @property
    def unmeasured(self) -> list[Unmeasured]:
        return [entry for entry in self._entries.values() if isinstance(entry, Unmeasured)]

    @property
    def snapshots(self) -> list[Snapshot]:
        return sorted(self._snapshots.values(), key=lambda snapshot: _place(snapshot.header.job_id))

    def conduct(self, jobs: Mapping[Job, Override | None]) -> None:
        """On a loop of its own, so that it also works where one is running, as in a notebook."""
        worker = Worker(self.plan, self.assignment)
        with self.signals(), self._finishing(), Background() as loop:
            try:
                loop.submit(self._measure(worker, jobs)).result()
            finally:
                self.ending = True
                loop.cancel()
                loop.submit(worker.aclose(lambda: self.hurried)).result()

    async def conduct_async(self, jobs: Mapping[Job, Override | None]) -> None:
        worker = Worker(self.plan, self.assignment)
        with self._finishing():
            try:
                await self._measure(worker, jobs)
            finally:
                await worker.aclose()

    async def _measure(self, worker: Worker, jobs: Mapping[Job, Override | None]) -> None:
        async def one(job: Job) -> None:
            self.enter(await worker.measure(job, jobs[job]))

        tasks = [asyncio.create_task(one(job)) for job in jobs]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()

    @contextmanager
    def _finishing(self) -> Iterator[None]:
        """An interrupt, or a bug in a probe, reaches the caller once the report is written."""
        try:
            yield
        except BaseException as error:
            broke = isinstance(error, Exception)
            self.stop(f"A check raised {describe(error)}." if broke else INTERRUPTED)
            raise
        finally:
            self.finish()

    @contextmanager
    def signals(self) -> Iterator[None]:
        """A cancelled CI job ends as after Ctrl-C. A further signal only cuts the waiting short."""

        def handle(*_: object) -> None:
            self.hurried = self.ending
            if not self.ending:
                self.ending = True
                raise KeyboardInterrupt

        main = threading.current_thread() is threading.main_thread()
        heard = (signal.SIGINT, signal.SIGTERM) if main else ()
        before = {
            n: signal.signal(n, handle) for n in heard if signal.getsignal(n) != signal.SIG_IGN
        }
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler or signal.SIG_DFL)

    def enter(self, entry: Measured | Unmeasured) -> None:
        verdict = entry.result if isinstance(entry, Measured) else entry
        known = self._entries.get(verdict.job_id)
        # Two tests may require one job, and the later must not hide a failure of the earlier.
        if not (known.red if isinstance(known, Result) else known and not known.skipped):
            self._entries[verdict.job_id] = verdict
        if isinstance(entry, Measured):
            # A gate and its drift gates share one snapshot, of all the items that they asked.
            snapshot = entry.snapshot
            kept = self._snapshots.setdefault(snapshot.header.job_id, snapshot)
            if kept.header.seed == snapshot.header.seed:
                # Of an item's outcomes the fullest stays, as one job may have asked it again.
                both = sorted([*kept.outcomes, *snapshot.outcomes], key=lambda o: len(o.noted))
                outcomes = tuple({outcome.hash: outcome for outcome in both}.values())
                self._snapshots[snapshot.header.job_id] = Snapshot(kept.header, outcomes)

    def stop(self, cause: str) -> None:
        """The first cause stays."""
        self.stopped = self.stopped or cause

    def interrupt(self) -> None:
        """Also stops the other processes that share the store."""
        self.stop(INTERRUPTED)
        self.store.halt(INTERRUPTED)

    def discard(self) -> None:
        """After a usage error: an empty folder must not become the `last` run."""
        asked = self.store.usage().calls
        self.store.close()
        if not asked:
            shutil.rmtree(self.folder)

    def finish(self) -> RunRecord:
        """Write the outcomes, the reports, and the baseline if the run measured everything."""
        self.ending = True
        for gate in self.unmeasured:
            if not gate.skipped:
                self.stop(gate.reason.replace("--reuse last", f"--reuse {self.folder.name}"))
        if not self._entries:
            self.stop("No gate reported a verdict.")
        elif not self.results and not self.stopped:
            self.discard()
            reasons = {gate.reason: gate.id for gate in self.unmeasured}
            why = "; ".join(f"{gate}: {reason}" for reason, gate in reasons.items())
            raise UsageError(f"No selected check applies. {why}.")
        self.record = RunRecord(run=self.folder.name, exit_code=0, started="", gates=())
        try:
            sets = {name: item_set.items for name, item_set in self._sets_used.items()}
            archive = write_archive(self.folder, self.snapshots, sets)
            self.record = self._record([*self.notes, *self._settle_baseline()])
            self.store.close()
            self._publish(self.record, archive)
        except (OSError, MedrelError) as error:
            stopped = f"Cannot write the report: {error}"
            self.record = replace(self.record, exit_code=CouldNotMeasure.exit_code, stopped=stopped)
        finally:
            self.store.close()
        return self.record

    @property
    def _sets_used(self) -> dict[str, ItemSet]:
        return {result.items: self.plan.item_set(result.items) for result in self.results}

    def _settle_baseline(self) -> list[str]:
        """Write it, or say what a reader should know of the one that was compared with."""
        baseline = self.plan.baseline
        if baseline is None:
            return []
        if baseline.update:
            if len({snapshot.file_name for snapshot in self.snapshots}) < len(self.snapshots):
                self.stop("A baseline records one model, but several `model` fixtures answered.")
            if self.stopped:
                return ["No baseline was written."]
            return write_baseline(baseline.update, baseline.snapshots, self.snapshots)
        old = baseline.snapshots
        own = {s.header.gate for s in old} - GATES.keys() - {parent_id(r.id) for r in self.results}
        not_run = [f"In the baseline, but not run: {', '.join(sorted(own))}."] if own else []
        return size_warning(old) + mixture_warning(old) + not_run

    def _record(self, notes: list[str]) -> RunRecord:
        plan, stopped = self.plan, self.stopped
        red = self.failed or any(result.red for result in self.results)
        helpers = {"Judge": plan.settings.judge, "Similarity model": plan.settings.similarity}
        provenance = self.store.provenance()
        return RunRecord(
            run=self.folder.name,
            exit_code=CouldNotMeasure.exit_code if stopped else int(red),
            stopped=stopped,
            **asdict(self.store.usage()),
            seconds=round(time.monotonic() - self._began, 1),
            started=self._manifest.at.isoformat(timespec="seconds"),
            seed=plan.seed,
            strict=plan.settings.strict,
            judge=plan.judge.name if plan.judge else None,
            similarity=plan.settings.similarity,
            baseline=plan.baseline.name if plan.baseline else None,
            notes=(
                *(f"{name}: {note}" for name, seen in provenance.items() for note in seen["notes"]),
                *(f"{role}: {name}." for role, name in helpers.items() if name),
                *(
                    f"{name}: {note}"
                    for name, item_set in plan.item_sets.items()
                    for note in item_set.notes
                    if note.startswith("Warning:")
                ),
                *notes,
            ),
            gates=tuple(sorted(self.results, key=_place)),
            unmeasured=tuple(sorted(self.unmeasured, key=_place)),
            models={
                spec.name: {"model": spec.model, **provenance.get(spec.name, {})}
                for spec in plan.specs
            },
            item_sets={
                name: {"source": s.source, "hash": s.hash, "items": len(s.items), "notes": s.notes}
                for name, s in (plan.item_sets | self._sets_used).items()
            },
            prompts={
                name: {"source": prompt.source, "hash": digest(prompt.hashes)}
                for name, prompt in plan.prompts.items()
            },
            versions=versions() | {"reader": str(READER_VERSION)},
        )


def _place(gate: JobId) -> tuple[object, ...]:
    """An order that does not depend on which worker finished first."""
    return gate.model, gate.items, gate.prompt, rank(gate.id)
