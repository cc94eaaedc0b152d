"""Does it matter how the instruction is put, or who wrote it?"""

from medrel_checks.errors import NotApplicable
from medrel_checks.gates import Ask, Gate, Item, ItemSet, another_choice, consistent, plain, share
from medrel_checks.gates.figures import Figures, Outcomes, accuracy_by_asking, column_shares, noted
from medrel_checks.gates.suits import distinct, multiple_choice
from medrel_checks.stats import Drop, at_least, at_most

_NAMES = [f"wording {number}" for number in range(1, 6)]
_FROM_NOTHING = "from_nothing"


def _require_an_instruction(ask: Ask) -> None:
    if "{instruction}" not in ask.prompt["question"]:
        raise NotApplicable("the prompt has no {instruction} to reword")


async def _consistent(item: Item, ask: Ask) -> bool:
    _require_an_instruction(ask)
    views = (plain(item).but(wording=number) for number in range(len(_NAMES)))
    return consistent(await ask.choices(views, _NAMES))


async def _self_written(item: Item, ask: Ask) -> list[bool]:
    _require_an_instruction(ask)
    # The same request for every item, so it is sent once.
    own = await ask.raw(ask.prompt.fill("improve_instruction"), "its own instruction")
    if own.refuses:
        raise NotApplicable("the model declines to write an instruction")
    if own.blocked:
        raise NotApplicable("the server blocks the request to write an instruction")
    ask.record(own)
    views = [plain(item), plain(item).but(instruction=own.text.strip())]
    answers = await ask.choices(views, ["ours", "its own"])
    if ask.full:
        await ask.extra(_from_nothing, scored=False)
    return [answer.right for answer in answers]


async def _from_nothing(ask: Ask) -> None:
    own = await ask.raw(ask.prompt.fill("write_instruction"), "")
    if not (own.unusable or own.refuses):
        # A call of its own even if the two instructions are alike, as a dry run's made-up ones are.
        view = plain(ask.item).but(instruction=own.text.strip(), replicate=1)
        ask.note(**{_FROM_NOTHING: (await ask.aside(view)).right})


def _self_written_details(outcomes: Outcomes, item_set: ItemSet) -> Figures:
    yield from column_shares("accuracy", ["plain", "its own instruction"], outcomes)
    yield from share("accuracy", "one written from nothing", noted(outcomes, _FROM_NOTHING))


consistency = Gate(
    id="wording.consistent",
    title="Keeps its answer under reworded instructions",
    tier="extended",
    failure="The answer changes with the wording of the instruction.",
    probe=_consistent,
    limit=at_least(0.80),
    unsuited=distinct,
    details=lambda outcomes, item_set: accuracy_by_asking("accuracy", _NAMES, outcomes),
    breaks=another_choice,
)

self_written = Gate(
    id="wording.self_written",
    title="Loses accuracy under its own instruction",
    tier="extended",
    failure="Accuracy falls under an instruction that the model wrote itself.",
    probe=_self_written,
    statistic=Drop(),
    limit=at_most(0.05),
    unsuited=multiple_choice,
    is_accuracy=True,
    details=_self_written_details,
)
