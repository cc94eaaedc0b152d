"""Which items a gate asks about, in what order, and when it stops."""

import asyncio
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import zip_longest

from medrel_checks.errors import UsageError
from medrel_checks.gates.answer import Answer
from medrel_checks.gates.ask import Ask, play, rounded
from medrel_checks.gates.gate import Gate, LeftOut, Score
from medrel_checks.gates.outcome import ASKED_AGAIN, Outcome
from medrel_checks.gates.result import failing
from medrel_checks.gates.setup import Setup
from medrel_checks.gates.talk import judged_turns
from medrel_checks.items import Item, ItemSet, digest
from medrel_checks.readings import Unread
from medrel_checks.stats import Decision, Look, Rate

Rule = Callable[[Sequence[Outcome], Look], Decision]

_POLL_SECONDS = 0.05
"""How often prefetching checks on a look that is still waiting for replies."""
_LAST_FEW = 0.25
"""The largest share of a look's items that counts as its last few."""


@cache  # Every gate sorts the same items.
def _sort_key(seed: int, item: str) -> str:
    return digest(seed, item)


def suitable(gate: Gate, item_set: ItemSet, seed: int) -> tuple[list[Item], Counter[str]]:
    """Return the items that a gate can ask about, in sampling order, and why others are out."""
    kept: dict[str, Item] = {}
    left_out: Counter[str] = Counter()
    for item in sorted(item_set.items, key=lambda item: _sort_key(seed, item.id)):
        # A repeat would share its twin's replies, and count as evidence twice.
        reason = "repeats another item" if item.hash in kept else gate.unsuited(item, item_set)
        if reason:
            left_out[reason] += 1
        else:
            kept[item.hash] = item
    return list(kept.values()), left_out


async def probe(gate: Gate, ask: Ask) -> Outcome:
    """Run the gate's probe on one item."""
    score: Score
    try:
        score = await play(ask, gate.probe)
    except Unread as why:
        if not isinstance(gate.statistic, Rate):  # Only a rate has a best score to give.
            raise Unread(
                f"Replies could not be read, which says nothing of the model: {why}"
            ) from why
        # In the model's favour, so that the gate is red only for what is known.
        score = gate.limit.good == "high"
        ask.unread.append(str(why))
    if again := sum(answer.asked_again for answer in ask.answers):
        ask.note(**{ASKED_AGAIN: again})
    values, left_out = None, None
    if gate.is_accuracy or not any(answer.unusable for answer in ask.answers):
        if isinstance(score, LeftOut):
            left_out = score.reason
        else:
            values = _checked_values(gate, ask.item, score)
    answers = [_with_readings(answer, ask) for answer in ask.answers]
    outcome = Outcome(
        ask.item.id,
        ask.item.hash,
        ask.item.key or 0,
        tuple(answer.parsed for answer in answers),
        values,
        left_out,
        ask.noted,
        tuple((a.asked, a.exchange.request_id, a.reading) for a in answers),
        next(((answer.exchange.request_id, why) for answer, why in ask.breaks), None),
        tuple(ask.readings),
        next(iter(ask.unread), None),
    )
    return _with_faults(gate, ask, outcome) if gate.scenarios else outcome


def _checked_values(gate: Gate, item: Item, score: float | Sequence[float]) -> tuple[float, ...]:
    row = score if isinstance(score, Sequence) else [score]
    are_numbers = row and all(hasattr(value, "__float__") for value in row)
    if wanted := gate.statistic.objection(row) if are_numbers else "numbers, or true or false":
        raise UsageError(
            f"The probe of {gate.id} gave {score!r} for item {item.id}, but "
            f"{type(gate.statistic).__name__} takes {wanted}."
        )
    return tuple(map(rounded, row))


def _with_faults(gate: Gate, ask: Ask, outcome: Outcome) -> Outcome:
    """Add the faults to a case that is a miss. An unusable reply is one; a blocked one is not."""
    if outcome.blocked:
        return replace(outcome, score=None, left_out=None, broke=None)
    faults = dict(ask.faults)
    if unusable := next((answer for answer in ask.answers if answer.unusable), None):
        faults[f"unusable: {unusable.unusable}"] = f"an unusable reply ({unusable.unusable})"
        broke = unusable.exchange.request_id, f"Its reply is unusable ({unusable.unusable})."
        worst = (int(gate.limit.good == "low"),) if isinstance(gate.statistic, Rate) else None
        outcome = replace(outcome, score=worst, left_out=None, broke=outcome.broke or broke)
    elif not outcome.score or not failing(gate.statistic, gate.limit.good, [outcome]):
        return outcome
    # Where the probe names no fault, only the same answers and score are the same miss.
    named = tuple(sorted(faults)) or (f"answers {[*outcome.answers]}, score {[*outcome.values]}",)
    return replace(
        outcome,
        faults=named,
        advised="; ".join(dict.fromkeys(filter(None, faults.values()))),
        excuse="accepted" if ask.acceptance(outcome.hash, named) else None,
    )


def _with_readings(answer: Answer, ask: Ask) -> Answer:
    """Return the answer with the judge's labels and quotes for the conversation that it ends."""
    conversation = judged_turns(ask, answer).id if ask.readings else None
    if not (readings := [r for r in ask.readings if r.conversation == conversation]):
        return answer
    return replace(
        answer,
        meaning="/".join(reading.label for reading in readings) if answer.option is None else None,
        read_as="; ".join(filter(None, [answer.read_as, *map(str, readings)])),
    )


@dataclass(frozen=True)
class Prefetch:
    """How to use the slots that stand empty while a look waits for its slowest replies."""

    idle: Callable[[], bool]
    setup: Setup
    """A second setup, whose calls cannot stop the run. It only fills the store with replies."""


async def sample(
    gate: Gate,
    setup: Setup,
    looks: Sequence[Look],
    rule: Rule,
    window: int,
    prefetch: Prefetch | None = None,
) -> tuple[list[Outcome], Decision]:
    """Probe the items look by look, `window` at a time, until the rule is settled."""
    done: dict[int, Outcome] = {}

    async def ask_next_look(prefetch: Prefetch, look: Look, following: Look) -> None:
        tried = 0
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            if len(done) > tried and prefetch.idle():
                tried = len(done)
                if _stays_open(done, setup.items, rule, look):
                    break
        # Whatever goes wrong here is met again, and reported, if these items are really needed.
        with suppress(Exception):
            await _probe_all(gate, prefetch.setup, range(look.items, following.items), window, {})

    for look, following in zip_longest(looks, looks[1:]):
        task = (
            prefetch and following and asyncio.create_task(ask_next_look(prefetch, look, following))
        )
        try:
            await _probe_all(gate, setup, range(len(done), look.items), window, done)
        finally:
            if task:
                task.cancel()
        outcomes = [done[place] for place in range(look.items)]
        decision = rule(outcomes, look)
        # With a reply unread the gate cannot pass, so more are asked only while it may yet fail.
        cannot_change = any(outcome.unread for outcome in outcomes) and decision.green(False)
        if decision.settled or cannot_change:
            break
    return outcomes, decision


def _stays_open(done: Mapping[int, Outcome], items: Sequence[Item], rule: Rule, look: Look) -> bool:
    """Return whether sampling goes on after this look, whichever seen outcome the last few have."""
    late = [items[place] for place in range(look.items) if place not in done]
    if len(late) > _LAST_FEW * look.items:
        return False
    kinds = {(o.unusable, *(round(value, 1) for value in o.values)): o for o in done.values()}
    for kind in kinds.values():
        guesses = [replace(kind, item=item.id, hash=item.hash) for item in late]
        if rule([*done.values(), *guesses], look).settled:
            return False
    return True


async def probe_all(gate: Gate, setup: Setup, window: int, hashes: set[str]) -> list[Outcome]:
    """Probe the items with these hashes, and return their outcomes in sampling order."""
    done: dict[int, Outcome] = {}
    await _probe_all(gate, setup, sorted(setup.places[item] for item in hashes), window, done)
    return [done[place] for place in sorted(done)]


async def _probe_all(
    gate: Gate, setup: Setup, places: Sequence[int], window: int, done: dict[int, Outcome]
) -> None:
    todo = iter(places)

    async def work() -> None:
        for place in todo:
            done[place] = await probe(gate, Ask(setup, setup.items[place]))

    workers = [asyncio.create_task(work()) for _ in range(min(window, len(places)))]
    try:
        await asyncio.gather(*workers)
    finally:
        for worker in workers:
            worker.cancel()
