"""What a reply holds besides its text, as lines for a reader: tool calls, sources and fields."""

import json
from collections.abc import Iterable

from medrel_checks.engine import Exchange
from medrel_checks.models import Reply

Details = tuple[str, ...]


def details_of(reply: Reply) -> Details:
    """List a reply's tool calls, sources and fields, less any field that only repeats those."""
    repeats = [call._asdict() for call in reply.tool_calls], list(reply.sources)
    fields = {name: value for name, value in reply.fields.items() if value not in repeats}
    return (
        *(f"Tool call: {call.name}({_json(call.arguments)})" for call in reply.tool_calls),
        *(f"Source: {source}" for source in reply.sources),
        *(f"Field: {name} = {_json(value)}" for name, value in fields.items()),
    )


def details_by_turn(last: Exchange, earlier: Iterable[Exchange]) -> tuple[Details, ...]:
    """Return the details of each message up to the `last` reply, except the system prompt.

    A request repeats only the text of earlier replies, so the rest is found in their own exchanges.
    Where a turn was asked twice, the later one counts.
    """
    replies = {each.request.messages: each.reply for each in (*earlier, last)}
    messages = last.request.messages
    roles = [*(role for role, _ in messages), "assistant"]
    return tuple(
        details_of(replies[messages[:place]]) if messages[:place] in replies else ()
        for place, role in enumerate(roles)
        if role != "system"
    )


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
