"""The drift gates of the plain question, which is asked on every item and judged once."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from medrel_checks.drift.cases import Cases
from medrel_checks.drift.paired import Drift, Pair, Terms
from medrel_checks.drift.snapshot import Snapshot
from medrel_checks.gates import Item, Outcome
from medrel_checks.gates.ids import PLAIN, GateId
from medrel_checks.gates.outcome import BLOCKED, REPEATS
from medrel_checks.gates.result import Result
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
    """The kind of drift gate that this id stands for."""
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
    """Whether these items have this drift gate. A set without slices has none for them."""
    return gate.kind != "slices" or bool(to_ask(gate, items, columns))


def _sides(pairs: Sequence[Pair]) -> tuple[Floats, Floats]:
    """Old and new: whether each of two askings was right; NaN for a second not made, or blocked."""

    def rights(outcome: Outcome) -> tuple[float, float]:
        again = outcome.noted.get(REPEATS[0])
        return outcome.values[0], np.nan if again in (None, *BLOCKED) else again == outcome.key

    table = np.array([[rights(old), rights(new)] for old, new in pairs], float).reshape(-1, 2, 2)
    return table[:, 0], table[:, 1]


def _asked_twice_before(pairs: Iterable[Pair]) -> list[Outcome]:
    return [new for old, new in pairs if REPEATS[0] in old.noted]


def _wrong(pairs: Iterable[Pair]) -> list[Outcome]:
    return [new for _, new in pairs if not new.values[0]]


class Accuracy(Drift):
    """The fall in accuracy, over both askings where there are two."""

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
    """The share of items that were right and are now wrong."""

    default_limit = 0.05

    def decide(self, outcomes: Sequence[Outcome], look: Look) -> Decision:
        old, new = _sides(self.pairs(outcomes))
        unusable = [outcome.unusable for outcome in outcomes]
        decision, askings = judge_newly_wrong(old, new, unusable, self.limit, look)
        # Churn alone is no harm, so half the limit is not enough.
        return resolve_inconclusive(decision, self.alarms, askings, enough=1)

    def to_repeat(self, outcomes: Sequence[Outcome], look: Look) -> list[Outcome]:
        """Also the wrong items, where a baseline that was asked once does not show the noise."""
        pairs = self.pairs(outcomes)
        if _asked_twice_before(pairs) or self.decide(outcomes, look).green(strict=True):
            return super().to_repeat(outcomes, look)
        return _wrong(pairs)

    def describe(self, result: Result, outcomes: Sequence[Outcome], look: Look) -> Result:
        failure = f"Items that the {self.gate.against} got right are now wrong."
        return replace(super().describe(result, outcomes, look), failure=failure)


class Slices(Drift):
    """The fall in accuracy in the worst slice."""

    default_limit = 0.10

    @property
    def alarms(self) -> float:
        return SLICE_ALARMS / self.terms.plain_gates

    def _judged(
        self, outcomes: Sequence[Outcome], look: Look
    ) -> tuple[Decision, list[tuple[tuple[str, str], list[Pair], SliceDrift]]]:
        """The verdict, and each slice's name, items and drift, worst first."""
        pairs = self.pairs(outcomes)
        if not (slices := self._rows_of_slices(pairs)):
            return Decision("inconclusive", "excused", None, at_most(self.limit)), []
        rows = list(slices.values())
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
        moves = self.moves(outcomes)
        table = tuple(
            replace(self._slice(name, pairs, moves, drift.interval), red=bool(drift.red))
            for name, pairs, drift in slices
        )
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
