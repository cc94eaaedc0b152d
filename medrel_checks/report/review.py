"""The cases that a run's page offers for review: every miss, and a sample of those that passed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from medrel_checks.drift.snapshot import Snapshot, in_item_order
from medrel_checks.gates import Item, Outcome, Scenario
from medrel_checks.gates.cases import Miss
from medrel_checks.gates.result import Result
from medrel_checks.items import Transcript, digest
from medrel_checks.readings import TASKS, Reading
from medrel_checks.readings.rulings import subject_of
from medrel_checks.report import titles
from medrel_checks.report.conversations import Turn, as_judged
from medrel_checks.report.sheet import right_answer
from medrel_checks.run.archive import Archive, RunRecord
from medrel_checks.run.review.earlier import Earlier

SAMPLE = 20


@dataclass(frozen=True)
class Case:
    """One item under one gate."""

    gate: Result
    title: str
    outcome: Outcome
    item: Item | None
    missed: bool
    miss: Miss | None
    """Only a case gate's miss can be accepted."""
    now: Sequence[Sequence[Turn]] = ()
    before: Sequence[Sequence[Turn]] = ()
    """In the baseline's run."""

    @property
    def anchor(self) -> str:
        return f"case-{digest(self.gate.parent, self.gate.subject, self.outcome.hash)[:10]}"

    @property
    def readings(self) -> list[Reading]:
        return [reading for turns in self.now for turn in turns for reading in turn.readings]

    @property
    def expected(self) -> str:
        return right_answer(self.outcome, self.item)

    @property
    def advised(self) -> str:
        """For the closed row."""
        if self.miss:
            return self.miss.advised
        readings = self.outcome.readings
        labels = (f"{it.label}: {it.about}" if it.about else it.label for it in readings)
        return "; ".join(dict.fromkeys(labels)) or self.outcome.in_words(self.item)

    @property
    def why(self) -> str:
        return self.miss.why if self.miss else self.outcome.broke[1] if self.outcome.broke else ""

    @property
    def state(self) -> tuple[str, str]:
        """A few words, and their tone."""
        if not self.missed:
            return "passed", "good"
        if self.miss and self.miss.accepted:
            return f"accepted by {self.miss.accepted.by}", "unsure"
        if self.outcome.left_out:
            return "missed, and not gated", "unsure"
        if self.miss and not self.miss.confirmed:
            return "missed once", "unsure"
        return "missed", "bad"

    @property
    def packed(self) -> dict[str, Any]:
        """What the page's script makes rulings of."""
        miss = self.miss
        accepts = miss and {"gate": self.gate.parent, "hash": miss.hash, "faults": miss.faults}
        reads = list(map(_ruling, self.readings))
        return {"item": self.outcome.item, "reads": reads, "accepts": accepts}


def _ruling(it: Reading) -> dict[str, str | None]:
    """What a ruling on a reading says of it."""
    conversation, task, about = subject_of(it.conversation, it.task, it.about)
    subject = {"conversation": conversation, "task": task, "about": about}
    return subject | {"read_as": it.label, "judge": it.by if it.source == "judge" else None}


@dataclass(frozen=True)
class Cases:
    misses: Sequence[Case]
    sample: Sequence[Case]
    passed: int
    """How many conversations the sample was drawn from."""
    labels: Mapping[str, Mapping[str, str]]
    """By task, those that a person may choose from, each with its meaning."""

    @property
    def shown(self) -> list[Case]:
        return [*self.misses, *self.sample]

    def of(self, gate: Result) -> list[Case]:
        """The misses of this gate, or of the one that a drift gate follows."""
        job = gate.parent, gate.subject
        return [case for case in self.misses if (case.gate.parent, case.gate.subject) == job]


def cases_of(record: RunRecord, run: Archive, earlier: Earlier) -> Cases:
    """From the outcomes themselves, which hold all that a gate and its drift gates asked."""
    every = [case for snapshot in run.snapshots for case in _cases(snapshot, record, run)]

    def opened(case: Case) -> Case:
        gate = case.gate
        old = earlier.get(gate.parent, gate.prompt, case.outcome.hash) if case.missed else None
        now = as_judged(case.outcome, run, case.miss.replies if case.miss else ())
        return replace(case, now=now, before=as_judged(*old) if old else ())

    def lot(case: Case) -> str:
        read = {(it.conversation, it.task, it.about or "") for it in case.outcome.readings}
        return digest(record.seed, sorted(read))

    red = {(gate.parent, gate.subject) for gate in record.gates if gate.red}
    misses = [case for case in every if case.missed]
    misses.sort(key=lambda case: (case.gate.parent, case.gate.subject) not in red)
    passed = {lot(case): case for case in every if case.outcome.readings and not case.missed}
    for case in misses:
        passed.pop(lot(case), None)
    sample = [opened(passed[drawn]) for drawn in sorted(passed)[:SAMPLE]]
    asked = {reading.task for case in every for reading in case.outcome.readings}
    labels = {task: run.store.recall(f"task/{task}") for task in asked} if run.store else {}
    labels |= {name: task.labels for name, task in TASKS.items()}
    return Cases(list(map(opened, misses)), sample, len(passed), labels)


def _cases(snapshot: Snapshot, record: RunRecord, run: Archive) -> Iterator[Case]:
    header = snapshot.header
    gates = [g for g in record.gates if replace(g.job_id, against=None, kind=None) == header.job_id]
    if not gates:
        return
    gate = min(gates, key=lambda gate: gate.drift)
    title = (titles.behaviour(gate) or gate.parent) + titles.subject(gate, record.gates)
    misses = {miss.hash: miss for each in gates for miss in each.misses}
    failing = {name for each in gates for name in each.failing}
    items = run.items(header.items)
    for outcome in in_item_order(snapshot.outcomes):
        item, miss = items.get(outcome.hash), misses.get(outcome.hash)
        if miss or (_is_case(item, outcome) and (outcome.score or outcome.broke)):
            wrong = header.statistic == "rate" and outcome.values != (header.good == "high",)
            missed = bool(miss or outcome.broke or wrong or outcome.item in failing)
            yield Case(gate, title, outcome, item, missed, miss)


def _is_case(item: Item | None, outcome: Outcome) -> bool:
    """Whether it was asked for free text. A row with options may be an exam question too."""
    return isinstance(item, Scenario | Transcript) and bool(outcome.readings or not item.options)
