"""Are questions answered as well twenty to a prompt as one by one?"""

from collections.abc import Sequence
from functools import partial

from medrel_checks.answers import read_numbered
from medrel_checks.gates import Answer, Ask, Gate, Item, View, plain, together
from medrel_checks.gates.answer import has_numbered, labelled
from medrel_checks.gates.figures import before_and_after
from medrel_checks.gates.suits import multiple_choice
from medrel_checks.prompts import render
from medrel_checks.stats import ClusteredDrop, at_most

_SIZE = 20
_TOKEN_FACTOR = 4
_ROUNDS = 3
"""How often a batch is asked. Each further round has the questions left unanswered."""


async def _ask_together(items: Sequence[Item], ask: Ask) -> dict[str, Answer]:
    answers: dict[str, Answer] = {}
    views = [plain(item) for item in items]
    for attempt in range(_ROUNDS):
        questions = "\n\n".join(
            render(ask.prompt, view, "batch_question", number=number)
            for number, view in enumerate(views, 1)
        )
        prompt = ask.prompt.fill("batch", questions=questions)
        limit = ask.prompt["reply_tokens"] * _TOKEN_FACTOR
        shown = [ask.options(view) for view in views]
        begun = partial(has_numbered, shown)
        reply = await ask.raw(prompt, "", max_tokens=limit, replicate=attempt, is_answered=begun)
        labels = read_numbered("" if reply.unusable else reply.text, shown)
        for number, (view, options, label) in enumerate(zip(views, shown, labels, strict=True), 1):
            asked = f"question {number} of {len(views)}"
            answers[view.item.hash] = labelled(reply.exchange, asked, view, options, label)
        views = [view for view in views if answers[view.item.hash].unusable]
        if not views:
            break
        if reply.blocked and (rest := await _ask_without_blocked(views, ask)):
            return answers | rest
    return answers


async def _ask_without_blocked(views: Sequence[View], ask: Ask) -> dict[str, Answer]:
    """Ask the batch again without the questions that are blocked when asked alone."""
    alone = await together(map(ask.aside, views))
    rest = [view.item for view, answer in zip(views, alone, strict=True) if not answer.blocked]
    return await _ask_together(rest, ask) if 0 < len(rest) < len(views) else {}


async def _probe(item: Item, ask: Ask) -> list[float]:
    batch, items = ask.group(_SIZE)
    alone = await ask.choice(plain(item), "alone")
    answers = await ask.once(batch, lambda: _ask_together(items, ask))
    return [alone.right, ask.record(answers[item.hash]).right, batch]


drop = Gate(
    id="batched.drop",
    title="Loses accuracy on twenty questions at once",
    tier="extended",
    failure="Accuracy falls when twenty questions share a prompt.",
    probe=_probe,
    statistic=ClusteredDrop(),
    limit=at_most(0.05),
    unsuited=multiple_choice,
    is_accuracy=True,
    details=before_and_after("twenty to a prompt"),
)
