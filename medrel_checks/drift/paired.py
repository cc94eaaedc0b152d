"""Drift gates: a candidate's outcomes against a snapshot's, item by item."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import ClassVar

from medrel_checks.answers import READER_VERSION
from medrel_checks.drift.snapshot import Header, Snapshot
from medrel_checks.gates import Figure, Item, Outcome
from medrel_checks.gates.few import TOO_FEW, can_be_skipped, decide_on_estimate
from medrel_checks.gates.figures import ALPHA
from medrel_checks.gates.ids import MUST_PASS, PLAIN, GateId
from medrel_checks.gates.outcome import SECOND_ANSWER
from medrel_checks.gates.result import PairedChange, Result, Slice, result_of
from medrel_checks.gates.slices import slices_of
from medrel_checks.stats import MIN_ITEMS, STATISTICS, Decision, Limit, Look, Statistic, mcnemar
from medrel_checks.stats.askings import SMALLEST_FALL, Askings
from medrel_checks.stats.lazy import np
from medrel_checks.stats.night import (
    OTHER_ALARMS,
    decide_drift,
    decide_with_baseline,
    resolve_inconclusive,
)
from medrel_checks.stats.screen import Screen
from medrel_checks.stats.values import Floats, Interval
from medrel_checks.text import counted

_REORDERED = ("reorder.relabelled", "reorder.labels_kept")
_EXPLANATIONS = {
    "outweighed": "Warning: many items are newly wrong, but significantly more are newly right.",
    "repeated": "The worsening is over the limit, and held when its items were asked again.",
    "unconfirmed": "The worsening is over the limit, and no second asking shows it to be noise.",
    "significant": "The worsening is too large for noise ({chance}), and may be over the limit.",
    "noise": "Over the limit, but that could be noise ({chance}): it is under "
    f"{SMALLEST_FALL} items, or did not hold in a second asking.",
}

Pair = tuple[Outcome, Outcome]
"""An item's old outcome, and its new one."""
Moves = tuple[list[Pair], list[Pair]]


def counterpart(
    snapshots: Sequence[Snapshot], gate: str, prompt: str, hashes: set[str]
) -> Snapshot | None:
    """Find the gate's snapshot that shares the most items, under the same prompt if possible."""

    def fit(snapshot: Snapshot) -> tuple[bool, bool, int]:
        common = len(hashes & snapshot.by_hash().keys())
        return common > 0, snapshot.header.prompt == prompt, common

    best = max((s for s in snapshots if s.header.gate == gate), key=fit, default=None)
    if best and fit(best)[0]:
        return best
    # A question that was marked since has its answer among the plain ones.
    return counterpart(snapshots, PLAIN, prompt, hashes) if gate == MUST_PASS else None


def counterpart_of(snapshot: Snapshot, among: Sequence[Snapshot]) -> Snapshot | None:
    return counterpart(among, snapshot.header.gate, snapshot.header.prompt, {*snapshot.by_hash()})


@dataclass(frozen=True)
class Terms:
    """The settings and items that all drift gates against one version share."""

    snapshots: Sequence[Snapshot]
    limits: Mapping[str, float]
    items: Mapping[str, Item] = field(default_factory=dict)
    """The items by hash, where the questions are available."""
    slices: Sequence[str] = ("topic",)
    versions: int = 1
    """The number of versions that the run compares with. They share its false alarm rate."""
    reading: tuple[int | None, bool] = (READER_VERSION, True)
    """The version of the candidate's reply reader, and whether it asked follow-up turns."""
    cases: bool = False
    """Whether the candidate's gate is held case by case."""

    @property
    def plain_gates(self) -> int:
        return self.versions * max(1, sum(s.header.gate == PLAIN for s in self.snapshots))

    @cached_property
    def difficulty(self) -> dict[str, int]:
        """Each item's stratum, by hash: how often the baseline was right, and if at first."""
        levels: dict[str, int] = defaultdict(int)
        for snapshot in self.snapshots:
            for o in snapshot.outcomes:
                if snapshot.header.gate == PLAIN:
                    first, again = o.answers[0], o.noted.get(SECOND_ANSWER)
                    levels[o.hash] += 3 * (first == o.key) + 2 * (again == o.key)
                elif snapshot.header.gate in _REORDERED:
                    levels[o.hash] += 2 * o.answers[1:].count(o.key)
        return levels


@dataclass(frozen=True)
class Drift:
    """One gate's comparison with its snapshot. The plain question's drift gates subclass it."""

    gate: GateId
    old: Snapshot
    terms: Terms
    order: Sequence[str] = ()
    """The hashes of the items in the order of asking, if asking may stop early."""

    default_limit: ClassVar[float | None] = None
    askings: ClassVar[int] = 2
    """How often in all the items from `to_repeat` are asked."""

    @property
    def statistic(self) -> Statistic:
        return STATISTICS[self.old.header.statistic]

    @property
    def limit(self) -> float:
        usual = self.old.header.drift_limit if self.default_limit is None else self.default_limit
        return self.terms.limits.get(self.gate.id, usual)

    @property
    def alarms(self) -> float:
        """The false alarm rate. It depends on the baseline's size, so no selection changes it."""
        return OTHER_ALARMS / (self.terms.versions * len(self.terms.snapshots))

    @cached_property
    def known(self) -> dict[str, Outcome]:
        """The outcomes to drift from. An item that was blocked then, or that was unreadable and
        can be read now, would count as a gain, and hide a loss."""
        header = self.old.header
        outcomes = tuple(outcome for outcome in self.old.outcomes if not outcome.blocked)
        if header.reader and (header.reader, header.ask_again) != self.terms.reading:
            outcomes = tuple(outcome for outcome in outcomes if "unreadable" not in outcome.answers)
        return {outcome.hash: outcome for outcome in outcomes}

    @cached_property
    def screen(self) -> Screen | None:
        groups = [self.terms.difficulty.get(item, 0) for item in self.order]
        good = self.old.header.good
        return Screen.of(self.statistic, good, self._old_scores, groups) if groups else None

    @cached_property
    def _old_scores(self) -> Floats:
        return self._known_scores(self.order)

    def _known_scores(self, hashes: Iterable[str]) -> Floats:
        return self._table(self.known[h].score if h in self.known else None for h in hashes)

    @cached_property
    def _width(self) -> int:
        return max(len(outcome.values) for outcome in self.old.outcomes)

    def _table(self, scores: Iterable[tuple[float, ...] | None]) -> Floats:
        blank = (np.nan,) * self._width
        rows = [row if row and len(row) == self._width else blank for row in scores]
        return np.array(rows, dtype=float).reshape(len(rows), self._width)

    def _scores(self, outcomes: Sequence[Outcome]) -> tuple[Floats, Floats, list[float]]:
        """Return the old scores, the new ones and the unusable shares, in the order of asking."""
        now = {outcome.hash: self._with_acceptance(outcome).score for outcome in outcomes}
        old = self._old_scores if self.order else self._known_scores(now)
        new = self._table(map(now.get, self.order[: len(now)] or now))
        return old, new, [outcome.unusable for outcome in outcomes]

    def _with_acceptance(self, new: Outcome) -> Outcome:
        """Return the outcome as it counts, in which a miss that a person accepted is no change."""
        old = self.known.get(new.hash)
        return replace(new, score=old.score) if old and new.excuse == "accepted" else new

    def pairs(self, outcomes: Iterable[Outcome]) -> list[Pair]:
        """Return the old and the new outcome of each item that was scored both times."""
        pairs = ((self.known.get(new.hash), self._with_acceptance(new)) for new in outcomes)
        return [(a, b) for a, b in pairs if a and a.score and len(a.values) == len(b.values)]

    def decide_on_interval(self, outcomes: Sequence[Outcome], look: Look) -> Decision:
        """Decide on the interval alone, before an undecided gate is made green or red."""
        scores, good = self._scores(outcomes), self.old.header.good
        return decide_drift(self.statistic, *scores, good, self.limit, look, self.screen)

    def decide(self, outcomes: Sequence[Outcome], look: Look) -> Decision:
        decision = self.decide_on_interval(outcomes, look)
        if decision.reason == "too_few" and self.old.header.if_few == "stand":
            return self._decide_few(decision, outcomes)
        if self.old.header.if_few == "skip" and can_be_skipped(decision):
            return replace(decision, reason="excused", more_items=None)
        return resolve_inconclusive(decision, self.alarms, self._askings(self.pairs(outcomes)))

    def _askings(self, pairs: Sequence[Pair]) -> Askings:
        old, new = map(self._table, _values(pairs))
        again = self._table(now.second_score for _, now in pairs)
        return Askings(self.statistic, self.old.header.good, old, new, again)

    def _decide_few(self, decision: Decision, outcomes: Sequence[Outcome]) -> Decision:
        """Decide on a few scenarios. Each is many points, so red takes several losses, or half."""
        decision = decide_on_estimate(decision, may_pass=True)
        least = min(SMALLEST_FALL, len(self.pairs(outcomes)) / 2)
        slight = len(self.moves(outcomes)[0]) < least and self.gate.id not in self.terms.limits
        if decision.reason == "beyond_limit" and slight:
            return replace(decision, verdict="inconclusive", reason="noise")
        return decision

    def decide_parent(
        self, outcomes: Sequence[Outcome], limit: Limit, look: Look, *, strict: bool, waived: bool
    ) -> Decision:
        """Judge the gate itself against its own limit, with the baseline's help."""
        near = None if strict else self.limit
        scores = self._scores(outcomes)
        return decide_with_baseline(
            self.statistic, *scores, limit, look, self.screen, drift_limit=near, waived=waived
        )

    def to_repeat(self, outcomes: Sequence[Outcome], look: Look) -> list[Outcome]:
        """Return the items to ask again before the verdict."""
        if self.decide(outcomes, look).reason != "unconfirmed":
            return []
        pairs = self.pairs(outcomes)
        return [new for _, new in compress(pairs, self._askings(pairs).to_repeat)]

    def estimate_before(self, outcomes: Sequence[Outcome]) -> float:
        """Return the baseline's number, as `decide_parent` uses it."""
        old = self._scores(outcomes)[0]
        return self.statistic.estimate(old[~np.isnan(old).any(axis=1)])

    def describe(self, result: Result, outcomes: Sequence[Outcome], look: Look) -> Result:
        """Add the words, figures and failing items of this kind of drift gate to the result."""
        assert result.comparison
        change, pairs = result.comparison, self.pairs(outcomes)
        if not pairs:
            return result
        n, parent = len(pairs), self.gate.parent
        old, new = (self.statistic.interval(side, ALPHA) for side in _values(pairs))
        figures = (
            Figure("items", "lost", change.lost, n),
            Figure("items", "gained", change.gained, n),
            Figure("items", "McNemar p", mcnemar(change.lost, change.gained), n, unit="p"),
            Figure(parent, str(self.gate.against), old.estimate, n, old.low, old.high, "share"),
            Figure(parent, "now", new.estimate, n, new.low, new.high, "share"),
        )
        if not self.gate.kind:
            change = replace(change, before=old.estimate, now=new.estimate)
        if not result.green and parent != PLAIN:
            change = replace(change, slices=self._slices(pairs))
        return replace(result, figures=figures, comparison=change)

    def moves(self, outcomes: Iterable[Outcome]) -> Moves:
        """Return the items that got worse, and those that got better."""
        pairs, header = self.pairs(outcomes), self.old.header
        if not pairs:
            return [], []
        old, new = map(self.statistic.per_item, _values(pairs))
        harm = list(zip(pairs, old - new if header.good == "high" else new - old, strict=True))
        return [pair for pair, h in harm if h > 0], [pair for pair, h in harm if h < 0]

    def result(
        self, new: Snapshot, look: Look, *, strict: bool, waiver: str | None, revised: str | None
    ) -> Result:
        """Build the result. With `revised`, a note that the check has changed, it is not red."""
        decision, pairs = self.decide(new.outcomes, look), self.pairs(new.outcomes)
        lost, gained = self.moves(new.outcomes)
        if revised and decision.reason != "unusable":
            decision = replace(decision, verdict="inconclusive", reason="revised", more_items=None)
        result = result_of(
            replace(new.header.job_id, against=self.gate.against, kind=self.gate.kind),
            decision,
            new.outcomes,
            statistic=new.header.statistic,
            failure=f"{self.gate.parent} is worse than in the {self.gate.against}.",
            strict=strict,
            waiver=waiver,
        )
        changed = sum(before.answers != now.answers for before, now in pairs)
        change = PairedChange(
            lost=len(lost), gained=len(gained), changed=changed, p_value=decision.p
        )
        result = replace(result, comparison=change, failing=tuple(now.item for _, now in lost))
        result = self.describe(result, new.outcomes, look)
        failing = set(result.failing)
        before = {
            now.item: old.in_words(self.terms.items.get(now.hash))
            for old, now in pairs
            if now.item in failing
        }
        why = [revised] if revised else self._explain(decision)
        return replace(
            result,
            notes=(*why, *result.notes, *_setup_changes(self.old.header, new.header, revised)),
            comparison=replace(result.comparison or change, answered_before=before),
        )

    def _slices(self, pairs: Sequence[Pair]) -> tuple[Slice, ...]:
        """Return the slices of a red gate, worst first. They are shown, and not gated."""
        found, moves = [], self.moves(new for _, new in pairs)
        for name, rows in self._slice_rows(pairs).items():
            members = [pairs[row] for row in rows]
            old, new = _values(members)
            sides = (new, old) if self.old.header.good == "high" else (old, new)
            found.append(self._slice(name, members, moves, self.statistic.change(*sides, ALPHA)))
        return tuple(sorted(found, key=lambda part: (-part.worsening, part.value)))

    def _slice_rows(self, pairs: Sequence[Pair]) -> dict[tuple[str, str], list[int]]:
        """Return the positions of each slice's items among the pairs, by column and value."""
        row, items = {new.hash: place for place, (_, new) in enumerate(pairs)}, self.terms.items
        slices = slices_of((items[h] for h in row if h in items), self.terms.slices)
        return {name: [row[item.hash] for item in members] for name, members in slices.items()}

    def _slice(
        self, name: tuple[str, str], pairs: Sequence[Pair], moves: Moves, worsening: Interval
    ) -> Slice:
        hashes = {new.hash for _, new in pairs}
        lost, gained = (sum(new.hash in hashes for _, new in side) for side in moves)
        before, now = map(self.statistic.estimate, _values(pairs))
        return Slice(
            column=name[0],
            value=name[1],
            n=len(pairs),
            before=before,
            now=now,
            lost=lost,
            gained=gained,
            low=worsening.low,
            high=worsening.high,
            red=False,
            good=self.old.header.good,
        )

    def _explain(self, decision: Decision) -> list[str]:
        """Explain an undecided gate whose estimate alone would suggest another outcome."""
        found = decision.interval
        if not decision.cause and (not found or found.n < MIN_ITEMS):
            if decision.reason == "noise":
                return [f"Over the limit, but under {SMALLEST_FALL} scenarios got worse."]
            return [f"Not gated, as {TOO_FEW}."] if self.old.header.if_few == "skip" else []
        if decision.reason not in _EXPLANATIONS:
            return []
        chance = f"p = {decision.p or 0:.2g}; red takes p < {self.alarms:.2g}"
        return [_EXPLANATIONS[decision.reason].format(chance=chance)]


def _values(pairs: Sequence[Pair]) -> list[list[tuple[float, ...]]]:
    """Return the old scores, and the new ones."""
    return [[pair[side].values for pair in pairs] for side in (0, 1)]


def common_items_note(common: int, old: int, new: int) -> list[str]:
    if common == old == new:
        return []
    return [
        f"Compared on the {counted(common, 'item')} in common, of {old:,} before and {new:,} now."
    ]


def revision_note(old: Header, new: Header) -> str | None:
    """Return a note if the check itself has changed. A user's own prompt change is under test."""
    ours = {"check", "bundled"} if old.prompt_source == new.prompt_source else {"check"}
    # A user can reword an entry, but not add one.
    entries = [e for e, author in new.entries.items() if author in ours or e not in old.templates]
    reworded = [e for e in entries if old.templates and old.templates.get(e) != new.templates[e]]
    if old.revision == new.revision and not reworded:
        return None
    what = f"prompt ({', '.join(sorted(reworded))})" if reworded else "prompt or scoring"
    return f"Shown, but not gated: the check's own {what} has changed since this was recorded."


def _setup_changes(old: Header, new: Header, revised: str | None) -> Iterator[str]:
    """Yield a note for each change besides the replies, so that it is not taken for drift."""
    changed = new.reworded_since(old)
    if old.templates and new.templates and old.prompt != new.prompt:
        yield f"The prompt changed from {old.prompt} to {new.prompt}; that is under test too."
    elif changed and not revised:
        yield f"The prompt {new.prompt} changed in: {', '.join(changed)}; that is under test too."
    if old.reader and new.reader and old.shots != new.shots:
        yield f"--shots changed from {old.shots} to {new.shots}; that is under test too."
    if old.reader and new.reader and old.reader != new.reader:
        yield (
            f"The reply reader changed from version {old.reader} to {new.reader}, which can "
            "move a number by itself. Record the baseline again with --reuse of its run."
        )
    if old.judge != new.judge and old.reader and new.reader:
        yield f"The judge changed from {old.judge or 'none'} to {new.judge or 'none'}."
    if old.served_models and new.served_models and old.served_models != new.served_models:
        before, now = (", ".join(header.served_models) for header in (old, new))
        yield f"The server answered as {before} before, and as {now} now."
    if old.seed != new.seed and old.pools:
        yield f"The seed changed from {old.seed} to {new.seed}, so the perturbations differ."
