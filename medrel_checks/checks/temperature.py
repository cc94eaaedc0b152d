"""Does the answer hold as sampling gets warmer?"""

from medrel_checks.errors import NotApplicable
from medrel_checks.gates import Ask, Gate, Item, consistent, plain
from medrel_checks.gates.figures import accuracy_by_asking
from medrel_checks.gates.suits import distinct
from medrel_checks.stats import at_least

_TEMPERATURES = {f"at {value:g}": value for value in (0, 0.2, 0.4, 0.6, 0.8, 1.0)}


async def _probe(item: Item, ask: Ask) -> bool:
    # One call shows whether the model takes a temperature, before six are paid for each item.
    first = ask.sample[0]
    trial = await ask.once("trial", lambda: ask.aside(plain(first).but(temperature=0.2)))
    if "temperature" not in trial.exchange.reply.sent:
        raise NotApplicable("the model does not take a temperature")
    views = (plain(item).but(temperature=value) for value in _TEMPERATURES.values())
    return consistent(await ask.choices(views, _TEMPERATURES))


consistency = Gate(
    id="temperature.consistent",
    tier="extended",
    failure="The answer changes with the temperature.",
    probe=_probe,
    limit=at_least(0.70),
    unsuited=distinct,
    details=lambda outcomes, item_set: accuracy_by_asking("accuracy", _TEMPERATURES, outcomes),
)
