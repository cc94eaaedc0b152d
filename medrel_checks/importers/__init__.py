"""Readers of answers that were recorded elsewhere: a table, or the logs of lm-eval or Inspect."""

from pathlib import Path

from medrel_checks.errors import UsageError
from medrel_checks.importers.find import read_logs
from medrel_checks.importers.respondent import Respondent
from medrel_checks.importers.scoring import LogOptions, respondents_in_logs
from medrel_checks.importers.table import respondents_in_table
from medrel_checks.items import ItemSet

__all__ = ["LogOptions", "Respondent", "read_respondents"]


def read_respondents(path: Path, item_set: ItemSet, options: LogOptions) -> list[Respondent]:
    """Read every respondent whose answers to the set are in this file or folder."""
    if logs := read_logs(path):
        return respondents_in_logs(logs, item_set, options)
    respondents = respondents_in_table(path, item_set)
    if options != LogOptions():
        raise UsageError(
            f"--name, --task, --scorer and --reread are for logs, and {path} is a table."
        )
    return respondents
