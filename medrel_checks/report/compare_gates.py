"""A comparison's table of every gate by respondent, and where they were not judged alike."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from medrel_checks.analysis import Comparison
from medrel_checks.analysis.differences import Difference
from medrel_checks.analysis.scorecards import Scorecard
from medrel_checks.gates.result import Result, Unmeasured
from medrel_checks.report import titles, words
from medrel_checks.report.document import Table, Text, Tone, row
from medrel_checks.text import counted, listed

LEGEND = (
    "Each gate holds one number to a limit. Brackets hold its interval, and n counts items. "
    '"Not proven": the interval reaches both sides of the limit.'
)
_UNMEASURED = {"skipped": "skipped", "stopped": "run stopped", "unread": "not read"}
_KINDS = {
    "limit": "limits",
    "waiver": "waivers",
    "strict": "rules for an unproven gate",
    "items": "questions",
    "sample": "samples of the questions",
    "prompt": "prompts",
    "shots": "worked examples",
    "ask_again": "handling of unreadable replies",
    "revision": "versions of the check",
    "judge": "judges",
    "baseline": "baselines",
}
_STOPPED_EARLY = (
    "A gate stops early once its verdict is settled, so a number may rest on other items than "
    "its neighbour's. For the same items, run each with --full and the same --max-items and --seed."
)


def gate_table(found: Comparison) -> Table:
    """Return a summary row, then a row for each gate, or for each of a gate's item sets."""
    cards = found.scorecards
    every = [gate for card in cards for gate in card.gates]
    split = {i for card in cards for i, n in Counter(g.id for g in card.gates).items() if n > 1}

    def key(gate: Result | Unmeasured) -> tuple[str, str]:
        return gate.id, gate.items if gate.id in split else ""

    by_card = {card: {key(gate): gate for gate in card.gates} for card in cards}
    due = {key(gate) for gate in every if isinstance(gate, Result) or not gate.skipped}
    overall = (_overall(card, len(due), len(own.keys() - due)) for card, own in by_card.items())
    rows = [row("All gates", *overall)]
    # A result has the title that a project's own gate was given.
    named = {key(gate): gate for gate in sorted(every, key=lambda gate: isinstance(gate, Result))}
    for name, group in titles.by_property(named.values()).items():
        parents = [gate.parent for gate in group]
        for gate in sorted(group, key=lambda g: (parents.index(g.parent), g.drift, key(g))):
            theirs = {card: own.get(key(gate)) for card, own in by_card.items()}
            results = [one for one in theirs.values() if isinstance(one, Result)]
            limits = {words.limit(result) for result in results}
            about = [gate.id, *(["limits differ"] if len(limits) > 1 else limits)]
            about += [f"on {gate.items}"] if gate.id in split else []
            title = Text(titles.short_title(gate, group), note=", ".join(about))
            rows.append(row(title, *(_cell(*pair, results) for pair in theirs.items()), group=name))
    header = ["Gate", *(card.name for card in cards)]
    return Table(header, rows, left=range(len(header)), indent=1, splits=True)


def _cell(card: Scorecard, gate: Result | Unmeasured | None, others: Sequence[Result]) -> Text:
    if not isinstance(gate, Result):
        absent = "not run" if card.record else "no verdict"
        return Text(tone="missing", label=_UNMEASURED[gate.status] if gate else absent)
    number, *details = *words.number_and_interval(gate), f"n={words.sample_size(gate):,}"
    if part := words.worst_slice(gate):
        details.append(f"in {words.slice_name(part, in_a_sentence=True)}")
    if any(other.items != gate.items for other in others):
        details.append(f"on {gate.items}")
    if any(words.limit(other) != words.limit(gate) for other in others):
        details.append(f"limit: {words.limit(gate)}")
    return Text(number, words.tone(gate), label=words.verdict(gate), note=" ".join(details))


def _overall(card: Scorecard, gates: int, skipped: int) -> Text:
    """Sum up a respondent. It is green only if it proved a pass at every gate that anyone ran."""
    results, record = card.results, card.record
    if not record:
        return Text(tone="missing", label="no verdicts")
    failed, passed = [r.id for r in results if r.red], sum(r.green for r in results)
    doubts = {
        "waived": len(results) - len(failed) - passed,
        "passed but not proven": sum(r.green and r.verdict != "pass" for r in results),
        "missing": gates - len(results),
        "more skipped": skipped,
    }
    details = [f"failed: {listed(list(dict.fromkeys(failed)))}"] if failed else []
    details += [f"{number} {state}" for state, number in doubts.items() if number]
    tone: Tone
    if record.halted or failed or card.failed_elsewhere:
        tone, word = "bad", "RUN STOPPED" if record.halted else "FAIL" if failed else "RUN FAILED"
    elif doubts["missing"] or skipped or record.not_measured or not results:
        tone, word = "unsure", "incomplete"
    elif card.model in record.mixed_models:
        tone, word = "unsure", "mixed models"
    else:
        tone = "unsure" if any(doubts.values()) else "good"
        word = "waived" if doubts["waived"] else "pass"
    return Text(f"{passed} of {gates} passed", tone, label=word, note="; ".join(details))


def differences_warning(found: Comparison) -> str:
    """Say in one line how the respondents were judged differently."""
    kinds = {difference.kind for difference in found.differences}
    names = [name for kind, name in _KINDS.items() if kind in kinds]
    return f"Not judged alike: different {', '.join(names)}."


def terms(found: Comparison) -> Iterator[Text]:
    """Yield a line for each difference in judging, each waiver and each reason to skip."""
    for difference in sorted(found.differences, key=lambda d: list(_KINDS).index(d.kind)):
        gates = difference.gates
        where = listed(gates) if len(gates) <= 4 else counted(len(gates), "gate")
        text = _describe_difference(difference, found)
        yield Text(text, label=f"Different {_KINDS[difference.kind]} at {where}")
    for card in found.scorecards:
        about: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        for gate in card.gates:
            if isinstance(gate, Result) and gate.waiver:
                about["Waived", gate.waiver][gate.id] = None
            elif isinstance(gate, Unmeasured) and gate.skipped:
                about["Skipped", gate.reason][gate.id] = None
        for (state, reason), ids in about.items():
            yield Text(reason, label=f"{state} for {card.name} at {listed(list(ids))}")


def _describe_difference(difference: Difference, found: Comparison) -> str:
    if difference.kind == "sample":
        return _STOPPED_EARLY
    sides = defaultdict(list)
    for card in found.scorecards:
        if text := difference.by.get(card.name):
            if difference.kind == "limit":
                limits = (words.limit(r) for r in card.results if r.id in difference.gates)
                text = " and ".join(dict.fromkeys(limits))
            sides[text].append(card.name)
    return "; ".join(f"{text} for {listed(names)}" for text, names in sides.items()) + "."
