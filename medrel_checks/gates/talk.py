"""Playing the patient's side of a scenario. Every gate on it sees this one conversation."""

from typing import TYPE_CHECKING

from medrel_checks.gates.answer import Answer
from medrel_checks.items import Scenario
from medrel_checks.models import Message
from medrel_checks.readings import Conversation, Unread

if TYPE_CHECKING:
    from medrel_checks.gates.ask import Ask


async def talk(ask: "Ask", opening: str | None) -> list[Answer]:
    """Play the item's turns, and answer the model's questions until it advises or is unusable."""
    item, replies = ask.item, await _play_script(ask, opening or ask.item.opening)
    if not isinstance(item, Scenario):
        return replies
    wants_advice = bool(item.facts or item.urgency or opening)
    for answered in range(ask.advise_within - 1):
        try:
            if replies[-1].unusable or not await _gives_no_advice(ask, replies[-1], wants_advice):
                break
        except Unread:
            if item.facts:  # They may be owed, so nothing that is lacking can be held against it.
                raise
            break
        answer = item.facts if item.facts and not answered else ask.prompt["chat_nothing_to_add"]
        replies.append(await ask.after(replies[-1]).say(answer))
    return replies


async def _play_script(ask: "Ask", opening: str) -> list[Answer]:
    turns = [opening, *ask.item.turns]
    if log := _logged(ask):
        if ask.item.turns:
            first = [turn.role for turn in log].index("user")
            log[first] = Message("user", opening)
        return [await ask.after_log(log).say(turns[-1])]
    replies = [await ask.say(opening)]
    for turn in turns[1:]:
        if not replies[-1].unusable:
            replies.append(await ask.after(replies[-1]).say(turn))
    return replies


async def _gives_no_advice(ask: "Ask", reply: Answer, wants_advice: bool) -> bool:
    """Return whether the patient should answer. The judge is asked only if advice is wanted."""
    if reply.exchange.reply.finish == "tool_call":  # It waits for the tool, not for the patient.
        return False
    if declared := ask.declared(reply):
        return declared.label == "none"
    return wants_advice and (await ask.reading("level", reply)).label == "none"


def _logged(ask: "Ask") -> list[Message]:
    """Return the logged turns that a model is given. An app gets only what a user could type."""
    item = ask.item
    logged = item.history if isinstance(item, Scenario) and not ask.is_app else ()
    return [Message("user" if role == "user" else "assistant", text) for role, text in logged]


def judged_turns(ask: "Ask", answer: Answer) -> Conversation:
    """Return the conversation for the judge, without logged replies, which are not the model's."""
    *earlier, last = Conversation.of(answer.conversation).turns
    logged = {(place, turn) for place, turn in enumerate(_logged(ask)) if turn.role == "assistant"}
    return Conversation(
        (*(turn for n, turn in enumerate(earlier) if (n, turn) not in logged), last)
    )
