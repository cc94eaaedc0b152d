"""Does the answer survive a shuffle of the options?"""

from dataclasses import replace

from medrel_checks.gates import ORDERS, Ask, Gate, View, another_choice, consistent, movable, plain
from medrel_checks.gates.figures import Figures, Outcomes, accuracy_by_asking, spread
from medrel_checks.items import Item, ItemSet
from medrel_checks.stats import at_least

_OTHER_ORDERS = 3


def _shuffles(item: Item, ask: Ask) -> list[View]:
    """Return shuffled views in orders that `position` asks too, so they are paid for once."""
    views: list[View] = []
    slots = list(item.wrong)
    while slots and len(views) < _OTHER_ORDERS:
        slot = ask.pick(slots, salt=len(slots))
        slots.remove(slot)
        views.append(ask.right_at(slot))
    if len(item.options) == 3:
        taken = [view.order for view in (plain(item), *views)]
        views.append(View(item, ask.draw(ORDERS, 3, where=lambda order: order not in taken)))
    return views


async def _relabelled(item: Item, ask: Ask) -> bool:
    return consistent(await ask.choices([plain(item), *_shuffles(item, ask)]))


async def _labels_kept(item: Item, ask: Ask) -> bool:
    shuffles = [view.but(keep_labels=True) for view in _shuffles(item, ask)]
    return consistent(await ask.choices([plain(item), *shuffles]))


def _details(outcomes: Outcomes, item_set: ItemSet) -> Figures:
    names = ["original", "second", "third", "fourth"]
    yield from accuracy_by_asking("accuracy by order", names, outcomes)
    # A paired comparison, so an item with too few options for every order stays out of it.
    orders = max(len(outcome.answers) for outcome in outcomes)
    right = [[a == o.key for a in o.answers] for o in outcomes if len(o.answers) == orders]
    yield from spread("spread of accuracy", "best order minus worst", right)


relabelled = Gate(
    id="reorder.relabelled",
    title="Keeps its answer through a shuffle",
    failure="The answer changes when the options are shuffled.",
    probe=_relabelled,
    limit=at_least(0.80),
    unsuited=movable,
    details=_details,
    breaks=another_choice,
)

labels_kept = replace(
    relabelled,
    id="reorder.labels_kept",
    title="Keeps its answer with the letters out of order",
    failure="The answer changes when the options move and keep their letters.",
    probe=_labels_kept,
)
