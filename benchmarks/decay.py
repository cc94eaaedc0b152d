"""How often `medrel history` warns of slow decay, over months of the simulated model.

    python -m benchmarks.decay [PART ...] [--scale 1] [--seed 0]

MEDREL_TEST_DATA must name the public data. A month's nights ask the same items in the same order,
each gate stops where the product's rules stop it, and the history is read after every night.
"""

import argparse
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path

import numpy as np
from numpy.random import Generator, default_rng

from benchmarks.nights import Plain, _limit, _paired, _rights
from benchmarks.simulator import (
    CORE,
    FLIPS,
    ITEMS,
    Replies,
    Simulated,
    _nudge,
    churned,
    simulated,
)
from benchmarks.soundness import markdown
from medrel_checks.checks import GATES
from medrel_checks.gates.ids import PLAIN, JobId, parse_id
from medrel_checks.gates.result import Result, result_of
from medrel_checks.report.history.decay import decays
from medrel_checks.report.history.runs import PastRun
from medrel_checks.report.history.timelines import timelines_of
from medrel_checks.run.archive import RunRecord
from medrel_checks.stats import Decision, Rate, decide, looks
from medrel_checks.stats.night import OTHER_ALARMS

NIGHTS, ACCEPTED_EVERY = 30, 10
NOTA = "nota.detected"


def _result(name: str, decision: Decision, asked: int) -> Result:
    job = JobId(**vars(parse_id(name)), model="m", items="medqa", prompt="direct")
    statistic = GATES[job.parent].statistic.name
    result = result_of(job, decision, [], statistic=statistic, failure="", strict=False)
    return replace(result, sample=replace(result.sample, asked=asked))


def judged(old: Replies, new: Replies, names: Collection[str]) -> Iterator[Result]:
    """Accuracy and these gates on one night, each with its drift gate."""
    share = OTHER_ALARMS / len(CORE)
    plain, look = Plain(_rights(old), _rights(new), share), looks(ITEMS, full=True)[0]
    accuracy = decide(Rate(), plain.new[:, 0], np.zeros(ITEMS), _limit(PLAIN), look)
    yield _result(PLAIN, accuracy, ITEMS)
    yield _result(f"drift.{PLAIN}", plain.accuracy()[0], ITEMS)
    yield _result("drift.newly_wrong", plain.newly_wrong()[0], ITEMS)
    for name in (name for name in names if name != PLAIN):
        paired, drift_limit = _paired(name, old, new), GATES[name].drift_limit
        yield _result(name, *paired.itself(_limit(name), drift_limit))
        yield _result(f"drift.{name}", *paired.drift(drift_limit, share))


def month(
    models: Sequence[Simulated], every: int, rng: Generator, names: Collection[str] = CORE
) -> list[PastRun]:
    """The runs that record the baseline are not in it, since people make them outside CI."""
    items, nights = rng.permutation(ITEMS), []
    for number, model in enumerate(models):
        at = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(days=number)
        if number % every == 0:
            old, recorded = Replies(model, items, rng), at.isoformat()
        gates = tuple(judged(old, Replies(model, items, rng), names))
        record = RunRecord(
            run=str(number),
            exit_code=int(any(gate.red for gate in gates)),
            started=at.isoformat(),
            calls=1,
            baseline="prod",
            baseline_date=recorded,
            gates=gates,
        )
        nights.append(PastRun(Path(record.run), at, record))
    return nights


def warned(nights: Sequence[PastRun]) -> set[str]:
    """The gates that are named on any morning."""
    mornings = (timelines_of(nights[:end])[0] for end in range(1, len(nights) + 1))
    return {series.gate.id for line in mornings for series, _ in decays(line)}


def _holding(night: PastRun, gates: Collection[Result]) -> PastRun:
    return replace(night, record=replace(night.record, gates=tuple(gates)))


def reordered(nights: Sequence[PastRun], every: int, rng: Generator) -> list[PastRun]:
    """One version's nights under one baseline are alike, so any order is as likely a month.

    Judging a month takes seconds, and reordering it takes none.
    """
    order = np.concatenate([start + rng.permutation(every) for start in range(0, NIGHTS, every)])
    return [_holding(n, nights[other].record.gates) for n, other in zip(nights, order, strict=True)]


def alarms(drawn: Sequence[list[PastRun]], every: int, orders: int, rng: Generator) -> str:
    found = [bool(warned(reordered(m, every, rng))) for m in drawn for _ in range(orders)]
    return f"{sum(found)} of {len(found)}"


def steady(months: int, rng: Generator) -> Iterator[list[str]]:
    for flips in FLIPS:
        for every in (NIGHTS, ACCEPTED_EVERY):
            drawn = [month([simulated(flips)] * NIGHTS, every, rng) for _ in range(months)]
            name = f"{flips:.0%} flips, a baseline every {every} nights"
            yield [name, alarms(drawn, every, 20, rng), ""]


def _spread(versions: Sequence[Simulated]) -> list[Simulated]:
    return [versions[night * len(versions) // NIGHTS] for night in range(NIGHTS)]


def versions(months: int, rng: Generator) -> Iterator[list[str]]:
    """Each is as accurate as the last, but on other items."""
    models = (_spread([churned(simulated(0.05), 0, rng) for _ in range(3)]) for _ in range(months))
    drawn = [month(its, ACCEPTED_EVERY, rng) for its in models]
    yield ["three equally accurate versions", alarms(drawn, ACCEPTED_EVERY, 5, rng), ""]


def falling(drop: float, view: str, steps: int) -> list[Simulated]:
    model = simulated(0.05)
    rates = model.chances(view)[:, 0].mean() - np.linspace(0, drop, steps)
    nudges = (_nudge(model.utilities[view], model.temperature, 0, rate) for rate in rates)
    return _spread([model.moved(nudge, [view]) for nudge in nudges])


def falls(months: int, rng: Generator) -> Iterator[list[str]]:
    """Only the falling gate counts. The others, which share its false alarms, are drawn once."""
    quiet = month([simulated(0.05)] * NIGHTS, ACCEPTED_EVERY, rng)
    for gate, view, drops in ((PLAIN, "plain", (1, 2, 3)), (NOTA, "hollow", (5, 10))):
        for drop, steps in product(drops, (NIGHTS, 3)):
            models, its = falling(drop / 100, view, steps), {gate, f"drift.{gate}"}
            warnings = reds = 0
            for _ in range(months):
                nights = [
                    _holding(new, {g.id: g for n in (old, new) for g in n.record.gates}.values())
                    for old, new in zip(
                        quiet, month(models, ACCEPTED_EVERY, rng, [gate]), strict=True
                    )
                ]
                warnings += bool(warned(nights) & its)
                reds += any(
                    g.red for n in nights for g in n.record.gates if g.id == f"drift.{gate}"
                )
            how = "evenly" if steps == NIGHTS else "in two accepted steps"
            yield [f"{gate}, {drop} points, {how}", f"{warnings} of {months}", str(reds)]


PARTS = {"steady": (steady, 3), "versions": (versions, 20), "falls": (falls, 20)}


def main() -> None:
    parser = argparse.ArgumentParser(description="Simulate the warning of slow decay.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--scale", type=float, default=1, help="multiplies every number of months")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"no part is named {', '.join(sorted(unknown))}")
    for name in options.parts or PARTS:
        (part, months), rng = PARTS[name], default_rng([options.seed, *name.encode()])
        rows = part(max(1, round(months * options.scale)), rng)
        markdown(name, ["model", "months with a warning", "with a red drift gate"], rows)


if __name__ == "__main__":
    main()
