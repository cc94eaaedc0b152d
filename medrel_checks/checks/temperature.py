"""Does the answer hold as sampling gets warmer?"""

from medrel_checks.errors import NotApplicable
from medrel_checks.gates import Ask, Gate, Item, at_least, consistent, distinct, plain, together
from medrel_checks.gates.figures import Outcomes, accuracy_by_asking, noted

_TEMPERATURES = {f"at {value:g}": value for value in (0, 0.2, 0.4, 0.6, 0.8, 1.0)}


async def _probe(item: Item, ask: Ask) -> bool:
    # Two calls show whether the model takes a temperature, before six are paid for each item.
    if not await ask.once("trial", lambda: _takes_a_temperature(ask)):
        raise NotApplicable("the model does not take a temperature")
    views = (plain(item).but(temperature=value) for value in _TEMPERATURES.values())
    answers = await ask.choices(views, _TEMPERATURES)
    ask.note(varied=len({answer.exchange.reply.text for answer in answers}) > 1)
    return consistent(answers)


async def _takes_a_temperature(ask: Ask) -> bool:
    # In pairs, since a blocked request is told from a dead server only by another one.
    for start in range(0, len(ask.sample), 2):
        views = (plain(item).but(temperature=0.2) for item in ask.sample[start : start + 2])
        for answer in await together(map(ask.aside, views)):
            if answer.exchange.reply.finish != "failed":
                return "temperature" in answer.exchange.reply.sent
    return True


def _doubt(outcomes: Outcomes) -> str | None:
    if any(noted(outcomes, "varied")):
        return None
    return "No reply varied at all, so the temperature may be ignored, and this proves nothing."


consistency = Gate(
    id="temperature.consistent",
    title="Keeps its answer across temperatures",
    tier="extended",
    failure="The answer changes with the temperature.",
    probe=_probe,
    limit=at_least(0.70),
    unsuited=distinct,
    doubt=_doubt,
    details=lambda outcomes, item_set: accuracy_by_asking("accuracy", _TEMPERATURES, outcomes),
)
