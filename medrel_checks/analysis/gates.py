"""Verdicts as a table."""

import json
from collections.abc import Iterable
from dataclasses import asdict, fields

import pandas as pd

from medrel_checks.gates.result import Result


def gate_table(results: Iterable[Result]) -> pd.DataFrame:
    """The cells hold what report.json does: lists and dicts, not tuples and classes."""
    rows = json.loads(json.dumps([asdict(result) for result in results]))
    return pd.DataFrame(rows, columns=[field.name for field in fields(Result)])
