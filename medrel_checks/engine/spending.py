"""What the replies that a run used took in tokens, dollars and seconds, model by model."""

from statistics import quantiles
from typing import Any

from medrel_checks.engine.store import Store
from medrel_checks.models import ModelSpec, price_of

_USED = """
SELECT json_extract(reply, '$[2]'), json_extract(reply, '$[3]'), cost, seconds FROM replies
WHERE state != 'adopted' AND model = ? AND (ruling IS 1) IN (?, ?)
"""


def spending(store: Store, spec: ModelSpec, *, rulings: bool | None = None) -> dict[str, Any]:
    """Return `usage` and `latency` for report.json. Reused replies count as when obtained.

    For a model that is its own judge, `rulings` picks those or the other replies.
    """
    store.flush()
    rows = store.database.read(_USED, spec.name, rulings is True, rulings is not False)
    costs = [cost for _, _, cost, _ in rows if cost is not None]
    # Reused from a run that recorded no price.
    unpriced = [tokens for *tokens, cost, _ in rows if cost is None]
    if any(map(any, unpriced)) and (price := price_of(spec)):
        costs += [price.cost(*tokens) for tokens in unpriced]
    usage = {
        "calls": len(rows),
        "input_tokens": sum(row[0] for row in rows),
        "output_tokens": sum(row[1] for row in rows),
        "cost": sum(costs) if costs else None,
    }
    if not (latencies := [seconds for *_, seconds in rows if seconds is not None]):
        return {"usage": usage}
    cuts = quantiles(latencies, n=100, method="inclusive") if latencies[1:] else latencies * 99
    median, p95 = round(cuts[49], 4), round(cuts[94], 4)
    return {"usage": usage, "latency": {"median": median, "p95": p95, "n": len(latencies)}}
