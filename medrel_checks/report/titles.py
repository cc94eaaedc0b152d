"""The titles of gates, and their grouping by the property that they test."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar

from medrel_checks.gates.ids import JobId
from medrel_checks.gates.result import Result
from medrel_checks.markers import CHECKS
from medrel_checks.registry import known_gates

G = TypeVar("G", bound=JobId)

_KINDS = {"newly_wrong": "Answers newly wrong", "slices": "Worst slice"}


def behaviour(gate: JobId) -> str | None:
    """Return the author's title for what the gate counts, if there is one."""
    known = known_gates().get(gate.parent)
    return (isinstance(gate, Result) and gate.title) or (known and known.title) or None


def title(gate: JobId) -> str:
    """Return a title that can be understood without the rows around it."""
    if gate.kind:
        return f"{_KINDS[gate.kind]} since the {gate.against}"
    own = behaviour(gate) or gate.parent
    return f"{own}, against the {gate.against}" if gate.drift else own


def short_title(gate: JobId, above: Iterable[JobId]) -> str:
    """Return a title for a table, where a drift gate need not repeat that of the row above."""
    return f"Since the {gate.against}" if follows(gate, above) and not gate.kind else title(gate)


def follows(gate: JobId, above: Iterable[JobId]) -> bool:
    return gate.drift and any(other.id == gate.parent for other in above)


def subject_suffix(gate: JobId, among: Iterable[JobId]) -> str:
    """Return a suffix that names the gate's model, set and prompt, if others differ in them."""
    return f" [{gate.subject}]" if any(other.subject != gate.subject for other in among) else ""


def by_property(gates: Iterable[G]) -> dict[str, list[G]]:
    """Group gates by the property that they test, each gate followed by its drift gates."""
    places = {name: place for place, name in enumerate(known_gates())}

    def place(gate: JobId) -> tuple[object, ...]:
        return places.get(gate.parent, len(places)), gate.parent, gate.subject, gate.drift, gate.id

    groups = defaultdict(list)
    for gate in sorted(gates, key=place):
        heading = CHECKS.get(gate.check, gate.check)
        groups[re.sub(r"\w", lambda first: first[0].upper(), heading, count=1)].append(gate)
    return groups
