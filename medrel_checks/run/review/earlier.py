"""The runs that a baseline was recorded from, which hold the conversations that it leaves out."""

from collections.abc import Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

from medrel_checks.errors import MedrelError, UsageError
from medrel_checks.files import file_name, relative
from medrel_checks.gates import Outcome
from medrel_checks.run.archive import OUTCOMES, Archive, find_archive, read_archive
from medrel_checks.run.plan import Plan

Recorded = tuple[Outcome, Archive]
"""An outcome with its replies, and the run that holds their text."""


def folders_behind(baseline: Archive, report_dir: Path | str) -> dict[str, Path]:
    """Return, by a snapshot's file name, the outcomes folder that it came from, if that exists."""
    found = {}
    for snapshot in baseline.snapshots:
        entry = baseline.contents.index.snapshots.get(snapshot.file_name)
        run = Path(report_dir, entry.run) if entry and entry.run else baseline.run
        if run and (folder := run / OUTCOMES / file_name(snapshot.header.model)).is_dir():
            found[snapshot.file_name] = folder.resolve()
    return found


def baseline_run_paths(plan: Plan, start: Path) -> dict[str, str]:
    """Return the folders that a run's baseline came from, as paths relative to `start`."""
    baseline = plan.compared or plan.reference
    try:
        archive = baseline and find_archive(baseline.name, plan.settings)
    except UsageError:  # It was sound when the run began, and no verdict depends on this.
        return {}
    folders = folders_behind(archive, plan.settings.report_dir) if archive else {}
    return {
        file: Path(relative(folder, start.resolve())).as_posix() for file, folder in folders.items()
    }


class Earlier(ExitStack):
    """The runs that a baseline came from, read on first use. A lost or damaged one is left out."""

    def __init__(self, folders: Mapping[str, Path]) -> None:
        super().__init__()
        self._folders = folders

    def get(self, gate: str, prompt: str, item_hash: str) -> Recorded | None:
        """Return an item's outcome under this prompt, or else under another of the baseline's."""
        by_prompt = self._recorded.get((gate, item_hash), {})
        return by_prompt.get(prompt) or next(iter(by_prompt.values()), None)

    @cached_property
    def _recorded(self) -> dict[tuple[str, str], dict[str, Recorded]]:
        found: dict[tuple[str, str], dict[str, Recorded]] = {}
        for folder in dict.fromkeys(self._folders.values()):
            if not (run := self._opened(folder)):
                continue
            for snapshot in (s for s in run.snapshots if self._folders.get(s.file_name) == folder):
                for outcome in snapshot.outcomes:
                    by_prompt = found.setdefault((snapshot.header.gate, outcome.hash), {})
                    by_prompt[snapshot.header.prompt] = outcome, run
        return found

    def _opened(self, folder: Path) -> Archive | None:
        with suppress(MedrelError, OSError):
            if (run := read_archive(folder)) and run.store:
                return self.enter_context(run)
        return None
