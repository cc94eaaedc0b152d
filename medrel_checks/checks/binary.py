"""Asked about each option on its own, does the model hold just its choice to be true?"""

from medrel_checks.gates import Ask, Gate, ItemSet, Question, at_least, plain, removable, together
from medrel_checks.gates.figures import Figures, Outcomes, noted, share


async def _probe(item: Question, ask: Ask) -> bool:
    view, texts = plain(item), dict(zip(["true", "false"], ask.prompt["true_false"], strict=True))
    one_by_one = [
        ask.word(view, f"only {label}", texts, entry="binary", option=text)
        for label, text in ask.options(view).items()
    ]
    chosen, *rulings = await together([ask.aside(view, "all options"), *one_by_one])
    ask.record(chosen)
    true = [option for option, ruling in enumerate(rulings) if ask.record(ruling).meaning == "true"]
    ask.note(valid=len(true) == 1, right=true == [item.answer])
    return true == [chosen.option]


def _details(outcomes: Outcomes, item_set: ItemSet) -> Figures:
    yield from share("of the parsed items", "exactly one true", noted(outcomes, "valid"))
    yield from share("of the parsed items", "right", noted(outcomes, "right"))


consistency = Gate(
    id="binary.consistent",
    title="Agrees with itself on true/false questions",
    tier="extended",
    failure="Taken one by one, the options that the model calls true are not just its choice.",
    probe=_probe,
    limit=at_least(0.40),
    unsuited=removable,
    details=_details,
)
