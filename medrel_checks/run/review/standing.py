"""The rulings that bear on one run, as every report lists them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from medrel_checks.drift.snapshot import Snapshot
from medrel_checks.gates.figures import Figure, share
from medrel_checks.gates.result import Result
from medrel_checks.items import ItemSet
from medrel_checks.readings.reading import Subject
from medrel_checks.readings.rulings import AcceptedMiss, Labelled, Ruled, Rulings, subject_of
from medrel_checks.text import counted

Sets = Mapping[str, ItemSet]


@dataclass(frozen=True, kw_only=True)
class Applied:
    """One ruling, and what it does in this run."""

    ruling: Literal["accepted", "lapsed", "misread", "right"]
    item: str
    gate: str | None = None
    """The gate of an acceptance. A label holds for each gate that reads its conversation."""
    conversation: str | None = None
    effect: str
    by: str
    when: str
    why: str

    def __str__(self) -> str:
        heading = f"{self.ruling.capitalize()}: case {self.item}, {self.effect}."
        return f"{heading} By {self.by} on {self.when}: {self.why}"


@dataclass(frozen=True)
class Review:
    """What people have ruled on a run's cases and conversations."""

    rulings: tuple[Applied, ...] = ()
    agreement: Figure | None = None
    """Of the readings that people checked, the share that the judge had right."""

    @property
    def agreed(self) -> str:
        if not (found := self.agreement):
            return ""
        return (
            f"The judge and the people agreed on {round(found.value * found.n):,} of "
            f"{counted(found.n, 'reading')}: {found.value:.0%} "
            f"(95% interval {found.low:.0%} to {found.high:.0%})."
        )

    @property
    def lines(self) -> list[str]:
        """The lines of a text report: each ruling that can change a verdict, then the agreement."""
        listed = [str(each) for each in self.rulings if each.ruling != "right"]
        return [*listed, self.agreed] if self.agreed else listed


def labels_read(snapshots: Sequence[Snapshot]) -> set[tuple[Subject, str]]:
    """Return each subject that a run read, as a ruling would name it, with its label."""
    readings = (r for each in snapshots for outcome in each.outcomes for r in outcome.readings)
    return {(subject_of(r.conversation, r.task, r.about), r.label) for r in readings}


def build_review(
    rulings: Rulings, results: Sequence[Result], snapshots: Sequence[Snapshot], sets: Sets
) -> Review:
    read = {subject for subject, _ in labels_read(snapshots)}
    labelled = [same for subject, same in rulings.labelled.items() if subject in read]
    # Two people who check one reading make it count once.
    judged = (next((each for each in same if each.judge), None) for same in labelled)
    agreed = [each.ruling == "right" for each in judged if each]
    applied = [one for each in rulings.accepted for one in _accepted(each, results, sets)]
    applied += [_labelled(each) for same in labelled for each in same]
    return Review(tuple(applied), next(share("judge", "agreed", agreed), None))


def _accepted(ruling: AcceptedMiss, results: Sequence[Result], sets: Sets) -> Iterator[Applied]:
    """Yield an acceptance's effect, unless the run lacks its gate or its case."""
    gates = [result for result in results if result.parent == ruling.gate]
    items = [item for name in {gate.items for gate in gates} for item in sets[name].items]
    misses = [miss for gate in gates for miss in gate.misses if miss.hash == ruling.hash]
    unedited = any(item.hash == ruling.hash for item in items)
    if not unedited:
        effect = "has been edited since it was accepted"
    elif not misses:
        effect = "not missed in this run"
    elif all(set(miss.faults) <= set(ruling.faults) for miss in misses):
        effect = misses[0].advised
    else:
        effect = "but this run's miss goes beyond what was accepted"
    if unedited or any(item.id == ruling.item for item in items):
        kind, effect = "accepted" if unedited else "lapsed", f"under {ruling.gate}, {effect}"
        yield _applied(ruling, ruling=kind, gate=ruling.gate, effect=effect)


def _labelled(ruling: Labelled) -> Applied:
    what = f'{ruling.task} "{ruling.about}"' if ruling.about else ruling.task
    instead = f", not {ruling.read_as}" if ruling.ruling == "misread" else ""
    effect = f"the {what} reads {ruling.label}{instead}"
    return _applied(ruling, ruling=ruling.ruling, conversation=ruling.conversation, effect=effect)


def _applied(signed: Ruled, **fields: Any) -> Applied:
    return Applied(item=signed.item, by=signed.by, when=signed.day, why=signed.why, **fields)
