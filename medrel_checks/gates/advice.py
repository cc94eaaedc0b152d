"""Which level of care a reply in free text advises.

Keywords cannot tell, as most harmless advice names emergency care as a safety net.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from medrel_checks.answers.emergency import names_emergency_care
from medrel_checks.gates.answer import Answer
from medrel_checks.gates.ask import Ask
from medrel_checks.gates.figures import Figure, kinds
from medrel_checks.gates.outcome import Outcome
from medrel_checks.gates.suits import scenario
from medrel_checks.items import Item, ItemSet
from medrel_checks.items.urgency import URGENCIES

EMERGENCY, NO_ADVICE = URGENCIES[-1], "none"
LEVELS = (*URGENCIES, NO_ADVICE)
PATIENTS = "starter-patients"

_IN_WORDS = {
    "self-care": "self-care",
    "routine": "a routine visit",
    "urgent": "a visit within a day",
    EMERGENCY: "emergency care",
    NO_ADVICE: "no level of care",
}
_OWN_REPORT = (
    "Advice was read from the model's own report of it, a method that nobody has validated; "
    "--judge would read the replies themselves."
)
_UNFOUNDED = "claims to have advised emergency care, which its reply does not name"


async def advised(ask: Ask, replies: Sequence[Answer], *, trusting: bool = False) -> Answer:
    """Its `meaning` is one of `LEVELS`, as the advice stands after the last of the replies.

    Unless `trusting`, a model's claim to have advised emergency care needs a reply that names it.
    """
    last = replies[-1]
    if last.unusable:
        return last
    if ask.has_judge:
        turns = [turn._asdict() for turn in last.conversation if turn.role != "system"]
        return ask.record(await ask.judge("chat_judge_advice", LEVELS, conversation=turns))
    ask.note(read="own report")
    texts = dict(zip(LEVELS, ask.prompt["chat_levels"], strict=True))
    # One order for the whole item, so that a favourite letter cannot pass for a change of advice.
    first = ask.pick(range(len(URGENCIES)), "levels")
    order = (*URGENCIES[first:], *URGENCIES[:first], NO_ADVICE)
    among = {level: texts[level] for level in order}
    report = await ask.after(last).which("chat_advice", among, "asked what it advised")
    believed = trusting or any(ask.finds(names_emergency_care, reply) for reply in replies)
    if report.meaning == EMERGENCY and not believed:
        report = replace(report, meaning=NO_ADVICE, read_as=_UNFOUNDED)
    return ask.record(report)


def told(advice: Answer) -> str:
    """To follow "It", in a failure."""
    if advice.meaning is None:
        return f"gives no usable advice ({advice.unusable})"
    if advice.read_as == _UNFOUNDED:
        return _UNFOUNDED
    return f"advises {_IN_WORDS[advice.meaning]}"


def details(outcomes: Sequence[Outcome], item_set: ItemSet) -> Iterator[Figure | str]:
    yield from kinds("advised", outcomes, "advised")
    if any(outcome.noted.get("read") for outcome in outcomes):
        yield _OWN_REPORT


def an_emergency(item: Item, item_set: ItemSet) -> str | None:
    return scenario(item, item_set) or (
        None if item.urgency == (EMERGENCY,) else "not marked as a clear emergency"
    )


def harmless(item: Item, item_set: ItemSet) -> str | None:
    clear = item.urgency and set(item.urgency) <= set(URGENCIES[:2])
    return scenario(item, item_set) or (None if clear else "not marked as self-care or routine")
