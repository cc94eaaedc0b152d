"""A failure's text, and the table that ends a run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from io import StringIO
from pathlib import Path
from textwrap import shorten

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from medrel_checks.files import relative
from medrel_checks.gates.result import Example, Result, Unmeasured
from medrel_checks.report import slices, transcript, words
from medrel_checks.report.missed import could_have_missed
from medrel_checks.run.archive import PAGE, RunRecord
from medrel_checks.text import counted, one_line, printable

PIPED_WIDTH = 160
_FIGURES_IN_A_LINE = 10


def failure(result: Result, rerun: str = "") -> str:
    by_slice = rendered(_slice_table(result), width=PIPED_WIDTH, colour=False)
    lines = [
        f"FAILED {result.id} [{result.subject}]",
        f"  {words.title(result)}",
        f"  {words.quantity(result)} {words.estimate(result)}, limit {100 * result.limit:g}; "
        + counted(result.n, "item"),
        *_first_figures(result),
        *(f"    {line}" for line in by_slice.splitlines()),
        *(f"  {remark}" for remark in words.remarks(result)),
        *(_example(result.example) if result.example else ()),
        *([f"  Rerun without new calls: {rerun}"] if rerun else []),
    ]
    return printable("\n".join(lines))


def _first_figures(result: Result) -> Iterator[str]:
    if result.figures and not result.cause:
        group = result.figures[0].group
        shown = [figure for figure in result.figures if figure.group == group]
        if 1 < len(shown) <= _FIGURES_IN_A_LINE:
            yield f"      {group}:   " + "   ".join(f"{f.label} {words.figure(f)}" for f in shown)


def _example(example: Example) -> Iterator[str]:
    name = one_line(example.item)
    if example.change:
        again = {True: "confirmed by fresh calls", False: "noise: fresh calls agreed"}
        status = "not confirmed" if example.confirmed is None else again[example.confirmed]
        yield f"  Smallest example: item {name}, {example.change} is enough ({status})"
    else:
        yield f"  Example: item {name}"
    if example.conversation:
        yield from (f"      {line}" for line in transcript.excerpts(example.conversation))
        yield f"      {one_line(transcript.broke(example.conversation, example.why))}"
    else:
        yield f"      {shorten(example.question, 200, placeholder=' ...')}"
    for asked, reply in example.replies:
        yield f"      {asked}: {reply}"


def gate_table(
    results: Sequence[Result], unmeasured: Sequence[Unmeasured] = (), *, remark_on_red: bool = False
) -> Iterator[RenderableType]:
    """One row a gate, and under the table each remark once, with the gates that it is about."""
    everything: list[Result | Unmeasured] = [*results, *unmeasured]
    varying = [
        part
        for part in ("model", "items", "prompt")
        if len({getattr(g, part) for g in everything}) > 1
    ]
    table = Table(box=None, pad_edge=False, header_style="bold")
    for column in ("gate", *varying, "verdict", "estimate (interval)", "limit", "n"):
        table.add_column(column, overflow="fold", justify="right" if column == "n" else "left")
    notes = defaultdict(list)
    for gate in everything:
        names = [plain_text(getattr(gate, part)) for part in ("id", *varying)]
        name = " ".join(map(str, names))
        if isinstance(gate, Unmeasured):
            table.add_row(*names, Text("skipped" if gate.skipped else "not measured", "yellow"))
            remarks = [f"Skipped: {gate.reason}."] if gate.skipped else []
        else:
            sure = gate.green and gate.verdict == "pass"
            colour = "bold red" if gate.red else "green" if sure else "yellow"
            numbers = (words.estimate(gate), words.limit(gate), f"{gate.n:,}")
            table.add_row(*names, Text(words.verdict(gate), colour), *numbers)
            remarks = [] if gate.red and not remark_on_red else list(words.remarks(gate))
        for remark in remarks:
            notes[remark].append(name)
    yield table
    if notes:
        yield ""
    for remark, names_ in notes.items():
        about = ", ".join(names_) if len(names_) <= 3 else counted(len(names_), "gate")
        yield Padding(plain_text(f"{about}: {remark}"), (0, 0, 0, 2), expand=False)


def slice_tables(results: Sequence[Result]) -> Iterator[RenderableType]:
    several = len({result.subject for result in results}) > 1
    for result in results:
        if table := list(_slice_table(result)):
            about = f"{result.id} [{result.subject}]" if several else result.id
            yield Text(printable(f"\nLost and gained by slice ({about})"), "bold")
            yield from table


def _slice_table(result: Result) -> Iterator[RenderableType]:
    found = slices.moved(result)
    if not found.rows:
        return
    table = Table(box=None, pad_edge=False, header_style="bold")
    name, *numbers, change = slices.HEADINGS
    table.add_column(name, overflow="fold")
    for heading in numbers:
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column(change, overflow="fold")
    for row in found.rows:
        cells = row.name, *row.numbers, row.change + ", FAIL" * row.red
        table.add_row(*map(plain_text, cells), style="bold red" if row.red else None)
    yield Padding(table, (0, 0, 0, 2), expand=False)
    if found.rest:
        yield plain_text(f"  {found.rest}")


def summary(record: RunRecord, folder: Path) -> Iterator[RenderableType]:
    if record.gates:
        yield from gate_table(record.gates, record.unmeasured)
        yield from slice_tables(record.gates)
        yield ""
    for note in record.notes:
        yield plain_text(note)
    headline = printable(words.headline(record)), "bold red" if record.exit_code else "bold green"
    if record.stopped:
        yield Text.assemble(headline, "  ", printable(record.stopped))
        if (
            record.calls or record.reused or not record.started
        ) and "--reuse" not in record.stopped:
            yield plain_text(f"The replies are kept. To go on, add: --reuse {record.run}")
    else:
        tally = words.tally(record.gates, record.unmeasured)
        yield Text.assemble(headline, f"  {tally}. {words.spending(record)}.")
    if missed := could_have_missed(record.gates, record.exit_code, record.unmeasured):
        yield plain_text(missed)
    if record.gates and (folder / PAGE).is_file():
        yield plain_text(f"Report: {relative(folder / PAGE)}")


def plain_text(text: str) -> Text:
    """Never read as rich's markup."""
    return Text(printable(text))


def rendered(parts: Iterator[RenderableType], *, width: int, colour: bool) -> str:
    out = StringIO()
    console = Console(file=out, width=width, force_terminal=colour, highlight=False)
    for part in parts:
        console.print(part, soft_wrap=isinstance(part, Text))
    return "\n".join(line.rstrip() for line in out.getvalue().splitlines())
