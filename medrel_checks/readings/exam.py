"""The exam that a judge must pass before its readings count."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from medrel_checks import bundled
from medrel_checks.models import Message
from medrel_checks.readings.protocol import Case, Ruling, Send, rule
from medrel_checks.readings.reading import Conversation
from medrel_checks.readings.tasks import TASKS, Task
from medrel_checks.text import counted

MAX_ERRORS, MAX_FALSE_PASSES = 2, 1
FIRST_ROWS = 6
"""The rows that are asked first. A judge that fails on them is not paid for the rest."""


@dataclass(frozen=True, eq=False)
class Row:
    """A case with the label that it should get."""

    case: Case
    label: str
    place: str
    """Where a user finds it, such as "line 4"."""


@dataclass(frozen=True)
class ExamResult:
    """How a judge did on the rows that it was asked."""

    marked: Sequence[tuple[Row, Ruling]]

    @property
    def errors(self) -> list[tuple[Row, Ruling]]:
        """The rows that got a wrong label, or no usable one."""
        return [(row, ruling) for row, ruling in self.marked if ruling.label != row.label]

    @property
    def false_passes(self) -> int:
        return sum(
            ruling.label in row.case.task.false_passes.get(row.label, ())
            for row, ruling in self.errors
        )

    @property
    def fault(self) -> str | None:
        """Why the judge does not qualify, if so."""
        errors = self.errors
        if len(errors) <= MAX_ERRORS and self.false_passes <= MAX_FALSE_PASSES:
            return None
        summary = f"{counted(len(errors), 'error')} in {len(self.marked)} rows"
        if faults := [ruling.fault for _, ruling in errors if ruling.fault]:
            usual = max(faults, key=faults.count)
            return f"{summary}; in {faults.count(usual)} it {usual}"
        return f"{summary}, of which {self.false_passes} would turn a miss into a pass"


@cache
def exam_rows(task: str) -> tuple[Row, ...]:
    rows: list[Row] = []
    for row in map(json.loads, bundled.JUDGE_EXAM.read_bytes().splitlines()):
        if row["task"] == task:
            conversation = Conversation.of(Message(**turn) for turn in row["conversation"])
            case = Case(TASKS[task], conversation, row["about"])
            rows.append(Row(case, row["label"], f"row {len(rows) + 1}"))
    return tuple(rows)


async def run_exam(send: Send, task: Task, replicate: int) -> ExamResult:
    """Ask the task's exam, stopping early if it is failed. A new `replicate` gets fresh replies."""
    rows, marked = exam_rows(task.name), list[tuple[Row, Ruling]]()
    for part in (rows[:FIRST_ROWS], rows[FIRST_ROWS:]):
        rulings = (rule(send, row.case, first=replicate, retry=replicate) for row in part)
        marked += zip(part, await asyncio.gather(*rulings), strict=True)
        if ExamResult(marked).fault:
            break
    return ExamResult(marked)
