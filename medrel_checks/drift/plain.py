"""The drift gates of the plain question, which is asked on every item and judged once."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from medrel_checks.drift.cases import Cases
from medrel_checks.drift.paired import Drift, Pair, Terms
from medrel_checks.drift.snapshot import Snapshot
from medrel_checks.gates import Item, Outcome
from medrel_checks.gates.ids import PLAIN, GateId
from medrel_checks.gates.outcome import BLOCKED, REPEATS
from medrel_checks.gates.result import Result, Slice
from medrel_checks.gates.slices import slices_of
from medrel_checks.stats import Decision, Look, at_most
from medrel_checks.stats.askings import Askings
from medrel_checks.stats.lazy import np
from medrel_checks.stats.newly_wrong import judge_newly_wrong
from medrel_checks.stats.night import (
    ACCURACY_ALARMS,
    SLICE_ALARMS,
    SMALLEST_SLICE,
    Fall,
    SliceDrift,
    decide_slices,
    resolve_inconclusive,
)
from medrel_checks.stats.values import Floats
from medrel_checks.text import counted

CENSUS = 5000
"""Of a larger set, a night asks this many items, and then some more of each slice."""
ENOUGH_OF_A_SLICE = 300


def drift_for(gate: GateId, old: Snapshot, terms: Terms, order: Sequence[str] = ()) -> Drift:
    if terms.cases and gate.id not in terms.limits:
        return Cases(gate, old, terms, order)
    kinds = {None: Accuracy, "newly_wrong": NewlyWrong, "slices": Slices}
    return (kinds[gate.kind] if gate.parent == PLAIN else Drift)(gate, old, terms, order)


def to_ask(gate: GateId, items: Sequence[Item], columns: Iterable[str]) -> list[Item]:
    """Those of the items, in their order, that a gate of the plain question needs on a night."""
    if gate.kind != "slices":
        return list(items[:CENSUS])
    slices = slices_of(items, columns).values()
    wanted = {item.hash for its in slices for item in its[:ENOUGH_OF_A_SLICE]}
    return [item for n, item in enumerate(items) if slices and (n < CENSUS or item.hash in wanted)]


def applies(gate: GateId, items: Sequence[Item], columns: Iterable[str]) -> bool:
    """A set without slices has no such gate."""
    return gate.kind != "slices" or bool(to_ask(gate, items, columns))


def rights(outcomes: Iterable[Outcome], askings: int = 2) -> Floats:
    """Whether each asking was answered rightly; NaN for a further one not made, or blocked."""

    def row(outcome: Outcome) -> list[float]:
        repeats = (outcome.noted.get(name) for name in REPEATS[: askings - 1])
        further = (np.nan if a in (None, *BLOCKED) else a == outcome.key for a in repeats)
        return [outcome.values[0], *further]

    return np.array([row(outcome) for outcome in outcomes], dtype=float).reshape(-1, askings)


def _sides(pairs: Sequence[Pair]) -> tuple[Floats, Floats]:
    return rights(old for old, _ in pairs), rights(new for _, new in pairs)


def _asked_twice_before(pairs: Iterable[Pair]) -> list[Outcome]:
    return [new for old, new in pairs if REPEATS[0] in old.noted]


def _wrong(pairs: Iterable[Pair]) -> list[Outcome]:
    return [new for _, new in pairs if not new.values[0]]


class Accuracy(Drift):
    @property
    def alarms(self) -> float:
        return ACCURACY_ALARMS / self.terms.plain_gates

    def decide(self, outcomes: Sequence[Outcome], look: Look) -> Decision:
        old, new = _sides(self.pairs(outcomes))
        decision, fall = self.unresolved(outcomes, look), Fall.of(old, new) if len(old) else None
        return resolve_inconclusive(decision, self.alarms, Askings.of_rights(old, new), fall)

    def to_repeat(self, outcomes: Sequence[Outcome], look: Look) -> list[Outcome]:
        pairs = self.pairs(outcomes)
        undecided = pairs and self.unresolved(outcomes, look).verdict == "inconclusive"
        unclear = undecided and Fall.of(*_sides(pairs)).is_unclear(self.limit, self.alarms)
        return _asked_twice_before(pairs if unclear else []) + super().to_repeat(outcomes, look)


class NewlyWrong(Drift):
    default_limit = 0.05

    def decide(self, outcomes: Sequence[Outcome], look: Look) -> Decision:
        old, new = _sides(self.pairs(outcomes))
        unusable = [outcome.unusable for outcome in outcomes]
        decision, askings = judge_newly_wrong(old, new, unusable, self.limit, look)
        # Churn alone is no harm, so half the limit is not enough.
        return resolve_inconclusive(decision, self.alarms, askings, enough=1)

    def to_repeat(self, outcomes: Sequence[Outcome], look: Look) -> list[Outcome]:
        """A baseline that was asked once does not show the noise, so tonight's model must."""
        pairs = self.pairs(outcomes)
        if _asked_twice_before(pairs) or self.decide(outcomes, look).green(strict=True):
            return super().to_repeat(outcomes, look)
        return _wrong(pairs)

    def describe(self, result: Result, outcomes: Sequence[Outcome], look: Look) -> Result:
        failure = f"Items that the {self.gate.against} got right are now wrong."
        return replace(super().describe(result, outcomes, look), failure=failure)


class Slices(Drift):
    default_limit = 0.10

    @property
    def alarms(self) -> float:
        return SLICE_ALARMS / self.terms.plain_gates

    def _judged(
        self, outcomes: Sequence[Outcome], look: Look
    ) -> tuple[Decision, list[tuple[tuple[str, str], list[Pair], SliceDrift]]]:
        pairs, items = self.pairs(outcomes), self.terms.items
        row = {new.hash: place for place, (_, new) in enumerate(pairs)}
        slices = slices_of((items[h] for h in row if h in items), self.terms.slices)
        if not slices:
            return Decision("inconclusive", "excused", None, at_most(self.limit)), []
        rows = [[row[item.hash] for item in its] for its in slices.values()]
        unusable = [outcome.unusable for outcome in outcomes]
        decision, found = decide_slices(
            *_sides(pairs), rows, unusable, self.limit, self.alarms, look
        )
        each = zip(slices, ([pairs[place] for place in its] for its in rows), found, strict=True)
        return decision, sorted(each, key=lambda s: (not s[2].red, -s[2].interval.estimate, s[0]))

    def decide(self, outcomes: Sequence[Outcome], look: Look) -> Decision:
        return self._judged(outcomes, look)[0]

    def to_repeat(self, outcomes: Sequence[Outcome], look: Look) -> list[Outcome]:
        slices = self._judged(outcomes, look)[1]
        unclear = (pair for _, pairs, drift in slices if drift.unclear for pair in pairs)
        fallen = (
            pair for _, pairs, drift in slices if drift.red == "unconfirmed" for pair in pairs
        )
        return _asked_twice_before(unclear) + _wrong(fallen)

    def describe(self, result: Result, outcomes: Sequence[Outcome], look: Look) -> Result:
        slices = self._judged(outcomes, look)[1]
        if not slices:
            note = f"No slice has {SMALLEST_SLICE} items among those asked."
            return replace(result, notes=(note,))
        table = tuple(_slice(*each) for each in slices)
        worst = table[0]
        name = f"{worst.value} ({worst.column})"
        figures = f"{worst.before:.0%} before, {worst.now:.0%} now, on {counted(worst.n, 'item')}"
        falls = [pair for _, pairs, drift in slices if drift.red for pair in pairs] or slices[0][1]
        remark = f"The worst of {counted(len(table), 'slice')} is {name}: {figures}."
        failing = dict.fromkeys(new.item for old, new in falls if old.values > new.values)
        return replace(
            result,
            failure=f"Accuracy fell in {name}: {figures}.",
            notes=() if worst.red else (remark,),
            failing=tuple(failing),
            comparison=result.comparison and replace(result.comparison, slices=table),
        )


def _slice(name: tuple[str, str], pairs: Sequence[Pair], drift: SliceDrift) -> Slice:
    old, new = (side[:, 0] for side in _sides(pairs))
    return Slice(
        column=name[0],
        value=name[1],
        n=len(pairs),
        before=float(old.mean()),
        now=float(new.mean()),
        lost=int((old > new).sum()),
        gained=int((old < new).sum()),
        low=drift.interval.low,
        high=drift.interval.high,
        red=bool(drift.red),
    )
