"""lm-evaluation-harness: the files `samples_TASK_DATE.jsonl`, and `results_DATE.json` by them."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from pydantic import BaseModel, Field, field_validator

from medrel_checks.importers.log import Log, Sample, Score, in_file, parse_json, read_text, validate
from medrel_checks.items.rows import BadFile

_NAME = re.compile(r"samples_(?P<task>.+)_(?P<date>\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl")
_DIVISORS: dict[str, Callable[[str], int]] = {
    "acc": lambda _: 1,
    "acc_norm": len,
    "acc_bytes": lambda text: len(text.encode()),
}
"""What each metric divides a choice's log-likelihood by."""
_MARKS = ("exact_match", "acc", "accuracy", "em")


class _Request(BaseModel):
    prompt: str | list[Any] = Field(alias="arg_0")
    ending: object = Field(None, alias="arg_1")
    """The text whose likelihood was measured; or the settings for generating."""


class _Row(BaseModel, extra="allow", coerce_numbers_to_str=True):
    """One doc under one filter. Its metrics are further fields."""

    doc_id: str
    doc: dict[str, Any]
    target: str
    arguments: dict[str, _Request] = Field(min_length=1)
    resps: list[Any] = Field(min_length=1)
    filtered_resps: list[Any] = Field(min_length=1)
    filter: str = "none"

    @field_validator("arguments")
    @classmethod
    def _in_order(cls, arguments: dict[str, _Request]) -> dict[str, _Request]:
        """Sort by number, as `resps` are. A JSON tool may have put gen_args_10 before _2."""
        return dict(sorted(arguments.items(), key=lambda pair: (len(pair[0]), pair[0])))

    def mark(self, *metrics: str) -> float | None:
        marks = ((self.model_extra or {}).get(metric) for metric in metrics)
        return next((float(m) for m in marks if isinstance(m, int | float) and 0 <= m <= 1), None)


class _Results(BaseModel):
    model_name: str | None = None
    date: datetime | None = None
    results: dict[str, dict[str, Any]] = {}
    sizes: dict[str, dict[str, int]] = Field(default={}, alias="n-samples")


def sample_files(results: Path) -> list[Path]:
    date = results.stem.rpartition("_")[2]
    named = ((file, _NAME.fullmatch(file.name)) for file in sorted(results.parent.iterdir()))
    files = [file for file, name in named if name and name["date"] == date]
    if not files:
        raise BadFile(
            "it holds lm-eval's totals, and no samples file of its date is beside it. "
            "Run lm_eval with --log_samples."
        )
    return files


def read_samples(path: Path, rows: Sequence[tuple[str, object]]) -> Log:
    """Build the log of a samples file from its rows, each with its place for messages."""
    docs: dict[str, dict[str, _Row]] = defaultdict(dict)
    for where, value in rows:
        row = validate(_Row, value, where)
        filters = docs[row.doc_id]
        if row.filter in filters or any(other.doc != row.doc for other in filters.values()):
            raise BadFile(
                f"{where}: doc {row.doc_id} stands twice. The file joins several runs, or an old "
                "lm-eval wrote it without naming each row's filter."
            )
        filters[row.filter] = row
    samples = tuple(_sample(list(filters.values())) for filters in docs.values())
    scorers = {name for sample in samples for name in sample.scores}
    name = _NAME.fullmatch(path.name)
    task = name["task"] if name else path.stem
    results = _results(path.with_name(f"results_{name['date']}.json")) if name else _Results()
    whole = sum(len(sample.scores) == len(scorers) for sample in samples)
    planned = max(results.sizes.get(task, {}).get("effective", 0), len(samples))
    cut = f"{path.name} is cut short: {whole:,} of its {planned:,} docs are whole."
    return Log(
        path=path,
        tool="lm-eval",
        task=task,
        model=results.model_name or None,
        started=results.date,
        samples=samples,
        usual_scorer="acc" if "acc" in scorers else None,
        reported=dict(_reported(results.results.get(task, {}))),
        stopped=cut if whole < planned else None,
    )


def _results(path: Path) -> _Results:
    with in_file(path):
        return validate(_Results, parse_json(read_text(path)) if path.exists() else {}, "the file")


def _reported(totals: Mapping[str, object]) -> Iterator[tuple[str, float]]:
    for name, value in totals.items():
        metric, _, filter_ = name.partition(",")
        if isinstance(value, int | float) and metric in (*_DIVISORS, *_MARKS):
            yield (metric if metric in _DIVISORS and filter_ == "none" else filter_), value


def _sample(rows: Sequence[_Row]) -> Sample:
    row = rows[0]
    request = next(iter(row.arguments.values()))
    asked: dict[str, Any] = {"id": row.doc_id, "fields": tuple(_texts(row.doc))}
    asked["prompt"] = _prompt(request)
    if not isinstance(request.ending, str):
        scores = {r.filter: Score(_first(r.filtered_resps), r.mark(*_MARKS)) for r in rows}
        return Sample(**asked, target=row.target, reply=_first(row.resps), scores=scores)
    # For acc_mutual_info, each ending is measured once more without the prompt.
    endings = [str(r.ending) for r in row.arguments.values() if r.prompt == request.prompt]
    choices = tuple(ending.removeprefix(" ") for ending in endings)
    # The target is a choice's place or its text, and with numbers for choices it can be either.
    targets = {place for place, text in enumerate(choices) if row.target in (str(place), text)}
    likelihoods = _likelihoods(row)[: len(choices)]
    failed = any(map(math.isnan, likelihoods)) or max(likelihoods) == -math.inf
    scores = {}
    for metric in [m for m in _DIVISORS if m in (row.model_extra or {})] or ["acc"]:
        sizes = (_DIVISORS[metric](choice) or 1 for choice in choices)
        weighed = [value / size for value, size in zip(likelihoods, sizes, strict=True)]
        best = "" if failed else _letter(weighed.index(max(weighed)))
        scores[metric] = Score(best, row.mark(metric))
    return Sample(
        **asked,
        choices=choices,
        target=_letter(*targets) if len(targets) == 1 else "",
        reply=None,
        fault="failed" if failed else None,
        scores=scores,
    )


def _letter(place: int) -> str:
    return ascii_uppercase[place : place + 1]


def _likelihoods(row: _Row) -> list[float]:
    with suppress(ValueError, TypeError):
        values = [float(value) for value, _ in row.filtered_resps]
        if len(values) == len(row.arguments):
            return values
    raise BadFile(f"doc {row.doc_id} does not have one log-likelihood for each choice.")


def _prompt(request: _Request) -> str:
    """Return the prompt's text. For a chat endpoint, the log has messages as JSON in a list."""
    if isinstance(request.prompt, str):
        return request.prompt
    with suppress(ValueError):
        return "\n".join(_texts(json.loads(_first(request.prompt))))
    return "\n".join(_texts(request.prompt))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _texts(member)


def _first(value: object) -> str:
    while isinstance(value, list):
        value = value[0] if value else None
    return "" if value is None else str(value)
