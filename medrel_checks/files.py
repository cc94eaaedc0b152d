"""Naming and writing the files that outlive a run."""

import json
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar
from uuid import uuid4

from pydantic import TypeAdapter

from medrel_checks.errors import UsageError
from medrel_checks.items.item import digest

T = TypeVar("T")

_UNSAFE = re.compile(r"[^\w.+-]+|^\.+|\.+$")
_LONGEST = 60
PENDING, _DRAFT = ".medrel-update", ".medrel-draft-"
_ABANDONED_SECONDS = 3600


def file_name(name: str) -> str:
    """Return a safe file name. One that had to change gets a hash, so that no two collide."""
    safe = _UNSAFE.sub("-", name).strip("-")[:_LONGEST]
    return name if name and safe == name else f"{safe}-{digest(name)[:6]}".lstrip("-")


def relative(path: Path | str, start: Path | str = ".") -> str:
    """Return the path from `start`, or in full if there is none, as between Windows drives."""
    try:
        return os.path.relpath(path, start)
    except ValueError:
        return os.path.abspath(path)


def write_atomically(path: Path, text: str) -> None:
    """Write the file atomically: a reader, or a kill midway, never finds a part of it."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_format(found: object, known: int, path: Path | str) -> None:
    if isinstance(found, int) and found > known:
        raise UsageError(
            f"{path} has format {found}, and this medrel-checks reads up to {known}: upgrade it."
        )


def check_writable(folder: Path) -> None:
    """Raise `OSError` unless a trial write succeeds, since permission bits alone do not tell."""
    folder = folder.absolute()
    home = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    with TemporaryDirectory(prefix=_DRAFT, dir=home) as trial:
        for name in folder.relative_to(home).parts:
            (Path(trial) / name).mkdir(exist_ok=True)
        (Path(trial) / ".trial").write_bytes(b"\n")


@contextmanager
def writing_together(folder: Path) -> Iterator[Path]:
    """Yield a draft folder, whose files then replace their namesakes in `folder`, all or none.

    One rename decides it, after which `current_files` gives the new ones. Moving them into place
    takes no room on the disk, and if a kill cuts that short, the next writer finishes it.
    """
    folder.mkdir(parents=True, exist_ok=True)
    _move_in(folder)
    for left in folder.glob(f"{_DRAFT}*"):
        if time.time() - left.stat().st_mtime > _ABANDONED_SECONDS:
            shutil.rmtree(left, ignore_errors=True)
    draft = folder / f"{_DRAFT}{uuid4().hex}"
    draft.mkdir()
    try:
        yield draft
        for path in draft.iterdir():
            with path.open("r+b") as file:
                os.fsync(file.fileno())
        draft.rename(folder / PENDING)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    with suppress(OSError):
        _move_in(folder)


def _move_in(folder: Path) -> None:
    if (folder / PENDING).is_dir():
        for path in sorted((folder / PENDING).iterdir()):
            path.replace(folder / path.name)
        (folder / PENDING).rmdir()


def current_files(folder: Path, pattern: str) -> dict[str, Path]:
    """Return the files of a folder that `writing_together` writes, by name."""
    paths = [*folder.glob(pattern), *(folder / PENDING).glob(pattern)]
    return dict(sorted({path.name: path for path in paths}.items()))


def read_formatted(
    path: Path,
    kind: type[T],
    known: int,
    damaged: UsageError,
    convert: Callable[[Any], object] = dict,
) -> T:
    """Read a JSON file of format `known` or older as `kind`, whose fields `convert` gives."""
    try:
        fields = json.loads(path.read_bytes())
        check_format(fields["format"], known, path)
        return TypeAdapter(kind).validate_python(convert(fields))
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise damaged from error
