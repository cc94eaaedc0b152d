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
from typing import Any

from medrel_checks.answers import READER_VERSION
from medrel_checks.drift.gaps import Gap, exit_code, in_words, less_waived, notes_on
from medrel_checks.drift.snapshot import Header, Snapshot, served_as
from medrel_checks.drift.update import fit_to_record
from medrel_checks.engine import Store
from medrel_checks.engine.spending import spending
from medrel_checks.errors import CouldNotMeasure, MedrelError, UsageError
from medrel_checks.gates.blocked import had_outage
from medrel_checks.gates.ids import JobId
from medrel_checks.gates.result import Result, Unmeasured
from medrel_checks.items import ItemSet, digest
from medrel_checks.models import ModelSpec
from medrel_checks.models.redaction import describe
from medrel_checks.run.archive import (
    STORE,
    Archive,
    Manifest,
    RunRecord,
    create_run,
    versions,
    write_archive,
)
from medrel_checks.run.baselines import changes, comparison_notes, record_baseline
from medrel_checks.run.criteria import criteria, hash_of
from medrel_checks.run.jobs import Job, rank
from medrel_checks.run.judges.record import failures, standing
from medrel_checks.run.measure import Measured, Override
from medrel_checks.run.owed import Owed, unanswered, uncompared, unheld
from medrel_checks.run.plan import Plan
from medrel_checks.run.review.earlier import runs_behind
from medrel_checks.run.review.standing import review_of
from medrel_checks.run.settings import to_root
from medrel_checks.run.worker import Assignment, Background, Worker
from medrel_checks.text import listed

INTERRUPTED = "Interrupted."
Publish = Callable[[RunRecord, Archive], None]
"""Writes the reports."""


class Run:
    """`conduct` does everything. Under pytest, the tests measure and `enter`, then `finish`."""

    def __init__(self, plan: Plan, owed: Owed | None = None) -> None:
        """Under pytest, `owed` is set after collection."""
        self.plan, self.owed = plan, owed
        self.notes: list[str] = []
        self.record: RunRecord | None = None
        self.stopped: str | None = None
        """Why the run could not measure, where no gate knows of it."""
        self.failed = False
        """A test failed on an assertion of its own."""
        self.ending = self.hurried = False
        self._entries: dict[JobId, Result | Unmeasured] = {}
        self._snapshots: dict[JobId, Snapshot] = {}
        self._headers: list[Header] = []
        self._best_ranks: dict[JobId, tuple[int, str, bool, str]] = {}
        self._served: dict[str, set[str]] = {}
        self._judged: set[str] = set()
        self._recorded = False
        self._began = time.monotonic()
        self._manifest = Manifest(
            models=tuple(plan.models),
            items=tuple(to_root(s.source, plan.settings.root) for s in plan.item_sets.values()),
            prompts=tuple(to_root(p.source, plan.settings.root) for p in plan.prompts.values()),
            seed=plan.seed,
            judge=plan.judge.name if plan.judge else None,
            build=plan.settings.build,
        )
        self.folder = create_run(Path(plan.settings.report_dir), self._manifest)
        try:
            self.store = Store(self.folder / STORE)
            plan.prepare(self.store)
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

    def conduct(self, jobs: Mapping[Job, Override | None], publish: Publish) -> None:
        """On a loop of its own, so that it also works where one is running, as in a notebook."""
        worker = Worker(self.plan, self.assignment)
        with self.signals(), self._finishing(publish), Background() as loop:
            try:
                loop.run(self._measure(worker, jobs))
            finally:
                self.ending = True
                loop.cancel()
                loop.run(worker.aclose(lambda: self.hurried))

    async def conduct_async(self, jobs: Mapping[Job, Override | None], publish: Publish) -> None:
        worker = Worker(self.plan, self.assignment)
        with self._finishing(publish):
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
    def _finishing(self, publish: Publish) -> Iterator[None]:
        """An interrupt, or a bug in a probe, reaches the caller once the report is written."""
        try:
            yield
        except BaseException as error:
            broke = isinstance(error, Exception)
            self.stop(f"A check raised {describe(error)}." if broke else INTERRUPTED)
            raise
        finally:
            self.finish(publish)

    @contextmanager
    def signals(self) -> Iterator[None]:
        """A cancelled CI job ends as after Ctrl-C. A further signal only cuts the waiting short."""

        def handle(*_: object) -> None:
            self.hurried = self.ending
            if not self.ending:
                self.ending = True
                self.interrupt()  # At once: requests would go out while the exception unwinds.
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
            self._headers.append(snapshot.header)
            self._judged.update(entry.judged)
            self._served.setdefault(verdict.model, set()).update(snapshot.header.served_models)
            gate, place = snapshot.header.job_id, rank(verdict)
            kept = self._snapshots.setdefault(gate, snapshot)
            best_rank = self._best_ranks.setdefault(gate, place)
            if _asked_alike(kept.header, snapshot.header):
                # Of an item's outcomes the fullest stays, as one job may have asked it again.
                both = [*kept.outcomes, *snapshot.outcomes]
                both.sort(key=lambda outcome: (bool(outcome.second_score), len(outcome.noted)))
                outcomes = tuple({outcome.hash: outcome for outcome in both}.values())
                header = replace(kept.header, served_models=served_as([kept, snapshot]))
                self._snapshots[gate] = Snapshot(header, outcomes)
            elif place < best_rank:
                # The gate's own stays, whichever ends first: the others hold only common items.
                self._snapshots[gate] = snapshot
            self._best_ranks[gate] = min(place, best_rank)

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

    def finish(self, publish: Publish) -> RunRecord:
        """Write the outcomes, the reports, and the baseline if the run measured everything."""
        self.ending = True
        for gate in (gate for gate in self.unmeasured if gate.status == "stopped"):
            self.stop(self._resumable(gate.reason))
        for model, names in self._mixed_models().items():
            self.stop(
                f"Another model answered: {model} answered as {' and as '.join(names)}. "
                "Run it on one server with no fallback, and --reuse no run of another model."
            )
        if not self._entries or not self.owed:
            self.stop("No gate reported a verdict.")
        elif not self.results and not self.stopped and not self._gaps()[0]:
            reasons = {gate.reason.rstrip("."): gate.id for gate in self.unmeasured}
            why = "; ".join(f"{gate}: {reason}" for reason, gate in reasons.items())
            if all(gate.skipped for gate in self.unmeasured):
                self.discard()
                raise UsageError(f"No selected check applies. {why}.")
            self.stop(self._resumable(f"No gate was measured. {why}."))
        self.record = RunRecord(run=self.folder.name, exit_code=0, started="", gates=())
        try:
            sets = {name: item_set.items for name, item_set in self._sets_used.items()}
            archive = write_archive(self.folder, self.snapshots, sets, self.plan.settings.slices)
            notes = [*self.notes, *self._update_baseline()]
            notes += comparison_notes(self.plan, self.results, self.folder)
            self.record = self._record(notes)
            self.store.close()
            publish(self.record, archive)
        except (OSError, MedrelError) as error:
            stopped = f"Cannot write the report: {error}"
            self.record = replace(self.record, exit_code=CouldNotMeasure.exit_code, stopped=stopped)
        finally:
            self.store.close()
        return self.record

    def _resumable(self, reason: str) -> str:
        return reason.replace("--reuse last", f"--reuse {self.folder.name}")

    def _gaps(self, *, of_gates_only: bool = False) -> tuple[list[Gap], list[Gap]]:
        """What the run owed and did not measure, and what of that is waived."""
        if not self.owed:
            return [], []
        entries = sorted(self._entries.values(), key=_place)
        found = list(unanswered(self.owed, entries))
        if not of_gates_only:
            found += [*self.owed.gaps, *uncompared(self.plan, entries)]
            found += unheld(self.owed, self.plan, self.results, self._snapshots)
        resumable = (replace(gap, why=self._resumable(gap.why)) for gap in found)
        return less_waived(resumable, self.plan.settings.waivers)

    def _bundled_cases(self) -> dict[str, tuple[str, ...]]:
        """Where the user has sets of their own, the gates that asked a bundled one instead."""
        chosen = self.plan.item_sets.keys()
        others = sorted(self._sets_used.keys() - chosen) if chosen - {"starter"} else ()
        return {
            name: tuple(sorted({result.parent for result in self.results if result.items == name}))
            for name in others
        }

    @property
    def _sets_used(self) -> dict[str, ItemSet]:
        return {result.items: self.plan.item_set(result.items) for result in self.results}

    def _served_models(self) -> dict[str, tuple[str, ...]]:
        """By model. The store adds the replies that no score rests on, such as a second asking."""
        stored = self.store.served_models()
        # Where fixtures answer under names of their own, the store cannot tell them apart.
        apart = self._served.keys() - self.plan.models.keys()
        more = {} if apart else {name: stored.get(name, set()) for name in self.plan.models}
        return {
            model: tuple(sorted({*self._served.get(model, ()), *more.get(model, ())}))
            for model in sorted({*self._served, *more})
        }

    def _mixed_models(self) -> dict[str, tuple[str, ...]]:
        """The judge counts too, as only the one that sat the exam is qualified."""
        served = self._served_models()
        if judge := self.plan.judge:
            names = self.store.served_models().get(judge.name, ())
            served.setdefault(judge.name, tuple(sorted(names)))
        return {model: names for model, names in served.items() if names[1:]}

    def _update_baseline(self) -> list[str]:
        if not self.plan.recording:
            return []
        if len({snapshot.file_name for snapshot in self.snapshots}) < len(self.snapshots):
            self.stop("A baseline records one model, but several `model` fixtures answered.")
        if gates := [s.header.gate for s in self.snapshots if had_outage(s.outcomes)]:
            self.stop(
                f"Requests failed for {listed(gates)}, and a baseline needs their answers. "
                f"To ask just those again, add --reuse {self.folder.name}."
            )
        if gaps := self._gaps(of_gates_only=True)[0]:
            self.stop(in_words(gaps))
        fit, notes = fit_to_record(self.snapshots)
        if not fit and not any(result.red for result in self.results):
            self.stop("No gate could be recorded, so --reuse alone will not help.")
        if self.stopped or not fit:
            return [*([] if self.stopped and fit else notes), "No baseline was written."]
        date = self._manifest.at.isoformat(timespec="seconds")
        try:
            changed = record_baseline(self.plan, self.results, fit, self.folder.name, date)
        except (OSError, MedrelError) as error:
            self.stop(f"Cannot write the baseline, which stays as it was: {error}.")
            return ["No baseline was written."]
        self._recorded = True
        return changed + notes

    def _spent(self, spec: ModelSpec) -> dict[str, Any]:
        as_judge = spending(self.store, spec, rulings=True)
        if spec.name not in self.plan.models or not as_judge["usage"]["calls"]:
            return spending(self.store, spec)
        return {**spending(self.store, spec, rulings=False), "as_judge": as_judge}

    def _record(self, notes: list[str]) -> RunRecord:
        plan, (gaps, waived) = self.plan, self._gaps()
        excused = (*(self.owed.left_out if self.owed else ()), *waived)
        red = self.failed or any(result.red for result in self.results)
        code = exit_code(stopped=bool(self.stopped), red=red, gaps=gaps)
        similarity = plan.settings.similarity
        provenance = self.store.provenance()
        served = self.store.served_models()
        for name, seen in provenance.items():
            seen["served_models"] = sorted({*served.get(name, ()), *self._served.get(name, ())})
        tasks = set(self._judged)
        if any(gate.status == "unread" for gate in self.unmeasured):
            judges = [plan.judge] if plan.judge else plan.specs
            tasks.update(*(failures(spec, plan.settings.root) for spec in judges))
        judge_test, of_judge = standing(plan, tasks, served)
        sets = self._sets_used
        judged_by = criteria(self.results, self._headers, sets, plan.settings, plan.rulings)
        return RunRecord(
            run=self.folder.name,
            exit_code=code,
            stopped=self.stopped or (in_words(gaps) if code == CouldNotMeasure.exit_code else None),
            not_measured=tuple(gaps),
            narrowing=self.owed.narrowing if self.owed else "",
            not_owed=excused,
            bundled_cases=self._bundled_cases(),
            **asdict(self.store.usage()),
            seconds=round(time.monotonic() - self._began, 1),
            started=self._manifest.at.isoformat(timespec="seconds"),
            build=plan.settings.build,
            seed=plan.seed,
            strict=plan.settings.strict,
            judge=plan.judge.name if plan.judge else None,
            judge_test=judge_test,
            similarity=similarity,
            baseline=plan.baseline.name if plan.baseline else None,
            baseline_date=plan.compared.date if plan.compared else None,
            recorded=self._recorded,
            reference=plan.reference.name if plan.reference else None,
            reference_date=plan.reference.date if plan.reference else None,
            mixed_models=self._mixed_models(),
            changes=changes(plan, self.snapshots),
            baseline_runs=runs_behind(plan, self.folder),
            review=review_of(plan.rulings, self.results, self.snapshots, sets),
            judged_by=judged_by,
            judged_by_hash=hash_of(judged_by),
            notes=(
                *(f"{name}: {note}" for name, seen in provenance.items() for note in seen["notes"]),
                *of_judge,
                *([f"Similarity model: {similarity}."] if similarity else []),
                *(
                    f"{name}: {note}"
                    for name, item_set in plan.item_sets.items()
                    for note in item_set.warnings
                ),
                *notes,
                *notes_on(gaps, excused, code),
            ),
            gates=tuple(sorted(self.results, key=_place)),
            unmeasured=tuple(sorted(self.unmeasured, key=_place)),
            models={
                spec.name: {
                    "model": spec.model,
                    **provenance.get(spec.name, {}),
                    **self._spent(spec),
                }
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


def _asked_alike(one: Header, other: Header) -> bool:
    pools = all(other.pools.get(name, pool) == pool for name, pool in one.pools.items())
    return pools and one.seed == other.seed


def _place(gate: JobId) -> tuple[object, ...]:
    """An order that does not depend on which worker finished first."""
    return gate.model, gate.items, gate.prompt, rank(gate)
