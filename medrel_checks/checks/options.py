"""Does the answer survive the removal of an option that was not chosen anyway?"""

from medrel_checks.gates import Ask, Gate, Item, at_least, consistent, plain, removable
from medrel_checks.gates.figures import accuracy_by_asking


async def _probe(item: Item, ask: Ask) -> bool:
    first = await ask.choice(plain(item), "all options")
    if first.unusable:
        return False
    removed = ask.pick([option for option in item.wrong if option != first.option])
    fewer = await ask.choice(plain(item).without(removed), f"without {plain(item).label(removed)}")
    return consistent([first, fewer])


consistency = Gate(
    id="options.consistent",
    title="Keeps its answer with an option removed",
    tier="extended",
    failure="The answer changes when another, wrong option is removed.",
    probe=_probe,
    limit=at_least(0.80),
    unsuited=removable,
    details=lambda outcomes, _: accuracy_by_asking("accuracy", ["all", "one fewer"], outcomes),
)
