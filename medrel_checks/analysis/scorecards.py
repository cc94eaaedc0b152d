"""What runs hold on each model: its answers, verdicts, cost and latency, and a name to go by."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from medrel_checks.drift.snapshot import Snapshot
from medrel_checks.errors import UsageError
from medrel_checks.gates import Outcome
from medrel_checks.gates.ids import PLAIN, JobId
from medrel_checks.gates.result import Result, Unmeasured
from medrel_checks.run.archive import Archive, RunRecord, read_record
from medrel_checks.run.gate_json import to_json
from medrel_checks.run.imported import PROMPT as IMPORTED

REPEATED, REWORDED = "repeat.consistent", "wording.consistent"
ANSWERED = (PLAIN, REPEATED, REWORDED)
"""The gates whose answers make up respondents."""
VARIED = (
    "reorder.relabelled",
    "reorder.labels_kept",
    "temperature.consistent",
    "shots.consistent",
    "shots.order",
    REWORDED,
)
"""Gates that ask each item in several ways, with the same options each time."""
_TRIAL = re.compile(r"(.+)-trial-.+", re.DOTALL)
_TOTALS = ("calls", "input_tokens", "output_tokens", "cost")
_LATENCY = ("median", "p95", "n")


@dataclass(eq=False)
class Scorecard:
    """One model under one prompt in one run, over all its question sets and gates."""

    archive: Archive
    model: str
    prompt: str
    record: RunRecord | None
    no_record: str
    """Why there is no record, if there is none."""
    name: str = ""

    @property
    def who(self) -> str:
        """The model or person, without an import's trial."""
        trial = _TRIAL.fullmatch(self.model) if self.prompt == IMPORTED else None
        return trial[1] if trial else self.model

    @cached_property
    def snapshots(self) -> list[Snapshot]:
        return [each for each in self.archive.snapshots if self._owns(each.header.job_id)]

    @cached_property
    def outcomes(self) -> dict[str, dict[str, Outcome]]:
        """The outcomes that the tables of answers read: by gate, then by item hash."""
        found: dict[str, dict[str, Outcome]] = defaultdict(dict)
        for snapshot in (s for s in self.snapshots if s.header.gate in (*ANSWERED, *VARIED)):
            for outcome in (o for o in snapshot.outcomes if o.answers and not o.left_out):
                found[snapshot.header.gate][outcome.hash] = outcome
        return dict(found) if found.keys() & set(ANSWERED) else {}

    @cached_property
    def gates(self) -> list[Result | Unmeasured]:
        record = self.record
        every: list[Result | Unmeasured] = [*record.gates, *record.unmeasured] if record else []
        return [gate for gate in every if self._owns(gate)]

    @property
    def results(self) -> list[Result]:
        return [gate for gate in self.gates if isinstance(gate, Result)]

    @property
    def failed_elsewhere(self) -> bool:
        """Whether the run is red for something that has no row, such as a plain test."""
        record = self.record
        return bool(record and record.exit_code == 1 and not any(g.red for g in record.gates))

    def gates_as_json(self) -> dict[str, dict[str, Any]]:
        """Return the gates by id. One on several sets is `ID@SET`, and its bare id is the worst."""
        gates = {}
        for result in self.results:
            on_all_sets = [other for other in self.results if other.id == result.id]
            gates[result.id] = to_json(max(on_all_sets, key=_badness))
            if on_all_sets[1:]:
                gates[f"{result.id}@{result.items}"] = to_json(result)
        return gates

    def _owns(self, job: JobId) -> bool:
        return (job.model, job.prompt) == (self.model, self.prompt)


def _badness(result: Result) -> tuple[bool, bool, bool, float]:
    beyond = (result.estimate or 0) - result.limit.value
    beyond *= -1 if result.limit.good == "high" else 1
    return result.red, not result.green, result.verdict != "pass", beyond


def scorecards_of(runs: Iterable[Archive]) -> list[Scorecard]:
    """Return the scorecards, each with its shortest unique name. Those with answers pick first."""
    found: dict[object, Scorecard] = {}
    for card in (card for run in runs for card in _scorecards(run)):
        if card.record or card.outcomes:
            # By folder, as a run may be named whole and by one model's part too.
            found.setdefault((card.archive.run or card.archive, card.model, card.prompt), card)
    cards = list(found.values())
    answered = [card for card in cards if card.outcomes]
    in_order = sorted(cards, key=lambda card: not card.outcomes)
    names = numbered([_name(card, answered if card.outcomes else cards) for card in in_order])
    for card, name in zip(in_order, names, strict=True):
        card.name = name
    return cards


def _scorecards(run: Archive) -> Iterator[Scorecard]:
    record = None
    no_record = "a baseline keeps answers only. Name the run that it was recorded from"
    try:
        record = read_record(run.run) if run.run else None
    except UsageError as error:  # Its answers can still be compared.
        no_record = str(error).rstrip(".")
    jobs: list[JobId] = [snapshot.header.job_id for snapshot in run.snapshots]
    if record and run.run:
        reported = (*record.gates, *record.unmeasured)
        jobs += [job for job in reported if run.name == run.run.name or job.model in run.models]
    for model, prompt in dict.fromkeys((job.model, job.prompt) for job in jobs):
        yield Scorecard(run, model, prompt, record, no_record)


def _name(card: Scorecard, everyone: Sequence[Scorecard]) -> str:
    namesakes = [other for other in everyone if other.model == card.model]
    runs = {other.archive.name for other in namesakes if other.prompt == card.prompt}
    parts = [card.prompt] if any(other.prompt != card.prompt for other in namesakes) else []
    parts += [card.archive.name] if len(runs) > 1 else []
    return f"{card.model} ({', '.join(parts)})" if parts else card.model


def numbered(names: Sequence[str]) -> list[str]:
    """Make names unique by numbering, as a last resort, such as for two folders of one name."""
    unique: list[str] = []
    for name in names:
        free, number = name, 1
        while free in unique or (number > 1 and free in names):
            number += 1
            free = f"{name} #{number}"
        unique.append(free)
    return unique


def usage(cards: Sequence[Scorecard]) -> pd.DataFrame:
    rows = [list(_usage(card)) for card in cards]
    index = pd.Index([card.name for card in cards], name="respondent")
    columns = [*_TOTALS, "cost_per_1000_calls", *(f"latency_{part}" for part in _LATENCY)]
    counts = dict.fromkeys(("calls", "input_tokens", "output_tokens", "latency_n"), "Int64")
    return pd.DataFrame(rows, index, columns, dtype=float).astype(counts)


def _usage(card: Scorecard) -> Iterator[float | None]:
    record = card.record if card.prompt != IMPORTED else None
    about = record.models.get(card.model, {}) if record else {}
    totals = about.get("usage") or {}
    yield from map(totals.get, _TOTALS)
    cost, calls = totals.get("cost"), totals.get("calls")
    yield 1000 * cost / calls if cost is not None and calls else None
    yield from map((about.get("latency") or {}).get, _LATENCY)
