"""Finding the logs in a file or folder. A file's content decides, since endings often mislead."""

import re
import zipfile
from pathlib import Path

from medrel_checks.errors import UsageError
from medrel_checks.importers import inspect_ai, lm_eval
from medrel_checks.importers.log import Log, in_file, json_values, read_text
from medrel_checks.items.rows import BadFile

_OBJECTS = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_INSPECT = re.compile(r'"eval"\s*:\s*\{')
_LISTINGS = ("logs.json", "listing.json")
"""Inspect writes these beside its logs, with a copy of each one's header."""


def read_logs(path: Path) -> list[Log]:
    """Read the logs in a file or folder; none for a file that may be a table."""
    if not path.is_dir():
        return _read_file(path)
    files = sorted(file for file in path.rglob("*") if file.is_file() and _is_log(file))
    if not files:
        raise UsageError(
            f"{path} holds no log: no samples_*.jsonl of lm-eval, which it writes only with "
            "--log_samples, and no .eval or .json of Inspect."
        )
    logs = []
    for file in files:
        if not (found := _read_file(file)):
            raise UsageError(f"{file} is empty or damaged: it holds no sample.")
        logs += found
    return logs


def _is_log(path: Path) -> bool:
    if path.name.startswith(".") or path.name in _LISTINGS:
        return False
    if path.suffix == ".json":
        with in_file(path):
            return bool(_INSPECT.search(read_text(path)))
    return path.suffix == ".eval" or path.match("samples_*.jsonl")


def _read_file(path: Path) -> list[Log]:
    with in_file(path):
        if zipfile.is_zipfile(path):
            return inspect_ai.read_zipped(path)
        if path.suffix == ".eval" and path.is_file():
            raise BadFile("not a whole zip file, so it is damaged or still being written.")
        text = read_text(path)
        if not _OBJECTS.match(text):
            return []
        values = list(json_values(text))
        if isinstance(values[0][1], list) and len(values) == 1:
            rows = [(f"sample {n}", row) for n, row in enumerate(values[0][1], 1)]
        else:
            rows = [(f"line {line}", row) for line, row in values]
        first = rows[0][1]
        names = first.keys() if isinstance(first, dict) else set()
        if names & {"doc_id", "doc", "filtered_resps"}:
            return [lm_eval.read_samples(path, rows)]
        if "eval" in names and len(rows) == 1:
            return [inspect_ai.read_json(path, first)]
        if {"results", "configs"} <= names:
            return [log for file in lm_eval.sample_files(path) for log in _read_file(file)]
        raise BadFile(
            "this JSON is neither lm-eval's samples nor one log of Inspect. Other answers go "
            "in a table with the columns respondent, item and answer."
        )
