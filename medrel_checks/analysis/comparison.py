"""From the names of runs to every table."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from medrel_checks.analysis import groups, pairs, scores
from medrel_checks.analysis.marks import Marks, code, marks_of
from medrel_checks.analysis.respondents import (
    ANSWERED,
    VARIED,
    Sitting,
    groups_of,
    respondents_of,
    sittings_of,
)
from medrel_checks.errors import UsageError
from medrel_checks.run.archive import FORMAT, Archive, find_archive
from medrel_checks.run.settings import Settings, load_settings

_ANY_GATE = f"{', '.join(ANSWERED[:-1])} or {ANSWERED[-1]}"


@dataclass(frozen=True, eq=False, kw_only=True)
class Comparison:
    """docs/comparing.md defines each table. In a square one, `.loc[a, b]` is JSON's `[a][b]`."""

    respondents: pd.DataFrame
    errors: "pd.Series[int]"
    common_items: pd.DataFrame
    errors_on_common: pd.DataFrame
    shared_errors: pd.DataFrame
    exact_shared_errors: pd.DataFrame
    error_overlap: pd.DataFrame
    exact_error_overlap: pd.DataFrame
    agreement: pd.DataFrame
    correlation: pd.DataFrame
    mcnemar: pd.DataFrame
    human_overlap: pd.DataFrame
    by_topic: pd.DataFrame
    groups: pd.DataFrame
    times_right: pd.DataFrame
    majority_vote: pd.DataFrame
    answer_variety: pd.DataFrame
    notes: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        """Plain values, with None for a figure that does not exist."""
        return {"format": FORMAT} | {f.name: _plain(getattr(self, f.name)) for f in fields(self)}


def _plain(value: "pd.DataFrame | pd.Series[int] | tuple[str, ...]") -> object:
    if isinstance(value, tuple):
        return list(value)
    if isinstance(value, pd.Series):
        return value.to_dict()
    table = value.astype(object).where(value.notna(), None)
    return table.to_dict("records") if table.index.name is None else table.to_dict("index")


def compare(
    *runs: str | os.PathLike[str],
    humans: str | Iterable[str] = (),
    report_dir: str | os.PathLike[str] | None = None,
) -> Comparison:
    """Compare runs or baselines, given by name or folder. `humans` are name patterns."""
    settings = load_settings({"report_dir": report_dir and os.fspath(report_dir)})
    found = _find([os.fspath(run) for run in runs], settings)
    return compare_recorded(found, [humans] if isinstance(humans, str) else list(humans))


def _find(names: Iterable[str], settings: Settings) -> list[Archive]:
    found: list[Archive] = []
    for name in names:
        if recorded := find_archive(name, settings):
            # Named twice, as by its name and by its folder, it is not a second trial.
            identity = recorded.name, recorded.run, recorded.snapshots
            if identity not in [(other.name, other.run, other.snapshots) for other in found]:
                found.append(recorded)
        elif not Path(name).is_file():  # `reports/*` takes in pages and a README too.
            raise UsageError(
                f"{name!r} is no run in {settings.report_dir}, no baseline in fixtures/baselines, "
                "and no folder that holds either."
            )
    return found


def compare_recorded(runs: Sequence[Archive], humans: Sequence[str] = ()) -> Comparison:
    sittings = sittings_of(runs)
    if not sittings:
        raise UsageError(
            f"Nothing to compare: name a run or baseline that holds {_ANY_GATE}. "
            "A file of answers becomes runs with `medrel import`."
        )
    respondents = respondents_of(sittings, humans)
    sets = dict.fromkeys((run, s.header.items) for run in runs for s in run.snapshots)
    items = {key: item for run, name in sets for key, item in run.items(name).items()}
    marks = marks_of(respondents, items)

    everyone = ((group, marks.of(group.members)) for group in groups_of(sittings, respondents))
    shared = ((group, part.on(part.asked.sum(axis=0) > 1)) for group, part in everyone)
    panels = {group: part for group, part in shared if len(part.keys)}

    def by_group(rows: Callable[[Marks], Iterable[groups.Row]], *columns: str) -> pd.DataFrame:
        table = [(group.name, *row) for group, part in panels.items() for row in rows(part)]
        return pd.DataFrame(table, columns=["group", *columns])

    spread = by_group(groups.spread, *groups.SPREAD).set_index("group")
    spread.insert(0, "kind", [group.kind for group in panels])
    spread.insert(1, "members", pd.Series({g.name: list(m.names) for g, m in panels.items()}))
    variety = [
        (group.name, group.kind, *row)
        for group, part in panels.items()
        if group.kind != "wordings"  # Counted below, under their gate.
        for row in groups.variety(part.answers, part.keys)
    ]
    variety += [(name, *row) for name, s in sittings.items() for row in _variety_in_gates(s)]
    table = scores.scores(respondents, marks)
    return Comparison(
        respondents=table,
        errors=table["errors"],
        **pairs.matrices(marks),
        mcnemar=pairs.mcnemar_tests(marks),
        human_overlap=scores.human_overlap(respondents, marks),
        by_topic=scores.by_topic(marks),
        groups=spread,
        times_right=by_group(groups.times_right, *groups.TIMES_RIGHT),
        majority_vote=by_group(groups.majority_vote, *groups.VOTE).set_index("group"),
        answer_variety=pd.DataFrame(variety, columns=["group", "over", *groups.VARIETY]),
        notes=tuple(_notes(runs, sittings.values(), marks)),
    )


def _variety_in_gates(sitting: Sitting) -> Iterator[groups.Row]:
    for gate in VARIED:
        if outcomes := list(sitting.outcomes.get(gate, {}).values()):
            askings = zip_longest(*(outcome.answers for outcome in outcomes))
            answers = np.array([[code(answer) for answer in asking] for asking in askings])
            keys = np.array([outcome.key for outcome in outcomes])
            yield from ((gate, *row) for row in groups.variety(answers, keys))


def _notes(runs: Sequence[Archive], sittings: Iterable[Sitting], marks: Marks) -> Iterator[str]:
    used = {sitting.run for sitting in sittings}
    if unused := [run.name for run in runs if run.name not in used]:
        yield f"Left out, as they do not hold {_ANY_GATE}: {', '.join(unused)}."
    if (marks.asked != marks.asked[0]).any():
        yield "Respondents answered different items. Each pair is compared on those in common."
    if (marks.asked & ~marks.chose).any():
        yield (
            "An unusable reply, such as a rater's tick on several options or none, "
            "is an error and never the same answer as another."
        )
    if np.isnan(marks.options).any():
        yield "A baseline keeps no questions: topics and guessing need a run of the same items."
