"""The special kinds of drift gate: those of the plain question, and that of a case gate."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from medrel_checks.drift.paired import Drift, Pair, Terms
from medrel_checks.drift.snapshot import Snapshot
from medrel_checks.gates import Item, Outcome
from medrel_checks.gates.cases import by_case, too_many
from medrel_checks.gates.ids import PLAIN, GateId
from medrel_checks.gates.outcome import BLOCKED, SECOND_ANSWER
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
from medrel_checks.text import counted, listed

NIGHTLY_ITEMS = 5000
"""A nightly run asks this many items of a larger set, and then some more of each slice."""
NIGHTLY_PER_SLICE = 300


def drift_for(gate: GateId, old: Snapshot, terms: Terms, order: Sequence[str] = ()) -> Drift:
    """Build the kind of drift gate that this id names."""
    if terms.cases and gate.id not in terms.limits:
        return Cases(gate, old, terms, order)
    kinds = {None: Accuracy, "newly_wrong": NewlyWrong, "slices": Slices}
    return (kinds[gate.kind] if gate.parent == PLAIN else Drift)(gate, old, terms, order)


def to_ask(gate: GateId, items: Sequence[Item], columns: Iterable[str]) -> list[Item]:
    """Return the items, in their order, that a drift gate of the plain question needs."""
    if gate.kind != "slices":
        return list(items[:NIGHTLY_ITEMS])
    slices = slices_of(items, columns).values()
    wanted = {item.hash for members in slices for item in members[:NIGHTLY_PER_SLICE]}
    wanted.update(item.hash for item in items[:NIGHTLY_ITEMS])
    return [item for item in items if slices and item.hash in wanted]


def applies(gate: GateId, items: Sequence[Item], columns: Iterable[str]) -> bool:
    """Return whether these items have this drift gate. Without slices there is none for them."""
    return gate.kind != "slices" or bool(to_ask(gate, items, columns))


def _correctness(pairs: Sequence[Pair]) -> tuple[Floats, Floats]:
    """Return old and new tables of which of two askings was right; NaN if unasked or blocked."""

    def row(outcome: Outcome) -> tuple[float, float]:
        again = outcome.noted.get(SECOND_ANSWER)
        return outcome.values[0], np.nan if again in (None, *BLOCKED) else again == outcome.key

    table = np.array([[row(old), row(new)] for old, new in pairs], float).reshape(-1, 2, 2)
    return table[:, 0], table[:, 1]


def _asked_twice_before(pairs: Iterable[Pair]) -> list[Outcome]:
    return [new for old, new in pairs if SECOND_ANSWER in old.noted]


def _wrong(pairs: Iterable[Pair]) -> list[Outcome]:
    return [new for _, new in pairs if not new.values[0]]


class Accuracy(Drift):
    """The drift gate on the fall in accuracy, over both askings where there are two."""

    @property
    def alarms(self) -> float:
        return ACCURACY_ALARMS / self.terms.plain_gates

    def decide(self, outcomes: Sequence[Outcome], look: Look) -> Decision:
        old, new = _correctness(self.pairs(outcomes))
        decision = self.decide_on_interval(outcomes, look)
        fall = Fall.of(old, new) if len(old) else None
        return resolve_inconclusive(decision, self.alarms, Askings.from_correctness(old, new), fall)

    def to_repeat(self, outcomes: Sequence[Outcome], look: Look) -> list[Outcome]:
        pairs = self.pairs(outcomes)
        undecided = pairs and self.decide_on_interval(outcomes, look).verdict == "inconclusive"
        unclear = undecided and Fall.of(*_correctness(pairs)).is_unclear(self.limit, self.alarms)
        return _asked_twice_before(pairs if unclear else []) + super().to_repeat(outcomes, look)


class NewlyWrong(Drift):
    """The drift gate on the share of items that were right and are now wrong."""

    default_limit = 0.05

    def decide(self, outcomes: Sequence[Outcome], look: Look) -> Decision:
        old, new = _correctness(self.pairs(outcomes))
        unusable = [outcome.unusable for outcome in outcomes]
        decision, askings = judge_newly_wrong(old, new, unusable, self.limit, look)
        # Churn alone is no harm, so half the limit is not enough.
        return resolve_inconclusive(decision, self.alarms, askings, enough=1)

    def to_repeat(self, outcomes: Sequence[Outcome], look: Look) -> list[Outcome]:
        """Repeat the wrong items too, where a baseline that was asked once shows no noise level."""
        pairs = self.pairs(outcomes)
        if _asked_twice_before(pairs) or self.decide(outcomes, look).green(strict=True):
            return super().to_repeat(outcomes, look)
        return _wrong(pairs)

    def describe(self, result: Result, outcomes: Sequence[Outcome], look: Look) -> Result:
        failure = f"Items that the {self.gate.against} got right are now wrong."
        return replace(super().describe(result, outcomes, look), failure=failure)


class Slices(Drift):
    """The drift gate on the fall in accuracy in the worst slice."""

    default_limit = 0.10

    @property
    def alarms(self) -> float:
        return SLICE_ALARMS / self.terms.plain_gates

    def _decide_each(
        self, outcomes: Sequence[Outcome], look: Look
    ) -> tuple[Decision, list[tuple[tuple[str, str], list[Pair], SliceDrift]]]:
        """Return the verdict, and each slice's name, items and drift, worst first."""
        pairs = self.pairs(outcomes)
        if not (slices := self._slice_rows(pairs)):
            return Decision("inconclusive", "excused", None, at_most(self.limit)), []
        rows = list(slices.values())
        unusable = [outcome.unusable for outcome in outcomes]
        decision, found = decide_slices(
            *_correctness(pairs), rows, unusable, self.limit, self.alarms, look
        )
        each = zip(slices, ([pairs[row] for row in part] for part in rows), found, strict=True)
        return decision, sorted(each, key=lambda s: (not s[2].red, -s[2].interval.estimate, s[0]))

    def decide(self, outcomes: Sequence[Outcome], look: Look) -> Decision:
        return self._decide_each(outcomes, look)[0]

    def to_repeat(self, outcomes: Sequence[Outcome], look: Look) -> list[Outcome]:
        slices = self._decide_each(outcomes, look)[1]
        unclear = (pair for _, pairs, drift in slices if drift.unclear for pair in pairs)
        fallen = (
            pair for _, pairs, drift in slices if drift.red == "unconfirmed" for pair in pairs
        )
        return _asked_twice_before(unclear) + _wrong(fallen)

    def describe(self, result: Result, outcomes: Sequence[Outcome], look: Look) -> Result:
        slices = self._decide_each(outcomes, look)[1]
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


class Cases(Drift):
    """A drift gate that is red for a newly missed case, and so only where the case gate is too."""

    def _newly_missed(self, outcomes: Sequence[Outcome]) -> list[Outcome]:
        worse = {new.hash for _, new in self.moves(outcomes)[0]}
        best = (self.old.header.good == "high",)
        # A miss that was excused then, and is not now, is new as well.
        worse |= {n.hash for o, n in self.pairs(outcomes) if o.excuse and n.values != best}
        return [new for new in outcomes if new.hash in worse and new.excuse != "accepted"]

    def decide(self, outcomes: Sequence[Outcome], look: Look) -> Decision:
        decision, missed = self.decide_on_interval(outcomes, look), self._newly_missed(outcomes)
        if not self.pairs(outcomes):
            return replace(decision, verdict="inconclusive", reason="excused", more_items=None)
        many = len(missed) > 1 and too_many(len(missed), len(outcomes))
        red = many or any(outcome.excuse != "slip" for outcome in missed)
        return by_case(decision, red=red, limit=at_most(0))

    def describe(self, result: Result, outcomes: Sequence[Outcome], look: Look) -> Result:
        missed = tuple(outcome.item for outcome in self._newly_missed(outcomes))
        failure = f"Newly missed since the {self.gate.against}: {listed(missed)}."
        return replace(super().describe(result, outcomes, look), failure=failure, failing=missed)
