"""The sections that the reports of a run and of a diff share, as blocks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from medrel_checks.gates.cases import Miss
from medrel_checks.gates.result import Result, Slice, Unmeasured
from medrel_checks.report import conversations, findings, titles, words
from medrel_checks.report.document import Block, Heading, Row, Table, Text, row
from medrel_checks.run.archive import RunRecord
from medrel_checks.text import counted

_COLUMNS = ("verdict", "before", "now", "estimate (interval)", "limit", "n")
_SLICE_COLUMNS = ("slice", "n", "before", "now", "lost", "gained", "change (interval)")
_MOST_IN_TEXT = 10
"""The most slices, or misses with a reason, in a list; and the most ids or figures in a line."""
_MOST_SLICES_ON_A_PAGE = 200


def gates(
    given: Sequence[Result | Unmeasured], *, remark_on_red: bool = True, brief: bool = False
) -> Iterator[Block]:
    """Yield the table of gates, each remark once, and then each gate's misses and slices.

    A `brief` table, which is for the terminal, writes "points" only in the estimate.
    """
    every = [gate for group in titles.by_property(given).values() for gate in group]
    varying = [p for p in ("model", "items", "prompt") if len({getattr(g, p) for g in every}) > 1]
    yield _gate_table(every, varying, brief)
    yield Text()
    gates_by_remark = defaultdict(list)
    for gate in every:
        if remark_on_red or not (isinstance(gate, Result) and gate.red):
            name = " ".join(getattr(gate, part) for part in ("id", *varying))
            for remark in words.remarks(gate):
                gates_by_remark[remark].append(name)
    for remark, names in gates_by_remark.items():
        named = ", ".join(names) if len(names) <= 3 else counted(len(names), "gate")
        yield Text(f"{named}: {remark}", indent=1)
    for gate in (gate for gate in given if isinstance(gate, Result)):
        name = gate.id + titles.subject_suffix(gate, every)
        if gate.misses:
            yield Heading(f"Missed ({name})")
            yield from (Text(line, indent=1) for line in _misses(gate))
        yield slices(gate)._replace(title=f"Lost and gained by slice ({name})", indent=1)


def _gate_table(every: Sequence[Result | Unmeasured], varying: Sequence[str], brief: bool) -> Table:
    cells = [{"gate": gate.id, **gate.names, **_cells(gate, brief)} for gate in every]
    header = [name for name in ("gate", *varying, *_COLUMNS) if any(name in c for c in cells)]
    rows = [
        row(*(own.get(name, "") for name in header), group=titles.behaviour(gate) or gate.parent)
        for gate, own in zip(every, cells, strict=True)
    ]
    left = [place for place, name in enumerate(header) if name not in ("before", "now", "n")]
    return Table(header, rows, left, indent=1)


def _cells(gate: Result | Unmeasured, brief: bool) -> dict[str, str | Text]:
    if isinstance(gate, Unmeasured):
        return {"verdict": Text("skipped" if gate.skipped else "not measured", "unsure")}
    unit = "" if brief else " points"
    ends = [words.format_value(value, gate, unit) for value in words.paired_values(gate) or ()]
    note = "" if ends else words.describe_movement(gate)
    if part := words.worst_slice(gate):
        note = f"in {words.slice_name(part, in_a_sentence=True)}"
    return {
        "verdict": Text(words.verdict(gate), words.tone(gate)),
        **dict(zip(("before", "now"), ends, strict=False)),
        "estimate (interval)": Text(words.estimate(gate), note=note),
        "limit": words.limit(gate, brief=brief),
        "n": f"{words.sample_size(gate):,}",
    }


def _misses(gate: Result) -> Iterator[str]:
    """Yield lines that name every miss, with reasons for the first few and the accepted ones."""
    with_reasons = _MOST_IN_TEXT if gate.by_case or gate.red else 0
    rest = []
    for place, miss in enumerate(gate.misses):
        if place < with_reasons or miss.accepted:
            yield f"{miss.item}: {miss.why} {_miss_status(miss)}"
        else:
            rest.append(miss.item)
    for start in range(0, len(rest), _MOST_IN_TEXT):
        yield ", ".join(rest[start : start + _MOST_IN_TEXT])


def _miss_status(miss: Miss) -> str:
    if ruling := miss.accepted:
        return f"Accepted by {ruling.by} on {ruling.when[:10]}: {ruling.why}"
    if not miss.confirmed:
        return "Not missed in two fresh askings."
    return "Missed again when asked afresh." if miss.replies[1:] else ""


def slices(gate: Result, *, page: bool = False) -> Table:
    """Return the table of slices, red ones first. Only a page lists those that did not move."""
    parts = [part for part in gate.slices if page or part.red or part.lost or part.gained]
    parts.sort(key=lambda part: not part.red)
    most, footer = _MOST_SLICES_ON_A_PAGE if page else _MOST_IN_TEXT, []
    if more := len(parts[most:]):
        where = "are in the JSON" if page else "moved; see the page"
        footer.append(f"{counted(more, 'more slice')} {where}.")
    if unmoved := len(gate.slices) - len(parts):
        footer.append(f"{counted(unmoved, 'other slice')} did not move.")
    rows = [_slice_row(part, gate) for part in parts[:most]]
    return Table(_SLICE_COLUMNS, rows, left=(0, 6), footer=" ".join(footer))


def _slice_row(part: Slice, gate: Result) -> Row:
    values = (words.format_value(value, gate, unit="") for value in (part.before, part.now))
    numbers = f"{part.n:,}", *values, f"{part.lost:,}", f"{part.gained:,}"
    change = words.format_change(part.worsening, part.low, part.high)
    change += ", FAIL" if part.red else ""
    return row(words.slice_name(part), *numbers, change, tone="bad" if part.red else "")


def failure(gate: Result) -> Iterator[Block]:
    """Yield a red gate's name, why it failed, and its first group of figures."""
    yield Heading(f"FAILED {gate.id} [{gate.subject}]")
    yield Text(words.why_red(gate), indent=1)
    yield Text(words.titled_estimate(gate), indent=1)
    shown = [figure for figure in gate.figures if figure.group == gate.figures[0].group]
    if 1 < len(shown) <= _MOST_IN_TEXT and not gate.cause and not gate.drift:
        figures = "   ".join(f"{figure.label} {words.format_figure(figure)}" for figure in shown)
        yield Text(f"{shown[0].group}:   {figures}", indent=2)


def example(gate: Result) -> Iterator[Block]:
    if not (shown := gate.example):
        return
    yield Text(words.example_heading(shown), indent=1)
    if turns := conversations.turns(shown.conversation, shown.details):
        for turn in turns:
            yield Text(f"{turn.speaker}: {words.excerpt(turn.text)}", indent=2)
            yield from (Text(words.excerpt(detail), indent=3) for detail in turn.details)
        yield Text(conversations.break_sentence(turns, shown.why), indent=2)
    else:
        yield Text(words.excerpt(shown.question), indent=2)
    yield from (Text(f"{asked}: {reply}", indent=2) for asked, reply in shown.replies)


def context(record: RunRecord) -> Iterator[Block]:
    """Yield the build, the changes since the baseline and the reference, and the run's notes."""
    if record.build:
        yield Text(record.build, label="Build")
    for kind, since in record.changes.items():
        yield Text(f"Since {words.version_label(record, kind)}. {words.describe_changes(since)}")
    for note in (*record.notes, *record.review.lines):
        yield from map(Text, note.split("\n"))


def explanation(
    results: Sequence[Result],
    exit_code: int,
    unmeasured: Sequence[Unmeasured] = (),
    *,
    accepted: bool = True,
) -> Iterator[Block]:
    """Yield what failed and what to do, or else what a green verdict could have missed."""
    if found := findings.findings(results):
        yield Text(findings.lead(results, accepted=accepted))
        for gate, *sentences in found:
            parts = titles.subject_suffix(gate, results), *sentences
            yield Text(" ".join(filter(None, parts)).strip(), indent=1, bullet=True)
        yield Text(findings.next_step(results), label="Next")
    if missed := findings.could_have_missed(results, exit_code, unmeasured):
        yield Text(missed)
