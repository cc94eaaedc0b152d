"""A comparison's tables of cost, accuracy, groups and pairs, and its suspect keys."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pandas as pd

from medrel_checks.analysis import Comparison, suspects
from medrel_checks.report.document import Table, row
from medrel_checks.report.words import percent
from medrel_checks.text import counted, dollars, listed

Record = dict[Any, Any]
_ABSENT = "-"
_count = "{:,}".format


def records(table: pd.DataFrame) -> list[Record]:
    return table.reset_index().to_dict("records")


def _table(
    title: str, legend: str, table: pd.DataFrame, columns: dict[str, Callable[[Record], str]]
) -> Table:
    rows = [row(*(cell(record) for cell in columns.values())) for record in records(table)]
    return Table(list(columns), rows, title=title, legend=legend)


def _cell(column: str, format_value: Callable[[Any], str] = str) -> Callable[[Record], str]:
    return lambda record: _ABSENT if pd.isna(record[column]) else format_value(record[column])


def _with_interval(column: str, unit: str) -> Callable[[Record], str]:
    return lambda r: f"{percent(r[column])}{unit} ({percent(r['low'])} to {percent(r['high'])})"


def spending(found: Comparison) -> Table:
    cards = [card for card in found.scorecards if pd.notna(found.usage["calls"][card.name])]
    legend = "Runs differ in their number of calls, so compare the cost of 1,000."
    if len({(card.archive.run, card.model) for card in cards}) < len(cards):
        legend += " A model's figures cover all its prompts in the run."
    if found.usage.isna().any(axis=None):
        legend += f' "{_ABSENT}": not recorded, or no price is known.'
    columns = {
        "respondent": _cell("respondent"),
        "calls": _cell("calls", _count),
        "cost": _cell("cost", dollars),
        "per 1,000 calls": _cell("cost_per_1000_calls", dollars),
        "median reply": _cell("latency_median", _seconds),
        "95% within": _cell("latency_p95", _seconds),
    }
    return _table("Cost and latency", legend, found.usage if cards else found.usage[:0], columns)


def _seconds(value: float) -> str:
    if value < 0.001:
        return "<1 ms"
    return f"{value:.2f} s" if value >= 0.1 else f"{1000 * value:.0f} ms"


def accuracy(found: Comparison) -> Table:
    legend = "Each respondent on its own items. Brackets hold 95% intervals."
    columns = {
        "respondent": _cell("respondent"),
        "right": _with_interval("accuracy", "%"),
        "items": _cell("n", _count),
        "errors": _cell("errors", _count),
        "unusable": _cell("unusable", _count),
    }
    return _table("Accuracy", legend, found.respondents, columns)


def spread(found: Comparison) -> Table:
    legend = "The members' scores, and the mean correlation of their right answers."
    if not found.groups["same_items"].all():
        legend += " * Each member is scored on its own items."
    columns: dict[str, Callable[[Record], str]] = {
        "group": _cell("group"),
        "members": lambda r: f"{len(r['members'])} {r['kind']}",
        "items": lambda r: _count(r["n"]) + ("" if r["same_items"] else "*"),
        "mean": _cell("mean", "{:.1%}".format),
        "SD, points": _cell("sd", percent),
        "range": lambda r: f"{percent(r['min'])} to {percent(r['max'])}",
        "correlation": _cell("mean_correlation", "{:.2f}".format),
    }
    return _table("Trials and panels", legend, found.groups, columns)


def mcnemar(found: Comparison, most: int) -> Table:
    title = "Paired differences" + _shown_of(most, len(found.mcnemar), "pair")
    legend = (
        "Accuracy of a minus b on their common items, with the exact McNemar p, "
        "and that p adjusted for the number of pairs (Holm). Smallest p first."
    )
    columns = {
        "a": _cell("a"),
        "b": _cell("b"),
        "items": _cell("n", _count),
        "only a right": _cell("only_a_right", _count),
        "only b right": _cell("only_b_right", _count),
        "points": _with_interval("difference", ""),
        "p": _cell("p", _p),
        "adjusted": _cell("p_holm", _p),
    }
    pairs = found.mcnemar.sort_values("p", kind="stable")[:most]
    return _table(title, legend, pairs, columns)._replace(left=(0, 1))


def _p(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def _shown_of(shown: int, total: int, noun: str) -> str:
    return f" ({shown} of {counted(total, noun)})" if shown < total else ""


class Suspect(NamedTuple):
    item: str
    question: str
    choices: dict[str, str]
    """The key, and what was chosen in its place, each under its label."""


def suspect_keys(found: Comparison, most: int) -> tuple[str, str, list[Suspect]]:
    """Return a title, a legend and the first few. With only one model the legend is empty."""
    total = len(found.suspect_keys)
    strong = f"mostly right, and within {100 * suspects.WITHIN:g} points of the best"
    agree = f"the strong respondents ({listed(found.strong)}: {strong}) agree on the same other"
    if found.respondents["model"].nunique() < 2:
        legend = ""
    elif len(found.strong) < suspects.MIN_VOTES:
        legend = f"Not looked for: it takes two models or people who are {strong}."
    elif not total:
        legend = f"There is no item where {agree} option."
    else:
        legend = (
            f"On {counted(total, 'item')}, {agree} option. Have a clinician read these: "
            "the key may be wrong, or the question unclear or just hard."
        )
    return "Suspect keys" + _shown_of(most, total, "item"), legend, list(_suspects(found, most))


def _suspects(found: Comparison, most: int) -> Iterator[Suspect]:
    several = found.suspect_keys["items"].nunique() > 1
    for r in records(found.suspect_keys[:most]):
        key, option = (". ".join(filter(None, (r[p], r[f"{p}_text"]))) for p in ("key", "option"))
        yield Suspect(
            f"Item {r['item']} of {r['items']}" if several else f"Item {r['item']}",
            r["question"] or "A baseline keeps no questions: add a run of the same items.",
            {"the key": key, f"{r['votes']} of {r['n']} chose": option},
        )
