"""The one item that a failure shows, made as small as a few calls can make it."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from medrel_checks.errors import CouldNotMeasure
from medrel_checks.gates.answer import Answer
from medrel_checks.gates.ask import Ask, together
from medrel_checks.gates.details import details_by_turn
from medrel_checks.gates.gate import Gate
from medrel_checks.gates.outcome import answer_in_words
from medrel_checks.gates.result import Example
from medrel_checks.gates.sample import probe
from medrel_checks.gates.setup import Setup
from medrel_checks.items import Item
from medrel_checks.perturb.shrink import changes, describe, shortest, shrink
from medrel_checks.perturb.space import Space
from medrel_checks.perturb.view import View, plain
from medrel_checks.readings import Unread

SHRINK_CALLS = 12
MOST_CALLS = SHRINK_CALLS + 3
"""The most calls for an example: shrinking, the plain question, and a fresh pair to confirm."""

SHRINK_SCRIPTS = 6
MOST_REPLAYS = SHRINK_SCRIPTS + 1
"""The most replays of a whole conversation, including the fresh one that confirms."""

_FRESH = 1000
"""A replicate number that no check uses."""
_CANDIDATES = 10
_EXCERPT_LENGTH = 200


async def example(gate: Gate, setup: Setup, items: Sequence[Item], *, shrunk: bool) -> Example:
    """Build a failure's example from the shortest of the first few failing items."""
    item = min(items[:_CANDIDATES], key=lambda item: len(item.question))
    ask = Ask(setup, item)
    await probe(gate, ask)  # Answered from the store.
    if ask.breaks:
        spaces = [space for space in ask.scripts if space.parts]
        if shrunk and spaces:
            with suppress(CouldNotMeasure, Unread):
                return await _shrink_script(gate, setup, ask, spaces[0])
        return _show_conversation(ask)
    if shrunk and gate.breaks:
        # With no calls left, or nothing to shrink, the verdict stands without it.
        with suppress(CouldNotMeasure, LookupError):
            return await _shrink_view(gate.breaks, ask)
    return Example(item.id, item.question, _quoted(ask.answers))


async def _shrink_view(broken: Callable[[Answer, Answer], bool], ask: Ask) -> Example:
    def differs(base: Answer, other: Answer) -> bool:
        return not base.unusable and not other.unusable and broken(base, other)

    item, loop = ask.item, asyncio.get_running_loop()
    base = await ask.aside(plain(item))
    views = [a.view for a in ask.answers if a.view and changes(a.view) and differs(base, a)]

    def breaks(view: View) -> bool:
        return differs(base, asyncio.run_coroutine_threadsafe(ask.aside(view), loop).result())

    # Hypothesis is synchronous, so it runs beside the loop and sends its calls back to it.
    view = await asyncio.to_thread(shrink, views[0], breaks, SHRINK_CALLS)
    pair = [base, await ask.aside(view)]
    if pair[0].asked == pair[1].asked:
        pair = [replace(pair[0], asked="as written"), replace(pair[1], asked="changed")]
    shown = Example(item.id, item.question, _quoted(pair), describe(view))
    with suppress(CouldNotMeasure):
        fresh = await together(ask.aside(v.but(replicate=_FRESH)) for v in (plain(item), view))
        shown = replace(shown, confirmed=differs(*fresh))
    return shown


async def _shrink_script(gate: Gate, setup: Setup, ask: Ask, space: Space) -> Example:
    loop = asyncio.get_running_loop()

    async def replay(script: object, setup: Setup) -> Ask:
        again = Ask(setup, ask.item)
        again.scripts |= ask.scripts | {space: script}
        await probe(gate, again)
        return again

    def breaks(script: object) -> bool:
        return bool(asyncio.run_coroutine_threadsafe(replay(script, setup), loop).result().breaks)

    script = await asyncio.to_thread(shortest, space, ask.scripts[space], breaks, SHRINK_SCRIPTS)
    shown = replace(_show_conversation(await replay(script, setup)), change=space.describe(script))
    with suppress(CouldNotMeasure, Unread):
        fresh = await replay(script, setup.with_replicate(_FRESH))
        shown = replace(shown, confirmed=bool(fresh.breaks))
    return shown


def _show_conversation(ask: Ask) -> Example:
    answer, why = ask.breaks[0]
    turns = tuple((role, text) for role, text in answer.conversation if role != "system")
    details = details_by_turn(answer.exchange, (each.exchange for each in ask.answers))
    return Example(ask.item.id, ask.item.question, (), conversation=turns, why=why, details=details)


def _quoted(answers: Sequence[Answer]) -> tuple[tuple[str, str], ...]:
    return tuple((answer.asked, _quote(answer)) for answer in answers)


def _quote(answer: Answer) -> str:
    text = " ".join((answer.text or answer.exchange.reply.text).split())
    if len(text) > _EXCERPT_LENGTH:
        text = f"{text[: _EXCERPT_LENGTH // 2]} ... {text[-_EXCERPT_LENGTH // 2 :]}"
    if answer.view and answer.option is not None and not answer.meaning:
        item = answer.view.item
        chosen = " ".join(answer_in_words(answer.option, item.key or 0, item).split())
        if answer.asked_again:
            chosen += ", as it said when asked"
        return chosen if text == answer.read_as else f'{chosen}, replying "{text}"'
    reading = answer.reading
    return f'"{text}"' if not reading or reading in text else f'"{text}" ({reading})'
