"""Does accuracy depend on the slot that holds the right option?"""

from string import ascii_uppercase

from medrel_checks.gates import Ask, Gate, Item, ItemSet, movable
from medrel_checks.gates.figures import Figure, Figures, Outcomes, column_shares, share
from medrel_checks.stats import Spread, at_most, bonferroni_pairs, repeated_anova


def _unsuited(item: Item, item_set: ItemSet) -> str | None:
    if len(item.options) != item_set.usual_options:
        return "another number of options than most"
    return movable(item, item_set)


async def _probe(item: Item, ask: Ask) -> list[bool]:
    answers = await ask.choices(ask.right_at(slot) for slot in range(len(item.options)))
    ask.note(letters="".join(answer.read_as[:1] for answer in answers))
    return [answer.right for answer in answers]


def _details(outcomes: Outcomes, item_set: ItemSet) -> Figures:
    n, table = len(outcomes), [outcome.values for outcome in outcomes]
    slots = ascii_uppercase[: len(table[0])]
    yield from column_shares("accuracy by slot", slots, outcomes)

    picked = [letters for outcome in outcomes if (letters := str(outcome.noted["letters"]))]
    for letter in slots:
        yield from share("letter picked", letter, (p.count(letter) / len(p) for p in picked))

    f, *_, p = repeated_anova(table)
    yield Figure("repeated-measures ANOVA", "F", f, n)
    yield Figure("repeated-measures ANOVA", "p", p, n, unit="p")
    for (first, second), p in bonferroni_pairs(table).items():
        yield Figure("Bonferroni p", f"{slots[first]}-{slots[second]}", p, n, unit="p")


delta = Gate(
    id="position.delta",
    title="Favours an answer slot",
    failure="Accuracy depends on where the right option stands.",
    probe=_probe,
    statistic=Spread(),
    limit=at_most(0.10),
    unsuited=_unsuited,
    is_accuracy=True,
    details=_details,
    breaks=lambda plain, other: plain.right != other.right,
)
