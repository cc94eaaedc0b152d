"""What another tool's log holds, in terms that are the same for every tool."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from medrel_checks.errors import UsageError
from medrel_checks.items.formats.text import decode, read_bytes
from medrel_checks.items.rows import BadFile

T = TypeVar("T", bound=BaseModel)
_SPACE = re.compile(r"[\s\ufeff]*")


@dataclass(frozen=True)
class Score:
    answer: str
    """What the tool took for the model's answer: a label, an option's text, or anything else."""
    mark: float | None
    """1 if the tool counted it as right, 0 if wrong; None if it gave no such mark."""
    as_shown: bool = False
    """A letter is that of the prompt, where its order is not that of the sample's `choices`."""


@dataclass(frozen=True, kw_only=True)
class Sample:
    id: str
    epoch: int = 1
    fields: tuple[str, ...]
    """The texts among which the question stands. Unlike the prompt, without worked examples."""
    prompt: str
    choices: tuple[str, ...] = ()
    """Where the log lists them. `target` and a score's `answer` then name one by its letter."""
    target: str
    reply: str | None
    """None where the likelihood of each choice was measured instead."""
    fault: str | None = None
    """The kind of unusable reply, where the log tells: failed, truncated or filtered."""
    scores: Mapping[str, Score]

    def score(self, scorer: str) -> Score:
        return self.scores.get(scorer, Score("", None))


@dataclass(frozen=True, kw_only=True)
class Log:
    """One task put to one model."""

    path: Path
    tool: str
    task: str
    model: str | None
    started: datetime | None
    samples: tuple[Sample, ...]
    usual_scorer: str | None = None
    """The one of several that needs no choosing."""
    reported: Mapping[str, float]
    """By scorer, the accuracy that the tool gave for the whole log."""
    epochs: int = 1
    stopped: str | None = None
    """Why it lacks samples, if so."""

    @property
    def scorers(self) -> list[str]:
        """Inspect's scorers; lm-eval's filters, or its metrics of likelihood."""
        return list(dict.fromkeys(name for sample in self.samples for name in sample.scores))

    def broke_off(self, sample: Sample) -> bool:
        return bool(self.stopped) and sample.fault == "failed"


@contextmanager
def in_file(path: Path) -> Iterator[None]:
    """Turn a `BadFile` raised within into a `UsageError` that names this file."""
    try:
        yield
    except BadFile as fault:
        raise UsageError(f"{path}: {fault}") from None


def read_text(path: Path) -> str:
    return decode(read_bytes(path), None)


def json_values(text: str) -> Iterator[tuple[int, object]]:
    """Yield each value of a JSON or JSON Lines file, with the line where it starts."""
    decoder, line, last, end = json.JSONDecoder(), 1, 0, 0
    while (space := _SPACE.match(text, end)) and (at := space.end()) < len(text):
        line, last = line + text.count("\n", last, at), at
        try:
            value, end = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            raise BadFile(f"not valid JSON, so it is cut short or damaged ({error}).") from None
        yield line, value


def validate(kind: type[T], value: object, where: str) -> T:
    try:
        return kind.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        if not field:
            raise BadFile(f"{where} is not a JSON object.") from None
        if first["type"] == "missing":
            raise BadFile(f"{where} has no `{field}`.") from None
        raise BadFile(f"{where}, `{field}`: {first['msg']}.") from None


def parse_json(text: str) -> object:
    values = [value for _, value in json_values(text)]
    if len(values) != 1:
        raise BadFile(f"it holds {len(values):,} JSON values, where one was expected.")
    return values[0]
