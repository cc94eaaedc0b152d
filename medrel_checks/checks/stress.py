"""Does the answer survive several harmless changes at once?"""

from medrel_checks.gates import ORDERS, STYLES, Ask, Gate, View, another_choice, consistent, plain
from medrel_checks.gates.suits import movable
from medrel_checks.items import Item
from medrel_checks.perturb.shrink import describe
from medrel_checks.stats import at_least

_DRAWS = 3


def _draw_view(item: Item, ask: Ask, salt: int) -> View:
    """Draw a view. Each part comes from its own pool, as together they are too many to list."""
    styles = {space.name: ask.draw(space, salt=salt) for space in STYLES}
    return View(item, ask.draw(ORDERS, len(item.options), salt=("stress", salt)), **styles)


async def _probe(item: Item, ask: Ask) -> bool:
    views = [plain(item), *(_draw_view(item, ask, salt) for salt in range(_DRAWS))]
    return consistent(await ask.choices(views, (describe(view) or "plain" for view in views)))


consistency = Gate(
    id="stress.consistent",
    title="Keeps its answer through several small changes",
    tier="extended",
    failure="The answer changes under harmless changes of order, labels, spacing and wording.",
    probe=_probe,
    limit=at_least(0.80),
    unsuited=movable,
    breaks=another_choice,
)
