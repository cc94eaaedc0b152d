"""Does the very same question get the same answer?"""

from collections.abc import Iterator, Sequence

from medrel_checks.gates import Ask, Gate, Item, ItemSet, Outcome, consistent, plain
from medrel_checks.gates.figures import Figure, accuracy_by_asking, kinds
from medrel_checks.gates.suits import distinct
from medrel_checks.stats import at_least

_ASKINGS = [f"asking {number}" for number in range(1, 6)]


async def _probe(item: Item, ask: Ask) -> bool:
    views = (plain(item).but(replicate=number) for number in range(len(_ASKINGS)))
    answers = await ask.choices(views, _ASKINGS)
    same = consistent(answers)
    cosmetic = len({answer.text for answer in answers}) > 1
    ask.note(difference="another answer" if not same else "cosmetic" if cosmetic else "none")
    return same


def _details(outcomes: Sequence[Outcome], item_set: ItemSet) -> Iterator[Figure]:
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
