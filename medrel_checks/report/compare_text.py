"""A comparison in the terminal. What would flood it is left to the page and the JSON."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from math import isnan
from pathlib import Path

import numpy as np
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from medrel_checks.analysis import Comparison
from medrel_checks.files import relative
from medrel_checks.report import compare_gates as gates
from medrel_checks.report import compare_grids as grids
from medrel_checks.report import compare_keys as keys
from medrel_checks.report import compare_tables as tables
from medrel_checks.report.compare_blocks import GateBlocks
from medrel_checks.report.terminal import plain_text
from medrel_checks.stats import MIN_ITEMS
from medrel_checks.text import counted, one_line

_WIDEST = 10
"""The most respondents in a grid."""
_MOST_PAIRS, _MOST_TOPICS, _MOST_SUSPECTS = 10, 25, 3


def comparison_text(found: Comparison, page: Path) -> Iterator[RenderableType]:
    yield from _gates(found)
    yield from _titled(gates.spending(found))
    yield from _suspects(found)
    if not found.respondents.empty:
        yield from _answers(found)
    yield from map(plain_text, found.notes)
    yield plain_text(f"Every respondent and pair: {relative(page)}, or --json")


def _gates(found: Comparison) -> Iterator[RenderableType]:
    table = gates.gate_table(found)
    if table.properties:
        yield from (Text("Gates", "bold"), Text(gates.LEGEND, "dim"))
    yield from (Text(one_line(said), "yellow") for said in found.warnings)
    if unlike := gates.unlike(found):
        yield Text(f"{unlike} See below the table.", "yellow")
    if table.properties:
        yield from ("", GateBlocks(table))
    terms = [Text(one_line(f"{heading}: {said}")) for heading, said in gates.terms(found)]
    yield from terms
    if terms or (found.warnings and not table.properties):
        yield ""


def _suspects(found: Comparison) -> Iterator[RenderableType]:
    if not (legend := keys.legend(found)):
        return
    total = len(found.suspect_keys)
    yield Text("Suspect keys" + _some(_MOST_SUSPECTS, total, "item"), "bold")
    yield Text(one_line(legend), "dim")
    for one in islice(keys.listing(found), _MOST_SUSPECTS):
        yield Text(one_line(f"  {one.item}: {_short(one.question)}"))
        yield Text(one_line(f"      the key: {_short(one.key)}"))
        yield Text(one_line(f"      {one.votes} chose: {_short(one.option)}"))
    yield ""


def _short(text: str) -> str:
    """A vignette's question is at its end."""
    text = " ".join(text.split())
    if len(text) <= 240:
        return text
    return f"{text[:80].rsplit(' ', 1)[0]} ... {text[-150:].split(' ', 1)[-1]}"


def _titled(listing: tables.Listing) -> Iterator[RenderableType]:
    if listing.rows:
        yield from (Text(listing.title, "bold"), Text(one_line(listing.legend), "dim"))
        yield from (_table(listing), "")


def _answers(found: Comparison) -> Iterator[RenderableType]:
    names, human = list(found.respondents.index), found.respondents["human"]
    shown = grids.foremost(found, _WIDEST)
    people = grids.foremost(found, _WIDEST, people_only=True)
    topics = grids.topics(found, _MOST_TOPICS)
    pairs = tables.mcnemar(found)
    listings = [
        tables.accuracy(found),
        *(_listing(grid.among(shown), len(names)) for grid in grids.overlaps(found)),
        tables.human_overlap(found),
        *([_listing(grids.agreement(found).among(people), human.sum())] if people[1:] else []),
        tables.spread(found),
        tables.majority_vote(found),
        tables.times_right(found),
        tables.variety(found),
        _listing(topics.among(shown), len(topics.shares)),
        replace(
            pairs,
            title=pairs.title + _some(min(len(pairs.rows), _MOST_PAIRS), len(pairs.rows), "pair"),
            rows=pairs.rows[:_MOST_PAIRS],
        ),
    ]
    for listing in listings:
        yield from _titled(listing)


def _some(shown: int, total: int, noun: str) -> str:
    return f" ({shown} of {counted(total, noun)})" if shown < total else ""


def _listing(grid: grids.Grid, everyone: int) -> tables.Listing:
    """Columns are numbered respondents, since their names would not fit."""
    numbered = [f"{number:>2} {name}" for number, name in enumerate(grid.shares.index, 1)]
    shares, totals = grid.shares.to_numpy(dtype=float), grid.totals.to_numpy(dtype=int)
    labels, legend = numbered, grid.legend
    if grid.topics:
        shares, totals, labels = shares.T, totals.T, list(grid.shares.columns)
        legend += " Columns: " + ", ".join(name.strip() for name in numbered) + "."
    if ((totals > 0) & (totals < MIN_ITEMS)).any():
        legend += f" ~ Fewer than {counted(MIN_ITEMS, grid.noun)}."
    if not grid.topics:
        shares = np.where(np.eye(len(shares)), np.nan, shares)
    rows = [
        (label, *map(_cell, row, counts))
        for label, row, counts in zip(labels, shares, totals, strict=True)
    ]
    if not grid.topics and (totals == totals[0]).all():
        rows.append((f"   {grid.noun}s", *(f"{total:,}" for total in totals[0])))
    elif not grid.topics:
        legend += f" Cells rest on {totals.min():,} to {counted(totals.max(), grid.noun)}."
    title = grid.title + _some(len(numbered), everyone, "respondent")
    return tables.Listing(title, legend, ("", *map(str, range(1, len(numbered) + 1))), rows)


def _cell(value: float, total: int) -> str:
    return tables.ABSENT if isnan(value) else f"{'~' * bool(total < MIN_ITEMS)}{100 * value:.0f}"


def _table(listing: tables.Listing) -> Table:
    table = Table(box=None, pad_edge=False, header_style="bold")
    for place, name in enumerate(listing.header):
        table.add_column(
            name, overflow="fold", justify="left" if place < listing.names else "right"
        )
    for row in listing.rows:
        table.add_row(*map(plain_text, row))
    return table
