"""A gate's entry in report.json, in --json and in `Report.gates`, on which scripts rely."""

import json
from dataclasses import asdict
from typing import Any

from medrel_checks.gates.ids import parse_id
from medrel_checks.gates.result import Result, Unmeasured, status_of

FIELDS = (
    *("id", "model", "items", "prompt", "title", "status", "reason", "verdict", "green", "waiver"),
    *("estimate", "low", "high", "limit", "good", "statistic", "n", "more_items"),
    *("failure", "cause", "only_strict", "revised", "figures", "notes", "failing", "example"),
    "misses",
    *("asked", "left_out", "unusable", "unusable_kinds", "asked_again", "blocked"),
    *("lost", "gained", "changed", "p", "before", "now", "slices", "answered_before"),
)


def to_json(gate: Result | Unmeasured) -> dict[str, Any]:
    """Return the gate as plain JSON data."""
    if isinstance(gate, Unmeasured):
        return gate.names | {"status": gate.status, "reason": gate.reason, "skipped": gate.skipped}
    change = gate.comparison
    unpaired: dict[str, object] = {"slices": [], "answered_before": {}}
    flat = {
        **vars(gate),
        **gate.names,
        **vars(gate.sample),
        **(vars(gate.interval) if gate.interval else {"n": 0}),
        **(vars(change) | {"p": change.p_value} if change else unpaired),
        "limit": gate.limit.value,
        "good": gate.limit.good,
        "green": gate.green,
        "cause": gate.cause,
        "only_strict": gate.reason == "strict",
        "revised": gate.reason == "revised",
    }
    return dict(json.loads(json.dumps({name: flat.get(name) for name in FIELDS}, default=asdict)))


def result_fields(entry: dict[str, Any]) -> dict[str, Any]:
    """Turn an entry into the fields of a `Result`. Each part takes the keys that it knows."""
    return {
        **entry,
        **vars(parse_id(entry["id"])),
        "status": status_of(entry["green"], entry["waiver"]),
        "interval": None if entry["estimate"] is None else entry,
        "limit": {"value": entry["limit"], "good": entry["good"]},
        "sample": entry,
        "comparison": None if entry["lost"] is None else entry | {"p_value": entry["p"]},
    }


def unmeasured_fields(entry: dict[str, Any]) -> dict[str, Any]:
    return entry | vars(parse_id(entry["id"]))
