"""The sections that the reports of a run and of a diff share, as blocks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from medrel_checks.gates.cases import Miss
from medrel_checks.gates.result import Result, Slice, Unmeasured
from medrel_checks.report import conversations, findings, titles, words
from medrel_checks.report.document import Block, Heading, Row, Table, Text, row
from medrel_checks.report.missed import could_have_missed
from medrel_checks.run.archive import RunRecord
from medrel_checks.text import counted

_COLUMNS = ("verdict", "before", "now", "estimate (interval)", "limit", "n")
_SLICE_COLUMNS = ("slice", "n", "before", "now", "lost", "gained", "change (interval)")
_MOST_IN_TEXT = 10
"""Slices, misses with their reasons, and the ids or figures in a line."""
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
    about = defaultdict(list)
    for gate in every:
        if remark_on_red or not (isinstance(gate, Result) and gate.red):
            for remark in words.remarks(gate):
                about[remark].append(" ".join(getattr(gate, part) for part in ("id", *varying)))
    for remark, names in about.items():
        named = ", ".join(names) if len(names) <= 3 else counted(len(names), "gate")
        yield Text(f"{named}: {remark}", indent=1)
    for gate in (gate for gate in given if isinstance(gate, Result)):
        name = gate.id + titles.subject(gate, every)
        if gate.misses:
            yield Heading(f"Missed ({name})")
            yield from (Text(line, indent=1) for line in _misses(gate))
        yield slices(gate)._replace(title=f"Lost and gained by slice ({name})", indent=1)


def _gate_table(every: Sequence[Result | Unmeasured], varying: Sequence[str], brief: bool) -> Table:
    cells = [{"gate": gate.id, **gate.names, **_cells(gate, brief)} for gate in every]
    header = [name for name in ("gate", *varying, *_COLUMNS) if any(name in its for its in cells)]
    rows = [
        row(*(its.get(name, "") for name in header), group=titles.behaviour(gate) or gate.parent)
        for gate, its in zip(every, cells, strict=True)
    ]
    left = [place for place, name in enumerate(header) if name not in ("before", "now", "n")]
    return Table(header, rows, left, indent=1)


def _cells(gate: Result | Unmeasured, brief: bool) -> dict[str, str | Text]:
    if isinstance(gate, Unmeasured):
        return {"verdict": Text("skipped" if gate.skipped else "not measured", "unsure")}
    ends = [words.amount(v, gate, "" if brief else " points") for v in words.ends(gate) or ()]
    note = "" if ends else words.movement(gate)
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
    """Each one is named. The first few say what went wrong, as does any that is accepted."""
    told = _MOST_IN_TEXT if gate.by_case or gate.red else 0
    rest = []
    for place, miss in enumerate(gate.misses):
        if place < told or miss.accepted:
            yield f"{miss.item}: {miss.why} {_standing(miss)}"
        else:
            rest.append(miss.item)
    for start in range(0, len(rest), _MOST_IN_TEXT):
        yield ", ".join(rest[start : start + _MOST_IN_TEXT])


def _standing(miss: Miss) -> str:
    if ruling := miss.accepted:
        return f"Accepted by {ruling.by} on {ruling.when[:10]}: {ruling.why}"
    if not miss.confirmed:
        return "Not missed in two fresh askings."
    return "Missed again when asked afresh." if miss.replies[1:] else ""


def slices(gate: Result, *, page: bool = False) -> Table:
    """The red ones first. Only a page shows those that neither lost nor gained an item."""
    parts = [part for part in gate.slices if page or part.red or part.lost or part.gained]
    parts.sort(key=lambda part: not part.red)
    most, footer = _MOST_SLICES_ON_A_PAGE if page else _MOST_IN_TEXT, []
    if more := len(parts[most:]):
        where = "are in the JSON" if page else "moved; see the page"
        footer.append(f"{counted(more, 'more slice')} {where}.")
    if still := len(gate.slices) - len(parts):
        footer.append(f"{counted(still, 'other slice')} did not move.")
    rows = [_slice_row(part, gate) for part in parts[:most]]
    return Table(_SLICE_COLUMNS, rows, left=(0, 6), footer=" ".join(footer))


def _slice_row(part: Slice, gate: Result) -> Row:
    values = (words.amount(value, gate, unit="") for value in (part.before, part.now))
    numbers = f"{part.n:,}", *values, f"{part.lost:,}", f"{part.gained:,}"
    change = words.worsening(part.worsening, part.low, part.high) + (", FAIL" if part.red else "")
    return row(words.slice_name(part), *numbers, change, tone="bad" if part.red else "")


def fault(gate: Result) -> Iterator[Block]:
    """A red gate's name, why it is red, and its first group of figures."""
    yield Heading(f"FAILED {gate.id} [{gate.subject}]")
    yield Text(words.fault(gate), indent=1)
    yield Text(words.size(gate), indent=1)
    shown = [figure for figure in gate.figures if figure.group == gate.figures[0].group]
    if 1 < len(shown) <= _MOST_IN_TEXT and not gate.cause and not gate.drift:
        figures = "   ".join(f"{figure.label} {words.figure(figure)}" for figure in shown)
        yield Text(f"{shown[0].group}:   {figures}", indent=2)


def example(gate: Result) -> Iterator[Block]:
    if not (shown := gate.example):
        return
    yield Text(words.example(shown), indent=1)
    if turns := conversations.turns(shown.conversation, shown.details):
        for turn in turns:
            yield Text(f"{turn.speaker}: {words.excerpt(turn.text)}", indent=2)
            yield from (Text(words.excerpt(detail), indent=3) for detail in turn.details)
        yield Text(conversations.broke(turns, shown.why), indent=2)
    else:
        yield Text(words.excerpt(shown.question), indent=2)
    yield from (Text(f"{asked}: {reply}", indent=2) for asked, reply in shown.replies)


def context(record: RunRecord) -> Iterator[Block]:
    """The build, what changed since the accepted versions, and the run's notes."""
    if record.build:
        yield Text(record.build, label="Build")
    for kind, since in record.changes.items():
        yield Text(f"Since {words.with_version(record, kind)}. {words.changes(since)}")
    for note in (*record.notes, *record.review.lines):
        yield from map(Text, note.split("\n"))


def explanation(
    results: Sequence[Result],
    exit_code: int,
    unmeasured: Sequence[Unmeasured] = (),
    *,
    accepted: bool = True,
) -> Iterator[Block]:
    """What is wrong and what to do about it, or else what a green verdict could have missed."""
    if found := findings.findings(results):
        yield Text(findings.lead(results, accepted=accepted))
        for one in found:
            parts = titles.subject(one.gate, results), one.what, one.size, one.where
            yield Text(" ".join(filter(None, parts)).strip(), indent=1, bullet=True)
        yield Text(findings.next_step(results), label="Next")
    if missed := could_have_missed(results, exit_code, unmeasured):
        yield Text(missed)
