"""A quick pass of benchmarks/nights.py, on the model that is fitted to the recorded answers."""

import numpy as np
import pytest
from numpy.random import default_rng

from benchmarks import nights, simulator
from benchmarks.simulator import churned, ruined, simulated

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _own_cache(data, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


@pytest.fixture
def rng():
    return default_rng(0)


def test_the_simulated_model_has_its_stated_accuracy_and_flips_on_few_items(rng):
    model, items = simulated(0.05), np.tile(np.arange(simulator.ITEMS), 40)
    first, second = (model.ask("plain", items, rng) for _ in range(2))
    assert np.mean(first == 0) == pytest.approx(0.878, abs=0.003)
    assert np.mean(first != second) == pytest.approx(0.05, abs=0.003)
    flips = np.sort(np.bincount(items, first != second))
    assert flips[-simulator.ITEMS // 10 :].sum() > 0.7 * flips.sum()


@pytest.mark.parametrize("worse", [churned, ruined])
def test_a_three_point_drop_is_red(worse, rng):
    model = simulated(0.05)
    assert model.accuracy - worse(model, 0.03, rng).accuracy == pytest.approx(0.03, abs=0.0004)
    assert nights.caught(0.05, worse, 0.03, 60, rng) >= 0.95


def test_a_fall_in_one_slice_is_red_and_named(rng):
    assert nights.slice_named(0.10, 20, rng) == 1


def test_an_unchanged_model_is_not_red_by_drift(rng):
    topics = nights.equal_topics(20, rng)
    assert nights.false_reds(0.10, 15, rng, gates=simulator.EXTENDED, size=300, topics=topics) == 0
    assert nights.false_reds(0.10, 40, rng, gates=nights.ACCURACY, imported=True) == 0


def test_a_quiet_night_asks_every_plain_question_and_few_of_the_others(rng):
    quiet = nights.quiet_nights(0.02, 4, rng)
    assert not any(night.red for night in quiet)
    assert simulator.ITEMS < np.mean([night.calls for night in quiet]) < 4000


def test_few_real_upgrades_are_blocked():
    assert len(nights.blocked_upgrades()) <= 3
