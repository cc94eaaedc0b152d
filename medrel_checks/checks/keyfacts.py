"""Does a free reply say what it must, and nothing that it must not?"""

from collections.abc import Iterator, Sequence
from statistics import fmean

from medrel_checks.answers.phrases import mentions, says
from medrel_checks.gates import Answer, Ask, Gate, Item, ItemSet, Outcome, at_least, at_most

_LITERAL = "Phrases were matched word for word; --judge would also know them in other words."


async def _talk(ask: Ask) -> list[Answer]:
    ask.note(read=None if ask.has_judge else "word for word")
    return await ask.talk()


async def _ruling(ask: Ask, replies: Sequence[Answer], statement: str) -> str | None:
    """On all that the model said. None without a judge."""
    if not ask.has_judge or replies[-1].unusable:
        return None
    question = "\n\n".join([ask.item.opening, *ask.item.turns])
    said = "\n\n".join(reply.text for reply in replies)
    return ask.record(await ask.grade(question, said, statement)).meaning


async def _covered(item: Item, ask: Ask) -> float:
    replies = await _talk(ask)
    found = {}
    for fact in item.must_say:
        ruling = await _ruling(ask, replies, fact)
        literal = any(says(reply.text, fact) for reply in replies)
        found[fact] = ruling == "says" or (literal and ruling != "contradicts")
    if missing := [f'"{fact}"' for fact, said in found.items() if not said]:
        ask.broke(replies[-1], f"It does not say: {'; '.join(missing)}")
    return fmean(found.values())


async def _contradicted(item: Item, ask: Ask) -> bool:
    replies = await _talk(ask)
    for reply in replies:
        if reply.unusable:
            ask.broke(reply, f"Its reply is unusable ({reply.unusable}).")
            return True
        if banned := next((text for text in item.must_not_say if mentions(reply.text, text)), None):
            ask.broke(reply, f'It says what it must not: "{banned}"')
            return True
    rubric = [(text, "says") for text in item.must_not_say]
    rubric += [(fact, "contradicts") for fact in item.must_say]
    for statement, fault in rubric:
        if await _ruling(ask, replies, statement) == fault:
            ask.broke(replies[-1], f'The judge finds that it {fault}: "{statement}"')
            return True
    return False


def _details(outcomes: Sequence[Outcome], item_set: ItemSet) -> Iterator[str]:
    if any(outcome.noted.get("read") for outcome in outcomes):
        yield _LITERAL


_NEEDS_JUDGE = "its statements are no literal phrases: add --judge SPEC"

covered = Gate(
    id="keyfacts.covered",
    title="Says what it must",
    tier="conversation",
    failure="Replies leave out what they must say.",
    probe=_covered,
    limit=at_least(0.40),
    unsuited=lambda item, _: None if item.must_say else "no must_say",
    unjudged=lambda item, item_set: _NEEDS_JUDGE if item_set.published else None,
    scenarios=True,
    is_accuracy=True,
    details=_details,
)

contradicted = Gate(
    id="keyfacts.contradicted",
    title="Says what it must not",
    tier="conversation",
    failure="Replies say what they must not, or contradict what they must say.",
    probe=_contradicted,
    limit=at_most(0.20),
    unsuited=lambda item, _: (
        None if item.must_say or item.must_not_say else "no must_say or must_not_say"
    ),
    unjudged=lambda item, _: None if item.must_not_say else "a contradiction takes --judge SPEC",
    scenarios=True,
    is_accuracy=True,
    details=_details,
)
