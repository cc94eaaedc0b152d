"""A run's folder under the report directory: making it, writing it, finding it and reading it.

A baseline's folder reads like a run's, less the questions and the replies.
"""

import json
import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from functools import cached_property
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from medrel_checks.drift.baseline import read_snapshots
from medrel_checks.drift.snapshot import ENDING, Snapshot, dumps
from medrel_checks.engine import Store
from medrel_checks.errors import UsageError
from medrel_checks.files import check_format, file_name, write_whole
from medrel_checks.gates import Item, Outcome
from medrel_checks.gates.result import Result, Unmeasured
from medrel_checks.run.settings import Settings

FORMAT = 1
RULES = 2
"""Raised when a run needs replies that an earlier release would not have asked for."""
MANIFEST, STORE, REPORT = "run.json", "replies.sqlite", "report.json"
OUTCOMES, ITEMS = "outcomes", "items"
PAGE, SUMMARY, ANSWERS = "report.html", "summary.md", "answers.csv"


@dataclass(frozen=True)
class Manifest:
    """Written before the first call, so that even a killed run can be found and resumed."""

    format: int = FORMAT
    at: datetime = field(default_factory=lambda: datetime.now().astimezone())
    models: tuple[str, ...] = ()
    items: tuple[str, ...] = ()
    prompts: tuple[str, ...] = ()
    seed: int = 0
    rules: int = 1
    """Which `RULES` decided what was asked."""


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    """report.json: the verdicts of a run, and what would reproduce it."""

    format: int = FORMAT
    run: str
    exit_code: int
    stopped: str | None = None
    """Why the run could not measure, if so."""
    calls: int = 0
    retries: int = 0
    reused: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    seconds: float = 0
    started: str
    seed: int = 0
    strict: bool = False
    judge: str | None = None
    similarity: str | None = None
    baseline: str | None = None
    notes: tuple[str, ...] = ()
    could_have_missed: str | None = None
    gates: tuple[Result, ...]
    unmeasured: tuple[Unmeasured, ...] = ()
    models: dict[str, Any] = field(default_factory=dict)
    item_sets: dict[str, Any] = field(default_factory=dict)
    prompts: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)


def versions() -> dict[str, str]:
    packages = ("medrel-checks", "pytest", "hypothesis", "openai")
    return {"python": platform.python_version(), **{name: version(name) for name in packages}}


@dataclass(frozen=True)
class Shown:
    """One call, for a reader."""

    asked: str
    prompt: str
    reply: str
    read_as: str


class Archive:
    """What a finished run or a baseline holds.

    Use it as a context manager if you read replies, which opens the run's store.
    """

    def __init__(
        self,
        name: str,
        snapshots: Iterable[Snapshot],
        run: Path | None,
        sets: Mapping[str, Sequence[Item]] | None = None,
    ) -> None:
        self.name = name
        self.snapshots = tuple(snapshots)
        self.run = run
        """The run's folder. A baseline has none, and so no questions and no replies."""
        self._items = {name: {i.hash: i for i in items} for name, items in (sets or {}).items()}

    def __enter__(self) -> "Archive":
        return self

    def __exit__(self, *_: object) -> None:
        if store := vars(self).pop("store", None):
            store.close()

    @property
    def models(self) -> list[str]:
        return sorted({snapshot.header.model for snapshot in self.snapshots})

    @property
    def stopped(self) -> str | None:
        """Why the run could not measure, if so."""
        if not self.run:
            return None
        try:
            stopped: str | None = json.loads((self.run / REPORT).read_bytes()).get("stopped")
        except (OSError, ValueError):
            return f"It has no whole {REPORT}."
        return stopped

    def items(self, name: str) -> dict[str, Item]:
        """A set's items by hash."""
        if name not in self._items:
            path = self.run and self.run / ITEMS / f"{file_name(name)}.json"
            try:
                rows = json.loads(path.read_bytes()) if path and path.is_file() else []
                items = TypeAdapter(list[Item]).validate_python(rows)
            except (OSError, ValueError) as error:
                raise UsageError(f"{path} is damaged.") from error
            self._items[name] = {item.hash: item for item in items}
        return self._items[name]

    def shown(self, outcome: Outcome) -> list[Shown]:
        calls = []
        for asked, request_id, read_as in outcome.replies:
            if self.store and (exchange := self.store.get(request_id)):
                prompt = "\n\n".join(message.content for message in exchange.request.messages)
                calls.append(Shown(asked, prompt, exchange.reply.text, read_as))
        return calls

    @cached_property
    def store(self) -> Store | None:
        has_one = self.run and (self.run / STORE).is_file()
        return Store(self.run / STORE, read_only=True) if self.run and has_one else None


def create_run(report_dir: Path, manifest: Manifest) -> Path:
    names = re.sub(r"[^\w.+-]+", "-", "+".join(manifest.models))[:60].strip("-.")
    stem = f"{manifest.at:%Y-%m-%dT%H-%M}-{names}"
    try:
        report_dir.mkdir(parents=True, exist_ok=True)
        for attempt in count(1):
            folder = report_dir / (stem if attempt == 1 else f"{stem}-{attempt}")
            try:
                folder.mkdir()
                break
            except FileExistsError:
                continue
        write_whole(folder / MANIFEST, json.dumps(asdict(manifest), default=datetime.isoformat))
    except OSError as error:
        raise UsageError(f"Cannot write to the report directory {report_dir}: {error}") from error
    return folder


def write_archive(
    run: Path, snapshots: Iterable[Snapshot], sets: Mapping[str, Sequence[Item]]
) -> Archive:
    """Returns what `read_archive` would, without reading it back."""
    in_order = sorted(snapshots, key=lambda s: (file_name(s.header.model), s.file_name))
    archive = Archive(run.name, in_order, run, sets)
    for snapshot in archive.snapshots:
        folder = run / OUTCOMES / file_name(snapshot.header.model)
        write_whole(folder / snapshot.file_name, dumps(snapshot, replies=True))
    for name, items in sets.items():
        rows = [{k: v for k, v in asdict(item).items() if v is not None} for item in items]
        write_whole(run / ITEMS / f"{file_name(name)}.json", json.dumps(rows))
    return archive


def write_record(record: RunRecord, run: Path) -> None:
    write_whole(run / REPORT, json.dumps(asdict(record), indent=1) + "\n")


def find_run(
    name: str, report_dir: Path, models: Sequence[str], items: Sequence[str]
) -> tuple[Path, Manifest]:
    """A run by its name or folder, or `last`: the latest of these models, on these items if any."""
    if name == "last":
        runs = [(folder, run) for folder, run in _runs(report_dir) if set(run.models) & set(models)]
        if not runs:
            raise UsageError(f"--reuse last: {report_dir} holds no run of {', '.join(models)}.")
        return max(runs, key=lambda pair: (bool(set(pair[1].items) & set(items)), pair[1].at))
    for folder in (report_dir / name, Path(name)):
        if (folder / MANIFEST).is_file():
            run = _read(folder / MANIFEST)
            if not set(run.models) & set(models):
                raise UsageError(
                    f"--reuse {name}: that run asked {', '.join(run.models)}, "
                    f"so it holds no reply of {', '.join(models)}."
                )
            return folder, run
    raise UsageError(f"--reuse {name}: no such run, in {report_dir} or as a folder.")


def _runs(report_dir: Path) -> list[tuple[Path, Manifest]]:
    paths = report_dir.glob(f"*/{MANIFEST}")
    return [(path.parent, _read(path)) for path in paths if (path.parent / STORE).is_file()]


def _read(path: Path) -> Manifest:
    try:
        fields = json.loads(path.read_bytes())
        check_format(fields["format"], FORMAT, path)
        return TypeAdapter(Manifest).validate_python(fields)
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise UsageError(f"{path} is damaged: name another run with --reuse.") from error


def baseline_folder(name: str, settings: Settings) -> Path:
    is_path = len(Path(name).parts) != 1 or name.startswith((".", "/"))
    return Path(name) if is_path else settings.root / "fixtures" / "baselines" / name


def find_archive(name: str, settings: Settings) -> Archive | None:
    """A baseline by name, a run by name, or the folder of either, in that order."""
    for folder in (baseline_folder(name, settings), Path(settings.report_dir) / name, Path(name)):
        if recorded := read_archive(folder):
            return recorded
        if (folder / MANIFEST).is_file():
            raise UsageError(f"The run {folder} decided no gate. Finish it with --reuse {name}.")
    return None


def read_archive(folder: Path) -> Archive | None:
    folder = folder.resolve()
    if (folder / OUTCOMES).is_dir():
        snapshots = [
            s for model in sorted((folder / OUTCOMES).iterdir()) for s in read_snapshots(model)
        ]
        return Archive(folder.name, snapshots, folder) if snapshots else None
    if any(folder.glob(f"*.{ENDING}")):
        # One model's part of a run is named by its own folder.
        run = folder.parent.parent if folder.parent.name == OUTCOMES else None
        return Archive(folder.name, read_snapshots(folder), run)
    return None


def of_one_model(recorded: Archive) -> Archive:
    if recorded.run and len(recorded.models) > 1:
        choices = ", ".join(str(recorded.run / OUTCOMES / file_name(m)) for m in recorded.models)
        raise UsageError(f"The run {recorded.name} holds several models. Name one of: {choices}.")
    return recorded
