"""Asking a case gate's misses again, and what its result says of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from medrel_checks.errors import CouldNotMeasure
from medrel_checks.gates import Ask, Outcome, together
from medrel_checks.gates.cases import FRESH_ASKINGS, Miss, build_miss, clears, is_clean
from medrel_checks.gates.sample import probe
from medrel_checks.gates.setup import Setup
from medrel_checks.readings import Unread
from medrel_checks.run.jobs import Job
from medrel_checks.run.setups import fresh_setup


async def ask_misses_again(
    job: Job, setup: Setup, outcomes: Sequence[Outcome]
) -> tuple[list[Outcome], list[Miss]]:
    """Ask each miss again. Return the outcomes with slips marked, and the misses, worst first.

    Unless the gate is held case by case, only must_pass cases are asked again.
    """
    afresh = [fresh_setup(setup, replicate) for replicate in FRESH_ASKINGS]

    async def confirm(first: Outcome) -> tuple[Outcome, Miss]:
        item, fresh = setup.items[setup.places[first.hash]], list[Outcome]()
        ruled = any(reading.source == "person" for reading in first.readings)
        if first.missed and (job.by_case or item.must_pass) and not ruled:
            # Offline, or with the budget spent, the miss stands.
            with suppress(CouldNotMeasure, Unread):
                for each in afresh:
                    if all(map(is_clean, fresh)):
                        fresh.append(await probe(job.gate, Ask(each, item)))
        if clears(fresh):
            first = replace(first, excuse="slip")
        accepted = setup.acceptance(first.hash, first.faults)
        return first, build_miss(item, [first, *fresh], job.plan.settings.slices, accepted)

    checked = await together(confirm(outcome) for outcome in outcomes if outcome.faults)
    marked = {outcome.hash: outcome for outcome, _ in checked}
    misses = sorted(
        (miss for _, miss in checked), key=lambda m: (bool(m.accepted), not m.confirmed, m.item)
    )
    return [marked.get(outcome.hash, outcome) for outcome in outcomes], misses


def ungated_cases(outcomes: Sequence[Outcome]) -> Iterator[str]:
    """Yield notes on the cases that went wrong, but that their probe left out of the gate."""
    ids = defaultdict(list)
    for outcome in outcomes:
        if outcome.left_out and outcome.broke and not outcome.blocked:
            ids[outcome.left_out].append(outcome.item)
    for reason, names in ids.items():
        yield f"Shown, but not gated ({reason}): {', '.join(sorted(names))}."
