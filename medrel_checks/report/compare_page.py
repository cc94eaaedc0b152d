"""The page of a comparison: gates, suspect keys, heat maps and plots, with no script."""

from collections.abc import Iterable, Iterator
from math import isnan
from pathlib import Path

import pandas as pd

from medrel_checks.analysis import Comparison
from medrel_checks.gates import Figure
from medrel_checks.report import compare_gates, compare_tables, page
from medrel_checks.report.compare_tables import Record, records
from medrel_checks.stats import MIN_ITEMS

# A heat map grows with the square of the respondents; the JSON is never cut.
_WIDEST, _MOST_ROWS = 60, 500


def write_compare_page(path: Path, found: Comparison) -> None:
    sizes = found.by_topic.groupby("topic")["n"].sum().astype(int)
    page.write(
        path,
        "compare.html",
        found=found,
        tables=compare_tables,
        gates=compare_gates,
        gate_table=compare_gates.gate_table(found),
        shown=_shown_respondents(found),
        topics=found.by_topic[found.by_topic["topic"].isin(sizes.nlargest(_WIDEST).index)],
        usual_times_right=_usual_times_right(found),
        grouped=_grouped,
        bars=_bars,
        isnan=isnan,
        few=MIN_ITEMS,
        most=_MOST_ROWS,
    )


def _grouped(table: pd.DataFrame, *by: str) -> Iterator[list[Record]]:
    return (records(part) for _, part in table.groupby(list(by), sort=False))


def _usual_times_right(found: Comparison) -> Iterator[list[Record]]:
    """Yield each group's `times_right` rows for the commonest number of answers to an item."""
    for rows in _grouped(found.times_right, "group"):
        usual = max(rows, key=lambda row: (row["n"], row["answers"]))["answers"]
        yield [row for row in rows if row["answers"] == usual]


def _bars(rows: Iterable[Record], label: str, column: str, n: str = "n") -> list[Figure]:
    """Return a bar for each row that has a value. `label` is a format string for the row."""
    return [
        Figure("", label.format_map(r), r[column], r[n], r["low"], r["high"], unit="share")
        for r in rows
        if not isnan(r[column])
    ]


def _shown_respondents(found: Comparison) -> list[str]:
    """Pick the respondents for the heat maps: models before people, repeated trials last."""
    table = found.respondents
    ranked = table.assign(again=table.duplicated(["model", "prompt"])).sort_values(
        ["human", "again", "n"], ascending=[True, True, False], kind="stable"
    )
    return list(table.index[table.index.isin(ranked.index[:_WIDEST])])
