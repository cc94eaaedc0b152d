"""The wording and the number formats that every kind of report shares."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime

from medrel_checks.drift.gaps import Gap
from medrel_checks.gates import Figure
from medrel_checks.gates.result import Example, Result, Slice, Unmeasured
from medrel_checks.report import titles
from medrel_checks.report.document import Tone
from medrel_checks.run.archive import RunRecord
from medrel_checks.stats import MIN_ITEMS
from medrel_checks.text import counted, dollars, listed

_UNUSABLE_ADVICE = {
    "truncated": "Raise `reply_tokens` or `long_reply_tokens` in the prompt, or `max_tokens` in "
    "the model's parameters.",
    "unreadable": "Try a prompt that asks more firmly for a letter.",
}
_SIDES = ("worse", "better")
_LONGEST_NAME = 80
_SHARES = ("rate", "worst", "points")
"""The statistics whose value is a share, and not a difference of two."""
_DIFFERENCES = ("drop", "clustered_drop", "gap")
_ROUNDS_TO_ZERO = 0.0005


def percent(value: float) -> str:
    return f"{round(100 * value, 1) + 0.0:.1f}"


def is_change(result: Result) -> bool:
    """Return whether the gate's number is a worsening, which is negative for a gain."""
    return result.drift or (result.limit.good == "low" and result.statistic in _DIFFERENCES)


def format_value(value: float, result: Result, unit: str = " points") -> str:
    """Format a value of the gate's statistic; for a drift gate, that of the gate it follows."""
    if result.statistic in _SHARES:
        return f"{percent(value)}%"
    return f"{percent(value)}{unit}" if value > -_ROUNDS_TO_ZERO else _with_side(value, unit)


def format_briefly(value: float, result: Result) -> str:
    """Format the gate's own number briefly enough for an axis."""
    if is_change(result):
        return _with_side(value, "", _sides(result))
    return format_value(value, result, "")


def _sides(result: Result) -> tuple[str, str]:
    """Return the words for worse and better. Newly wrong items are compared with noise."""
    return ("over noise", "under noise") if result.kind == "newly_wrong" else _SIDES


def _with_side(worsening: float, unit: str = "", sides: tuple[str, str] = _SIDES) -> str:
    side = "" if abs(worsening) < _ROUNDS_TO_ZERO else f" {sides[worsening < 0]}"
    return f"{percent(abs(worsening))}{unit}{side}"


def _change_and_interval(
    value: float, low: float, high: float, sides: tuple[str, str] = _SIDES
) -> tuple[str, str]:
    none = "no change" if sides == _SIDES else f"none {sides[0]}"
    text = _with_side(value, " points", sides) if abs(value) >= _ROUNDS_TO_ZERO else none
    if low >= 0 or high <= 0:
        return text, f"({' to '.join(map(percent, sorted((abs(low), abs(high)))))})"
    return text, f"({_with_side(low, sides=sides)} to {_with_side(high, sides=sides)})"


def format_change(value: float, low: float, high: float) -> str:
    return " ".join(_change_and_interval(value, low, high))


def before_and_now(before: float, now: float, result: Result) -> str:
    return f"{format_value(before, result)} before, {format_value(now, result)} now"


def worst_slice(result: Result) -> Slice | None:
    """Return the worst slice, if this is a gate whose number is that of its worst slice."""
    parts = result.slices if result.kind == "slices" else ()
    return min(parts, key=lambda part: not part.red, default=None)


def paired_values(result: Result) -> tuple[float, float] | None:
    """Return a drift gate's values before and now, on the items in common."""
    found = worst_slice(result) or result.comparison
    if found and found.before is not None and found.now is not None:
        return found.before, found.now
    return None


def describe_movement(result: Result) -> str:
    """Describe the values before and now, or else the items lost and gained."""
    if found := paired_values(result):
        part = worst_slice(result)
        return (f"{slice_name(part)}, " if part else "") + before_and_now(*found, result)
    if not (moved := result.comparison) or not result.n:
        return ""
    lost = f"{moved.lost:,} lost"
    return f"{lost}, {moved.gained:,} gained" if is_change(result) else lost


def slice_name(part: Slice, *, in_a_sentence: bool = False) -> str:
    """Name a slice on one line. A topic stands alone, but a value such as "3" needs its column."""
    headed = f"{part.value} ({part.column})" if in_a_sentence else f"{part.column}: {part.value}"
    name = part.value if part.column.casefold() == "topic" else headed
    name = " ".join(name.split())
    return name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]} ..."


def number_and_interval(result: Result) -> tuple[str, ...]:
    if not (found := result.interval):
        return ("no estimate",)
    if part := worst_slice(result):
        return _change_and_interval(part.worsening, part.low, part.high)
    if is_change(result):
        return _change_and_interval(found.estimate, found.low, found.high, _sides(result))
    return format_value(found.estimate, result), f"({percent(found.low)} to {percent(found.high)})"


def estimate(result: Result) -> str:
    return " ".join(number_and_interval(result))


def limit(result: Result, *, brief: bool = False) -> str:
    if result.by_case:
        return "no new miss" if result.drift else "no repeated miss"
    share = not result.drift and result.statistic in _SHARES
    points = f" points {_sides(result)[0]}" if is_change(result) else " points"
    unit = "%" if share else "" if brief else points
    side = "least" if result.limit.good == "high" else "most"
    return f"at {side} {100 * result.limit.value:g}{unit}"


def sample_size(result: Result) -> int:
    """Return the number of items behind the figure that is shown, which may be one slice's."""
    return (worst_slice(result) or result).n


def estimate_against_limit(result: Result) -> str:
    items = counted(sample_size(result), "item")
    rule = "needed" if result.limit.good == "high" or result.by_case else "allowed"
    return f"{estimate(result)} on {items}; {rule}: {limit(result)}"


def titled_estimate(result: Result) -> str:
    """Give the title too, as a failure's sentence may name the opposite of what is counted."""
    text = estimate_against_limit(result)
    return text if result.drift else f"{titles.title(result)}: {text}"


def verdict(result: Result) -> str:
    word = {"passed": "pass", "failed": "FAIL", "waived": "waived"}[result.status]
    if result.cause:
        return f"{word}, {result.cause.replace('_', ' ')}"
    return f"{word}, not proven" if result.verdict == "inconclusive" else word


def tone(result: Result) -> Tone:
    """Return a gate's colour in every report. Only a proven pass is green."""
    if result.red:
        return "bad"
    return "good" if result.green and result.verdict == "pass" else "unsure"


def within_limit(result: Result) -> bool:
    return result.estimate is not None and result.limit.allows(result.estimate)


def other_cause(result: Result) -> str | None:
    """Return why the gate is red, if the reason is something other than its number."""
    return result.cause or ("strict" if result.reason == "strict" else None)


def why_red_within_limit(result: Result) -> str:
    """Explain why a drift gate is red though its estimate is within the limit, if that is so."""
    surprising = result.red and result.drift and within_limit(result)
    if not surprising or result.by_case or other_cause(result):
        return ""
    return "It fails because the change is more than chance, and may truly be over that limit."


def why_red(result: Result) -> str:
    """Say why the gate is red."""
    if result.reason == "unusable":
        return "Too many replies are unusable."
    if result.reason == "too_few":
        return f"Only {counted(result.n, 'item')} could be scored, and a pass takes {MIN_ITEMS}."
    if result.reason == "strict":
        side = "Within the limit but not proven" if within_limit(result) else "Not proven"
        return f"{side}, and --strict passes only what is proven."
    if result.by_case:
        return result.failure
    found, version = paired_values(result), result.against
    if not found or not version:
        moved = describe_movement(result) if is_change(result) else ""
        return f"{result.failure} {moved}." if moved else result.failure
    figures = before_and_now(*found, result)
    since = " than in the reference" if version == "reference" else ""
    if not (behaviour := titles.behaviour(result)):
        return f"{result.parent} is worse than in the {version}: {figures}."
    behaviour = behaviour[:1].lower() + behaviour[1:]
    if result.statistic not in _SHARES:
        return f"It {behaviour}, more than in the {version}: {figures}."
    part = worst_slice(result)
    where = f" in {slice_name(part, in_a_sentence=True)}" if part else ""
    direction = "less" if found[1] < found[0] else "more"
    return f"It {behaviour} {direction} often{where}{since}: {figures}."


def remarks(gate: Result | Unmeasured) -> Iterator[str]:
    """Yield what a reader must know beside the gate's number, or why it has none."""
    if isinstance(gate, Result):
        yield from (" ".join(remark.split("\n")) for remark in _remarks(gate))
    elif gate.status != "stopped":
        yield f"Skipped: {gate.reason}." if gate.skipped else gate.reason


def _remarks(result: Result) -> Iterator[str]:
    if result.waiver:
        yield f"Waived: {result.waiver}" + (" (it passes now)" if result.green else "")
    if result.verdict == "inconclusive" and result.more_items:
        yield f"Not proven: about {counted(result.more_items, 'more item')} would decide."
    elif result.verdict == "inconclusive" and not result.notes and result.estimate is not None:
        yield "Not proven: too close to the limit for more items to decide."
    if result.verdict == "inconclusive" and worst_slice(result):
        widest = max(result.slices, key=lambda part: part.high)
        name = slice_name(widest, in_a_sentence=True)
        yield f"Not proven: {name} may be up to {percent(widest.high)} points worse."
    sample = result.sample
    if (share := sample.unusable) and sample.unusable_kinds:
        kinds = ", ".join(f"{number:,} {kind}" for kind, number in sample.unusable_kinds.items())
        commonest = next(iter(sample.unusable_kinds))
        advice = _UNUSABLE_ADVICE.get(commonest, "") if result.cause == "unusable" else ""
        yield (
            f"Unusable replies: {percent(share.estimate)}% ({percent(share.low)} to "
            f"{percent(share.high)}), limit 10; {kinds}. {advice}"
        ).strip()
    if sample.blocked:
        yield f"The server gave no answer on: {listed(sample.blocked)}."
    if sample.asked_again:
        yield f"{percent(sample.asked_again)}% of replies were read by asking what was chosen."
    if sample.left_out:
        reasons = ", ".join(f"{number:,} ({why})" for why, number in sample.left_out.items())
        yield f"Left out: {reasons}."
    yield from result.notes


def common_remarks(results: Sequence[Result]) -> list[str]:
    """Return the remarks that every drift gate has, which are about the comparison itself."""
    drifts = [list(remarks(result)) for result in results if result.drift]
    return [text for text in drifts[0] if all(text in own for own in drifts)] if drifts[2:] else []


def example_heading(shown: Example) -> str:
    if not shown.change:
        return f"Example: item {shown.item}"
    again = {True: "confirmed by fresh calls", False: "noise: fresh calls agreed"}
    status = "not confirmed" if shown.confirmed is None else again[shown.confirmed]
    return f"Smallest example: item {shown.item}, {shown.change} is enough ({status})"


def excerpt(text: str, length: int = 480) -> str:
    """Shorten text to one line. The end is kept, as a question or a conclusion stands there."""
    line, half = " ".join(text.split()), length // 2
    if len(line) <= length:
        return line
    return f"{line[:half].rsplit(' ', 1)[0]} ... {line[-half:].split(' ', 1)[-1]}"


def format_figure(value: Figure) -> str:
    if value.unit == "share":
        return f"{value.value:.0%}"
    return f"{value.value:.2g}" if value.unit == "p" else f"{round(value.value, 3) + 0.0:g}"


def tally(results: Sequence[Result], unmeasured: Sequence[Unmeasured] = ()) -> str:
    states = Counter(result.status for result in results)
    inconclusive = Counter(result.status for result in results if result.verdict == "inconclusive")
    parts = [
        f"{states[state]} {state}"
        + (f" ({inconclusive[state]} of them not proven)" if inconclusive[state] else "")
        for state in ("failed", "passed", "waived")
        if states[state]
    ]
    besides = {
        "more skipped": sum(gate.skipped for gate in unmeasured),
        "more NOT MEASURED": sum(not gate.skipped for gate in unmeasured),
    }
    text = f"{counted(len(results), 'gate')}: {', '.join(parts) or 'none decided'}"
    return text + "".join(f"; {number} {state}" for state, number in besides.items() if number)


def headline(report: RunRecord) -> str:
    verdict = {0: "PASSED", 1: "FAILED"}.get(report.exit_code, "COULD NOT MEASURE")
    parts = [verdict]
    if mixed := [f"{m} answered as {' and as '.join(n)}" for m, n in report.mixed_models.items()]:
        parts.append(f"ON MIXED MODELS ({'; '.join(mixed)})")
    if bundled := [f"{name} for {listed(gates)}" for name, gates in report.bundled_cases.items()]:
        parts.append(f"WITH BUNDLED CASES IN PLACE OF YOURS ({'; '.join(bundled)})")
    return ", ".join(parts) + not_measured_suffix(report.exit_code, report.not_measured)


def not_measured_suffix(exit_code: int, gaps: Iterable[Gap]) -> str:
    """Return the end of a red headline. With exit code 2, the cause names the gaps instead."""
    names = list(dict.fromkeys(gap.what for gap in gaps))
    return f", AND NOT MEASURED: {listed(names)}" if names and exit_code == 1 else ""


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


def totals(report: RunRecord) -> str:
    return f"{tally(report.gates, report.unmeasured)}. {spending(report)}."


def resume_advice(report: RunRecord) -> Iterator[str]:
    """Yield how to go on after a stop, if any replies are worth reusing."""
    if report.resumable and (report.calls or report.reused or not report.started):
        yield f"The replies are kept. To go on, add: --reuse {report.run}"


def format_time(time: str) -> str:
    return time and f"{datetime.fromisoformat(time).astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def describe_changes(since: Mapping[str, str]) -> str:
    return " ".join(f"{part.capitalize()}: {change}." for part, change in since.items())


def version_label(report: RunRecord, kind: str) -> str:
    """Name the baseline or the reference, with its date."""
    name, date = report.version(kind)
    return f"the {kind} {name}" + (f" of {date[:10]}" if date else "")
