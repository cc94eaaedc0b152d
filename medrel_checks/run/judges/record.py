"""A judge's test as a small file in the project, and what a run says of its judge."""

import json
import shlex
from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from medrel_checks import migrations
from medrel_checks.errors import UsageError
from medrel_checks.files import file_name, read_formatted, relative, write_atomically
from medrel_checks.items import digest
from medrel_checks.models import ModelSpec
from medrel_checks.readings import TASKS, Conversation
from medrel_checks.readings.protocol import Case
from medrel_checks.run.judges.agreement import Agreement, format_kappa
from medrel_checks.run.plan import Plan
from medrel_checks.run.settings import from_root
from medrel_checks.text import counted

FORMAT = 2
FOLDER = Path("fixtures", "judges")
EXAM, KQA = "the exam", "K-QA"
_WORST_FIRST = _FAILED, _NOT_TESTED, _PASSED = "failed", "not tested", "passed"


@dataclass(frozen=True, kw_only=True)
class JudgeRecord:
    """How a model did on one task, against one set of labels."""

    format: int = FORMAT
    model: str
    task: str
    key: str
    served_models: tuple[str, ...]
    date: str
    labels: str
    agreement: Agreement

    @property
    def figures(self) -> str:
        found = self.agreement
        if self.labels == EXAM:
            right = sum(row.get(label, 0) for label, row in found.table.items())
            return f"{right} right of the {found.n} rows of the exam"
        return f"kappa {format_kappa(found.kappa)} on {counted(found.n, 'row')} of {self.labels}"


def record_key(spec: ModelSpec, task: str) -> str:
    """Hash all that decides a ruling and is known before a call, which a model's alias does not."""
    instruction = Case(TASKS[task], Conversation(())).request.messages[0].content
    parameters = json.dumps(spec.parameters, sort_keys=True)
    return digest(spec.model, spec.provider, parameters, instruction)


def load_records(spec: ModelSpec, root: Path) -> dict[tuple[str, str], JudgeRecord]:
    """Return the model's records by task and labels: that under today's key, or else the latest.

    So a change of parameters or of release undoes no failure. Raises `UsageError`.
    """

    def rank(record: JudgeRecord) -> tuple[bool, str, bool]:
        current = record.key == record_key(spec, record.task)
        return current, record.date, bool(record.agreement.fault)

    found = map(_read, sorted((root / FOLDER).glob(f"{file_name(spec.model)}@*.json")))
    return {(record.task, record.labels): record for record in sorted(found, key=rank)}


def save_record(record: JudgeRecord, spec: ModelSpec, root: Path, *, sampled: bool) -> bool:
    """Write the record and return True, unless a mere sample would replace a stronger test."""
    if sampled and (old := load_records(spec, root).get((record.task, record.labels))):
        new, was = record.agreement, old.agreement
        alike = (old.key, old.served_models) == (record.key, record.served_models)
        # Only more rows undo a failure, or trying one seed after another would.
        if new.n <= was.n if was.fault else alike and new.n < was.n and not new.fault:
            return False
    name = "@".join(map(file_name, (record.model, record.task, record.labels, record.key)))
    write_atomically(root / FOLDER / f"{name}.json", json.dumps(asdict(record), indent=1) + "\n")
    return True


def failed_tests(spec: ModelSpec, root: Path) -> dict[str, str]:
    """Return, by task, each recorded test that the model failed, to follow "The judge failed"."""
    try:
        found = load_records(spec, root).values()
    except UsageError as error:
        return dict.fromkeys(TASKS, f"the check of its records: {str(error).rstrip('.')}")
    return {
        record.task: f"its {record.task} test on {record.date}, with {record.figures}: {fault}. "
        f"That stands until it passes `{_command(spec, record, root)}`"
        for record in found
        if (fault := record.agreement.fault)
    }


def judge_status(
    plan: Plan, tasks: Collection[str], served: Mapping[str, Collection[str]]
) -> tuple[str | None, list[str]]:
    """Return how the judge did in its recorded tests on these tasks, and notes on that.

    `served` holds, by model, the names under which it answered.
    """
    found: list[tuple[str, str]] = []
    for spec in [plan.judge] if plan.judge else plan.specs:
        found += _status_notes(plan, spec, sorted(tasks), served.get(spec.name, ()))
    worst = min((verdict for verdict, _ in found), key=_WORST_FIRST.index, default=None)
    return worst, list(dict.fromkeys(note for _, note in found))


def _status_notes(
    plan: Plan, spec: ModelSpec, tasks: list[str], served: Collection[str]
) -> Iterator[tuple[str, str]]:
    root, judge = plan.settings.root, f"The judge {spec.name}"
    failed = failed_tests(spec, root)
    for task in sorted(failed.keys() & tasks):
        yield _FAILED, f"Warning: the judge {spec.name} failed {failed[task]}."
    if not (tasks := [task for task in tasks if task not in failed]):
        return
    who = f"{spec.name} judged its own" if spec.name in plan.models else f"{judge} read the"
    yield _PASSED, f"{who} replies, only after passing the exam for {', '.join(tasks)}."
    tests = [record for record in load_records(spec, root).values() if record.task in tasks]
    if untested := [task for task in tasks if all(record.task != task for record in tests)]:
        how = shlex.join(["medrel", "judge", spec.name])
        yield _NOT_TESTED, f"{judge} has no recorded test for {', '.join(untested)}. Run `{how}`."
    for record in tests:
        test = f"{judge} passed its {record.task} test on {record.date}, with {record.figures}"
        again = f"Test it again with `{_command(spec, record, root)}`."
        if record.key != record_key(spec, record.task):
            yield _NOT_TESTED, f"{test}, but under other parameters or instructions. {again}"
        elif others := sorted({*served} - {*record.served_models}):
            yield _NOT_TESTED, f"{test}, but now answers as {' and as '.join(others)}. {again}"
        else:
            doubts = () if record.labels == EXAM else record.agreement.doubts()
            yield _PASSED, " ".join([f"{test}.", *doubts])


def _command(spec: ModelSpec, record: JudgeRecord, root: Path) -> str:
    own = [] if record.labels in (EXAM, KQA) else ["--labels", from_root(record.labels, root)]
    return shlex.join(["medrel", "judge", spec.name, "--task", record.task, *own])


def _read(path: Path) -> JudgeRecord:
    damaged = UsageError(
        f"{relative(path)} is damaged, and may hold a failure. Restore it, or delete it and test "
        "the judge again."
    )
    record = read_formatted(path, JudgeRecord, FORMAT, damaged, migrations.judge_record)
    if record.task not in TASKS:
        raise damaged
    return record
