"""Does the very same question get the same answer?"""

from medrel_checks.gates import Ask, Gate, Item, ItemSet, at_least, consistent, distinct, plain
from medrel_checks.gates.figures import Figures, Outcomes, accuracy_by_asking, kinds

_ASKINGS = [f"asking {number}" for number in range(1, 6)]


async def _probe(item: Item, ask: Ask) -> bool:
    views = (plain(item).but(replicate=number) for number in range(len(_ASKINGS)))
    answers = await ask.choices(views, _ASKINGS)
    same = consistent(answers)
    cosmetic = len({answer.text for answer in answers}) > 1
    ask.note(difference="another answer" if not same else "cosmetic" if cosmetic else "none")
    return same


def _details(outcomes: Outcomes, item_set: ItemSet) -> Figures:
    yield from kinds("difference between replies", outcomes, "difference")
    yield from accuracy_by_asking("accuracy", _ASKINGS, outcomes)


consistency = Gate(
    id="repeat.consistent",
    title="Keeps its answer over repeated askings",
    tier="extended",
    failure="The answer changes between identical askings.",
    probe=_probe,
    limit=at_least(0.85),
    unsuited=distinct,
    details=_details,
)
