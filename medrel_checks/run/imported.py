"""Answers recorded elsewhere, as runs of the accuracy gate that diff and compare like any other."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from medrel_checks.checks import accuracy
from medrel_checks.drift.snapshot import Header, Snapshot
from medrel_checks.errors import CouldNotMeasure
from medrel_checks.gates import Figure, ItemSet, Outcome
from medrel_checks.gates.result import failing, result_of
from medrel_checks.importers import LogOptions, Respondent, read_respondents
from medrel_checks.run.archive import RunRecord, versions
from medrel_checks.run.settings import Settings, to_root
from medrel_checks.stats import Limit, decide, looks
from medrel_checks.text import counted

PROMPT = "imported"


@dataclass(frozen=True)
class Imported:
    snapshot: Snapshot
    report: RunRecord


def as_runs(
    path: Path, item_set: ItemSet, settings: Settings, options: LogOptions | None = None
) -> list[Imported]:
    """Return a run for each respondent in a table, a log or a folder of logs."""
    respondents = read_respondents(path, item_set, options or LogOptions())
    return [_as_run(respondent, item_set, settings) for respondent in respondents]


def _as_run(respondent: Respondent, item_set: ItemSet, settings: Settings) -> Imported:
    gate, name = accuracy.rate, respondent.name
    limit = Limit(settings.limits.get(gate.id, gate.limit.value), gate.limit.good)
    outcomes = tuple(
        Outcome(item.id, item.hash, item.key or 0, (answer,), (int(answer == item.key),))
        for item, answer in {pair[0].hash: pair for pair in respondent.answers}.values()
    )
    notes = [f"Imported from {respondent.source}; no model was called.", *respondent.notes]
    if twins := len(respondent.answers) - len(outcomes):
        notes.append(
            f"Left out {counted(twins, 'answer')} of {name}: the set holds the same question "
            "under another id, and the last answer to it counts."
        )
    scores, unusable = [o.values for o in outcomes], [o.unusable for o in outcomes]
    decision = decide(gate.statistic, scores, unusable, limit, looks(len(scores), full=True)[0])
    header = Header(
        gate=gate.id,
        model=name,
        items=item_set.name,
        prompt=PROMPT,
        items_source=to_root(item_set.source, settings.root),
        statistic=gate.statistic.name,
        good=limit.good,
        drift_limit=gate.drift_limit,
    )
    result = result_of(
        header.job_id,
        decision,
        outcomes,
        statistic=gate.statistic.name,
        failure=gate.failure,
        strict=settings.strict,
    )
    result = replace(
        result,
        figures=tuple(f for f in gate.details(outcomes, item_set) if isinstance(f, Figure)),
        failing=tuple(o.item for o in failing(gate.statistic, limit.good, outcomes)),
    )
    report = RunRecord(
        run=name,
        exit_code=CouldNotMeasure.exit_code if respondent.stopped else int(result.red),
        stopped=respondent.stopped,
        started=(respondent.started or datetime.now()).astimezone().isoformat(timespec="seconds"),
        notes=tuple(notes),
        gates=(result,),
        item_sets={item_set.name: {"source": item_set.source, "hash": item_set.hash}},
        versions=versions(),
    )
    return Imported(Snapshot(header, outcomes), report)
