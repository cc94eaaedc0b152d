"""The wording and the number formats that every kind of report shares."""

from collections import Counter
from collections.abc import Iterator, Sequence

from medrel_checks.drift.paired import parent_id
from medrel_checks.gates import Figure
from medrel_checks.gates.result import Result, Slice, Unmeasured
from medrel_checks.run.archive import RunRecord
from medrel_checks.stats import MIN_ITEMS, Limit
from medrel_checks.text import counted, dollars, listed

_MENDS = {
    "truncated": "Raise `reply_tokens` or `long_reply_tokens` in the prompt, or `max_tokens` in "
    "the model's parameters.",
    "unreadable": "Try a prompt that asks more firmly for a letter.",
}
_LONGEST_NAME = 80


def percent(value: float) -> str:
    return f"{round(100 * value, 1) + 0.0:.1f}"


def is_drift(result: Result) -> bool:
    """Whether it compares with a baseline or with the reference."""
    return parent_id(result.id) != result.id


def quantity(result: Result) -> str:
    """What the estimate is."""
    last = result.id.rpartition(".")[2]
    if not is_drift(result):
        return last
    return "lost" if last == "must_pass" else "worsening"


def unit(result: Result) -> str:
    if is_drift(result):
        return "%" if quantity(result) == "lost" else " points"
    return "%" if result.statistic in ("rate", "worst") else " points"


def slice_name(part: Slice) -> str:
    """On one line. A topic speaks for itself, but a value such as "3" needs its heading."""
    name = part.value if part.column.casefold() == "topic" else f"{part.column}: {part.value}"
    name = " ".join(name.split())
    return name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]} ..."


def estimate(result: Result) -> str:
    if result.estimate is None or result.low is None or result.high is None:
        return "no estimate"
    if quantity(result) == "lost" and result.low == result.high:
        return f"{percent(result.estimate)}%"  # A count of every marked item, not a sample.
    bounds = f"({percent(result.low)} to {percent(result.high)})"
    return f"{percent(result.estimate)}{unit(result)} {bounds}"


def limit(result: Result) -> str:
    return f"{'>=' if result.good == 'high' else '<='} {100 * result.limit:g}"


def verdict(result: Result) -> str:
    word = "pass" if result.green else "waived" if result.waiver else "FAIL"
    if result.cause:
        return f"{word}, {result.cause.replace('_', ' ')}"
    return f"{word}, not proven" if result.verdict == "inconclusive" else word


def within_limit(result: Result) -> bool:
    return result.estimate is not None and Limit(result.limit, result.good).allows(result.estimate)


def title(result: Result) -> str:
    """Why the gate is red."""
    if result.cause == "unusable":
        return "Too many replies are unusable."
    if result.cause == "too_few":
        return f"Only {counted(result.n, 'item')} could be scored, and a pass takes {MIN_ITEMS}."
    if result.only_strict:
        side = "Within the limit but not proven" if within_limit(result) else "Not proven"
        return f"{side}, and --strict passes only what is proven."
    return result.failure


def remarks(result: Result) -> Iterator[str]:
    """What a reader must know beside the number."""
    if result.waiver:
        yield f"Waived: {result.waiver}" + (" (it passes now)" if result.green else "")
    if result.verdict == "inconclusive" and result.more_items:
        yield f"Not proven: about {counted(result.more_items, 'more item')} would decide."
    elif result.verdict == "inconclusive" and not result.notes and result.estimate is not None:
        yield "Not proven: too close to the limit for more items to decide."
    if (share := result.unusable) and result.unusable_kinds:
        kinds = ", ".join(f"{number:,} {kind}" for kind, number in result.unusable_kinds.items())
        mend = (
            _MENDS.get(next(iter(result.unusable_kinds)), "") if result.cause == "unusable" else ""
        )
        yield (
            f"Unusable replies: {percent(share.estimate)}% ({percent(share.low)} to "
            f"{percent(share.high)}), limit 10; {kinds}. {mend}"
        ).strip()
    if result.blocked:
        yield f"The server gave no answer on: {listed(result.blocked)}."
    if result.asked_again:
        yield f"{percent(result.asked_again)}% of replies were read by asking what was chosen."
    if result.left_out:
        reasons = ", ".join(f"{number:,} ({why})" for why, number in result.left_out.items())
        yield f"Left out: {reasons}."
    yield from result.notes


def figure(value: Figure) -> str:
    if value.unit == "share":
        return f"{value.value:.0%}"
    return f"{value.value:.2g}" if value.unit == "p" else f"{round(value.value, 3) + 0.0:g}"


def tally(results: Sequence[Result], unmeasured: Sequence[Unmeasured] = ()) -> str:
    states = Counter("failed" if r.red else "passed" if r.green else "waived" for r in results)
    parts = [
        f"{states[state]} {state}" for state in ("failed", "passed", "waived") if states[state]
    ]
    besides = {
        "not proven": sum(result.verdict == "inconclusive" for result in results),
        "more skipped": sum(gate.skipped for gate in unmeasured),
    }
    said = f"{counted(len(results), 'gate')}: {', '.join(parts) or 'none decided'}"
    return said + "".join(f"; {number} {state}" for state, number in besides.items() if number)


def headline(report: RunRecord) -> str:
    verdict = {0: "PASSED", 1: "FAILED"}.get(report.exit_code, "COULD NOT MEASURE")
    mixed = (
        f"{m} answered as {' and as '.join(names)}" for m, names in report.mixed_models.items()
    )
    return f"{verdict}, ON MIXED MODELS ({'; '.join(mixed)})" if report.mixed_models else verdict


def spending(report: RunRecord) -> str:
    parts = [counted(report.calls, "call")]
    if report.reused:
        parts.append(f"{report.reused:,} stored replies taken over")
    if report.retries:
        parts.append(f"{report.retries:,} retried")
    if tokens := report.input_tokens + report.output_tokens:
        parts.append(counted(tokens, "token"))
    if report.cost:
        parts.append(dollars(report.cost))
    return ", ".join([*parts, f"{report.seconds:.0f} s"])
