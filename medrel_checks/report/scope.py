"""What a run tested, with what, and what it did not, for whoever signs its page."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from medrel_checks.drift.gaps import Gap
from medrel_checks.gates.ids import JobId
from medrel_checks.items import BUNDLED
from medrel_checks.markers import CHECKS
from medrel_checks.registry import known_gates
from medrel_checks.report import titles, words
from medrel_checks.run.archive import RunRecord
from medrel_checks.text import counted, dollars


def tested(record: RunRecord) -> Iterator[str]:
    """Yield a line for each check and item set that has a verdict."""
    sizes: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for gate in record.gates:
        by_gate = sizes[gate.check, gate.items]
        by_gate[gate.parent] = max(by_gate.get(gate.parent, 0), gate.n)
    for (check, items), by_gate in sizes.items():
        gates = ", ".join(f"{counted(n, 'item')} for {name}" for name, n in by_gate.items())
        whole = all(name in by_gate for name, gate in known_gates().items() if gate.check == check)
        lead = "Whether" if whole else "In part, whether"
        yield f"{lead} {CHECKS.get(check, f'{check} holds')}, on {items}: {gates}."
    if record.judge_test:
        judge = record.judge or "the model under test itself"
        yield f"What the replies mean was read by {judge}, a model, which can misread."


def never_run(record: RunRecord) -> list[str]:
    """List the checks that have no verdict, and the gates that a check ran without."""
    checks, gates = {gate.check for gate in record.gates}, {gate.parent for gate in record.gates}
    lines = {}
    for name, gate in known_gates().items():
        if gate.check not in checks:
            lines[gate.check] = f"Whether {CHECKS.get(gate.check, 'it holds')} ({gate.check})."
        elif name not in gates:
            lines[name] = f"{gate.title or name} ({name})."
    return list(lines.values())


def limitations(record: RunRecord) -> Iterator[str]:
    """Yield the other limitations of the verdict, such as skips, waivers and bundled cases."""
    if record.narrowing:
        yield f"The run was narrowed by {record.narrowing}."
    if most := record.judged_by.get("max_items"):
        yield f"--max-items held a gate to {counted(most, 'item')}."
    yield from _gaps("Not measured", record.not_measured)
    yield from _gaps("Not owed", record.not_owed)
    for skipped in (gate for gate in record.unmeasured if gate.skipped):
        yield f"Skipped: {_named(skipped)}: {skipped.reason}."
    for gate in (gate for gate in record.gates if gate.waiver):
        yield f"Waived, so it cannot fail this run: {_named(gate)}. The reason: {gate.waiver}"
    asked = {gate.items for gate in record.gates}
    sets = record.item_sets.items()
    if bundled := [name for name, facts in sets if name in asked and facts["source"] in BUNDLED]:
        yield (
            f"The bundled cases ({', '.join(bundled)}) are model-written and model-labelled. "
            "No clinician has validated them, and they are not your patients."
        )
    if not record.baseline or record.recorded:
        yield "The model was not compared with an earlier version."


def unproven(record: RunRecord) -> list[str]:
    gates = (gate for gate in record.gates if gate.verdict == "inconclusive")
    return [f"{_named(g)}: {words.estimate(g)}; limit {words.limit(g)}." for g in gates]


def fact(name: str, value: Any) -> str:
    """Format a fact of the provenance, given as report.json holds it."""
    if name == "latency":
        return f"median {value['median']:.2f} s, 95th percentile {value['p95']:.2f} s"
    if name == "usage":
        tokens = f"{value['input_tokens']:,} tokens in, {value['output_tokens']:,} out"
        cost = "" if value["cost"] is None else f", {dollars(value['cost'])}"
        return f"{counted(value['calls'], 'call')}, {tokens}{cost}"
    if not isinstance(value, list | tuple):
        return value if isinstance(value, str) else json.dumps(value)
    if not all(isinstance(part, dict) for part in value):
        return "; ".join(fact("", part) for part in value)
    keys = dict.fromkeys(key for part in value for key in part)
    return "; ".join(f"{k} {_spread([part[k] for part in value if k in part])}" for k in keys)


def _spread(values: list[Any]) -> str:
    """Describe the values that one parameter had over all requests."""
    distinct = dict.fromkeys(fact("", value) for value in values)
    if len(distinct) > 3 and all(isinstance(value, int | float) for value in values):
        return f"{min(values)} to {max(values)}"
    return ", ".join(distinct)


def _named(gate: JobId) -> str:
    return f"{titles.title(gate)} ({gate.id})"


def _gaps(heading: str, gaps: Iterable[Gap]) -> Iterator[str]:
    names = defaultdict(list)
    for gap in gaps:
        names[gap.why].append(gap.what)
    for why, affected in names.items():
        yield f"{heading}: {', '.join(affected)}: {why.rstrip('.')}."
