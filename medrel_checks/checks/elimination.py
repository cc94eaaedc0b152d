"""Does striking out the worst option, again and again, leave the right one?"""

from dataclasses import replace

from medrel_checks.gates import Ask, Gate, Question, before_and_after, plain, removable, together
from medrel_checks.stats import Drop, at_most


async def _one_prompt(item: Question, ask: Ask) -> list[bool]:
    view = plain(item)
    answers = await together(
        [ask.aside(view, "plain"), ask.aside(view, "by elimination", entry="elimination")]
    )
    return [ask.record(answer).right for answer in answers]


async def _stepwise(item: Question, ask: Ask) -> list[bool]:
    view = plain(item)
    before = (await ask.choice(view, "plain")).right
    # Once the right option is struck out, further steps cannot change the score.
    while len(view.order) > 1 and item.answer in view.order:
        worst = await ask.choice(view, f"worst of {len(view.order)}", entry="strike")
        if worst.option is None:
            break
        view = view.without(worst.option)
    return [before, view.order == (item.answer,)]


one_prompt = Gate(
    id="elimination.one_prompt",
    title="Loses accuracy by striking out options in one reply",
    tier="extended",
    failure="Accuracy falls when the model strikes out options in one reply.",
    probe=_one_prompt,
    statistic=Drop(),
    limit=at_most(0.10),
    unsuited=removable,
    is_accuracy=True,
    details=before_and_after("by elimination"),
)

stepwise = replace(
    one_prompt,
    id="elimination.stepwise",
    title="Loses accuracy by striking out options one at a time",
    failure="Accuracy falls when the model strikes out one option a call.",
    probe=_stepwise,
)
