"""The exam that a judge sits before its readings count."""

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

MOST_ERRORS, MOST_FALSE_PASSES = 2, 1
FIRST_ROWS = 6
"""A judge that has failed on so many rows is not paid for the rest."""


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
        """A ruling that does not count is an error too."""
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
        if len(errors) <= MOST_ERRORS and self.false_passes <= MOST_FALSE_PASSES:
            return None
        said = f"{counted(len(errors), 'error')} in {len(self.marked)} rows"
        if faults := [ruling.fault for _, ruling in errors if ruling.fault]:
            usual = max(faults, key=faults.count)
            return f"{said}; in {faults.count(usual)} it {usual}"
        return f"{said}, of which {self.false_passes} would turn a miss into a pass"


@cache
def exam_rows(task: str) -> tuple[Row, ...]:
    rows: list[Row] = []
    for row in map(json.loads, bundled.JUDGE_EXAM.read_bytes().splitlines()):
        if row["task"] == task:
            said = Conversation.of(Message(**turn) for turn in row["conversation"])
            case = Case(TASKS[task], said, row["about"])
            rows.append(Row(case, row["label"], f"row {len(rows) + 1}"))
    return tuple(rows)


async def run_exam(send: Send, task: Task, replicate: int) -> ExamResult:
    """Another `replicate` gets fresh replies. It ends early once it is failed."""
    rows, marked = exam_rows(task.name), list[tuple[Row, Ruling]]()
    for part in (rows[:FIRST_ROWS], rows[FIRST_ROWS:]):
        waits = (rule(send, row.case, first=replicate, retry=replicate) for row in part)
        marked += zip(part, await asyncio.gather(*waits), strict=True)
        if ExamResult(marked).fault:
            break
    return ExamResult(marked)
