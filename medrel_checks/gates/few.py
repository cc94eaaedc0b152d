"""What becomes of a gate that scored too few items to give a rate."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from medrel_checks.gates.outcome import Outcome
from medrel_checks.gates.result import Result, Sample
from medrel_checks.stats import MIN_ITEMS, UNUSABLE_LIMIT, Decision
from medrel_checks.text import counted, listed

IfFew = Literal["red", "skip", "stand"]
"""What too few items lead to. Scenarios that are all asked are no sample, so they `stand`."""

TOO_FEW = f"the model's replies leave under {MIN_ITEMS} items to score"


def can_be_skipped(decision: Decision) -> bool:
    """Return whether a gate has too few items, and neither they nor the cause show a fault."""
    return decision.cause == "too_few" and decision.verdict != "fail" and _usable(decision)


def untested(result: Result, outcomes: Sequence[Outcome]) -> str | None:
    """Return why a gate on scenarios has no verdict, if too few count and they show no fault."""
    too_few = result.red and result.reason == "too_few" and result.verdict != "fail"
    if not (too_few and _usable(result.sample)):
        return None
    left_out_ids = defaultdict(list)
    for outcome in outcomes:
        if outcome.left_out:
            left_out_ids[outcome.left_out].append(outcome.item)
    cases = f"{result.n:,} of {counted(len(outcomes), 'case')}"
    if not left_out_ids:
        return f"It could test {cases}, and a pass takes {MIN_ITEMS}. Run again on more items"
    reasons = "; ".join(f"{reason}: {listed(sorted(ids))}" for reason, ids in left_out_ids.items())
    return f"It could test {cases}, as the replies ruled the others out ({reasons})"


def mostly_scored(outcomes: Sequence[Outcome]) -> bool:
    """Return whether enough scenarios were scored to represent them all."""
    scored = sum(not outcome.left_out for outcome in outcomes)
    return scored >= MIN_ITEMS or 0 < len(outcomes) <= 2 * scored


def decide_on_estimate(decision: Decision, *, may_pass: bool) -> Decision:
    """Decide a gate with too few items by comparing its estimate with the limit."""
    if decision.reason != "too_few" or not decision.interval or not _usable(decision):
        return decision
    if not decision.limit.allows(decision.interval.estimate):
        return replace(decision, reason="beyond_limit")
    return replace(decision, reason="within_limit") if may_pass else decision


def _usable(replies: Decision | Sample) -> bool:
    return replies.unusable is None or UNUSABLE_LIMIT.allows(replies.unusable.estimate)
