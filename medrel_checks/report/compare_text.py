"""A comparison in the terminal: gates, cost, suspect keys and accuracy. The page has the rest."""

from collections.abc import Iterator
from pathlib import Path

from medrel_checks.analysis import Comparison
from medrel_checks.files import relative
from medrel_checks.report import compare_gates as gates
from medrel_checks.report import compare_tables as tables
from medrel_checks.report.document import Block, Heading, Text
from medrel_checks.report.words import excerpt

_MOST_PAIRS, _MOST_SUSPECTS = 10, 3


def comparison_text(found: Comparison, page: Path) -> Iterator[Block]:
    yield from (Text(warning, "unsure") for warning in found.warnings)
    if found.differences:
        yield Text(f"{gates.differences_warning(found)} See below the table.", "unsure")
    if any(card.gates for card in found.scorecards):
        yield gates.gate_table(found)._replace(title="Gates", legend=gates.LEGEND)
    yield from (Text(), *gates.terms(found))
    yield tables.spending(found)
    title, legend, suspects = tables.suspect_keys(found, _MOST_SUSPECTS)
    if legend:
        yield from (Heading(title), Text(legend, "quiet"))
    for one in suspects:
        yield Text(excerpt(one.question, 240), indent=1, label=one.item)
        for label, choice in one.choices.items():
            yield Text(excerpt(choice, 240), indent=2, label=label)
    yield from (tables.accuracy(found), tables.mcnemar(found, _MOST_PAIRS), Text())
    yield from map(Text, found.notes)
    yield Text(f"Who errs alike, trials, topics and every pair: {relative(page)}, or --json")
