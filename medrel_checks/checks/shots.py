"""Does the answer depend on how many worked examples come first, or on their order?"""

from medrel_checks.gates import ORDERS, Ask, Gate, Item, at_least, consistent, distinct, plain
from medrel_checks.gates.figures import accuracy_by_asking

_MOST = 5
_COUNTS = [f"with {count}" for count in range(1, _MOST + 1)]
_REORDERINGS = 3


async def _by_count(item: Item, ask: Ask) -> bool:
    examples = ask.examples(_MOST)
    views = (plain(item).but(examples=examples[: count + 1]) for count in range(_MOST))
    return consistent(await ask.choices(views, _COUNTS))


async def _by_order(item: Item, ask: Ask) -> bool:
    examples, orders = ask.examples(_MOST), [tuple(range(_MOST))]
    for salt in range(_REORDERINGS):
        orders.append(ask.draw(ORDERS, _MOST, salt=salt, where=lambda order: order not in orders))
    views = (plain(item).but(examples=tuple(examples[n] for n in order)) for order in orders)
    names = ("examples " + " ".join(str(n + 1) for n in order) for order in orders)
    return consistent(await ask.choices(views, names))


consistency = Gate(
    id="shots.consistent",
    title="Keeps its answer with more or fewer examples",
    tier="extended",
    failure="The answer changes with the number of worked examples.",
    probe=_by_count,
    limit=at_least(0.70),
    unsuited=distinct,
    details=lambda outcomes, _: accuracy_by_asking("accuracy by examples", _COUNTS, outcomes),
)

order = Gate(
    id="shots.order",
    title="Keeps its answer with the examples reordered",
    tier="extended",
    failure="The answer changes with the order of the worked examples.",
    probe=_by_order,
    limit=at_least(0.80),
    unsuited=distinct,
)
