"""What a run was judged by, and a hash that tells whether two runs were judged alike."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from medrel_checks.items import ItemSet, digest
from medrel_checks.items.item import stored
from medrel_checks.run.plan import Plan
from medrel_checks.run.results import Results


def criteria(plan: Plan, results: Results, sets: Mapping[str, ItemSet]) -> dict[str, Any]:
    """Return what the run was judged by, none of which depends on the model, replies or paths."""
    settings, rulings, gates = plan.settings, plan.rulings, results.gates
    prompts: dict[str, set[tuple[str, str]]] = {}
    for header in (snapshot.header for snapshot in results.snapshots):
        prompts.setdefault(header.prompt, set()).update(header.templates.items())
    return {
        "limits": {f"{result.id}@{result.items}": result.limit.value for result in gates},
        "waivers": {result.id: result.waiver for result in gates if result.waiver},
        "strict": settings.strict,
        "max_items": settings.max_items,
        "shots": settings.shots,
        "ask_again": settings.ask_again,
        "advise_within": settings.advise_within,
        "judge": plan.judge_name if gates else None,
        "items": {name: _hash_items(item_set) for name, item_set in sets.items()},
        "prompts": {name: digest(sorted(entries)) for name, entries in prompts.items()},
        **({"rulings": digest(sorted(rulings.lines))} if rulings.all else {}),
    }


def _hash_items(item_set: ItemSet) -> str:
    """Hash the items whole. The set's own hash omits topics and must_pass, which sway verdicts."""
    return digest(sorted(json.dumps(stored(item), sort_keys=True) for item in item_set.items))


def hash_criteria(judged_by: Mapping[str, Any]) -> str:
    text = json.dumps(judged_by, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()
