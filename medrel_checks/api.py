"""A run from a script or a notebook, with no pytest."""

import asyncio
import inspect
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from medrel_checks.drift.extension import Comparable
from medrel_checks.errors import UsageError
from medrel_checks.gates import Gate
from medrel_checks.items import digest
from medrel_checks.models import as_model
from medrel_checks.models.redaction import describe
from medrel_checks.registry import known_gates, project_gates
from medrel_checks.report import terminal
from medrel_checks.report.files import write_files
from medrel_checks.run.estimate import estimate
from medrel_checks.run.gate_json import FIELDS, to_json
from medrel_checks.run.jobs import Job, jobs_of, rank
from medrel_checks.run.measure import Override
from medrel_checks.run.owed import Owed, find_owed
from medrel_checks.run.plan import Plan, make_plan
from medrel_checks.run.run import INTERRUPTED, Run
from medrel_checks.run.scope import select_jobs
from medrel_checks.run.selection import Narrowing, for_recording, matches, requested_markers
from medrel_checks.run.settings import load_settings
from medrel_checks.run.verify import check_markers, verify
from medrel_checks.run.worker import Background, Worker
from medrel_checks.text import inert

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Report", "check", "check_async"]


class Report(Comparable):
    """The result of a run. Printed, it gives each failure and the table of gates."""

    def __init__(self, plan: Plan, run: Run | None, text: str = "") -> None:
        """A dry run has only its `text`."""
        record = self._record = run.record if run else None
        stopped = record.stopped if record else None
        super().__init__(run.results.snapshots if run else (), plan.extension, stopped)
        self.exit_code = record.exit_code if record else 0
        self.folder: Path | None = run.folder.resolve() if run else None
        self._text = text

    @cached_property
    def gates(self) -> "pd.DataFrame":
        """One row for each decided gate, with the fields of report.json's `gates`."""
        import pandas as pd

        results = self._record.gates if self._record else ()
        return pd.DataFrame(map(to_json, results), columns=FIELDS)

    def __repr__(self) -> str:
        if self._record is None or self.folder is None:
            return inert(self._text)
        parts = terminal.summary(self._record, self.folder)
        table = terminal.rendered(parts, width=terminal.PIPED_WIDTH, colour=False)
        failures = (terminal.failure(gate) for gate in self._record.gates if gate.red)
        return inert("\n\n".join([*failures, table]))


def check(model: object, select: str | Sequence[Gate] = "", **settings: Any) -> Report:
    """Run the checks, as `medrel check` does. A bad argument raises `UsageError`.

    `model` is anything that --model takes, a function or a `Model`, or a list of those. `select`
    is a -m expression or a list of gates; without it, the core checks and all that the baseline
    holds are run. The other keywords are the settings' keys, and `snapshot_update`.
    """
    plan, jobs, owed = _prepare(model, select, settings)
    if plan.settings.dry_run:
        with Background() as loop:
            return Report(plan, None, loop.run(estimate(plan, jobs)))
    run = Run(plan, owed)
    worker = Worker(plan, run.assignment)
    # On a loop of its own, so that it also works where one is running, as in a notebook.
    with run.signals(), _finishing(run), Background() as loop:
        try:
            loop.run(_measure(run, worker, jobs))
        finally:
            run.ending = True
            loop.cancel()
            loop.run(worker.aclose(lambda: run.skip_waiting))
    return Report(plan, run)


async def check_async(model: object, select: str | Sequence[Gate] = "", **settings: Any) -> Report:
    """Run `check` on the running event loop, which an asynchronous model is then called on."""
    plan, jobs, owed = await asyncio.to_thread(_prepare, model, select, settings)
    if plan.settings.dry_run:
        return Report(plan, None, await estimate(plan, jobs))
    run = Run(plan, owed)
    worker = Worker(plan, run.assignment)
    with _finishing(run):
        try:
            await _measure(run, worker, jobs)
        finally:
            await worker.aclose()
    return Report(plan, run)


async def _measure(run: Run, worker: Worker, jobs: dict[Job, Override | None]) -> None:
    async def one(job: Job) -> None:
        run.results.add(await worker.measure(job, jobs[job]))

    tasks = [asyncio.create_task(one(job)) for job in jobs]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


@contextmanager
def _finishing(run: Run) -> Iterator[None]:
    """Finish the run on exit, so that the report is written before an error is raised."""
    try:
        yield
    except BaseException as error:
        is_bug = isinstance(error, Exception)
        run.stop(f"A check raised {describe(error)}." if is_bug else INTERRUPTED)
        raise
    finally:
        run.finish(write_files)


def _prepare(
    model: object, select: str | Sequence[Gate], keywords: dict[str, Any]
) -> tuple[Plan, dict[Job, Override | None], Owed]:
    update = bool(keywords.pop("snapshot_update", False))
    settings = load_settings(keywords, name_option="The argument {}".format)
    models = _by_name(model if isinstance(model, list | tuple) else [model])
    in_process = {name: value.model for name, value in models.items() if value}
    named = requested_markers(select) if isinstance(select, str) else _gates(select)
    plan = make_plan(
        settings, list(models), "medrel check", update=update, in_process=in_process, named=named
    )

    known = known_gates() | project_gates(settings.checks)
    offered = [job for gate in known.values() for job in jobs_of(gate, plan)]
    if isinstance(select, str):
        expression = for_recording(select) if plan.recording else select
        narrowing = Narrowing(expression)
        check_markers(expression, (marker for job in offered for marker in job.markers))
        jobs = select_jobs([j for j in offered if matches(expression, j.markers)], expression, plan)
    else:
        gates = _gates(select)
        known |= gates
        jobs = [job for gate in gates.values() for job in jobs_of(gate, plan)]
        offered += jobs
        narrowing = Narrowing(others=("the list of gates",))
    verify(plan, jobs, known.values())
    jobs.sort(key=rank)
    return plan, {job: models[job.model] for job in jobs}, find_owed(plan, offered, jobs, narrowing)


def _gates(select: object) -> dict[str, Gate]:
    gates: dict[str, Gate] = {}
    for gate in select if isinstance(select, list | tuple) else [select]:
        if not isinstance(gate, Gate):
            raise UsageError(f"`select` takes a -m expression or a list of Gates, not {gate!r}.")
        if gates.setdefault(gate.id, gate) != gate:
            raise UsageError(f"Two gates in `select` have the id {gate.id}: rename one.")
    return gates


def _by_name(models: Sequence[object]) -> dict[str, Override | None]:
    """Return the models by name, with None for one that is reached through its name."""
    found: dict[str, Override | None] = {}
    for model in models:
        name = model if isinstance(model, str) else _importable_name(model)
        if name is None:
            own, name = Override(as_model(model)), _generated_name(model)
            found[f"{name}-{len(found) + 1}" if name in found else name] = own
        else:
            found[name] = None
    if not found:
        raise UsageError("`model` is an empty list.")
    return found


def _importable_name(model: object) -> str | None:
    """Return the name that --model would give a function, so that either can resume the other."""
    module, name = getattr(model, "__module__", ""), getattr(model, "__qualname__", "")
    imported = getattr(sys.modules.get(module), name, None)
    return f"py:{module}:{name}" if inspect.isfunction(model) and imported is model else None


def _generated_name(model: object) -> str:
    """Name a model by its code: replies are stored by name, and all lambdas share one."""
    if not inspect.isfunction(model):
        return type(model).__name__
    code = model.__code__
    values = [*code.co_consts, *(cell.cell_contents for cell in model.__closure__ or ())]
    plain = [value for value in values if isinstance(value, str | int | float)]
    return f"{model.__name__.strip('<>')}-{digest(code.co_code.hex(), code.co_names, plain)[:6]}"
