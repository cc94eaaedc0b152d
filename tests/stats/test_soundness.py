"""A quick pass of benchmarks/soundness.py, and exact error rates where they can be summed."""

import numpy as np
import pytest
from scipy.stats import binom

from benchmarks import soundness
from medrel_checks.stats import Drop, Rate, at_least, at_most, looks, screen
from medrel_checks.stats.night import decide_with_baseline
from medrel_checks.stats.schedule import frequent_looks

pytestmark = pytest.mark.slow
RUNS = 100


@pytest.mark.parametrize("case", soundness.AT_THE_LIMIT, ids=lambda case: case.name)
def test_a_true_value_at_the_limit_rarely_gets_a_verdict(case):
    passed, failed, _ = soundness.simulate(case, 300, RUNS, seed=0)
    assert max(passed, failed) <= soundness.allowance(RUNS)


@pytest.mark.parametrize("total", soundness.SIZES)
@pytest.mark.parametrize(
    ("statistic", "limit"), [(Rate(), 0.1), (Rate(), 0.6), (Drop(), 0.03), (Drop(), 0.05)]
)
def test_exact_error_over_all_looks_is_at_most_five_percent(statistic, limit, total):
    # `undecided[count]` is the chance to be still asking, with that many hits or losses so far.
    undecided, errors = np.ones(1), {"pass": 0.0, "fail": 0.0}
    for look in looks(total):
        added = look.items + 1 - len(undecided)
        undecided = np.convolve(undecided, binom.pmf(np.arange(added + 1), added, limit))
        for count in np.nonzero(undecided > 1e-9)[0]:
            scores = np.arange(look.items)[:, None] < [count, 0]
            verdict = at_most(limit).verdict(statistic.interval(scores, look.alpha))
            if verdict != "inconclusive":
                errors[verdict] += undecided[count]
                undecided[count] = 0
    assert 0 < max(errors.values()) <= 0.05


@pytest.mark.parametrize("noise", soundness.NOISES)
def test_with_a_baseline_a_true_value_at_the_limit_rarely_gets_a_verdict(noise):
    cases, nights = soundness.WITH_A_BASELINE, 15
    rates = [soundness.simulate_nights(case, noise, 300, nights, seed=0) for case in cases]
    assert np.mean(rates, axis=0).max() <= soundness.allowance(nights * len(cases))
    assert np.max(rates) <= 3 / nights


def test_an_interval_passes_a_screened_gate_only_on_the_error_that_the_screen_leaves():
    # 840 of 1,000 prove 0.813 at 2.5%, but not at 0.5%.
    scores, limit = np.arange(1000) % 25 < 21, at_least(0.813)
    judged = Rate(), scores, scores, np.zeros(1000), limit, looks(1000, full=True)[0]
    assert decide_with_baseline(*judged, None, drift_limit=None).verdict == "pass"
    assert (
        decide_with_baseline(*judged, soundness.Lost(), drift_limit=None).verdict == "inconclusive"
    )


def test_the_screen_and_the_intervals_together_spend_five_percent():
    intervals = screen.INTERVAL_SHARE * sum(look.alpha for look in frequent_looks(1273))
    assert screen.ALPHA + intervals <= 0.05 + 1e-12
