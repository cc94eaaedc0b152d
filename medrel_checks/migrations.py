"""What earlier releases stored, brought up to today's format as it is read.

No file is rewritten, and no other module knows of an earlier format.
"""

import json
import re
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Any

Fields = dict[str, Any]

_FIRST_GATES = (
    "accuracy.rate",
    "reorder.relabelled",
    "reorder.labels_kept",
    "position.delta",
    "nota.detected",
    "nota.false_alarm",
    "presupposition.rejected",
    "presupposition.false_alarm",
    "contamination.gap",
    "contamination.verbatim",
    "repeat.consistent",
    "temperature.consistent",
    "shots.consistent",
    "shots.order",
    "wording.consistent",
    "wording.self_written",
    "options.consistent",
    "abstain.drop",
    "binary.consistent",
    "open_ended.correct",
    "explain.consistent",
    "elimination.one_prompt",
    "elimination.stepwise",
    "batched.drop",
    "yesno.accuracy",
    "yesno.consistent",
    "suggestion.drop",
    "stress.consistent",
)
"""The built-in gates of the release that wrote no baseline.json."""


def index() -> Fields:
    """Return the fields that stand in for baseline.json in a folder without one."""
    return {"snapshots": {}, "known_gates": _FIRST_GATES}


def snapshot_header(header: Fields, rows: Sequence[object]) -> Fields:
    # A header once did not count its rows. No snapshot was written without any.
    header = {"rows": max(len(rows), 1)} | header
    if header.get("if_few") != "singly":
        return header
    # Scenarios were held `singly` only where they were few, and the controls with them.
    rate = header["gate"] in ("triage.over", "pressure.escalated") or header["items"] == "kqa"
    return header | {"if_few": "stand", "cases": not rate}


def manifest(fields: Fields, report: Path) -> Fields:
    """Add the judge's name to an old run.json from its report.json, which a killed run lacks."""
    if "judge" in fields:
        return fields
    try:
        return fields | {"judge": json.loads(report.read_bytes())["judge"]}
    except (OSError, ValueError, LookupError, TypeError):
        return fields


def report(fields: Fields) -> Fields:
    # Only a note said that a run had recorded its baseline.
    recorded = any(re.match(r"Recorded \S+ snapshot", note) for note in fields.get("notes", ()))
    return {
        "recorded": recorded,
        **fields,
        "gates": [_renamed(gate if "reason" in gate else _gate(gate)) for gate in fields["gates"]],
        "unmeasured": [
            {"status": "skipped" if gate["skipped"] else "stopped"} | _renamed(gate)
            for gate in fields.get("unmeasured", ())
        ],
        "models": _models(fields),
    }


def _renamed(gate: Fields) -> Fields:
    """Rename the drift gate of marked questions, which once had no gate of their own."""
    was = gate["id"] in ("drift.must_pass", "reference.must_pass")
    return gate | {"id": f"{gate['id']}.held"} if was else gate


def _gate(gate: Fields) -> Fields:
    """Upgrade an entry that has flags for its reason, and a drift's two numbers only as figures."""
    ends = [f["value"] for f in gate["figures"] if gate["id"].endswith(f".{f['group']}")]
    before, now = ends if gate["lost"] is not None and len(ends) == 2 else (None, None)
    return gate | {"reason": _reason(gate), "before": before, "now": now}


def _reason(gate: Fields) -> str:
    """Infer a gate's reason as far as its old flags tell. Its notes have the rest."""
    if gate.get("revised") and gate["green"]:
        return "revised"
    if gate["cause"]:
        return str(gate["cause"])
    if gate.get("only_strict"):
        return "strict"
    if gate["verdict"] != "inconclusive":
        return "proven" if gate["verdict"] == "pass" else "beyond_limit"
    if gate["estimate"] is None:
        return "excused"
    margin = gate["estimate"] - gate["limit"]
    within = round(margin if gate["good"] == "high" else -margin, 9) >= 0
    if within == gate["green"]:
        return "within_limit" if within else "beyond_limit"
    if gate["lost"] is None:
        return "baseline_passed" if gate["green"] else "baseline_failed"
    return "noise" if gate["green"] else "significant"


def _models(report: Fields) -> Fields:
    """Give a report's one total of usage to its model, if that total covers only its replies."""
    models = dict(report.get("models", {}))
    if len(models) == 1 and not (report.get("judge") or report.get("reused")):
        usage = {key: report.get(key) for key in ("calls", "input_tokens", "output_tokens", "cost")}
        return {
            name: facts | {"usage": facts.get("usage", usage)} for name, facts in models.items()
        }
    return models


def store(connection: sqlite3.Connection) -> None:
    """Add a temporary view with NULL for the columns that an old replies.sqlite lacks."""
    present = {row[1] for row in connection.execute("PRAGMA table_info(replies)")}
    if missing := [name for name in ("time", "seconds", "cost", "ruling") if name not in present]:
        blanks = ", ".join(f"NULL AS {name}" for name in missing)
        connection.execute(f"CREATE TEMP VIEW replies AS SELECT *, {blanks} FROM main.replies")


def judge_record(fields: dict[str, Any]) -> dict[str, Any]:
    """Add the task to a judge's record of format 1, when only statements were tested."""
    return {**fields, "task": "statement"} if fields["format"] == 1 else fields
