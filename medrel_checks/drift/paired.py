"""Drift gates: a candidate's outcomes against a snapshot's, item by item."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from medrel_checks.drift.snapshot import Header, Snapshot
from medrel_checks.gates import Figure, Outcome
from medrel_checks.gates.figures import ALPHA
from medrel_checks.gates.result import Result, decided
from medrel_checks.stats import (
    STATISTICS,
    Decision,
    Look,
    decide_drift,
    decide_newly_wrong,
    mcnemar,
)
from medrel_checks.text import counted

PLAIN = "accuracy.rate"
NEWLY_WRONG = "drift.newly_wrong"
_NEWLY_WRONG_LIMIT = 0.05

Pair = tuple[Outcome, Outcome]


def drift_ids(gate: str) -> list[str]:
    return [f"drift.{gate}", *([NEWLY_WRONG] if gate == PLAIN else [])]


def parent_id(gate: str) -> str:
    return PLAIN if gate == NEWLY_WRONG else gate.removeprefix("drift.")


def counterpart(
    snapshots: Iterable[Snapshot], gate: str, prompt: str, hashes: set[str]
) -> Snapshot | None:
    """The gate's snapshot that shares the most items, under the same prompt if there is one."""

    def fit(snapshot: Snapshot) -> tuple[bool, bool, int]:
        common = len(hashes & snapshot.by_hash().keys())
        return common > 0, snapshot.header.prompt == prompt, common

    best = max((s for s in snapshots if s.header.gate == gate), key=fit, default=None)
    return best if best and fit(best)[0] else None


@dataclass(frozen=True)
class Drift:
    id: str
    old: Snapshot
    limits: Mapping[str, float]

    @cached_property
    def known(self) -> dict[str, Outcome]:
        return self.old.by_hash()

    def pairs(self, outcomes: Iterable[Outcome]) -> list[Pair]:
        """The items scored both times, old then new."""
        pairs = ((self.known.get(new.hash), new) for new in outcomes)
        return [(old, new) for old, new in pairs if old and old.score and new.score]

    def decide(self, outcomes: Sequence[Outcome], look: Look) -> Decision:
        header, pairs = self.old.header, self.pairs(outcomes)
        old, new = ([pair[side].values for pair in pairs] for side in (0, 1))
        unusable = [outcome.unusable for outcome in outcomes]
        if self.id == NEWLY_WRONG:
            asked_twice = all("again" in before.noted for before, _ in pairs)
            again = [b.noted["again"] == b.key for b, _ in pairs] if asked_twice else None
            limit = self.limits.get(self.id, _NEWLY_WRONG_LIMIT)
            return decide_newly_wrong(old, again, new, unusable, limit, look)
        limit = self.limits.get(self.id, header.drift_limit)
        statistic = STATISTICS[header.statistic]
        return decide_drift(statistic, old, new, unusable, header.good, limit, look)

    def moves(self, outcomes: Iterable[Outcome]) -> tuple[list[Pair], list[Pair]]:
        """The items that got worse, and those that got better."""
        pairs, header = self.pairs(outcomes), self.old.header
        if not pairs:
            return [], []
        statistic = STATISTICS[header.statistic]
        old, new = (statistic.per_item([pair[side].values for pair in pairs]) for side in (0, 1))
        harm = list(zip(pairs, old - new if header.good == "high" else new - old, strict=True))
        return [pair for pair, h in harm if h > 0], [pair for pair, h in harm if h < 0]

    def result(
        self, new: Snapshot, decision: Decision, *, strict: bool, waiver: str | None
    ) -> Result:
        pairs = self.pairs(new.outcomes)
        lost, gained = self.moves(new.outcomes)
        notes = list(differences(self.old.header, new.header))
        if decision.warning:
            notes.insert(
                0, "Warning: many items are newly wrong, but significantly more are newly right."
            )
        return Result(
            **vars(replace(new.header.job_id, id=self.id)),
            **decided(decision, new.outcomes, strict=strict),
            failure="Items that the baseline got right are now wrong."
            if self.id == NEWLY_WRONG
            else f"{new.header.gate} is worse than in the baseline.",
            statistic=new.header.statistic,
            figures=tuple(self._figures(pairs, len(lost), len(gained))),
            notes=tuple(notes),
            failing=tuple(now.item for _, now in lost),
            waiver=waiver,
            lost=len(lost),
            gained=len(gained),
            changed=sum(before.answers != now.answers for before, now in pairs),
            p=decision.p,
        )

    def _figures(self, pairs: Sequence[Pair], lost: int, gained: int) -> Iterator[Figure]:
        if not pairs:
            return
        n, header = len(pairs), self.old.header
        yield Figure("items", "lost", lost, n)
        yield Figure("items", "gained", gained, n)
        yield Figure("items", "McNemar p", mcnemar(lost, gained), n, unit="p")
        for side, label in enumerate(("baseline", "now")):
            found = STATISTICS[header.statistic].interval([p[side].values for p in pairs], ALPHA)
            yield Figure(header.gate, label, found.estimate, n, found.low, found.high, "share")


def common_items_note(common: int, old: int, new: int) -> list[str]:
    if common == old == new:
        return []
    return [
        f"Compared on the {counted(common, 'item')} in common, of {old:,} before and {new:,} now."
    ]


def differences(old: Header, new: Header) -> Iterator[str]:
    """Whatever changed besides the replies, so that it does not pass for the model's drift."""
    changed = sorted(k for k, v in new.templates.items() if old.templates.get(k, v) != v)
    if old.templates and new.templates and old.prompt != new.prompt:
        yield f"The prompt changed from {old.prompt} to {new.prompt}; that is under test too."
    elif changed:
        yield f"The prompt {new.prompt} changed in: {', '.join(changed)}; that is under test too."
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
