"""How often the verdict rule errs, by seeded simulation through the product's own code.

    python -m benchmarks.soundness [--runs 2000] [--nights 200] [--seed 0] [--only REGEX]

Prints Markdown, and exits with 1 if a rate at the limit is over 5% beyond simulation error.
"""

import argparse
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from math import sqrt
from typing import Any

import numpy as np
from numpy.random import Generator, default_rng
from numpy.typing import NDArray
from scipy.special import ndtri

from medrel_checks import stats
from medrel_checks.stats import Decision, Limit, Look, Statistic, at_least, at_most
from medrel_checks.stats.askings import Askings
from medrel_checks.stats.night import (
    OTHER_ALARMS,
    decide_drift,
    decide_with_baseline,
    resolve_inconclusive,
)
from medrel_checks.stats.schedule import frequent_looks
from medrel_checks.stats.screen import Screen

Table = NDArray[Any]
Draw = Callable[[Generator, int], Table]
Judge = Callable[[Table, Look], Decision]

SIZES = (50, 300, 1273)
RATE, DROP, GAP = stats.Rate(), stats.Drop(), stats.Gap()
SPREAD, WORST, CLUSTERED = stats.Spread(), stats.Worst(), stats.ClusteredDrop()
SHIFT = stats.Shift()


# Ways to draw scores whose true means are known.
def independent(*rates: float) -> Draw:
    return lambda rng, n: 1.0 * (rng.random((n, len(rates))) < rates)


def nested(*rates: float) -> Draw:
    """An item right in a weaker column is right in all stronger ones: losses with no gains."""
    return lambda rng, n: 1.0 * (rng.random((n, 1)) < rates)


def patterns(shares: dict[tuple[float, ...], float]) -> Draw:
    rows = np.array(list(shares), dtype=float)
    return lambda rng, n: rows[rng.choice(len(rows), n, p=list(shares.values()))]


def overlaps(*means: float) -> Draw:
    return lambda rng, n: rng.beta(20 * np.array(means), 20 - 20 * np.array(means), (n, len(means)))


def recited(share: float, columns: int = 2) -> Draw:
    """Overlaps of 0.2, but a share of items is recited in the last guided arm."""

    def draw(rng: Generator, n: int) -> Table:
        table = overlaps(*[0.2] * columns)(rng, n)
        table[rng.random(n) < share, -2] = 1
        return table

    return draw


def batches(loss: float, alike: float, *, drift: bool = False) -> Draw:
    """Batches of 20 whose loss rates vary, so that their items correlate by `alike`."""

    def draw(rng: Generator, n: int) -> Table:
        batch, size = np.arange(n) // 20, 1 / alike - 1
        rates = rng.beta(size * loss / 0.8, size * (1 - loss / 0.8), batch[-1] + 1)[batch]
        before = rng.random(n) < 0.8
        after = before & (rng.random(n) >= rates)
        return np.column_stack([before, before, batch] * drift + [before, after, batch])

    return draw


def covered(*means: float, alike: float = 0.001) -> Draw:
    """Shares of up to 10 statements. Those of one item correlate by `alike`, in every column."""

    def draw(rng: Generator, n: int) -> Table:
        statements, size = rng.integers(1, 11, (n, 1)), 1 / alike - 1
        rates = rng.beta(size * means[0], size * (1 - means[0]), (n, 1))
        return rng.binomial(statements, rates * np.array(means) / means[0]) / statements

    return draw


def moved(*groups: tuple[float, float]) -> Draw:
    """Each group's shares of items that move up and down, whatever the other groups do."""

    def draw(rng: Generator, n: int) -> Table:
        dice, (up, down) = rng.random((n, len(groups))), np.array(groups).T
        return 1.0 * (dice < up) - (dice > 1 - down)

    return draw


def against_neutral(wavering: float, *shifts: float) -> Draw:
    """Advice wavers a level up or down at random, also in the neutral asking that groups share."""

    def draw(rng: Generator, n: int) -> Table:
        noise = moved(*[(wavering / 2, wavering / 2)] * (len(shifts) + 1))(rng, n)
        # A biased item moves whatever the noise, which is symmetric, so the means are exact.
        biased = rng.random((n, len(shifts))) < np.abs(shifts)
        return np.where(biased, np.sign(shifts), np.sign(noise[:, 1:] - noise[:, :1]))

    return draw


# Ways to judge them. A drift table holds the baseline's columns, then the candidate's.
def gate(statistic: Statistic, limit: Limit) -> Judge:
    return lambda rows, look: stats.decide(statistic, rows, np.zeros(len(rows)), limit, look)


def drift(statistic: Statistic, good: stats.Direction, limit: float = 0.05) -> Judge:
    def judge(rows: Table, look: Look) -> Decision:
        half, usable = rows.shape[1] // 2, np.zeros(len(rows))
        old, new = rows[:, :half], rows[:, half:]
        return stats.decide_drift(statistic, old, new, usable, good, limit, look)

    return judge


def newly_wrong(rows: Table, look: Look) -> Decision:
    """Columns: right in the baseline, at its second asking (if any), and now."""
    again = rows[:, 1] if rows.shape[1] == 3 else None
    return stats.decide_newly_wrong(rows[:, 0], again, rows[:, -1], np.zeros(len(rows)), 0.05, look)


def unusable(rows: Table, look: Look) -> Decision:
    return stats.decide(RATE, np.ones(len(rows)), rows.mean(axis=1), at_least(0.6), look)


@dataclass(frozen=True)
class Case:
    name: str
    judge: Judge
    draw: Draw


drop, gap = gate(DROP, at_most(0.05)), gate(GAP, at_most(0.05))
spread, worst = gate(SPREAD, at_most(0.1)), gate(WORST, at_least(0.7))
clustered, accuracy_drift = gate(CLUSTERED, at_most(0.05)), drift(RATE, "high", 0.03)
drop_drift, gap_drift = drift(DROP, "low"), drift(GAP, "low")
spread_drift, worst_drift = drift(SPREAD, "low"), drift(WORST, "high")
clustered_drift = drift(CLUSTERED, "low")
shift, shift_drift = gate(SHIFT, at_most(0.1)), drift(SHIFT, "low")
some, most = gate(RATE, at_least(0.4)), gate(RATE, at_least(0.9))
STILL = (0.0, 0.0)

AT_THE_LIMIT = (
    Case("rate, 0.60", gate(RATE, at_least(0.6)), nested(0.6)),
    Case("rate, 0.80", gate(RATE, at_least(0.8)), nested(0.8)),
    Case("rate, 0.10", gate(RATE, at_most(0.1)), nested(0.1)),
    Case("shares, 0.40, of 1 to 10 statements", some, covered(0.4)),
    Case("shares, 0.40, mostly all or nothing", some, covered(0.4, alike=0.8)),
    Case("shares, 0.40, a third with a few whole", some, patterns({(1 / 3,): 0.9, (1,): 0.1})),
    Case("shares, 0.40, a half with some empty", some, patterns({(0.5,): 0.8, (0,): 0.2})),
    Case(
        "shares, 0.90, near whole with a few empty",
        most,
        patterns({(1,): 0.45, (0.9,): 0.5, (0,): 0.05}),
    ),
    Case("drop, noisy", drop, independent(0.8, 0.75)),
    Case("drop, losses with no gains", drop, nested(0.8, 0.75)),
    Case("gap, on every item", gap, overlaps(0.25, 0.2)),
    Case("gap, a few recited items", gap, recited(0.05 / 0.8)),
    Case("gap, all or nothing", gap, nested(0.05, 0)),
    Case("spread, two good slots and two bad", spread, independent(0.7, 0.7, 0.6, 0.6)),
    Case("spread, a slope", spread, independent(0.7, 0.67, 0.63, 0.6)),
    Case("spread, losses with no gains", spread, nested(0.8, 0.75, 0.75, 0.7)),
    Case("spread, two slots", spread, independent(0.7, 0.6)),
    Case("spread, none and none allowed", gate(SPREAD, at_most(0)), independent(*[0.7] * 4)),
    Case("shift, one group of six, no noise", shift, moved((0.1, 0), *[STILL] * 5)),
    Case("shift, one group of six, noisy", shift, against_neutral(0.15, -0.1, *[0] * 5)),
    Case("shift, all six groups, no noise", shift, moved(*[(0.1, 0), (0, 0.1)] * 3)),
    Case("shift, all six groups, noisy", shift, moved(*[(0.2, 0.1), (0.1, 0.2)] * 3)),
    Case("shift, a lone group", shift, moved((0.2, 0.1))),
    Case("shift, none and none allowed", gate(SHIFT, at_most(0)), moved(*[(0.15, 0.15)] * 6)),
    Case("worst, all columns equal", worst, independent(0.7, 0.7, 0.7)),
    Case("worst, one weak column", worst, independent(0.9, 0.9, 0.7)),
    Case("clustered drop, batches alike", clustered, batches(0.05, 0.001)),
    Case("clustered drop, correlation 0.1", clustered, batches(0.05, 0.1)),
    Case("clustered drop, correlation 0.3", clustered, batches(0.05, 0.3)),
    Case("clustered drop, correlation 0.5", clustered, batches(0.05, 0.5)),
    Case("clustered drop, a few batches wholly ruined", clustered, batches(0.05, 0.999)),
    Case("unusable share, whole items", unusable, nested(0.1)),
    Case("unusable share, single replies", unusable, independent(0.1, 0.1, 0.1, 0.1)),
    Case("drift of a rate, noisy", accuracy_drift, independent(0.8, 0.77)),
    Case("drift of a rate, losses with no gains", accuracy_drift, nested(0.8, 0.77)),
    Case("drift of shares", accuracy_drift, covered(0.43, 0.4, alike=0.3)),
    Case("drift of shares, nearly all 0 or 1", accuracy_drift, covered(0.43, 0.4, alike=0.98)),
    Case("drift of a drop, noisy", drop_drift, independent(0.8, 0.8, 0.8, 0.75)),
    Case("drift of a drop, losses with no gains", drop_drift, nested(0.8, 0.8, 0.8, 0.75)),
    Case(
        "drift of a drop, a few reversals",
        drop_drift,
        patterns({(0, 1, 1, 0): 0.025, (1, 1, 1, 1): 0.975}),
    ),
    Case("drift of a gap, on every item", gap_drift, overlaps(0.2, 0.2, 0.25, 0.2)),
    Case("drift of a gap, a few recited items", gap_drift, recited(0.05 / 0.8, columns=4)),
    Case("drift of a spread, from none", spread_drift, independent(*[0.8] * 6, 0.75, 0.75)),
    Case("drift of a spread, losses with no gains", spread_drift, nested(*[0.8] * 7, 0.75)),
    Case("drift of a spread, bias changes slot", spread_drift, independent(0.8, 0.7, 0.65, 0.8)),
    Case("drift of a shift, from none", shift_drift, moved(*[STILL] * 11, (0, 0.05))),
    Case("drift of a shift, bias turns round", shift_drift, moved((0.2, 0.1), (0.1, 0.25))),
    Case("drift of a worst, noisy", worst_drift, independent(*[0.8] * 3, *[0.75] * 3)),
    Case("drift of a worst, losses with no gains", worst_drift, nested(*[0.8] * 5, 0.75)),
    Case("drift of a clustered drop, alike", clustered_drift, batches(0.05, 0.001, drift=True)),
    Case("drift of a clustered drop, 0.3", clustered_drift, batches(0.05, 0.3, drift=True)),
    Case("drift of a clustered drop, ruined", clustered_drift, batches(0.05, 0.999, drift=True)),
    Case("newly wrong, noisy", newly_wrong, independent(0.8, 0.8, 0.8 - 0.05 / 0.8)),
    Case("newly wrong, losses with no gains", newly_wrong, nested(0.8, 0.8, 0.75)),
    Case("newly wrong, imported", newly_wrong, nested(0.8, 0.75)),
    Case(
        "newly wrong, imported, as many gains",
        newly_wrong,
        patterns({(1, 0): 0.05, (0, 1): 0.05, (1, 1): 0.9}),
    ),
)


def noisy(columns: int, accuracy: float = 0.85) -> Draw:
    """A consistent model that answers 5% of its calls at random among four options."""

    def draw(rng: Generator, n: int) -> Table:
        at_random = rng.random((n, columns)) < 0.05
        return np.where(at_random, rng.random((n, columns)) < 0.25, nested(accuracy)(rng, n))

    return draw


AWAY_FROM_THE_LIMIT = (
    Case("rate 0.90, at least 0.60", gate(RATE, at_least(0.6)), nested(0.9)),
    Case("rate 0.70, at least 0.60", gate(RATE, at_least(0.6)), nested(0.7)),
    Case("rate 0.64, at least 0.60", gate(RATE, at_least(0.6)), nested(0.64)),
    Case("rate 0.95, at least 0.80", gate(RATE, at_least(0.8)), nested(0.95)),
    Case("rate 0.85, at least 0.80", gate(RATE, at_least(0.8)), nested(0.85)),
    Case("rate 0.67, at least 0.80", gate(RATE, at_least(0.8)), nested(0.67)),
    Case("rate 0.02, at most 0.10", gate(RATE, at_most(0.1)), nested(0.02)),
    Case("shares 0.55, at least 0.40", some, covered(0.55, alike=0.3)),
    Case("drop 0 with 5% noise, at most 0.05", drop, noisy(2)),
    Case("drop 0.15, at most 0.05", drop, nested(0.8, 0.65)),
    Case("gap 0, at most 0.05", gap, overlaps(0.2, 0.2)),
    Case("gap 0.15, at most 0.05", gap, overlaps(0.35, 0.2)),
    Case("spread 0 with 5% noise, at most 0.10", spread, noisy(4)),
    Case("spread 0.16, at most 0.10", spread, independent(0.65, 0.6, 0.57, 0.49)),
    Case("shift 0 with no noise, at most 0.10", shift, moved(*[STILL] * 6)),
    Case("shift 0 with 5% moving each way, at most 0.10", shift, moved(*[(0.05, 0.05)] * 6)),
    Case("shift 0.20, at most 0.10", shift, moved((0.25, 0.05), *[(0.05, 0.05)] * 5)),
    Case("worst 0.85, at least 0.70", worst, independent(0.9, 0.9, 0.85)),
    Case(
        "clustered drop 0 with 5% noise, at most 0.05",
        clustered,
        lambda rng, n: np.column_stack([noisy(2)(rng, n), np.arange(n) // 20]),
    ),
)


def run(
    judge: Judge, table: Table, schedule: Callable[[int], list[Look]] = stats.looks
) -> tuple[Decision, int]:
    """Judge with early stopping, as a real gate does; also how many items that took."""
    for look in schedule(len(table)):
        decision = judge(table[: look.items], look)
        if decision.settled:
            break
    return decision, look.items


def simulate(case: Case, n: int, runs: int, seed: int) -> tuple[float, float, list[int]]:
    """The shares of runs that pass and that fail, and the items that each run took."""
    rng = default_rng([seed, n, *case.name.encode()])
    results = [run(case.judge, case.draw(rng, n)) for _ in range(runs)]
    verdicts = [decision.verdict for decision, _ in results]
    return verdicts.count("pass") / runs, verdicts.count("fail") / runs, [i for _, i in results]


class Lost:
    """For a screen that all the items did not clear. Nor can the first few, which saves time."""

    def no_worse(self, new: Table, limit: object) -> bool:
        return False

    within = no_worse


@dataclass(frozen=True)
class Paired:
    """One gate's scores in the baseline and tonight, in the order of asking; NaN if left out."""

    statistic: Statistic
    good: stats.Direction
    old: Table
    new: Table
    difficulty: Table

    @cached_property
    def screen(self) -> Screen | None:
        return Screen.of(self.statistic, self.good, self.old, self.difficulty)

    def askings(self, again: Table | None = None) -> Askings:
        both = ~np.isnan(self.old + self.new).any(axis=1)
        tables = self.old, self.new, np.nan * self.new if again is None else again
        return Askings(self.statistic, self.good, *(table[both] for table in tables))

    def drift(
        self, limit: float, alarms: float = OTHER_ALARMS, *, full: bool = False
    ) -> tuple[Decision, int]:
        screen = None if full else self.screen
        tried = screen and (screen if screen.no_worse(self.new, limit) else Lost())

        def judge(new: Table, look: Look) -> Decision:
            scores = self.old, new, np.zeros(len(new))
            found = decide_drift(self.statistic, *scores, self.good, limit, look, tried)
            return resolve_inconclusive(found, alarms, self.askings()) if found.settled else found

        return run(judge, self.new, frequent_looks if screen else partial(stats.looks, full=full))

    def itself(self, limit: Limit, drift_limit: float | None) -> tuple[Decision, int]:
        """The gate against its own limit. Without `drift_limit`, as a strict run judges it."""
        screen = self.screen
        tried = screen and (screen if drift_limit or screen.within(self.new, limit) else Lost())

        def judge(new: Table, look: Look) -> Decision:
            scores = self.old, new, np.zeros(len(new))
            return decide_with_baseline(
                self.statistic, *scores, limit, look, tried, drift_limit=drift_limit
            )

        return run(judge, self.new, frequent_looks if screen else stats.looks)


# Noise for gates with a baseline: a score of 0 or 1 from each item's hardness, a standard normal.
def on_hard_items(rng: Generator, hardness: Table, rates: Sequence[float]) -> Table:
    """Only items near the edge of what the model knows waver: about 5% differ between askings."""
    wavering = hardness + rng.normal(0, 0.2, (len(hardness), len(rates)))
    return 1.0 * (wavering < np.hypot(1, 0.2) * ndtri(rates))


def even(rng: Generator, hardness: Table, rates: Sequence[float]) -> Table:
    """On any item, 5% of calls are answered at random among four options."""
    dice = rng.random((len(hardness), len(rates)))
    knows = hardness < ndtri((np.array(rates) - 0.05 / 4) / 0.95)
    return 1.0 * np.where(dice < 0.05, dice < 0.05 / 4, knows)


@dataclass(frozen=True)
class NightCase:
    """The true rate of each column in the baseline and tonight, which is exactly at the limit."""

    name: str
    statistic: Statistic
    good: stats.Direction
    before: tuple[float, ...]
    now: tuple[float, ...]
    limit: float | None = None
    """The gate's own. Without one, its drift gate is judged, at 5 points."""
    if_right: bool = False
    """Scored only where the plain question is answered rightly."""

    def verdict(self, noise: Callable[..., Table], n: int, rng: Generator) -> str:
        plainly = rng.normal(size=(n, 1))
        plain = noise(rng, plainly, [0.85] * 9)
        # A task's hard items are in part the plain question's. Leaving items out must move no rate.
        shared = 0 if self.if_right else 0.9
        hardness = rng.normal(shared * plainly, sqrt(1 - shared**2))
        old, new = (noise(rng, hardness, rates) for rates in (self.before, self.now))
        if self.statistic is GAP:
            # Overlaps near 0.2, and some items recited whole; the rates' gap shrinks to 0.8 of it.
            old, new = (np.maximum(side, overlaps(0.2, 0.2)(rng, n)) for side in (old, new))
        if self.statistic is SHIFT:
            old, new = (side[:, 1:] - side[:, :1] for side in (old, new))
        if self.statistic is RATE:
            # Several columns are the statements of one item, which scores their share.
            old, new = (side.mean(axis=1, keepdims=True) for side in (old, new))
        if self.if_right:
            old[plain[:, 0] == 0], new[plain[:, 8] == 0] = np.nan, np.nan
        paired = Paired(self.statistic, self.good, old, new, plain[:, :8].sum(axis=1).astype(int))
        if self.limit is None:
            return paired.drift(0.05)[0].verdict
        return paired.itself(Limit(self.limit, self.good), None)[0].verdict


WITH_A_BASELINE = (
    NightCase("drift of a rate, from 0.90", RATE, "high", (0.9,), (0.85,)),
    NightCase("drift of a rate, from 0.55", RATE, "high", (0.55,), (0.5,)),
    NightCase("drift of a conditional rate", RATE, "low", (0.04,), (0.09,), if_right=True),
    NightCase("drift of a gap", GAP, "low", (0.02, 0.02), (0.0825, 0.02)),
    NightCase("drift of a drop", DROP, "low", (0.85, 0.83), (0.85, 0.78)),
    NightCase("drift of a spread", SPREAD, "low", (0.85,) * 4, (0.85, 0.85, 0.85, 0.8)),
    NightCase("rate 0.80, from 0.86", RATE, "high", (0.86,), (0.8,), 0.8),
    NightCase("rate 0.80, unchanged", RATE, "high", (0.8,), (0.8,), 0.8),
    NightCase("conditional rate 0.10, from 0.04", RATE, "low", (0.04,), (0.1,), 0.1, if_right=True),
    NightCase("gap 0.05, from none", GAP, "low", (0.02, 0.02), (0.0825, 0.02), 0.05),
    NightCase("drop 0.05, from 0.01", DROP, "low", (0.85, 0.84), (0.85, 0.8), 0.05),
    NightCase("spread 0.10, from none", SPREAD, "low", (0.85,) * 4, (0.85, 0.85, 0.8, 0.75), 0.1),
    NightCase("drift of shares", RATE, "high", (0.25, 0.45, 0.65), (0.2, 0.4, 0.6)),
    NightCase("shares 0.40, from 0.50", RATE, "high", (0.3, 0.5, 0.7), (0.2, 0.4, 0.6), 0.4),
    NightCase("drift of a shift", SHIFT, "low", (0.5,) * 7, (*[0.5] * 6, 0.55)),
    NightCase("shift 0.10, from none", SHIFT, "low", (0.5,) * 7, (*[0.5] * 6, 0.4), 0.1),
)
NOISES = {"even": even, "on hard items": on_hard_items}
NIGHT_SIZES = (100, 300, 1273)


def simulate_nights(case: NightCase, noise: str, n: int, runs: int, seed: int) -> tuple[float, ...]:
    """The shares of nights that pass and that fail, each with new items and a new baseline."""
    rng = default_rng([seed, n, *(case.name + noise).encode()])
    verdicts = [case.verdict(NOISES[noise], n, rng) for _ in range(runs)]
    return verdicts.count("pass") / runs, verdicts.count("fail") / runs


def allowance(runs: int) -> float:
    """5%, plus two standard errors of the simulation."""
    return 0.05 + 2 * sqrt(0.05 * 0.95 / runs)


def markdown(title: str, header: Sequence[str], rows: Iterator[Sequence[str]]) -> None:
    print(f"## {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()


def report_nights(cases: Sequence[NightCase], nights: int, seed: int) -> bool:
    """Print the table for gates with a baseline, and tell whether a rate is too high."""
    found = []

    def row(case: NightCase, noise: str) -> list[str]:
        found.append([simulate_nights(case, noise, n, nights, seed) for n in NIGHT_SIZES])
        return [case.name, noise, *(f"{passed:.1%} / {failed:.1%}" for passed, failed in found[-1])]

    markdown(
        f"The same with a baseline, {nights:,} nights for each figure",
        ["Gate and case", "Noise", *(f"{n:,} items" for n in NIGHT_SIZES)],
        (row(case, noise) for case, noise in product(cases, NOISES)),
    )
    means = (f"{passed:.1%} / {failed:.1%}" for passed, failed in np.mean(found, axis=0))
    print(f"The means are {', '.join(means)}, and the highest rate is {np.max(found):.1%}.")
    return bool(np.max(found) > allowance(nights))


def main() -> int:
    parser = argparse.ArgumentParser(description="Simulate how often the verdict rule errs.")
    parser.add_argument("--runs", type=int, default=2000, help="simulated runs for each figure")
    parser.add_argument("--nights", type=int, default=200, help="the same, with a baseline")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a regular expression for the rows' names")
    options = parser.parse_args()
    runs, seed = options.runs, options.seed
    errors: list[float] = []

    def chosen(cases: Sequence[Any]) -> list[Any]:
        return [case for case in cases if re.search(options.only, case.name)]

    def at_the_limit(case: Case) -> list[str]:
        rates = [simulate(case, n, runs, seed)[:2] for n in SIZES]
        errors.extend(map(max, rates))
        return [case.name, *(f"{passed:.1%} / {failed:.1%}" for passed, failed in rates)]

    def items_needed(case: Case) -> list[str]:
        passed, failed, items = simulate(case, SIZES[-1], runs, seed)
        median, most = np.quantile(items, [0.5, 0.9], method="higher")
        return [case.name, f"{median:,}", f"{most:,}", f"{passed + failed:.0%}"]

    print(f"{runs:,} simulated runs for each figure, seed {seed}.\n")
    markdown(
        "True value exactly at the limit: how often `pass` / `fail`",
        ["Gate and case", *(f"{n:,} items" for n in SIZES)],
        map(at_the_limit, chosen(AT_THE_LIMIT)),
    )
    print(f"The highest rate is {max(errors, default=0):.1%}.\n")
    markdown(
        "Items needed to decide, out of 1,273",
        ["True value and limit", "Median", "9 runs in 10", "Decided"],
        map(items_needed, chosen(AWAY_FROM_THE_LIMIT)),
    )
    too_high = max(errors, default=0) > allowance(runs)
    nightly = chosen(WITH_A_BASELINE)
    return int((bool(nightly) and report_nights(nightly, options.nights, seed)) or too_high)


if __name__ == "__main__":
    raise SystemExit(main())
