"""The labelled rows that a judge is tested on: a team's file, its rulings, K-QA, or the exam."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from medrel_checks.engine import Store
from medrel_checks.errors import MedrelError, UsageError
from medrel_checks.items import digest
from medrel_checks.items.catalogue import sources
from medrel_checks.items.fetch import fetch
from medrel_checks.models import Message
from medrel_checks.readings import TASKS, Conversation
from medrel_checks.readings.exam import Row, exam_rows
from medrel_checks.readings.protocol import Case
from medrel_checks.readings.rulings import FILE, read_rulings
from medrel_checks.run.archive import STORE
from medrel_checks.run.judges.agreement import kappa_labels
from medrel_checks.run.judges.label_file import read_labels
from medrel_checks.run.judges.record import EXAM, KQA
from medrel_checks.run.plan import Plan
from medrel_checks.run.settings import to_root
from medrel_checks.text import counted

_KQA_FILE = "kqa/NLI_medical_annotator.csv"


@dataclass(frozen=True)
class Labels:
    """One task's labelled rows, from one source."""

    name: str
    task: str
    rows: Sequence[Row]
    total: int
    """The number of rows in the source, of which `rows` may be a sample."""


def load_labels(
    plan: Plan, tasks: Sequence[str], file: str | None, columns: Mapping[str, str], notes: list[str]
) -> list[Labels]:
    """Return, for each task, the user's labels or else K-QA's, and then the exams."""
    settings, name, rows = plan.settings, KQA, list[Row]()
    if file is not None:
        path = Path(file).expanduser()
        name = to_root(str(path), settings.root)
        if _holds_rulings(path) and not columns:
            rows = _rows_from_rulings(path, Path(settings.report_dir).parent, notes)
        else:
            rows = read_labels(path, columns, notes)
        if not any(row.case.task.name in tasks for row in rows):
            raise UsageError(f"{path}: the task column gives no row to {' or '.join(tasks)}.")
    elif columns:
        raise UsageError("--column names a column of your own file. Add --labels FILE.")
    elif "statement" in tasks:
        source = sources()[_KQA_FILE]
        path = fetch(source, mirror=settings.mirror, root=settings.root, offline=settings.offline)
        rows = read_labels(path, {}, notes)
    by_task = {t: [row for row in rows if row.case.task.name == t] for t in TASKS if t in tasks}
    own = [_sample(name, task, task_rows, plan) for task, task_rows in by_task.items() if task_rows]
    return own + [Labels(EXAM, task, exam_rows(task), len(exam_rows(task))) for task in by_task]


def _sample(name: str, task: str, rows: list[Row], plan: Plan) -> Labels:
    """Draw --max-items rows. A larger sample holds a smaller one, so its replies can be reused."""
    size = plan.settings.max_items
    drawn = sorted(rows, key=lambda r: digest(plan.seed, r.case.conversation.id, r.case.about))
    chosen = set(drawn[:size])
    sample = [row for row in rows if row in chosen]
    if len(set(kappa_labels(sample))) < 2:
        whose = name if len(sample) == len(rows) else f"a sample of --max-items {size}"
        raise UsageError(f"Every {task} label of {whose} is of one kind: no kappa.")
    return Labels(name, task, sample, len(rows))


def _holds_rulings(path: Path) -> bool:
    """Whether it is a rulings file. A damaged one is told by its name, to get the right error."""
    try:
        return bool(read_rulings(path).all)
    except UsageError:
        return path.parts[-2:] == FILE.parts


def _rows_from_rulings(path: Path, report_dir: Path, notes: list[str]) -> list[Row]:
    """Return the labels in people's rulings, without acceptances or a check's own tasks."""
    rulings = [same[0] for same in read_rulings(path).labelled.values() if same[0].task in TASKS]
    if not rulings:
        raise UsageError(f"{path} holds no ruling of right or misread, so it gives no label.")
    found = _conversations({each.conversation for each in rulings}, report_dir, notes)
    rows = [
        Row(Case(TASKS[each.task], turns, each.about), each.label, f"case {each.item} ({number})")
        for number, each in enumerate(rulings, 1)
        if (turns := found.get(each.conversation))
    ]
    mend = f"Put the runs that were reviewed in {report_dir}, or name their --report-dir."
    if not rows:
        raise UsageError(f"No run holds a conversation that {path} rules on. {mend}")
    if lost := len(rulings) - len(rows):
        notes.append(f"Left out {counted(lost, 'ruling')} whose conversation no run holds. {mend}")
    return rows


def _conversations(ids: set[str], report_dir: Path, notes: list[str]) -> dict[str, Conversation]:
    """Look up conversations in the runs' stores, since rulings hold no text."""
    found: dict[str, Conversation] = {}
    for path in sorted(report_dir.glob(f"*/{STORE}"), reverse=True):
        try:
            with Store(path, read_only=True) as store:
                for name in ids - found.keys():
                    if turns := store.recall(f"conversation/{name}"):
                        found[name] = Conversation(tuple(Message(*turn) for turn in turns))
        except MedrelError as error:
            notes.append(f"Passed over {path.parent.name}: {error}")
        if len(found) == len(ids):
            break
    return found
