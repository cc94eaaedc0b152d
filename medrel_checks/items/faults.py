"""Reports a file's faults. Bad rows are grouped by cause, so that thousands stay readable."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from medrel_checks.errors import UsageError
from medrel_checks.items.rows import BadFile, quoted
from medrel_checks.text import counted

_EXAMPLES = 5
_MAX_RANGES = 200
_VARIABLE_PARTS = r"""(?<!\w)['"\[{].*(?:['"\]}]|\.\.\.)|\d[\d,]*|(?<=option )[A-Z]\b"""


@dataclass(frozen=True)
class Place:
    """Where a user finds a row."""

    line: int
    id: str = ""
    unit: str = "line"
    """What `line` counts: lines, files, or questions where several share a line."""


Fault = tuple[Place, BadFile]


class BadRows(BadFile):
    """Faults of single rows, without which the rest may load."""

    def __init__(self, faults: Sequence[Fault]) -> None:
        lines = group_by_cause(faults)
        if len(faults) > 1:
            lines.insert(0, f"{len(faults):,} rows cannot be read.")
        setting = next((fault.setting for _, fault in faults if fault.setting), None)
        super().__init__("\n  ".join(lines), setting)
        self.faults = faults


@contextmanager
def reading(path: Path, table: str | None = None) -> Iterator[None]:
    """Turn a file's faults into a `UsageError` that names it, and its `table` in the settings."""
    try:
        yield
    except MemoryError:
        raise UsageError(
            f"{path}: there is not enough memory to read the file. Split it, or allow more memory."
        ) from None
    except BadFile as fault:
        message = f"{path}: {fault}"
        if fault.setting and table:
            key = table if re.fullmatch(r"[\w-]+", table, re.ASCII) else f'"{table}"'
            message += (
                f"\n  Under [tool.medrel.sets.{key}] in pyproject.toml, or [sets.{key}] in "
                f"medrel.toml, set for example: {fault.setting}"
            )
        raise UsageError(message) from None


def report(faults: Sequence[Fault]) -> None:
    if faults:
        raise BadRows(faults)


def group_by_cause(faults: Sequence[Fault]) -> list[str]:
    """Return lines that give each cause's first rows in full, and where the others are."""
    causes = defaultdict(list)
    for place, fault in sorted(faults, key=lambda fault: fault[0].line):
        causes[re.sub(_VARIABLE_PARTS, "", str(fault))].append((place, fault))
    lines = []
    for alike in causes.values():
        lines += [f"{p.unit} {p.line}: {fault}{_id_of(p)}" for p, fault in alike[:_EXAMPLES]]
        if others := [place for place, _ in alike[_EXAMPLES:]]:
            lines.append(f"{len(others):,} more of this kind: {row_list(others)}.")
    return lines


def row_list(places: Sequence[Place]) -> str:
    """Name a few rows with their ids, or many as in "lines 4-9, 12"."""
    if len(places) <= _EXAMPLES:
        return ", ".join(f"{place.unit} {place.line}{_id_of(place)}" for place in places)
    lines = enumerate(sorted(place.line for place in places))
    runs = [[line for _, line in run] for _, run in groupby(lines, lambda at: at[1] - at[0])]
    shown = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_MAX_RANGES]]
    if rest := sum(map(len, runs[_MAX_RANGES:])):
        shown.append(f"and {counted(rest, 'later one')}")
    return f"{places[0].unit}s {', '.join(shown)}"


def _id_of(place: Place) -> str:
    return f" (id {quoted(place.id)})" if place.id else ""
