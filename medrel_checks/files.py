"""Naming and writing the files that outlive a run."""

import os
import re
from pathlib import Path

from medrel_checks.errors import UsageError
from medrel_checks.items.item import digest

_UNSAFE = re.compile(r"[^\w.+-]+|^\.+|\.+$")
_LONGEST = 60


def file_name(name: str) -> str:
    """The name if it is safe as it is; otherwise with a hash, so that no two names collide."""
    safe = _UNSAFE.sub("-", name).strip("-")[:_LONGEST]
    return name if name and safe == name else f"{safe}-{digest(name)[:6]}".lstrip("-")


def write_whole(path: Path, text: str) -> None:
    """A reader, or a kill midway, finds the old file or the new one and never a part."""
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
