"""Items left unscored by a blocked or cut-off reply. Leaving them out must not pass a gate."""

from collections.abc import Iterable, Sequence

from medrel_checks.gates.outcome import Outcome
from medrel_checks.gates.result import Result
from medrel_checks.stats import Reason
from medrel_checks.text import counted, listed

_PASSED_ON_ESTIMATE: set[Reason] = {"proven", "within_limit", "noise", "baseline_passed"}
_MAX_FAILED_SHARE = 0.01
"""The share of a gate's items that a baseline may lack through failed requests; at least one."""


def why_undecidable(result: Result, outcomes: Iterable[Outcome], *, cases: bool) -> str | None:
    """Return why a gate has no verdict, if its blocked items could change the verdict.

    Blocked `cases` are never the model's fault, and one of them could be a miss.
    """
    blocked = [o.item for o in outcomes if (o.blocked or o.cut_off) and not o.score]
    if not blocked:
        return None
    if cases and (result.cause or (result.reason == "held" and not result.waiver)):
        return (
            f"The server failed or filtered the requests of {counted(len(blocked), 'case')}, "
            f"which says nothing of the model: {listed(blocked)}."
        )
    if result.estimate is None or result.waiver:
        return None
    worst = len(blocked) if result.limit.good == "low" else 0
    at_worst = (result.estimate * result.n + worst) / (result.n + len(blocked))
    if result.reason not in _PASSED_ON_ESTIMATE or result.limit.allows(at_worst):
        return None
    return (
        f"A reply failed, was filtered or did not end on {counted(len(blocked), 'item')}, which "
        f"could put the gate beyond its limit: {listed(blocked)}."
    )


def had_outage(outcomes: Sequence[Outcome]) -> bool:
    """Return whether more requests failed than a few prompts that always fail would explain."""
    return sum("failed" in o.answers for o in outcomes) > max(1, _MAX_FAILED_SHARE * len(outcomes))
