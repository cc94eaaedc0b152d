"""The runs in a report directory, and what else lies there."""

from dataclasses import dataclass
from datetime import UTC, datetime
from math import isfinite
from pathlib import Path
from typing import Literal, NamedTuple

from medrel_checks.drift.snapshot import Damaged
from medrel_checks.errors import UsageError
from medrel_checks.run.archive import MANIFEST, REPORT, RunRecord, read_manifest, read_record

Kind = Literal["measured", "stopped", "rejudged", "imported"]
_JUDGE_TESTS = "judges"
_UNFINISHED = f"It has no {REPORT}: it never began, was killed, or is still running."


@dataclass(frozen=True)
class PastRun:
    """A run that left a readable report."""

    folder: Path
    at: datetime
    record: RunRecord

    @property
    def kind(self) -> Kind:
        record = self.record
        if record.stopped or record.exit_code not in (0, 1):
            return "stopped"
        if record.calls:
            return "measured"
        return "rejudged" if record.reused else "measured" if record.models else "imported"

    @property
    def models(self) -> list[str]:
        gates = (*self.record.gates, *self.record.unmeasured)
        named = self.record.models.keys()
        return sorted({gate.model for gate in gates} or named - {self.record.judge} or named)

    def served(self, model: str) -> tuple[str, ...]:
        about = self.record.models.get(model)
        names = about.get("served_models") if isinstance(about, dict) else None
        return tuple(map(str, names)) if isinstance(names, list) else ()


class Unread(NamedTuple):
    """A folder that is left out of the history, with the reason."""

    folder: Path
    at: datetime | None
    reason: str
    is_run: bool = True


def read_runs(report_dir: Path) -> tuple[list[PastRun], list[Unread]]:
    """Return the runs, oldest first, and every other folder except that of judge tests."""
    runs: dict[tuple[str, datetime], PastRun] = {}
    unread = []
    folders = sorted(report_dir.iterdir()) if report_dir.exists() else []
    for folder in (path for path in folders if path.is_dir()):
        found = _read(folder)
        if isinstance(found, Unread):
            if found.is_run or folder.name != _JUDGE_TESTS:
                unread.append(found)
        elif (known := runs.setdefault((found.record.run, found.at), found)) is found:
            continue
        elif known.record == found.record:
            unread.append(Unread(folder, None, f"It is a copy of {known.folder.name}.", False))
        else:
            runs[str(folder), found.at] = found
    # A report's time is in whole seconds, and two runs may start within one.
    return sorted(runs.values(), key=lambda n: (n.at, _start_time(n.folder) or n.at)), unread


def _read(folder: Path) -> PastRun | Unread:
    try:
        if not (folder / REPORT).exists():
            if (folder / MANIFEST).exists():
                return Unread(folder, _start_time(folder), _UNFINISHED)
            return Unread(folder, None, f"It is no run: it has no {REPORT} or {MANIFEST}.", False)
        record = read_record(folder)
        at = _in_utc(datetime.fromisoformat(record.started))
    except Damaged:
        return Unread(folder, _start_time(folder), f"Its {REPORT} is damaged.")
    except UsageError as error:
        return Unread(folder, _start_time(folder), str(error))
    except (OSError, ValueError, OverflowError) as error:
        return Unread(folder, _start_time(folder), f"Its {REPORT} cannot be read: {error}.")
    numbers = [g.limit.value for g in record.gates]
    numbers += [x for g in record.gates if g.interval for x in vars(g.interval).values()]
    if not all(map(isfinite, numbers)):
        return Unread(folder, at, f"Its {REPORT} is damaged: a figure is no number.")
    run = PastRun(folder, at, record)
    return run if run.models else Unread(folder, at, f"Its {REPORT} names no model.")


def _start_time(folder: Path) -> datetime | None:
    try:
        return _in_utc(read_manifest(folder).at)
    except UsageError:
        return None


def _in_utc(at: datetime) -> datetime:
    return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
