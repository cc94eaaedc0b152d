"""A verdict in plain words: what failed and what to do, or what a pass could have missed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from medrel_checks.gates.ids import MUST_PASS, PLAIN
from medrel_checks.gates.result import Result, Slice, Unmeasured
from medrel_checks.report import titles, words
from medrel_checks.text import counted, listed

_LEADS = {
    "baseline": "The model is worse than its baseline, the version last accepted.",
    "reference": "The model is worse than its reference, the version first accepted.",
    None: "The model misses a limit.",
}
_SHARED_CAUSES = {
    "unusable": "Too many replies are unusable in {} gates:",
    "too_few": "Too few items could be scored in {} gates:",
    "strict": "--strict passes only what is proven, and {} gates are not:",
}
_READ = "Have a clinician read the failing answers."
_STEPS = {
    "unusable": "See why the replies were unusable, mend that, and run again.",
    "too_few": "Run again on more items.",
    "strict": "Run again on more items, to prove what is still open.",
    "missed": "A missed case needs a better model or prompt, or their ruling: they mark it on the "
    "run's page, and `medrel review` takes that in.",
    "baseline": "If they are acceptable, record a new baseline (--snapshot-update). If not, "
    "keep the baseline's version.",
    "reference": "A new baseline will not clear a fall since the reference: undo it, or validate "
    "this version anew.",
    None: "A limit that is missed needs a better model or prompt, or a waiver with its reason.",
}


class Finding(NamedTuple):
    gate: Result
    what: str
    size: str
    where: str


def findings(gates: Sequence[Result]) -> list[Finding]:
    """Return one finding for each fault, however many gates it turned red. Drift comes first."""
    faults = defaultdict(list)
    for gate in gates:
        if gate.red:
            faults[gate.subject, gate.parent].append(gate)
    found = [_finding(min(reds, key=_precedence), reds, gates) for reds in faults.values()]
    found.sort(key=lambda f: (f.gate.parent != MUST_PASS, _precedence(f.gate)[0]))
    return list(_by_cause(found))


def _by_cause(found: Sequence[Finding]) -> Iterator[Finding]:
    """Merge the findings that share a cause, such as unusable replies, into one."""
    causes = defaultdict(list)
    for one in found:
        if cause := words.other_cause(one.gate):
            causes[one.gate.subject, cause].append(one)
        else:
            yield one
    for (_, cause), (first, *others) in causes.items():
        names = listed([one.gate.id for one in (first, *others)])
        what = _SHARED_CAUSES[cause].format(1 + len(others))
        yield Finding(first.gate, what, f"{names}.", "") if others else first


def _precedence(gate: Result) -> tuple[int, bool, bool]:
    version = ("baseline", "reference", None).index(gate.against)
    return 3 if words.other_cause(gate) else version, bool(gate.kind), gate.kind != "slices"


def _finding(gate: Result, reds: Sequence[Result], gates: Sequence[Result]) -> Finding:
    what = words.why_red(gate)
    if words.other_cause(gate):
        return Finding(gate, f"{titles.title(gate)}: {what[:1].lower()}{what[1:]}", "", "")
    size = f"{words.titled_estimate(gate)}. {words.why_red_within_limit(gate)}".strip()
    if not gate.drift:
        return Finding(gate, what, size, "")
    if own := next((red for red in reds if not red.drift), None):
        also = f"It also misses its own limit, {words.limit(own)}."
        size += f" {own.failure if own.by_case else also}"
    return Finding(gate, what, size, _worst_slice_sentence(gate, gates))


def _worst_slice_sentence(gate: Result, gates: Iterable[Result]) -> str:
    if gate.by_case:
        return ""
    if words.worst_slice(gate):
        return _other_red_slices(gate.slices)
    by_slice = replace(gate.job_id, parent=PLAIN, kind="slices")
    plain = next((g.slices for g in gates if g.job_id == by_slice), ())
    parts = plain if gate.parent == PLAIN else gate.slices
    if plain and not parts:
        return f"Too few items were asked to tell by {plain[0].column}."
    if not parts or parts[0].worsening <= 0:
        return ""
    worst = parts[0]
    figures = words.before_and_now(worst.before, worst.now, gate)
    name = words.slice_name(worst, in_a_sentence=True)
    text = f"{name}: {figures}, on {counted(worst.n, 'item')}."
    # Some slice is always the worst, so naming it must not send the reader after noise.
    if worst.low > (0 if worst.red else gate.estimate or 0):
        return f"Worst in {text} {_other_red_slices(parts)}".strip()
    return f"No {worst.column} stands out beyond chance. The largest fall is in {text}"


def _other_red_slices(parts: Sequence[Slice]) -> str:
    names = [words.slice_name(part, in_a_sentence=True) for part in parts[1:] if part.red]
    more = f" and {len(names) - 3} more" if names[3:] else ""
    return f"Also worse: {', '.join(names[:3])}{more}." if names else ""


def _kinds(gates: Iterable[Result]) -> set[str | None]:
    return {words.other_cause(gate) or gate.against for gate in gates if gate.red}


def lead(gates: Iterable[Result], *, accepted: bool = True) -> str:
    """Return the opening advice. `accepted` says whether the old version is a baseline."""
    kinds = _kinds(gates)
    leads = _LEADS if accepted else _LEADS | {"baseline": "The model is worse than in the old run."}
    matching = (lead for kind, lead in leads.items() if kind in kinds)
    return f"Hold the release. {next(matching, 'This run does not show that the model is sound.')}"


def next_step(gates: Iterable[Result]) -> str:
    """Say what to do about the red gates. No baseline excuses a missed case."""
    reds = [gate for gate in gates if gate.red]
    kinds = _kinds(gate for gate in reds if not gate.by_case)
    kinds |= {"missed" for gate in reds if gate.by_case}
    read = [_READ] if kinds & {"missed", *_LEADS} else []
    return " ".join([*read, *(step for kind, step in _STEPS.items() if kind in kinds)])


def could_have_missed(
    gates: Iterable[Result], exit_code: int, unmeasured: Iterable[Unmeasured] = ()
) -> str | None:
    """Say how large a drop a green verdict leaves possible, from its drift gates' upper bounds."""
    if exit_code:
        return None
    bounds: dict[str, list[tuple[float, str]]] = defaultdict(list)
    ungated = [gate.id for gate in unmeasured if gate.drift]
    for gate in (gate for gate in gates if gate.drift):
        if gate.reason == "revised" or not gate.interval:
            ungated.append(gate.id)
            continue
        # A waived drop was seen, not missed. A case gate asks every case, and names each miss.
        if not gate.green or gate.by_case:
            continue
        against = "against the reference" if gate.against == "reference" else ""
        if gate.parent != PLAIN:
            bounds["gate"].append((gate.interval.high, f"{gate.parent} {against}".strip()))
        elif not gate.kind:
            bounds["accuracy"].append((gate.interval.high, against))
        for part in gate.slices:
            bounds["slice"].append((part.high, f"{words.slice_name(part)} {against}".strip()))
    gate_is = "another gate" if bounds["accuracy"] else "one gate"
    parts: list[str] = []
    for key, where in (("accuracy", "accuracy"), ("slice", "one slice"), ("gate", gate_is)):
        if bounds[key]:
            high, name = max(bounds[key], key=lambda bound: bound[0])
            size = f"up to {words.percent(max(high, 0))}"
            text = f"in {where}, {size}" if parts else f"a drop in {where} of {size} points"
            parts.append(f"{text} ({name})" if name else text)
    if ungated:
        parts.append(f"any drop in what was not gated ({', '.join(dict.fromkeys(ungated))})")
    return f"Could have missed: {'; '.join(parts)}." if parts else None
