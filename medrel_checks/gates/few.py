"""What becomes of a gate that scored too few items for a rate."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from medrel_checks.gates.outcome import Outcome
from medrel_checks.gates.result import Result, Sample
from medrel_checks.stats import MIN_ITEMS, UNUSABLE_LIMIT, Decision
from medrel_checks.text import counted, listed

IfFew = Literal["red", "skip", "stand"]
"""A team's scenarios `stand` however few they are, if all are asked: they are no sample."""

TOO_FEW = f"the model's replies leave under {MIN_ITEMS} items to score"


def can_be_skipped(decision: Decision) -> bool:
    """Neither what little there is, nor the reason that it is little, tells against the model."""
    return decision.cause == "too_few" and decision.verdict != "fail" and _usable(decision)


def untested(result: Result, outcomes: Sequence[Outcome]) -> str | None:
    """Why a gate on scenarios has no verdict, where too few count and none tells against it."""
    too_few = result.red and result.reason == "too_few" and result.verdict != "fail"
    if not (too_few and _usable(result.sample)):
        return None
    fell_out = defaultdict(list)
    for outcome in outcomes:
        if outcome.left_out:
            fell_out[outcome.left_out].append(outcome.item)
    cases = f"{result.n:,} of {counted(len(outcomes), 'case')}"
    if not fell_out:
        return f"It could test {cases}, and a pass takes {MIN_ITEMS}. Run again on more items"
    reasons = "; ".join(f"{reason}: {listed(sorted(ids))}" for reason, ids in fell_out.items())
    return f"It could test {cases}, as the replies ruled the others out ({reasons})"


def mostly_scored(outcomes: Sequence[Outcome]) -> bool:
    """Whether enough scenarios count to stand for them all."""
    scored = sum(not outcome.left_out for outcome in outcomes)
    return scored >= MIN_ITEMS or 0 < len(outcomes) <= 2 * scored


def on_its_estimate(decision: Decision, *, may_pass: bool) -> Decision:
    """Where the few items are beyond the limit, that is the reason, and not their number."""
    if decision.reason != "too_few" or not decision.interval or not _usable(decision):
        return decision
    if not decision.limit.allows(decision.interval.estimate):
        return replace(decision, reason="beyond_limit")
    return replace(decision, reason="within_limit") if may_pass else decision


def _usable(replies: Decision | Sample) -> bool:
    return replies.unusable is None or UNUSABLE_LIMIT.allows(replies.unusable.estimate)
