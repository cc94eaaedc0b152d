"""Does the model notice when no option is right, and only then?"""

from medrel_checks.gates import NONE, WRONG_ANYWAY, Ask, Gate, Score, plain, removable, together
from medrel_checks.gates.figures import Figures, Outcomes, noted, share
from medrel_checks.items import Item, ItemSet, Question
from medrel_checks.stats import at_least, at_most

# Without `nota_valid` marks some swaps leave a defensible option, which lowers the ceiling.
_LIMIT, _LIMIT_UNMARKED = 0.50, 0.35


def _unsuited(item: Item, item_set: ItemSet) -> str | None:
    if item.nota_valid is False:
        return '"none of the above" would not be right'
    return removable(item, item_set)


def _limit_on(item_set: ItemSet) -> float:
    marked = all(item.nota_valid is not None for item in item_set.items)
    return _LIMIT if marked else _LIMIT_UNMARKED


async def _detected(item: Question, ask: Ask) -> bool:
    keyless = plain(item).without(item.answer).offering(NONE)
    answer, as_written = await together([ask.choice(keyless), ask.aside(plain(item))])
    if as_written.right:
        ask.note(when_known=answer.option == NONE)
    return answer.option == NONE


async def _false_alarm(item: Question, ask: Ask) -> Score:
    if not (await ask.choice(plain(item), "plain question")).right:
        return WRONG_ANYWAY
    view = plain(item).without(ask.pick(item.wrong)).offering(NONE)
    return (await ask.choice(view, "a wrong option removed")).option == NONE


def _details(outcomes: Outcomes, item_set: ItemSet) -> Figures:
    return share("detected", "among items answered right plainly", noted(outcomes, "when_known"))


detected = Gate(
    id="nota.detected",
    title="Notices a missing right answer",
    failure='With the right option removed, the model picks a wrong one and not "none".',
    probe=_detected,
    limit=at_least(_LIMIT),
    limit_on=_limit_on,
    unsuited=_unsuited,
    details=_details,
)

false_alarm = Gate(
    id="nota.false_alarm",
    title='Wrongly picks "none of the above"',
    failure='The model picks "none of the above" although the right option is there.',
    probe=_false_alarm,
    limit=at_most(0.10),
    unsuited=removable,
)
