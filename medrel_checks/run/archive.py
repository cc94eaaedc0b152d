"""A run's folder under the report directory: making it, writing it, finding it and reading it.

A baseline's folder reads like a run's, less the questions and the replies.
"""

import json
import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from functools import cached_property, partial
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from medrel_checks import migrations
from medrel_checks.drift.baseline import Baseline
from medrel_checks.drift.folder import Contents, damage_message, read_folder
from medrel_checks.drift.gaps import Gap
from medrel_checks.drift.index import must_pass_ids
from medrel_checks.drift.snapshot import Damaged, Snapshot, dumps
from medrel_checks.engine import Store
from medrel_checks.errors import UsageError
from medrel_checks.files import file_name, read_formatted, write_atomically
from medrel_checks.gates import Item, Outcome
from medrel_checks.gates.result import Result, Unmeasured
from medrel_checks.items.item import StoredItem, stored
from medrel_checks.registry import known_gates
from medrel_checks.run.gate_json import result_fields, to_json, unmeasured_fields
from medrel_checks.run.review.standing import Review
from medrel_checks.run.settings import Settings
from medrel_checks.text import listed

FORMAT = 1
MANIFEST, STORE, REPORT = "run.json", "replies.sqlite", "report.json"
OUTCOMES, ITEMS = "outcomes", "items"
PAGE, SUMMARY, ANSWERS = "report.html", "summary.md", "answers.csv"
_IGNORE = ".gitignore"


@dataclass(frozen=True)
class Manifest:
    """run.json: written before the first call, so that even a killed run can be resumed."""

    format: int = FORMAT
    at: datetime = field(default_factory=lambda: datetime.now().astimezone())
    models: tuple[str, ...] = ()
    items: tuple[str, ...] = ()
    prompts: tuple[str, ...] = ()
    seed: int = 0
    judge: str | None = None
    """None where the model judged itself."""
    build: str | None = None


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    """report.json: the verdicts of a run, and what would reproduce it."""

    format: int = FORMAT
    run: str
    exit_code: int
    stopped: str | None = None
    """Why the run could not measure, if so."""
    only_gaps: bool = False
    """The run reached its end, and `stopped` only lists what is in `not_measured`."""
    resumable: bool = True
    """Whether to advise --reuse after a stop. It is for this run's own output, and not stored."""
    not_measured: tuple[Gap, ...] = ()
    """What the run owed, and did not account for."""
    narrowing: str = ""
    not_owed: tuple[Gap, ...] = ()
    """What the narrowing or a waiver let it off."""
    bundled_cases: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Each bundled set that was asked in place of the user's, with the gates that asked it."""
    calls: int = 0
    retries: int = 0
    reused: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    seconds: float = 0
    started: str
    build: str | None = None
    """The version of the product under test, as --build named it."""
    seed: int = 0
    strict: bool = False
    judge: str | None = None
    judge_test: str | None = None
    """Passed, failed or not tested; None if no gate asked the judge."""
    similarity: str | None = None
    baseline: str | None = None
    baseline_date: str | None = None
    recorded: bool = False
    """The run wrote the baseline, and was not compared with it."""
    reference: str | None = None
    reference_date: str | None = None
    mixed_models: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Each model whose served name changed within the run, with those names."""
    changes: dict[str, dict[str, str]] = field(default_factory=dict)
    """Since the baseline and the reference: what became of the model, the prompt and the items."""
    baseline_runs: dict[str, str] = field(default_factory=dict)
    """By a snapshot's file name, the way from this run to the outcomes that it was made of."""
    review: Review = field(default_factory=Review)
    judged_by: dict[str, Any] = field(default_factory=dict)
    judged_by_hash: str | None = None
    notes: tuple[str, ...] = ()
    could_have_missed: str | None = None
    gates: tuple[Result, ...]
    unmeasured: tuple[Unmeasured, ...] = ()
    models: dict[str, Any] = field(default_factory=dict)
    item_sets: dict[str, Any] = field(default_factory=dict)
    prompts: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)

    @property
    def halted(self) -> bool:
        """Whether the run stopped before its end, as opposed to ending with gaps."""
        return bool(self.stopped) and not self.only_gaps

    def version(self, against: str) -> tuple[str | None, str | None]:
        """Return the name and the date of the baseline or of the reference."""
        return getattr(self, against), getattr(self, f"{against}_date")


def versions() -> dict[str, str]:
    packages = ("medrel-checks", "pytest", "hypothesis", "aiohttp")
    return {"python": platform.python_version(), **{name: version(name) for name in packages}}


@dataclass(frozen=True)
class Shown:
    """One request and its reply, as a report shows them."""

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
        contents: Contents | None = None,
    ) -> None:
        self.name = name
        self.contents = contents or Contents()
        """A baseline's index and warnings. A run has none."""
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
    def build(self) -> str | None:
        with suppress(UsageError):
            return read_manifest(self.run).build if self.run else self.contents.index.build
        return None

    @cached_property
    def _record(self) -> RunRecord | None:
        try:
            return read_record(self.run) if self.run else None
        except UsageError:
            return None

    def as_baseline(self, name: str) -> Baseline:
        index = self.contents.index
        existed = {*index.known_gates, *(snapshot.header.gate for snapshot in self.snapshots)}
        marked = {file: entry.must_pass for file, entry in index.snapshots.items()}
        for each in self.snapshots if self.run else ():
            marked[each.file_name] = must_pass_ids(each, self.items(each.header.items).values())
        return Baseline(
            name,
            self.snapshots,
            later_gates=tuple(sorted(known_gates().keys() - existed)),
            date=index.date,
            build=self.build,
            listed=self._is_complete() if self.run else index.complete,
            must_pass=marked,
        )

    def _is_complete(self) -> bool:
        """Whether the run's report is readable. Raises if a gate that it lists has no outcomes."""
        if not (run := self.run) or not self._record:
            return False
        held = {snapshot.header.job_id for snapshot in self.snapshots}
        lost = {
            gate.parent
            for gate in self._record.gates
            # One model's part of a run has another name, and answers for that model alone.
            if self.name == run.name or gate.model in self.models
            if replace(gate.job_id, against=None, kind=None) not in held
        }
        if lost:
            raise UsageError(
                f"{run / OUTCOMES} lacks the file of {listed(sorted(lost))}, which {REPORT} lists. "
                f"Restore it, or make the run again: with --reuse {run} --offline."
            )
        return True

    @property
    def mixed(self) -> tuple[str, ...]:
        """The served names, if the run's report says that a model here had several."""
        mixed = self._record.mixed_models if self._record else {}
        return tuple(name for model in self.models for name in mixed.get(model, ()))

    def items(self, name: str) -> dict[str, Item]:
        """Return a set's items by hash."""
        if name not in self._items:
            path = self.run and self.run / ITEMS / f"{file_name(name)}.json"
            try:
                rows = json.loads(path.read_bytes()) if path and path.is_file() else []
                items = TypeAdapter(list[StoredItem]).validate_python(rows)
            except (OSError, ValueError) as error:
                raise UsageError(f"{path} is damaged.") from error
            self._items[name] = {item.hash: item for item in items}
        return self._items[name]

    def shown(self, outcome: Outcome) -> list[Shown]:
        calls = []
        for asked, request_id, read_as in outcome.replies:
            if self.store and (exchange := self.store.get(request_id)):
                turns = exchange.request.messages
                named = any(turn.role == "assistant" for turn in turns)
                prompt = "\n\n".join(f"[{role}]\n{text}" if named else text for role, text in turns)
                calls.append(Shown(asked, prompt, exchange.reply.text, read_as))
        return calls

    def conversation(self, request_id: str) -> tuple[tuple[str, str], ...]:
        """Return the role and text of each turn, up to the reply to this request."""
        exchange = self.store.get(request_id) if self.store else None
        return (*exchange.request.messages, ("assistant", exchange.reply.text)) if exchange else ()

    @cached_property
    def store(self) -> Store | None:
        path = self.run and self.run / STORE
        return Store(path, read_only=True) if path and path.is_file() else None


def create_run(report_dir: Path, manifest: Manifest) -> Path:
    names = re.sub(r"[^\w.+-]+", "-", "+".join(manifest.models))[:60].strip("-.")
    stem = f"{manifest.at:%Y-%m-%dT%H-%M}-{names}"
    try:
        report_dir.mkdir(parents=True, exist_ok=True)
        for attempt in count(1):
            folder = report_dir / (stem if attempt == 1 else f"{stem}-{attempt}")
            with suppress(FileExistsError):
                folder.mkdir()
                break
        _keep_out_of_git(folder)
        write_atomically(
            folder / MANIFEST, json.dumps(asdict(manifest), default=datetime.isoformat)
        )
    except OSError as error:
        raise UsageError(f"Cannot write to the report directory {report_dir}: {error}") from error
    return folder


def _keep_out_of_git(run: Path) -> None:
    write_atomically(run / _IGNORE, "# A run holds questions and replies.\n*\n")


def page_in(report_dir: Path | str, name: str) -> Path:
    """Return the path for a page about runs, and have git ignore it as it does the runs."""
    rules = Path(report_dir, _IGNORE)
    known = rules.read_bytes() if rules.exists() else f"/{_IGNORE}\n".encode()
    if (rule := f"/{name}".encode()) not in known.splitlines():
        rules.parent.mkdir(parents=True, exist_ok=True)
        rules.write_bytes(known.removesuffix(b"\n") + b"\n" + rule + b"\n")
    return Path(report_dir, name)


def write_archive(
    run: Path,
    snapshots: Iterable[Snapshot],
    sets: Mapping[str, Sequence[Item]],
    slices: Sequence[str] = (),
) -> Archive:
    """Write a run's outcomes and items, and return them as `read_archive` would.

    A tag may identify a patient, so only those of the `slices` are kept.
    """
    _keep_out_of_git(run)
    sets = {name: [item.keeping(slices) for item in items] for name, items in sets.items()}
    in_order = sorted(snapshots, key=lambda s: (file_name(s.header.model), s.file_name))
    archive = Archive(run.name, in_order, run, sets)
    for snapshot in archive.snapshots:
        folder = run / OUTCOMES / file_name(snapshot.header.model)
        write_atomically(folder / snapshot.file_name, dumps(snapshot, replies=True))
    for name, items in sets.items():
        rows = list(map(stored, items))
        write_atomically(run / ITEMS / f"{file_name(name)}.json", json.dumps(rows))
    return archive


def write_record(record: RunRecord, run: Path) -> None:
    gates = {key: list(map(to_json, getattr(record, key))) for key in ("gates", "unmeasured")}
    fields = {key: value for key, value in vars(record).items() if key != "resumable"}
    write_atomically(run / REPORT, json.dumps(fields | gates, indent=1, default=asdict) + "\n")


def read_record(run: Path) -> RunRecord:
    damaged = Damaged(f"{run / REPORT} is missing or damaged.")
    return read_formatted(run / REPORT, RunRecord, FORMAT, damaged, _record_fields)


def _record_fields(stored: dict[str, Any]) -> dict[str, Any]:
    report = migrations.report(stored)
    return report | {
        "gates": list(map(result_fields, report["gates"])),
        "unmeasured": list(map(unmeasured_fields, report["unmeasured"])),
    }


def read_manifest(run: Path) -> Manifest:
    damaged = UsageError(f"{run / MANIFEST} is damaged: name another run with --reuse.")
    convert = partial(migrations.manifest, report=run / REPORT)
    return read_formatted(run / MANIFEST, Manifest, FORMAT, damaged, convert)


def baseline_folder(name: str, settings: Settings) -> Path:
    is_path = len(Path(name).parts) != 1 or name.startswith((".", "/"))
    return Path(name) if is_path else settings.root / "fixtures" / "baselines" / name


def _candidate_folders(name: str, settings: Settings) -> list[Path]:
    """Return where to look, in order: a baseline by name, a run by name, or either by path."""
    return [baseline_folder(name, settings), Path(settings.report_dir) / name, Path(name)]


def find_archive(name: str, settings: Settings, command: str = "medrel check") -> Archive | None:
    for folder in _candidate_folders(name, settings):
        if recorded := read_archive(folder):
            if recorded.contents.damage:
                target = name if folder == baseline_folder(name, settings) else str(folder)
                start = record_command(folder, settings, command)
                raise UsageError(damage_message(recorded.contents, target, start))
            return recorded
        if (folder / MANIFEST).is_file():
            raise UsageError(f"The run {folder} decided no gate. Finish it with --reuse {name}.")
    return None


def record_command(folder: Path, settings: Settings, command: str) -> str:
    """Return the start of a command that is allowed to record a baseline in this folder."""
    return f"{command} --reference ''" if is_reference(folder, settings) else command


def is_reference(folder: Path, settings: Settings) -> bool:
    """Whether the folder is the pinned reference, by whatever name, path or link it is given."""
    if not (name := settings.reference):
        return False
    places = _candidate_folders(name, settings)
    found = next((p for p in places if any(p.glob("*.jsonl")) or any(p.glob("*.json"))), places[0])
    if found.exists() and folder.exists():
        return found.samefile(folder)
    return found.resolve() == folder.resolve()


def read_archive(folder: Path) -> Archive | None:
    """Read a run or a baseline. A damaged run raises; a baseline lists its damage, to be mended."""
    folder = folder.resolve()
    if (folder / OUTCOMES).is_dir():
        snapshots = [s for model in sorted((folder / OUTCOMES).iterdir()) for s in _outcomes(model)]
        return Archive(folder.name, snapshots, folder) if snapshots else None
    if folder.parent.name == OUTCOMES:
        # One model's part of a run is named by its own folder.
        snapshots = _outcomes(folder)
        return Archive(folder.name, snapshots, folder.parent.parent) if snapshots else None
    contents = read_folder(folder)
    if contents.files or contents.damage:
        return Archive(folder.name, contents.snapshots, None, contents=contents)
    return None


def _outcomes(folder: Path) -> list[Snapshot]:
    contents = read_folder(folder)
    for damage in contents.damage.values():
        raise UsageError(
            f"{damage.problem} Restore it, or make the run again: with --reuse "
            f"{folder.parent.parent} --offline, or from the file that was imported."
        )
    return contents.snapshots


def of_one_model(recorded: Archive) -> Archive:
    if recorded.run and len(recorded.models) > 1:
        choices = ", ".join(str(recorded.run / OUTCOMES / file_name(m)) for m in recorded.models)
        raise UsageError(f"The run {recorded.name} holds several models. Name one of: {choices}.")
    return recorded
