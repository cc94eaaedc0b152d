"""`compare()`: finds the named runs, and builds every table of their comparison."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from medrel_checks.analysis import groups, pairs, scores, suspects
from medrel_checks.analysis.differences import Difference, differences
from medrel_checks.analysis.marks import Marks, marks_of
from medrel_checks.analysis.respondents import groups_of, respondents_of
from medrel_checks.analysis.scorecards import ANSWERED, Scorecard, scorecards_of, usage
from medrel_checks.drift.gaps import in_words
from medrel_checks.errors import UsageError
from medrel_checks.run.archive import FORMAT, Archive, find_archive
from medrel_checks.run.settings import Settings, load_settings

_ANY_GATE = f"{', '.join(ANSWERED[:-1])} or {ANSWERED[-1]}"


@dataclass(frozen=True, eq=False, kw_only=True)
class Comparison:
    """The tables that docs/comparing.md defines. `.loc[a, b]` is `[a][b]` in the JSON."""

    scorecards: tuple[Scorecard, ...]
    """The verdicts as the reports read them. `gates` has them as plain data for scripts."""
    gates: dict[str, dict[str, dict[str, Any]]]
    usage: pd.DataFrame
    differences: tuple[Difference, ...]
    warnings: tuple[str, ...]
    strong: tuple[str, ...]
    suspect_keys: pd.DataFrame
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
        """Return the tables as plain JSON data, with None for a figure that does not exist."""
        names = (field.name for field in fields(self) if field.name != "scorecards")
        return {"format": FORMAT} | {name: _json_value(getattr(self, name)) for name in names}


def _json_value(value: Any) -> object:
    if isinstance(value, dict):
        return value
    if isinstance(value, tuple):
        return [asdict(part) if isinstance(part, Difference) else part for part in value]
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
    cards = scorecards_of(runs)
    if not cards:
        raise UsageError(
            f"Nothing to compare: name a finished run, or a baseline that holds {_ANY_GATE}. "
            "A file of answers becomes runs with `medrel import`."
        )
    respondents = respondents_of(cards, humans)
    sets = dict.fromkeys((run, s.header.items) for run in runs for s in run.snapshots)
    items = {key: item for run, name in sets for key, item in run.items(name).items()}
    marks = marks_of(respondents, items)
    table = scores.scores(respondents, marks)
    ids = {o.hash: (s.header.items, o.item) for r in runs for s in r.snapshots for o in s.outcomes}
    strong = suspects.strong(respondents, marks)
    people = {respondent.card for respondent in respondents if respondent.people}
    models = [card for card in cards if card not in people]
    return Comparison(
        scorecards=tuple(models),
        gates={card.name: card.gates_as_json() for card in cards},
        usage=usage(models),
        differences=tuple(differences(models)),
        warnings=tuple(_warnings(models)),
        strong=strong.names,
        suspect_keys=suspects.suspect_keys(strong, ids, items),
        respondents=table,
        errors=table["errors"],
        **pairs.matrices(marks),
        mcnemar=pairs.mcnemar_tests(marks),
        human_overlap=scores.human_overlap(respondents, marks),
        by_topic=scores.by_topic(marks),
        **groups.tables(groups_of(respondents), marks, cards),
        notes=tuple(_notes(runs, cards, marks)),
    )


def _warnings(cards: Sequence[Scorecard]) -> Iterator[str]:
    """Yield what undermines a respondent's verdicts, or why it has none."""
    about = defaultdict(list)
    for card in cards:
        if not (record := card.record):
            about[f"no verdicts, as {card.no_record}."].append(card.name)
            continue
        if record.not_measured and not record.halted:
            about[f"not measured. {in_words(record.not_measured)}"].append(card.name)
        if record.halted:
            about[f"the run stopped before its end. {record.stopped}"].append(card.name)
        if card.failed_elsewhere:
            about["the run failed, though none of its gates did. See its output."].append(card.name)
        if served := record.mixed_models.get(card.model):
            about[f"the server answered as {' and as '.join(served)}."].append(card.name)
        if record.judge_test == "failed":
            about[f"the judge, {record.judge}, failed its own test."].append(card.name)
    return (f"{', '.join(names)}: {warning}" for warning, names in about.items())


def _notes(runs: Sequence[Archive], cards: Sequence[Scorecard], marks: Marks) -> Iterator[str]:
    used = {card.archive.name for card in cards if card.outcomes}
    if unused := [run.name for run in runs if run.name not in used]:
        yield f"Left out of the tables of answers, for want of {_ANY_GATE}: {', '.join(unused)}."
    if (marks.asked != marks.asked[:1]).any():
        yield "Respondents answered different items. Each pair is compared on those in common."
    if (marks.asked & ~marks.chose).any():
        yield (
            "An unusable reply, such as a rater's tick on several options or none, "
            "is an error and never the same answer as another."
        )
    if np.isnan(marks.options).any():
        yield "A baseline keeps no questions: topics and guessing need a run of the same items."
