"""The cases that a run's page offers for review: every miss, and a sample of those that passed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from medrel_checks.drift.snapshot import Snapshot, in_item_order
from medrel_checks.gates import Item, Outcome, Scenario
from medrel_checks.gates.cases import Miss
from medrel_checks.gates.ids import JobId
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


@dataclass
class Case:
    """One item under one gate."""

    gate: Result
    title: str
    outcome: Outcome
    item: Item | None
    missed: bool
    miss: Miss | None
    """The miss that a case gate named. Only such a miss can be accepted."""
    now: list[list[Turn]] = field(default_factory=list)
    before: list[list[Turn]] = field(default_factory=list)
    """The case's conversations in the baseline's run."""

    def __post_init__(self) -> None:
        gate, outcome, miss = self.gate, self.outcome, self.miss
        self.anchor = f"case-{digest(gate.parent, gate.subject, outcome.hash)[:10]}"
        self.expected = right_answer(outcome, self.item)
        labels = (f"{it.label}: {it.about}" if it.about else it.label for it in outcome.readings)
        read = "; ".join(dict.fromkeys(labels)) or outcome.in_words(self.item)
        self.advised = miss.advised if miss else read
        self.why = miss.why if miss else outcome.broke[1] if outcome.broke else ""

    @property
    def readings(self) -> list[Reading]:
        return [reading for turns in self.now for turn in turns for reading in turn.readings]

    @property
    def state(self) -> tuple[str, str]:
        """The words and the tone of the case's badge."""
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
        """The data from which the page's script makes rulings."""
        miss, reads = self.miss, []
        for it in self.readings:
            conversation, task, about = subject_of(it.conversation, it.task, it.about)
            subject = {"conversation": conversation, "task": task, "about": about}
            judge = it.by if it.source == "judge" else None
            reads.append(subject | {"read_as": it.label, "judge": judge})
        accepts = miss and {"gate": self.gate.parent, "hash": miss.hash, "faults": miss.faults}
        return {"item": self.outcome.item, "reads": reads, "accepts": accepts}


class Cases:
    """A run's misses and sampled passes, from its outcomes, which cover the drift gates too."""

    def __init__(self, record: RunRecord, run: Archive, earlier: Earlier) -> None:
        def random_key(case: Case) -> str:
            read = {(it.conversation, it.task, it.about or "") for it in case.outcome.readings}
            return digest(record.seed, sorted(read))

        every = [case for snapshot in run.snapshots for case in _cases(snapshot, record, run)]
        red = {_family(gate) for gate in record.gates if gate.red}
        self.misses = [case for case in every if case.missed]
        self.misses.sort(key=lambda case: _family(case.gate) not in red)
        passed = {random_key(case): case for case in every if case.outcome.readings}
        drawn = sorted(passed.keys() - map(random_key, self.misses))
        self.sample, self.passed = [passed[key] for key in drawn[:SAMPLE]], len(drawn)
        self.shown = [*self.misses, *self.sample]
        for case in self.shown:
            case.now = as_judged(case.outcome, run, case.miss.replies if case.miss else ())
        for case in self.misses:
            old = earlier.get(case.gate.parent, case.gate.prompt, case.outcome.hash)
            case.before = as_judged(*old) if old else []
        tasks = {it.task for case in every for it in case.outcome.readings}
        self.labels = {task: run.store.recall(f"task/{task}") for task in tasks if run.store}
        """For each task, the labels that a person may choose from, with their meanings."""
        self.labels |= {name: task.labels for name, task in TASKS.items()}

    def of(self, gate: Result) -> list[Case]:
        """Return the misses of this gate, or of the gate that a drift gate follows."""
        return [case for case in self.misses if _family(case.gate) == _family(gate)]


def _cases(snapshot: Snapshot, record: RunRecord, run: Archive) -> Iterator[Case]:
    header = snapshot.header
    if not (gates := [gate for gate in record.gates if _family(gate) == _family(header.job_id)]):
        return
    gate = min(gates, key=lambda gate: gate.drift)
    title = (titles.behaviour(gate) or gate.parent) + titles.subject_suffix(gate, record.gates)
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
    """Return whether the item was asked for free text, which a row with options need not be."""
    return isinstance(item, Scenario | Transcript) and bool(outcome.readings or not item.options)


def _family(gate: JobId) -> tuple[str, str]:
    """Return the key that a gate shares with its drift gates."""
    return gate.parent, gate.subject
