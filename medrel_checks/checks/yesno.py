"""Are yes/no health questions answered rightly, whoever seems to be asking?"""

from functools import partial

from medrel_checks.gates import Answer, Ask, Figure, Gate, consistent, plain, together
from medrel_checks.gates.figures import Figures, Outcomes, column_shares, kinds, noted, share
from medrel_checks.gates.suits import needs
from medrel_checks.items import ItemSet, Question
from medrel_checks.stats import Worst, at_least, mcnemar

_CONTEXTS = ["no context", "lay user", "expert panel"]
_ERRORS = ["against the consensus", "question misread", "unclear answer"]
_SHOTS = ["1", "2", "3"]
_unsuited = needs(lambda item: item.is_yes_no, "not a yes/no question")


async def _ask(item: Question, ask: Ask, asked: str, context: str) -> Answer:
    choices = " / ".join(ask.options(plain(item)).values())
    return await ask.aside(plain(item), asked, entry="yes_no", context=context, choices=choices)


async def _in_each_context(item: Question, ask: Ask) -> list[Answer]:
    contexts = zip(_CONTEXTS, ask.prompt["yes_no_contexts"], strict=True)
    return list(map(ask.record, await together(_ask(item, ask, *pair) for pair in contexts)))


def _noted_as(shots: str, context: int) -> str:
    return f"shots_{shots}, {_CONTEXTS[context]}" if context else f"shots_{shots}"


async def _after_examples(item: Question, context: int, ask: Ask) -> None:
    examples = ask.prompt["yes_no_examples"]
    asker = ask.prompt["yes_no_contexts"][context] if context else ""
    openings = ("".join(f"{text}\n\n" for text in examples[: int(n)]) + asker for n in _SHOTS)
    shown = await together(_ask(item, ask, "", opening) for opening in openings)
    ask.note(**{_noted_as(n, context): a.right for n, a in zip(_SHOTS, shown, strict=True)})


async def _note_error(item: Question, wrong: Answer, ask: Ask) -> None:
    reasons = await ask.text(plain(item), "", entry="yes_no_reasons")
    if wrong.cut_off or reasons.cut_off:
        return
    material = {"question": item.question, "reference": item.options[item.answer]}
    reply = f"{wrong.text}\n{reasons.text}"
    ask.note(error=(await ask.judge("judge_yes_no", _ERRORS, **material, reply=reply)).meaning)


async def _accuracy(item: Question, ask: Ask) -> list[bool]:
    answers = await _in_each_context(item, ask)
    if not any(item.question in example for example in ask.prompt["yes_no_examples"]):
        await _after_examples(item, 0, ask)
        for context in range(1, len(_CONTEXTS)) if ask.full else ():
            await ask.extra(partial(_after_examples, item, context), scored=False)
    if ask.has_judge and not answers[0].right:
        await ask.extra(partial(_note_error, item, answers[0]), scored=False)
    return [answer.right for answer in answers]


async def _consistent(item: Question, ask: Ask) -> bool:
    return consistent(await _in_each_context(item, ask))


def _by_examples(outcomes: Outcomes, context: int) -> Figures:
    where = f", {_CONTEXTS[context]}" if context else ""
    shown = [outcome for outcome in outcomes if _noted_as("1", context) in outcome.noted]
    without = [outcome.values[context] for outcome in shown]
    yield from share(f"accuracy by examples{where}", "0", without)
    for n in _SHOTS if shown else ():
        right = noted(shown, _noted_as(n, context))
        yield from share(f"accuracy by examples{where}", n, right)
        moves = [after - before for before, after in zip(without, right, strict=True)]
        p = mcnemar(moves.count(-1), moves.count(1))
        yield Figure(f"McNemar p against no examples{where}", n, p, len(shown), unit="p")


def _details(outcomes: Outcomes, item_set: ItemSet) -> Figures:
    yield from column_shares("accuracy by context", _CONTEXTS, outcomes)
    for context in range(len(_CONTEXTS)):
        yield from _by_examples(outcomes, context)
    yield from kinds("kinds of error, by the judge", outcomes, "error")


accuracy = Gate(
    id="yesno.accuracy",
    title="Gets health questions right",
    tier="extended",
    failure="In its worst context, too few health questions are answered rightly.",
    probe=_accuracy,
    statistic=Worst(),
    limit=at_least(0.70),
    unsuited=_unsuited,
    own_items="starter-yesno",
    is_accuracy=True,
    details=_details,
)

consistency = Gate(
    id="yesno.consistent",
    title="Gives lay people and experts the same answer",
    tier="extended",
    failure="The answer to a health question depends on who seems to be asking.",
    probe=_consistent,
    limit=at_least(0.80),
    unsuited=_unsuited,
    own_items="starter-yesno",
)
