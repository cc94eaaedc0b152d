"""`medrel import ANSWERS --items SET`, for a table or another tool's logs."""

from argparse import Namespace
from collections import Counter
from pathlib import Path

from medrel_checks.errors import UsageError
from medrel_checks.files import file_name, relative
from medrel_checks.importers import LogOptions
from medrel_checks.report import words
from medrel_checks.report.files import write_files
from medrel_checks.run.archive import read_archive, write_archive
from medrel_checks.run.imported import Imported, as_runs
from medrel_checks.run.settings import load_settings
from medrel_checks.text import counted, printable


def run(options: Namespace) -> int:
    settings = load_settings({"report_dir": options.report_dir})
    item_set = settings.load_items(options.items)
    chosen = LogOptions(options.name, tuple(options.task or ()), options.scorer, options.reread)
    found = as_runs(Path(options.answers), item_set, settings, chosen)
    runs = {Path(settings.report_dir) / file_name(each.report.run): each for each in found}
    for name, times in Counter(file_name(each.report.run).casefold() for each in found).items():
        if times > 1:
            raise UsageError(f"Two respondents are both {name!r} but for letter case: rename one.")
    for folder, imported in runs.items():
        if folder.exists() and not _has_same_answers(folder, imported):
            raise UsageError(
                f"Nothing was imported: {folder} exists and holds something else. "
                "Remove it, rename the respondent (for a log, with --name), "
                "or choose another --report-dir."
            )
    for folder, imported in runs.items():
        answered = imported.snapshot.by_hash()
        items = [item for item in item_set.items if item.hash in answered]
        archive = write_archive(
            folder, [imported.snapshot], {item_set.name: items}, settings.slices
        )
        write_files(imported.report, archive)
        (gate,) = imported.report.gates
        figures = f"right {words.estimate(gate)} of {counted(gate.n, 'item')}"
        unusable = "".join(
            f", {number:,} {kind}" for kind, number in gate.sample.unusable_kinds.items()
        )
        print(printable(f"{relative(folder)}: {figures}{unusable}"))
        if imported.report.stopped:
            print(f"  NOT FINISHED, so it cannot pass a diff. {imported.report.stopped}")
        for note in imported.report.notes[1:]:  # The first only names the file.
            print(printable(f"  {note}"))
    return 0


def _has_same_answers(folder: Path, imported: Imported) -> bool:
    """Whether the folder has just these answers, so that importing them again loses nothing."""
    found, same = read_archive(folder), [imported.snapshot.by_hash()]
    return found is not None and [snapshot.by_hash() for snapshot in found.snapshots] == same
