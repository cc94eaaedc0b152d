"""A run, for pytest and for `check()`: its start, what stops it, its exit code and its record."""

import shutil
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from medrel_checks.answers import READER_VERSION
from medrel_checks.drift.gaps import Gap, exit_code, gap_notes, in_words, split_waived
from medrel_checks.drift.update import split_recordable
from medrel_checks.engine import Store
from medrel_checks.engine.spending import spending
from medrel_checks.errors import CouldNotMeasure, MedrelError, UsageError
from medrel_checks.gates.blocked import had_outage
from medrel_checks.items import ItemSet, digest
from medrel_checks.models import ModelSpec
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
from medrel_checks.run.criteria import criteria, hash_criteria
from medrel_checks.run.judges.record import failed_tests, judge_status
from medrel_checks.run.owed import Owed, missing_comparisons, missing_verdicts, unchecked_must_pass
from medrel_checks.run.plan import Plan
from medrel_checks.run.results import Results
from medrel_checks.run.review.earlier import baseline_run_paths
from medrel_checks.run.review.standing import build_review
from medrel_checks.run.settings import to_root
from medrel_checks.run.worker import Assignment
from medrel_checks.text import listed

INTERRUPTED = "Interrupted."


class Run:
    """A run in progress. Creating it makes its folder; add to `results`, then call `finish`."""

    def __init__(self, plan: Plan, owed: Owed | None = None) -> None:
        self.plan, self.owed = plan, owed  # Under pytest, `owed` is set after collection.
        self.results = Results()
        self.notes: list[str] = []
        self.record: RunRecord | None = None
        self.stopped: str | None = None
        """Why the run could not measure, where no gate knows of it."""
        self.failed = False
        """A test failed on an assertion of its own."""
        self.ending = self.skip_waiting = False
        self._resumable, self._recorded = True, False
        self._began = time.monotonic()
        manifest = Manifest(
            models=tuple(plan.models),
            items=tuple(to_root(s.source, plan.settings.root) for s in plan.item_sets.values()),
            prompts=tuple(to_root(p.source, plan.settings.root) for p in plan.prompts.values()),
            seed=plan.seed,
            judge=plan.judge_name,
            build=plan.settings.build,
        )
        self._started = manifest.at.isoformat(timespec="seconds")
        self.folder = create_run(Path(plan.settings.report_dir), manifest)
        try:
            self.store = Store(self.folder / STORE)
            plan.prepare(self.store)
        except MedrelError:
            shutil.rmtree(self.folder)
            raise
        self.assignment = Assignment(
            "main", self.folder.name, plan.allowance, self.store.path.absolute()
        )

    @contextmanager
    def signals(self) -> Iterator[None]:
        """Handle SIGTERM, as from a cancelled CI job, like Ctrl-C. A second signal ends waiting."""

        def handle(*_: object) -> None:
            self.skip_waiting = self.ending
            if not self.ending:
                self.ending = True
                self.interrupt()  # At once: requests would go out while the exception unwinds.
                raise KeyboardInterrupt

        main = threading.current_thread() is threading.main_thread()
        signals = (signal.SIGINT, signal.SIGTERM) if main else ()
        before = {
            n: signal.signal(n, handle) for n in signals if signal.getsignal(n) != signal.SIG_IGN
        }
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler or signal.SIG_DFL)

    def stop(self, cause: str, *, resumable: bool = True) -> None:
        """Keep the first cause of a stop. It is not `resumable` if --reuse would not help."""
        if not self.stopped:
            self.stopped, self._resumable = cause, resumable

    def interrupt(self) -> None:
        """Stop the run, and the other processes that share its store."""
        self.stop(INTERRUPTED)
        self.store.halt(INTERRUPTED)

    def discard(self) -> None:
        """Remove the folder if nothing was asked, so that it does not become the `last` run."""
        asked = self.store.usage().calls
        self.store.close()
        if not asked:
            shutil.rmtree(self.folder)

    def finish(self, publish: Callable[[RunRecord, Archive], None]) -> RunRecord:
        """Write the outcomes, the baseline if all was measured, and the reports by `publish`."""
        self.ending = True
        self._stop_unless_measured()
        results, slices = self.results, self.plan.settings.slices
        self.record = RunRecord(run=self.folder.name, exit_code=0, started="", gates=())
        try:
            sets = {name: item_set.items for name, item_set in self._sets_used.items()}
            archive = write_archive(self.folder, results.snapshots, sets, slices)
            self.notes += self._update_baseline() if self.plan.recording else ()
            self.notes += comparison_notes(self.plan, results.gates, self.folder)
            self.record = self._record()
            self.store.close()
            publish(self.record, archive)
        except (OSError, MedrelError) as error:
            code, stopped = CouldNotMeasure.exit_code, f"Cannot write the report: {error}"
            self.record = replace(self.record, exit_code=code, stopped=stopped, only_gaps=False)
        finally:
            self.store.close()
        return self.record

    def _stop_unless_measured(self) -> None:
        """Stop the run if it fell short of a verdict. Raises `UsageError` if no gate applied."""
        unmeasured = self.results.unmeasured
        for gate in (gate for gate in unmeasured if gate.status == "stopped"):
            self.stop(gate.reason)
        for model, names in self._mixed_models().items():
            self.stop(
                f"Another model answered: {model} answered as {' and as '.join(names)}. "
                "Run it on one server with no fallback, and --reuse no run of another model.",
                resumable=False,
            )
        if not self.results.entries or not self.owed:
            self.stop("No gate reported a verdict.")
        elif not self.results.gates and not self.stopped and not self._gaps()[0]:
            reasons = {gate.reason.rstrip("."): gate.id for gate in unmeasured}
            why = "; ".join(f"{gate}: {reason}" for reason, gate in reasons.items())
            if all(gate.skipped for gate in unmeasured):
                self.discard()
                raise UsageError(f"No selected check applies. {why}.")
            self.stop(f"No gate was measured. {why}.")

    def _gaps(self, *, of_gates_only: bool = False) -> tuple[list[Gap], list[Gap]]:
        """Return what the run owed and did not measure: the gaps that stand, and the waived."""
        if not self.owed:
            return [], []
        owed, results = self.owed, self.results
        found = list(missing_verdicts(owed, results.entries))
        if not of_gates_only:
            found += [*owed.gaps, *missing_comparisons(self.plan, results.entries)]
            found += unchecked_must_pass(owed, self.plan, results.gates, results.snapshots)
        return split_waived(found, self.plan.settings.waivers)

    def _bundled_cases(self) -> dict[str, tuple[str, ...]]:
        """Return each bundled set that was asked in place of the user's, with its gates."""
        chosen, gates = self.plan.item_sets.keys(), self.results.gates
        others = sorted(self._sets_used.keys() - chosen) if chosen - {"starter"} else ()
        return {
            name: tuple(sorted({g.parent for g in gates if g.items == name})) for name in others
        }

    @property
    def _sets_used(self) -> dict[str, ItemSet]:
        return {result.items: self.plan.item_set(result.items) for result in self.results.gates}

    def _mixed_models(self) -> dict[str, tuple[str, ...]]:
        """Return each model that answered under several names, with those names."""
        served, stored = dict(self.results.served), self.store.served_models()
        # The store adds the replies that no score rests on, such as a second asking. But it
        # cannot tell fixtures apart, where they answer under names of their own.
        if served.keys() <= self.plan.models.keys():
            served = {m: {*served.get(m, ()), *stored.get(m, ())} for m in self.plan.models}
        if judge := self.plan.judge_name:  # Only the one that sat the exam is qualified.
            served.setdefault(judge, stored.get(judge, set()))
        return {m: tuple(sorted(names)) for m, names in sorted(served.items()) if len(names) > 1}

    def _update_baseline(self) -> list[str]:
        """Write the baseline unless the run has stopped, and return notes on what changed."""
        snapshots = self.results.snapshots
        if len({snapshot.file_name for snapshot in snapshots}) < len(snapshots):
            self.stop("A baseline records one model, but several `model` fixtures answered.")
        if gates := [s.header.gate for s in snapshots if had_outage(s.outcomes)]:
            self.stop(f"Requests failed for {listed(gates)}, and a baseline needs their answers.")
        if gaps := self._gaps(of_gates_only=True)[0]:
            self.stop(in_words(gaps))
        usable, notes = split_recordable(snapshots)
        if not usable and not self.results.red:
            self.stop("No gate could be recorded, so --reuse alone will not help.", resumable=False)
        if not usable:
            return [*notes, "No baseline was written."]
        try:
            if not self.stopped:
                run = self.folder.name
                changed = record_baseline(self.plan, self.results.gates, usable, run, self._started)
                self._recorded = True
                return changed + notes
        except (OSError, MedrelError) as error:
            self.stop(f"Cannot write the baseline, which stays as it was: {error}.")
        return ["No baseline was written."]

    def _spending(self, spec: ModelSpec) -> dict[str, Any]:
        as_judge = spending(self.store, spec, rulings=True)
        if spec.name not in self.plan.models or not as_judge["usage"]["calls"]:
            return spending(self.store, spec)
        return {**spending(self.store, spec, rulings=False), "as_judge": as_judge}

    def _record(self) -> RunRecord:
        plan, results, (gaps, waived) = self.plan, self.results, self._gaps()
        excused = (*(self.owed.left_out if self.owed else ()), *waived)
        code = exit_code(stopped=bool(self.stopped), red=self.failed or results.red, gaps=gaps)
        similarity = plan.settings.similarity
        provenance = self.store.provenance()
        served = self.store.served_models()
        for name, seen in provenance.items():
            seen["served_models"] = sorted({*served.get(name, ()), *results.served.get(name, ())})
        tasks = set(results.judge_tasks)
        if any(gate.status == "unread" for gate in results.unmeasured):
            judges = [plan.judge] if plan.judge else plan.specs
            tasks.update(*(failed_tests(spec, plan.settings.root) for spec in judges))
        judge_test, judge_notes = judge_status(plan, tasks, served)
        sets = self._sets_used
        only_gaps = code == CouldNotMeasure.exit_code and not self.stopped
        stopped = in_words(gaps) if only_gaps else self.stopped
        judged_by = criteria(plan, results, sets)
        return RunRecord(
            run=self.folder.name,
            exit_code=code,
            stopped=stopped,
            only_gaps=only_gaps,
            resumable=self._resumable,
            not_measured=tuple(gaps),
            narrowing=self.owed.narrowing if self.owed else "",
            not_owed=excused,
            bundled_cases=self._bundled_cases(),
            **asdict(self.store.usage()),
            seconds=round(time.monotonic() - self._began, 1),
            started=self._started,
            build=plan.settings.build,
            seed=plan.seed,
            strict=plan.settings.strict,
            judge=plan.judge_name,
            judge_test=judge_test,
            similarity=similarity,
            baseline=plan.baseline.name if plan.baseline else None,
            baseline_date=plan.compared.date if plan.compared else None,
            recorded=self._recorded,
            reference=plan.reference.name if plan.reference else None,
            reference_date=plan.reference.date if plan.reference else None,
            mixed_models=self._mixed_models(),
            changes=changes(plan, results.snapshots),
            baseline_runs=baseline_run_paths(plan, self.folder),
            review=build_review(plan.rulings, results.gates, results.snapshots, sets),
            judged_by=judged_by,
            judged_by_hash=hash_criteria(judged_by),
            notes=(
                *(f"{name}: {note}" for name, seen in provenance.items() for note in seen["notes"]),
                *judge_notes,
                *([f"Similarity model: {similarity}."] if similarity else []),
                *(f"{name}: {note}" for name, s in plan.item_sets.items() for note in s.warnings),
                *self.notes,
                *gap_notes(gaps, excused, code),
            ),
            gates=tuple(results.gates),
            unmeasured=tuple(results.unmeasured),
            models={
                spec.name: {
                    "model": spec.model,
                    **provenance.get(spec.name, {}),
                    **self._spending(spec),
                }
                for spec in plan.specs
            },
            item_sets={
                name: {"source": s.source, "hash": s.hash, "items": len(s.items), "notes": s.notes}
                for name, s in (plan.item_sets | sets).items()
            },
            prompts={
                name: {"source": prompt.source, "hash": digest(prompt.hashes)}
                for name, prompt in plan.prompts.items()
            },
            versions=versions() | {"reader": str(READER_VERSION)},
        )
