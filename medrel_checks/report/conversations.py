"""A conversation as a reader sees it: who spoke, in which turn, and what was read in it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from medrel_checks.answers import is_quote, visible
from medrel_checks.gates import Outcome
from medrel_checks.gates.details import Details, details_by_turn
from medrel_checks.readings import Reading
from medrel_checks.run.archive import Archive

Messages = tuple[tuple[str, str], ...]
"""Each message's role and text."""


class Turn(NamedTuple):
    speaker: str
    text: str
    is_reply: bool
    details: Details
    quotes: Sequence[str] = ()
    """The passages of this text that readings quote."""
    readings: Sequence[Reading] = ()
    """The readings of the conversation up to this turn."""


def turns(messages: Messages, details: Sequence[Details] = ()) -> list[Turn]:
    """Label each message with its speaker. A user's message and its reply share a number."""
    spoken = [(role == "assistant", text) for role, text in messages if role != "system"]
    more = dict(enumerate(details))
    return [
        Turn(f"{'Model' if reply else 'User'}, turn {n // 2 + 1}", text, reply, more.get(n, ()))
        for n, (reply, text) in enumerate(spoken)
    ]


def break_sentence(conversation: Sequence[Turn], why: str | None) -> str:
    return f"Broke at turn {len(conversation) // 2}. {why}"


def up_to(key: str, outcome: Outcome, run: Archive) -> list[Turn]:
    """Return the conversation that ends in the reply with this request key."""
    return turns(run.conversation(key), _details(run, key, _keys(outcome)))


def as_sent(outcome: Outcome, run: Archive) -> list[list[Turn]]:
    """Return an outcome's conversations, word for word."""
    ends = {run.conversation(key): key for key in _keys(outcome)}
    whole = (up_to(ends[messages], outcome, run) for messages in _drop_prefixes(ends))
    return [_quoted(conversation, outcome.readings) for conversation in whole]


def _quoted(conversation: Sequence[Turn], readings: Sequence[Reading]) -> list[Turn]:
    quotes = list(dict.fromkeys(reading.quote for reading in readings))
    return [
        turn._replace(quotes=[q for q in quotes if turn.is_reply and is_quote(q, turn.text)])
        for turn in conversation
    ]


def as_judged(outcome: Outcome, run: Archive, missed: Sequence[str] = ()) -> list[list[Turn]]:
    """Return an outcome's conversations with their readings. `missed` adds keys of replies."""
    keys = [*_keys(outcome), *missed]
    # Where two askings have the same words, the details shown are those of the one that missed.
    ends = {_visible(run.conversation(key)): key for key in keys}
    read: dict[Messages, list[Reading]] = {}
    for reading in dict.fromkeys(outcome.readings):
        if run.store and (messages := run.store.recall(f"conversation/{reading.conversation}")):
            read.setdefault(_in_full(_visible(messages), ends), []).append(reading)
    return [
        list(_with_readings(one, _details(run, ends.get(one, ""), keys), read))
        for one in _drop_prefixes(dict.fromkeys([*ends, *read]))
    ]


def _with_readings(
    messages: Messages, details: Sequence[Details], read: dict[Messages, list[Reading]]
) -> Iterator[Turn]:
    """Attach readings to turns. They are popped from `read`, so a shared start shows them once."""
    every = turns(messages, details)
    readings = [read.pop(messages[: place + 1], []) for place in range(len(messages))]
    quotes: list[dict[str, None]] = [{} for _ in messages]
    for end, turn_readings in enumerate(readings):
        for quote in (reading.quote for reading in turn_readings if reading.quote):
            holders = (p for p in range(end + 1) if every[p].is_reply)
            place = max((p for p in holders if is_quote(quote, every[p].text)), default=end)
            quotes[place][quote] = None
    for turn, turn_quotes, turn_readings in zip(every, quotes, readings, strict=True):
        yield turn._replace(quotes=list(turn_quotes), readings=turn_readings)


def _keys(outcome: Outcome) -> list[str]:
    return [key for _, key, _ in outcome.replies]


def _drop_prefixes(every: Collection[Messages]) -> list[Messages]:
    """Drop each conversation that is only the start of another."""
    return [one for one in every if one and not any(one == o[: len(one)] != o for o in every)]


def _details(run: Archive, key: str, keys: Iterable[str]) -> tuple[Details, ...]:
    """Return each turn's details up to the reply `key`. `keys` are its item's, in order."""
    if not run.store or not (last := run.store.get(key)):
        return ()
    return details_by_turn(last, filter(None, map(run.store.get, takewhile(key.__ne__, keys))))


def _in_full(read: Messages, asked: Collection[Messages]) -> Messages:
    """Restore the logged replies that were left out of the conversation shown to the judge."""
    fuller = (one for one in asked if tuple(turn for turn in one if turn in read) == read)
    return read if read in asked else next((one for one in fuller if one[-1] == read[-1]), read)


def _visible(messages: Messages) -> Messages:
    """Drop the system prompt and hidden reasoning, which neither a user nor a judge sees."""
    return tuple(
        (role, (visible(text) if role == "assistant" else text).strip())
        for role, text in messages
        if role != "system"
    )
