"""Answers recorded elsewhere, turned into runs that diff and compare like any other.

A table is read by `table`. Another tool's logs go from `find` through `lm_eval` or `inspect_ai`
to `matching` and `scoring`. Both ways end in `runs`.
"""

from collections.abc import Iterator
from pathlib import Path

from medrel_checks.errors import UsageError
from medrel_checks.gates import ItemSet
from medrel_checks.run.imported.find import read_logs
from medrel_checks.run.imported.runs import PROMPT, Answers, Imported, as_run
from medrel_checks.run.imported.scoring import LogOptions, answers_in
from medrel_checks.run.imported.table import read_answers
from medrel_checks.run.settings import Settings

__all__ = ["PROMPT", "Imported", "LogOptions", "as_runs", "read_answers"]


def as_runs(
    path: Path, item_set: ItemSet, settings: Settings, options: LogOptions | None = None
) -> Iterator[Imported]:
    options = options or LogOptions()
    if logs := read_logs(path):
        found = answers_in(logs, item_set, options)
    else:
        tabled = read_answers(path, item_set).items()
        if options != LogOptions():
            raise UsageError(
                f"--name, --task, --scorer and --reread are for logs, and {path} is a table."
            )
        found = [Answers(name, tuple(by_id.values()), path.name) for name, by_id in tabled]
    for answers in found:
        yield as_run(answers, item_set, settings)
