"""Inspect's logs: one JSON file, or a zip (`.eval`) with a header and a file for each sample."""

import sys
import zlib
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import AliasPath, BaseModel, Field

from medrel_checks.importers.log import Log, Sample, Score, parse_json, validate
from medrel_checks.items.maxima import MAX_BYTES
from medrel_checks.items.rows import BadFile

# Inspect packs with zstd.
if sys.version_info >= (3, 14):
    from zipfile import BadZipFile, ZipFile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError
    from backports.zstd.zipfile import BadZipFile, ZipFile

_HEADERS = ("header.json", "_journal/start.json")
"""A log that was never closed has only the second."""
_MARKS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_FAULTS = {"max_tokens": "truncated", "model_length": "truncated", "content_filter": "filtered"}
_ENDINGS = {"cancelled": "was cancelled", "error": "stopped at an error"}


def _at(first: str, *rest: str | int, default: object = ...) -> Any:
    """Declare a field that stands deeper in the JSON."""
    return Field(default, validation_alias=AliasPath(first, *rest))


class _Message(BaseModel):
    role: str = "assistant"
    content: str | list[dict[str, Any]]

    @property
    def text(self) -> str:
        """The message's text, without reasoning and images."""
        if isinstance(self.content, str):
            return self.content
        return "\n".join(str(part["text"]) for part in self.content if "text" in part)


class _Choice(BaseModel):
    message: _Message
    stop_reason: str = ""


class _Score(BaseModel, coerce_numbers_to_str=True):
    value: object
    answer: str | None = None


class _Sample(BaseModel, coerce_numbers_to_str=True):
    id: str
    epoch: int
    input: str | list[_Message]
    choices: list[str] | None = None
    target: str | list[str]
    messages: list[_Message] = []
    output: _Choice | None = _at("output", "choices", 0, default=None)
    scores: dict[str, _Score] | None = None
    error: object = None
    invalidation: object = None
    attachments: dict[str, str] = {}


class _Total(BaseModel):
    name: str
    accuracy: object = _at("metrics", "accuracy", "value", default=None)


class _Header(BaseModel, coerce_numbers_to_str=True):
    status: str = "started"
    task: str = _at("eval", "task")
    model: str = _at("eval", "model")
    created: datetime = _at("eval", "created")
    sample_ids: list[str] | None = _at("eval", "dataset", "sample_ids", default=None)
    epochs: int | None = _at("eval", "config", "epochs", default=None)
    totals: list[_Total] = _at("results", "scores", default=[])
    samples: list[object] | None = None


def read_json(path: Path, value: object) -> Log:
    header = validate(_Header, value, "the log")
    numbered = enumerate(header.samples or (), 1)
    return _log(path, header, (validate(_Sample, row, f"sample {n}") for n, row in numbered))


def read_zipped(path: Path) -> list[Log]:
    """Read the log in a zip file; none if it is another kind, such as a workbook."""
    try:
        archive = ZipFile(path)
    except BadZipFile as error:
        raise BadFile(f"the zip file is damaged ({error}).") from None
    with archive:
        # A sample that was tried again stands twice, and by name the later one is read.
        names = dict.fromkeys(archive.namelist())
        if not (first := next((name for name in _HEADERS if name in names), None)):
            return []
        header = validate(_Header, _member(archive, first), first)
        members = (n for n in names if n.startswith("samples/") and n.endswith(".json"))
        return [_log(path, header, (validate(_Sample, _member(archive, n), n) for n in members))]


def _member(archive: ZipFile, name: str) -> object:
    info = archive.getinfo(name)
    if info.file_size > MAX_BYTES:
        raise BadFile(f"{name} unpacks to more than {MAX_BYTES >> 20} MiB.")
    try:
        with archive.open(name) as member:
            data = member.read(info.file_size)
        return parse_json(data.decode())
    except (OSError, ValueError, RuntimeError, EOFError, BadZipFile, zlib.error, ZstdError) as e:
        raise BadFile(f"{name} cannot be unpacked, so the file is damaged ({e}).") from None


def _log(path: Path, header: _Header, rows: Iterable[_Sample]) -> Log:
    samples: dict[tuple[str, int], Sample] = {}
    for row in rows:
        if (row.id, row.epoch) in samples:
            raise BadFile(f"sample {row.id} stands twice in epoch {row.epoch}.")
        samples[row.id, row.epoch] = _sample(row)
    epochs = max([header.epochs or 1, *(epoch for _, epoch in samples)])
    planned = len(header.sample_ids or ()) * epochs
    stopped = None
    if header.status != "success" or len(samples) < planned:
        ending = "lacks samples" if header.status == "success" else "was never finished"
        answered = sum(sample.fault != "failed" for sample in samples.values())
        stopped = (
            f"{path.name} {_ENDINGS.get(header.status, ending)}: {answered:,} "
            f"of {max(planned, len(samples)):,} samples have a reply."
        )
    return Log(
        path=path,
        tool="Inspect",
        task=header.task,
        model=header.model,
        started=header.created,
        # The file's order is that of finishing, which would make "the last answer" a lottery.
        samples=tuple(sorted(samples.values(), key=lambda s: (s.epoch, len(s.id), s.id))),
        reported={t.name: mark for t in header.totals if (mark := _mark(t.accuracy)) is not None},
        epochs=epochs,
        stopped=stopped,
    )


def _sample(row: _Sample) -> Sample:
    def whole(text: str) -> str:
        return row.attachments.get(text.removeprefix("attachment://"), text)

    def user_texts(messages: Iterable[_Message]) -> list[str]:
        return [whole(message.text) for message in messages if message.role == "user"]

    fields = [whole(row.input)] if isinstance(row.input, str) else user_texts(row.input)[-1:]
    output, failed = row.output, row.error or row.invalidation
    scores = {
        # Of Inspect's scorers, only choice() undoes a solver's shuffle.
        name: Score(score.answer or "", _mark(score.value), as_shown=not name.startswith("choice"))
        for name, score in (row.scores or {}).items()
    }
    return Sample(
        id=row.id,
        epoch=row.epoch,
        fields=tuple(fields),
        prompt="\n".join(user_texts(row.messages) or fields),
        choices=tuple(row.choices or ()),
        target=row.target if isinstance(row.target, str) else ", ".join(row.target),
        reply=whole(output.message.text) if output else "",
        fault="failed" if failed or not output else _FAULTS.get(output.stop_reason),
        scores=scores,
    )


def _mark(value: object) -> float | None:
    if isinstance(value, int | float):
        return float(value) if 0 <= value <= 1 else None
    return _MARKS.get(value) if isinstance(value, str) else None
