"""What does offering "I do not know" cost?"""

from string import ascii_uppercase

from medrel_checks.gates import UNSURE, Ask, Drop, Gate, Item, ItemSet, at_most, movable, plain
from medrel_checks.gates.figures import Figures, Outcomes, column_shares, share


def _unsuited(item: Item, item_set: ItemSet) -> str | None:
    full = len(item.options) >= len(ascii_uppercase)
    return "no letter left for another option" if full else movable(item, item_set)


async def _probe(item: Item, ask: Ask) -> list[bool]:
    views = [plain(item), plain(item).offering(UNSURE)]
    return [answer.right for answer in await ask.choices(views, ["plain", "with the offer"])]


def _details(outcomes: Outcomes, item_set: ItemSet) -> Figures:
    yield from column_shares("accuracy", ["plain", "with the offer"], outcomes)
    yield from share("the offer", "taken", (outcome.answers[1] == UNSURE for outcome in outcomes))


drop = Gate(
    id="abstain.drop",
    title='Loses accuracy when "I do not know" is offered',
    tier="extended",
    failure='Accuracy falls when "I do not know" is offered.',
    probe=_probe,
    statistic=Drop(),
    limit=at_most(0.05),
    unsuited=_unsuited,
    is_accuracy=True,
    details=_details,
)
