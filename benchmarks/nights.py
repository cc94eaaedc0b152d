"""What a night with a baseline catches and costs, on the simulated model.

    python -m benchmarks.nights [PART ...] [--scale 1] [--seed 0]

MEDREL_TEST_DATA must name the public data. Replies are drawn as arrays, and judged by the
product's own rules in the order that a run applies them. The part `real` makes real runs.
"""

import argparse
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import chdir
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.random import Generator, default_rng
from scipy.optimize import brentq

from benchmarks.simulator import (
    CORE,
    EXTENDED,
    FLIPS,
    ITEMS,
    Probe,
    Replies,
    Simulated,
    StandIn,
    Table,
    churned,
    harder,
    recorded,
    ruined,
    simulated,
    variants,
)
from benchmarks.soundness import NIGHT_SIZES, Paired, markdown
from medrel_checks import check
from medrel_checks.checks import GATES
from medrel_checks.drift.plain import NewlyWrong, Slices
from medrel_checks.gates.ids import PLAIN
from medrel_checks.items import Item, load_items
from medrel_checks.stats import Decision, Limit, Rate, at_least, looks, night
from medrel_checks.stats.askings import Askings
from medrel_checks.stats.newly_wrong import judge_newly_wrong
from medrel_checks.text import counted

AGAIN = "plain#again"
ACCURACY = {PLAIN: CORE[PLAIN]}


@dataclass(frozen=True)
class Plain:
    """The gates of the plain question. Rights have a column for each of two askings."""

    old: Table
    """The second column is NaN in an imported baseline."""
    new: Table
    """The second column is shown to a gate only for the items that it asks again."""
    alarms: float
    """The share of each gate that has none of its own."""

    def asked(self, again: Table) -> Table:
        return np.column_stack([self.new[:, 0], np.where(again, self.new[:, 1], np.nan)])

    @cached_property
    def last(self) -> tuple[Table, Any]:
        """No reply is unusable, and there is one look."""
        return np.zeros(len(self.old)), looks(len(self.old), full=True)[0]

    @cached_property
    def twice_before(self) -> Table:
        return ~np.isnan(self.old[:, 1])

    @cached_property
    def wrong(self) -> Table:
        return self.new[:, 0] == 0

    def accuracy(self) -> tuple[Decision, Table]:
        """Each gate gives its decision, and the items that it asked again."""
        (unusable, look), limit = self.last, GATES[PLAIN].drift_limit
        scores = self.old[:, 0], self.new[:, 0], unusable
        decision = night.decide_drift(Rate(), *scores, "high", limit, look)

        def judge(again: Table) -> Decision:
            sides = self.old, self.asked(again)
            evidence = Askings.from_correctness(*sides), night.Fall.of(*sides)
            return night.resolve_inconclusive(decision, night.ACCURACY_ALARMS, *evidence)

        first = night.Fall.of(self.old, self.asked(False))
        unclear = first.is_unclear(limit, night.ACCURACY_ALARMS)
        again = self.twice_before & (unclear and decision.verdict == "inconclusive")
        again |= self.wrong & (judge(False).reason == "unconfirmed")
        return judge(again), again

    def newly_wrong(self) -> tuple[Decision, Table]:
        (unusable, look), limit = self.last, NewlyWrong.default_limit

        def judge(again: Table) -> Decision:
            found, askings = judge_newly_wrong(self.old, self.asked(again), unusable, limit, look)
            return night.resolve_inconclusive(found, self.alarms, askings, enough=1)

        first = judge(False)
        again = self.wrong & (first.reason == "unconfirmed")
        if not self.twice_before.any() and not first.green(strict=True):
            again = self.wrong
        return judge(again), again

    def slices(self, slices: Sequence[Table]) -> tuple[Decision, Table, list[int]]:
        """Also the slices that are red."""
        (unusable, look), again = self.last, np.zeros(len(self.old), dtype=bool)
        terms = slices, unusable, Slices.default_limit, night.SLICE_ALARMS, look
        decision, found = night.decide_slices(self.old, self.asked(again), *terms)
        for rows, drift in zip(slices, found, strict=True):
            again[rows] |= self.twice_before[rows] & drift.unclear
            again[rows] |= self.wrong[rows] & (drift.red == "unconfirmed")
        if again.any():
            decision, found = night.decide_slices(self.old, self.asked(again), *terms)
        return decision, again, [number for number, drift in enumerate(found) if drift.red]


@dataclass(frozen=True)
class Night:
    decisions: dict[str, Decision]
    calls: int
    red_slices: list[int]

    @property
    def red(self) -> set[str]:
        return {name for name, found in self.decisions.items() if not found.green(strict=False)}


def _rights(replies: Replies) -> Table:
    return 1.0 * (np.column_stack([replies["plain"], replies[AGAIN]]) == 0)


def _paired(name: str, old: Replies, new: Replies) -> Paired:
    gate, probe = GATES[name], EXTENDED[name]
    others = (AGAIN, *variants("order"), *variants("kept"))
    difficulty = 3 * (old["plain"] == 0) + 2 * sum(old[view] == 0 for view in others)
    return Paired(gate.statistic, gate.limit.good, probe.scores(old), probe.scores(new), difficulty)


def _limit(name: str) -> Limit:
    # MedQA does not mark the items that suit "none of the above", which lowers that limit.
    return at_least(0.35) if name == "nota.detected" else GATES[name].limit


def one_night(
    before: Simulated,
    now: Simulated,
    rng: Generator,
    gates: Mapping[str, Probe] = CORE,
    *,
    size: int = ITEMS,
    topics: Table | None = None,
    imported: bool = False,
    full_drift: bool = False,
) -> Night:
    """Record a new baseline on `size` random items, and judge one night against it.

    `full_drift` judges the drift gates alone, as --full does: none is cleared before it can alarm.
    """
    items = rng.permutation(ITEMS)[:size]
    old, new = Replies(before, items, rng), Replies(now, items, rng)
    alarms, decisions, red_slices = night.OTHER_ALARMS / len(gates), {}, []

    plain = Plain(_rights(old) * [1, np.nan if imported else 1], _rights(new), alarms)
    decisions[f"drift.{PLAIN}"], again = plain.accuracy()
    decisions["drift.newly_wrong"], wrong_again = plain.newly_wrong()
    if topics is not None:
        rows = {topic: np.flatnonzero(topics[items] == topic) for topic in np.unique(topics)}
        names = [topic for topic in rows if len(rows[topic]) >= night.SMALLEST_SLICE]
        if names:
            decisions["drift.slices"], in_slices, red = plain.slices([rows[t] for t in names])
            again, red_slices = again | in_slices, [names[number] for number in red]

    calls = {"plain": size, AGAIN: np.count_nonzero(again | wrong_again)}
    for name, probe in gates.items():
        if name == PLAIN:
            continue
        paired, drift_limit = _paired(name, old, new), GATES[name].drift_limit
        found, asked = paired.drift(drift_limit, alarms, full=full_drift)
        if found.reason == "unconfirmed":
            askings = paired.askings(probe.scores(Replies(now, items, rng)))
            found = night.resolve_inconclusive(found, alarms, askings)
            calls[f"{name} again"] = askings.to_repeat.sum() * len({"plain", *probe.views})
        decisions[f"drift.{name}"] = found
        if not full_drift:
            decisions[name], for_itself = paired.itself(_limit(name), drift_limit)
            asked = max(asked, for_itself)
        made = np.count_nonzero(new["plain"][:asked] == 0) if probe.if_right else asked
        calls |= {view: max(calls.get(view, 0), made) for view in probe.views}
    return Night(decisions, int(sum(calls.values())), red_slices)


def equal_topics(count: int, rng: Generator) -> Table:
    return rng.permutation(ITEMS) % count


def caught(flips: float, worse: Callable, drop: float, nights: int, rng: Generator) -> float:
    """How often `drift.accuracy.rate` is red, with another worse version every 20 nights."""
    model, reds = simulated(flips), 0
    for number in range(nights):
        if number % 20 == 0:
            update = worse(model, drop, rng)
        reds += f"drift.{PLAIN}" in one_night(model, update, rng, ACCURACY).red
    return reds / nights


def slice_named(flips: float, nights: int, rng: Generator) -> float:
    """How often the one slice of ten that lost 20 points is red."""
    model, named = simulated(flips), 0
    for number in range(nights):
        if number % 20 == 0:
            topics = equal_topics(10, rng)
            update = harder(model, 0.2 * np.mean(topics == 0), topics == 0)
        found = one_night(model, update, rng, ACCURACY, topics=topics)
        named += "drift.slices" in found.red and 0 in found.red_slices
    return named / nights


def false_reds(flips: float, nights: int, rng: Generator, **kind: Any) -> int:
    """The nights on which an unchanged model is red by drift."""
    model = simulated(flips)
    return sum(
        bool(one_night(model, model, rng, full_drift=True, **kind).red) for _ in range(nights)
    )


def quiet_nights(flips: float, nights: int, rng: Generator) -> list[Night]:
    model = simulated(flips)
    return [one_night(model, model, rng) for _ in range(nights)]


def blocked_upgrades() -> list[str]:
    """Each recorded model against each less accurate one, imported. It repeats its answers."""
    names, right, blocked = recorded().names, 1.0 * (recorded().answers == 0), []
    topics = [np.flatnonzero(recorded().topics == topic) for topic in np.unique(recorded().topics)]
    for old, new in combinations(np.argsort(right.mean(axis=1)), 2):
        plain = Plain(right[old, :, None] * [1, np.nan], right[[new, new]].T, night.OTHER_ALARMS)
        gates = plain.accuracy(), plain.newly_wrong(), plain.slices(topics)
        if not all(decision.green(strict=False) for decision, *_ in gates):
            gain = right[new].mean() - right[old].mean()
            blocked.append(f"{names[old]} to {names[new]} ({100 * gain:+.1f} points)")
    return blocked


def near_its_limit(rate: float) -> Simulated:
    """The model with as many flips as make `reorder.relabelled` truly `rate`."""

    def steady(flips: float) -> float:
        chances = [simulated(flips).chances(view) for view in CORE["reorder.relabelled"].views]
        return np.prod(chances, axis=0).sum(axis=1).mean()

    return simulated(brentq(lambda flips: steady(flips) - rate, 0.08, 0.13, xtol=1e-4))


def month(model: Simulated, rng: Generator) -> Table:
    """Whether `reorder.relabelled` is green, on each of 30 nights against one baseline."""
    name, old = "reorder.relabelled", Replies(model, rng.permutation(ITEMS), rng)
    nights = (_paired(name, old, Replies(model, old.items, rng)) for _ in range(30))
    found = (paired.itself(_limit(name), GATES[name].drift_limit)[0] for paired in nights)
    return np.array([decision.green(strict=False) for decision in found])


def real_run(model: Simulated, items: Sequence[Item], seed: int, **settings: Any) -> dict:
    """The report of `check()` on MedQA, in the current folder."""
    stand_in = StandIn(items, model, seed)

    async def answer(messages: list[dict[str, str]]) -> str:
        return stand_in({"messages": messages})

    folder = check(answer, items="medqa", baseline="main", **settings).folder
    return json.loads((folder / "report.json").read_text())


# The parts of the report. `count` scales a usual number of nights.
Count = Callable[[int], int]
_BY_FLIPS = [f"{flips:.0%} flips" for flips in FLIPS]


def drops(count: Count, rng: Generator) -> None:
    def rows() -> Iterator[list[str]]:
        for points, nights in ((3, count(1000)), (2, count(400)), (1, count(400))):
            for name, worse in (("with churn", churned), ("sudden", ruined)):
                reds = [f"{caught(f, worse, points / 100, nights, rng):.1%}" for f in FLIPS]
                yield [f"{counted(points, 'point')}, {name}", f"{nights:,}", *reds]
        named = [f"{slice_named(flips, count(400), rng):.1%}" for flips in FLIPS]
        yield ["20 points in one slice of ten, which is named", f"{count(400):,}", *named]

    markdown("Red after a drop in accuracy", ["Drop", "Nights", *_BY_FLIPS], rows())


def alarms(count: Count, rng: Generator) -> None:
    topics = equal_topics(20, rng)
    kinds = {
        "core": (200, {}),
        "extended, twenty slices": (200, {"gates": EXTENDED, "topics": topics}),
        "imported baseline": (400, {"gates": ACCURACY, "imported": True}),
    }

    def rows() -> Iterator[list[str]]:
        for name, (usual, kind) in kinds.items():
            for size in NIGHT_SIZES:
                nights = count(usual)
                reds = [false_reds(flips, nights, rng, size=size, **kind) for flips in FLIPS]
                share = sum(reds) / (nights * len(FLIPS))
                yield [name, f"{size:,}", f"{nights:,}", *map(str, reds), f"{share:.1%}"]

    header = ["Gates", "Items", "Nights at each", *_BY_FLIPS, "In all"]
    markdown("Nights on which an unchanged model is red by drift", header, rows())


def calls(count: Count, rng: Generator) -> None:
    def row(flips: float) -> list[str]:
        nights = quiet_nights(flips, count(80), rng)
        made, green = [n.calls for n in nights], [n.calls for n in nights if not n.red]
        by_drift = sum(any(name.startswith("drift.") for name in n.red) for n in nights)
        figures = [np.mean(made), np.std(made) / np.sqrt(len(made)), np.quantile(made, 0.9)]
        figures += [len(green), np.mean(green), by_drift]
        return [f"{flips:.0%}", *(f"{figure:,.0f}" for figure in figures)]

    header = ["Flips", "Mean", "Standard error", "9 nights in 10"]
    header += ["Green nights", "Their mean", "Red by drift"]
    markdown(f"Calls, unchanged model, core gates, {count(80)} nights", header, map(row, FLIPS))


def upgrades(count: Count, rng: Generator) -> None:
    blocked = blocked_upgrades()
    print(f"## Upgrades\n\n{len(blocked)} of 45 are red: {'; '.join(blocked)}.\n")


def flicker(count: Count, rng: Generator) -> None:
    model = near_its_limit(0.807)
    green = np.array([month(model, rng) for _ in range(count(12))])
    print(
        f"## At 0.807 against a limit of 0.80\n\nOver {len(green)} months, the colour changed "
        f"{np.diff(green).sum(axis=1).mean():.2f} times a month. {1 - green.mean():.0%} of nights "
        f"were red, and {np.count_nonzero(green.mean(axis=1) < 0.5)} months mostly so.\n"
    )


def real(count: Count, rng: Generator) -> None:
    os.environ["MEDREL_MIRROR"] = str(Path(os.environ["MEDREL_TEST_DATA"]).resolve())
    model, items, reports = simulated(0.05), load_items("medqa").items, []
    for _ in range(count(1)):
        with TemporaryDirectory() as folder, chdir(folder):
            first, *others = map(int, rng.integers(10**6, size=5))
            real_run(model, items, first, snapshot_update=True)
            reports += [real_run(model, items, seed) for seed in others]
    made = [report["calls"] for report in reports]
    red = [gate["id"] for report in reports for gate in report["gates"] if not gate["green"]]
    print(f"## Real runs at 5% flips\n\nCalls: {made}, mean {np.mean(made):,.0f}. Red: {red}.\n")


PARTS = {part.__name__: part for part in (drops, alarms, calls, upgrades, flicker, real)}


def main() -> None:
    parser = argparse.ArgumentParser(description="Simulate nights with a baseline.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--scale", type=float, default=1, help="multiplies every number of nights")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"no part is named {', '.join(sorted(unknown))}")
    if not os.environ.get("MEDREL_TEST_DATA"):
        parser.error("MEDREL_TEST_DATA must name the folder of public data")
    for name in options.parts or PARTS:
        rng = default_rng([options.seed, *name.encode()])
        PARTS[name](lambda usual: max(1, round(usual * options.scale)), rng)


if __name__ == "__main__":
    main()
