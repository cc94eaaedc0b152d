"""Finding a project's settings file. Every pytest run imports this: keep it light."""

import re
from pathlib import Path

_TABLE = re.compile(rb"^\s*(\[\s*tool\s*\.\s*medrel\s*[].]|tool\.medrel\.)", re.MULTILINE)


def find_settings(start: Path) -> Path | None:
    """Find the nearest medrel.toml, or pyproject.toml with `[tool.medrel]`, from `start` up."""
    for folder in (start, *start.parents):
        own, shared = folder / "medrel.toml", folder / "pyproject.toml"
        try:
            if own.is_file():
                return own
            if shared.is_file() and _TABLE.search(shared.read_bytes()):
                return shared
        except OSError:
            continue
    return None
