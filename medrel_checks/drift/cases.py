"""The drift gate beside a case gate."""

from collections.abc import Sequence
from dataclasses import replace

from medrel_checks.drift.paired import Drift
from medrel_checks.gates import Outcome
from medrel_checks.gates.cases import by_case, too_many
from medrel_checks.gates.result import Result
from medrel_checks.stats import Decision, Look, at_most
from medrel_checks.text import listed


class Cases(Drift):
    """A drift gate that is red for a newly missed case, and so only where the case gate is too."""

    def _newly_missed(self, outcomes: Sequence[Outcome]) -> list[Outcome]:
        worse = {new.hash for _, new in self.moves(outcomes)[0]}
        best = (self.old.header.good == "high",)
        # A miss that was excused then, and is not now, is new as well.
        worse |= {n.hash for o, n in self.pairs(outcomes) if o.excuse and n.values != best}
        return [new for new in outcomes if new.hash in worse and new.excuse != "accepted"]

    def decide(self, outcomes: Sequence[Outcome], look: Look) -> Decision:
        decision, missed = self.unresolved(outcomes, look), self._newly_missed(outcomes)
        if not self.pairs(outcomes):
            return replace(decision, verdict="inconclusive", reason="excused", more_items=None)
        many = len(missed) > 1 and too_many(len(missed), len(outcomes))
        red = many or any(outcome.excuse != "slip" for outcome in missed)
        return by_case(decision, red=red, limit=at_most(0))

    def describe(self, result: Result, outcomes: Sequence[Outcome], look: Look) -> Result:
        missed = tuple(outcome.item for outcome in self._newly_missed(outcomes))
        failure = f"Newly missed since the {self.gate.against}: {listed(missed)}."
        return replace(super().describe(result, outcomes, look), failure=failure, failing=missed)
