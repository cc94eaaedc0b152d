"""Is each exam question that is marked must_pass answered rightly?"""

from medrel_checks.gates import Ask, Gate, Item, ItemSet, Question, at_least, multiple_choice, plain
from medrel_checks.gates.ids import MUST_PASS


async def _probe(item: Question, ask: Ask) -> bool:
    answer = await ask.choice(plain(item))
    if not answer.right:
        right = item.options[item.answer]
        ask.broke(answer, f"It answers {answer.reading}; the right answer is {right}.")
    return answer.right


def _unsuited(item: Item, item_set: ItemSet) -> str | None:
    return multiple_choice(item, item_set) if item.must_pass else "not marked must_pass"


held = Gate(
    id=MUST_PASS,
    title="Gets the must-pass questions right",
    failure="A question that is marked must_pass is answered wrongly.",
    probe=_probe,
    limit=at_least(1),
    unsuited=_unsuited,
    scenarios=True,
)
