"""summary.md: a run's report as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterator

from medrel_checks.gates.result import Result, Unmeasured
from medrel_checks.report import sections, words
from medrel_checks.report.document import Block, Heading, Table, Text
from medrel_checks.run.archive import RunRecord
from medrel_checks.text import printable

_SYNTAX = re.compile(r"[\\`*_\[\]<>|&~$#@]|:(?=\S)|(?<=www)\.|^[-+=]", re.I)
_LIST_NUMBER = re.compile(r"^\d+(?=[.)](?: |$))")
_LONGEST = 600


def summary(record: RunRecord) -> str:
    body = "\n".join(line for block in _body(record) for line in _lines(block))
    return f"## medrel: {escape_markdown(words.headline(record))}\n{body}\n"


def _body(record: RunRecord) -> Iterator[Block]:
    yield Text(words.totals(record))
    if record.stopped:
        yield Text(record.stopped, label="Cause")
        yield from map(Text, words.resume_advice(record))
    else:
        yield from sections.explanation(record.gates, record.exit_code, record.unmeasured)
    yield from sections.context(record)
    gates: list[Result | Unmeasured] = [*record.gates, *record.unmeasured]
    for subject in dict.fromkeys(gate.subject for gate in gates):
        yield Heading(subject)
        yield from sections.gates([gate for gate in gates if gate.subject == subject])
    for gate in (gate for gate in record.gates if gate.red):
        yield from sections.failure(gate)
        yield from sections.example(gate)
    baseline = f", against the baseline {record.baseline}" if record.baseline else ""
    judged = f" Judged by: {record.judged_by_hash}." if record.judged_by_hash else ""
    yield Text(f"Run {record.run}, seed {record.seed}{baseline}.{judged}")


def _lines(block: Block) -> Iterator[str]:
    if isinstance(block, Heading):
        yield f"\n### {escape_markdown(block.text)}"
    elif isinstance(block, Text):
        if text := _inline(block):
            yield f"{'  ' * (block.indent - 1)}- {text}" if block.indent else f"\n{text}"
    elif block.rows:
        yield from _lines(Text(block.title))
        yield from _table(block)
        yield from _lines(Text(block.footer))


def _table(table: Table) -> Iterator[str]:
    """Render a table. Markdown has no spanning cells, so row groups get their own column."""
    rules = ["---" if column in table.left else "--:" for column in range(len(table.header))]
    lines = [["what it does", *map(escape_markdown, table.header)], ["---", *rules]]
    for row, above in zip(table.rows, ["", *(row.group for row in table.rows)], strict=False):
        group = "" if row.group == above else row.group
        lines.append([escape_markdown(group), *map(_inline, row.cells)])
    first = 0 if any(row.group for row in table.rows) else 1
    yield ""
    yield from (f"| {' | '.join(cells[first:])} |" for cells in lines)
    yield ""


def _inline(block: Text) -> str:
    text = escape_markdown("; ".join(filter(None, (block.text, block.note))))
    if block.label:
        return f"**{escape_markdown(block.label)}:** {text}"
    return f"**{text}**" if text and block.tone == "bad" else text


def escape_markdown(text: str) -> str:
    """Return the text as one line that forms no markup, link, table cell or formula."""
    line = " ".join(printable(text).split())
    line = line if len(line) <= _LONGEST else f"{line[:_LONGEST]} ..."
    line = _LIST_NUMBER.sub(r"\g<0>\\", _SYNTAX.sub(r"\\\g<0>", line))
    # GitHub links addresses and mentions after it has undone escapes; a word joiner stops that.
    return line.replace("@", "@\u2060")
