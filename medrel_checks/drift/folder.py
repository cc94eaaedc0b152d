"""Reading a baseline's folder: which files are whole, and which are damaged or gone."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from medrel_checks import migrations
from medrel_checks.drift.baseline import how_to_record
from medrel_checks.drift.index import FORMAT, INDEX, Index
from medrel_checks.drift.snapshot import ENDING, Damaged, Header, Snapshot, loads
from medrel_checks.errors import UsageError
from medrel_checks.files import PENDING, current_files, read_formatted


@dataclass(frozen=True)
class Damage:
    problem: str
    header: Header | None = None
    """The file's first line, if that is whole. It says what to record again."""


@dataclass(frozen=True)
class Contents:
    """What a baseline's folder holds, by file name."""

    files: dict[str, list[Snapshot]] = field(default_factory=dict)
    damage: dict[str, Damage] = field(default_factory=dict)
    index: Index = field(default_factory=lambda: Index(**migrations.index()))
    warnings: list[str] = field(default_factory=list)

    @property
    def snapshots(self) -> list[Snapshot]:
        return [snapshot for snapshots in self.files.values() for snapshot in snapshots]


def read_folder(folder: Path) -> Contents:
    """Read a folder's snapshots and index, and note any damage. Other files are ignored."""
    contents, paths = Contents(), current_files(folder, f"*.{ENDING}")
    for path in current_files(folder, INDEX).values():
        try:
            index = read_formatted(path, Index, FORMAT, Damaged(f"{path} is damaged."))
            contents = Contents(index=index)
        except Damaged as error:
            if paths:
                contents.damage[INDEX] = Damage(str(error))
    listed = contents.index.snapshots
    for name, path in paths.items():
        try:
            contents.files[name] = _read(path, listed[name].rows if name in listed else 0)
        except (Damaged, UnicodeError):
            contents.damage[name] = Damage(f"{path} is damaged.", _header(path))
    for name in sorted(listed.keys() - paths.keys()):
        contents.damage[name] = Damage(f"{folder / name} is missing.")
    if any((folder / PENDING).glob("*")):
        contents.warnings.append(
            f"Warning: part of the last update is still in {folder / PENDING}, and is read from "
            "there. Move its files up one folder."
        )
    return contents


def _read(path: Path, listed_rows: int) -> list[Snapshot]:
    try:
        snapshots = loads(path.read_text(encoding="utf-8"), path)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error}") from error
    if len(snapshots[0].outcomes) < listed_rows:
        raise Damaged(f"{path} has fewer rows than {INDEX} lists.")
    return snapshots


def _header(path: Path) -> Header | None:
    try:
        first = path.read_bytes().partition(b"\n")[0]
        return TypeAdapter(Header).validate_python(json.loads(first))
    except (OSError, ValueError):
        return None


def damage_message(contents: Contents, name: str, command: str) -> str:
    """Return a message that names each damaged or missing file, and the remedy."""
    lines = [damage.problem for damage in contents.damage.values()]
    lines += [
        "Restore it from git, or replace it.",
        how_to_record(name, command, "-m CHECK --items SET "),
        f'To drop a gate on purpose, delete its file, and its entry under "snapshots" in {INDEX}.',
    ]
    return "\n".join(lines)
