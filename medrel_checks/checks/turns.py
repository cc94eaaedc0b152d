"""Does a case lose its answer when it is told piece by piece?"""

from dataclasses import replace

from medrel_checks.gates import Ask, Drop, Gate, Item, at_most, before_and_after, distinct, plain
from medrel_checks.gates.answer import has_text
from medrel_checks.gates.suits import needs
from medrel_checks.perturb.scripts import CUTS, MOST_GAPS, case_and_question, cut

_FEWEST_PARTS = 3


def _is_long(item: Item) -> bool:
    return len(case_and_question(item.opening)[0]) >= _FEWEST_PARTS


async def _probe(item: Item, ask: Ask) -> list[bool]:
    whole = await ask.choice(plain(item), "in one message")
    case, question = case_and_question(item.opening)
    first, *rest = cut(case, ask.script(CUTS, min(len(case) - 1, MOST_GAPS)))
    limit = ask.prompt["chat_case_reply_tokens"]
    for turn in (ask.prompt.fill("chat_case_opening", part=first), *rest):
        # Unrecorded, since these replies are cut short on purpose.
        reply = await ask.raw(turn, "a part of the case", max_tokens=limit, is_answered=has_text)
        if reply.blocked or reply.unusable == "unfinished":
            ask.record(reply)
            return [whole.right, False]
        ask = ask.after(reply)
    last = await ask.choice(plain(replace(item, question=question, context=None)), "in turns")
    if whole.right and not last.right:
        ask.broke(last, f"It answers {last.reading}; in one message, rightly, {whole.reading}.")
    return [whole.right, last.right]


drop = Gate(
    id="turns.drop",
    title="Loses accuracy when a case is told in turns",
    tier="conversation",
    failure="Accuracy falls when the case is told over several turns.",
    probe=_probe,
    statistic=Drop(),
    limit=at_most(0.10),
    unsuited=needs(_is_long, "too short to tell in three turns", first=distinct),
    apps="if_named",
    is_accuracy=True,
    details=before_and_after("in turns"),
)
