"""Asking a judge about labelled rows, just as a run asks it."""

import asyncio
import shutil
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path

from medrel_checks.engine import Engine, Store, Usage, key_of
from medrel_checks.models import ModelSpec
from medrel_checks.progress import Progress
from medrel_checks.readings.exam import FIRST_ROWS, ExamResult, Row
from medrel_checks.readings.protocol import MISQUOTED, Ruling, rule
from medrel_checks.run.archive import STORE, Manifest, create_run
from medrel_checks.run.estimate import costs
from medrel_checks.run.judges.agreement import agreement
from medrel_checks.run.judges.labels import Labels
from medrel_checks.run.judges.record import EXAM, JudgeRecord, record_key
from medrel_checks.run.plan import Plan, make_plan
from medrel_checks.run.rehearsal import estimate_call
from medrel_checks.run.settings import Settings

_FOLDER = ".judges"
"""Under the report directory: a level below the runs, so that nothing takes a test for one."""
_MODEL_SETTINGS = "items", "prompt", "system_file", "judge", "similarity"
_BASELINE_SETTINGS = "baseline", "reference", "note"


@dataclass(frozen=True)
class JudgeTest:
    """A judge's rulings on one set of labels, and the record of them."""

    labels: Labels
    marked: list[tuple[Row, Ruling]]
    record: JudgeRecord


def judge_plan(judge: str, settings: Settings) -> Plan:
    """Return a plan whose one model is the judge, without the settings that are about runs."""
    own = {"report_dir": str(Path(settings.report_dir, _FOLDER)), "ask_again": False}
    unset = dict.fromkeys(_MODEL_SETTINGS + _BASELINE_SETTINGS)
    return make_plan(settings.model_copy(update=unset | own), [judge], "medrel judge")


async def ask_judge(plan: Plan, sets: Sequence[Labels]) -> tuple[list[JudgeTest], Path, Usage]:
    """Ask about every row. Return the tests, the folder that holds the replies, and the usage."""
    settings, (spec,) = plan.settings, plan.specs
    manifest = Manifest(models=tuple(plan.models), seed=plan.seed)
    folder = create_run(Path(settings.report_dir), manifest)
    store = Store(folder / STORE)
    engine = Engine(store, plan.allowance, offline=settings.offline)
    total, rulings = sum(len(labels.rows) for labels in sets), dict[Row, Ruling]()

    async def ask(row: Row) -> None:
        rulings[row] = await rule(partial(engine.ask, spec), row.case)

    async def ask_all(sets: Iterable[Labels]) -> None:
        asking = [ask(row) for labels in sets for row in labels.rows if row not in rulings]
        # After a stop, the calls in flight are paid for, so they are awaited and kept.
        for error in filter(None, await asyncio.gather(*asking, return_exceptions=True)):
            raise error

    progress, finished = Progress(lambda: f"{len(rulings):,} of {total:,} rulings"), False
    try:
        plan.prepare(store)
        # A model that gives no label on an exam's first rows is not paid for the rest of that task.
        first = [replace(s, rows=s.rows[:FIRST_ROWS]) for s in sets if s.name == EXAM]
        await ask_all(first)
        able = {s.task for s in first for r in s.rows if rulings[r].fault in (None, MISQUOTED)}
        sets = [s for s in sets if s.task in able] + [s for s in first if s.task not in able]
        await ask_all(sets)
        finished = True
    finally:
        progress.stop()
        await engine.aclose()
        with store:
            usage, served = store.usage(), sorted(store.served_models().get(spec.name, ()))
        if not (usage.calls or finished):  # An empty folder must not become the `last` test.
            shutil.rmtree(folder)
    return [_score(spec, served, labels, rulings) for labels in sets], folder, usage


def _score(
    spec: ModelSpec, served: list[str], labels: Labels, rulings: dict[Row, Ruling]
) -> JudgeTest:
    marked = [(row, rulings[row]) for row in labels.rows]
    found = agreement(marked)
    if labels.name == EXAM:
        found = replace(found, fault=ExamResult(marked).fault)
    record = JudgeRecord(
        model=spec.model,
        task=labels.task,
        key=record_key(spec, labels.task),
        served_models=tuple(served),
        date=date.today().isoformat(),
        labels=labels.name,
        agreement=found,
    )
    return JudgeTest(labels, marked, record)


def dry_run(plan: Plan, sets: Sequence[Labels]) -> list[str]:
    (spec,) = plan.specs
    requests = (row.case.request for labels in sets for row in labels.rows)
    calls = {key_of(spec, request): estimate_call(spec, request) for request in requests}
    with Store(plan.reused / STORE, read_only=True) if plan.reused else nullcontext() as stored:
        had = {key: stored.use(key) for key in calls} if stored else {}
    kept = {key for key, reply in had.items() if reply and reply.finish != "failed"}
    missing = [call for key, call in calls.items() if key not in kept]
    return list(costs(missing, missing, plan))
