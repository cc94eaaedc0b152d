import subprocess
import sys
from collections import Counter
from itertools import permutations

import hypothesis
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from medrel_checks.errors import UsageError
from medrel_checks.gates import ORDERS, Ask, Question, Space, View, plain
from medrel_checks.gates.example import SHRINK_CALLS
from medrel_checks.gates.setup import Setup
from medrel_checks.items import digest
from medrel_checks.perturb.shrink import describe, shrink
from medrel_checks.perturb.space import Pools, generate
from medrel_checks.prompts import load_prompt, options_shown

QUICK = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.nested_given],
)
PROMPT = load_prompt("direct")


def item_of(size, answer=0, question="Which?"):
    return Question("1", question, tuple(f"option {n}" for n in range(size)), answer)


def asking(item, pools=None):
    pools = Pools(pools or {}, lambda name, pool: pool)
    return Ask(Setup(None, None, None, PROMPT, 0, pools), item)


@pytest.mark.parametrize("size", [2, 3, 4, 5])
def test_a_small_space_is_exhausted(size):
    assert generate(ORDERS, size) == (tuple(permutations(range(size))), True)


@QUICK
@given(st.sampled_from([2, 4, 5, 10]), st.data())
def test_the_right_option_lands_in_the_slot_asked_for(size, data):
    answer, slot = data.draw(st.integers(0, size - 1)), data.draw(st.integers(0, size - 1))
    view = asking(item_of(size, answer, data.draw(st.text()))).right_at(slot)
    assert view.order[slot] == answer
    assert sorted(view.order) == list(range(size))


@pytest.mark.parametrize("size", [1, 7, 150])
def test_a_list_and_its_strategy_give_one_pool(size):
    drawn = Space("slot", lambda size: st.integers(0, size - 1))
    assert generate(Space("slot", range), size) == generate(drawn, size)


def test_a_long_list_gives_a_part_that_the_run_must_agree_on():
    pool, whole = generate(Space("slot", range), 5000)
    assert (len(pool), whole) == (1000, False)
    assert all(150 < number < 250 for number in Counter(n // 1000 for n in pool).values())


@pytest.mark.skipif(hypothesis.__version__ != "6.177.3", reason="another version draws otherwise")
def test_a_pool_too_large_to_list_is_the_one_that_stored_runs_were_asked_from():
    assert digest(generate(ORDERS, 13)[0]) == "4b70c0d4370c96f7"


def test_a_draw_with_nothing_to_draw_names_its_space():
    with pytest.raises(UsageError, match="'order' has no value for item 1"):
        asking(item_of(4)).draw(ORDERS, 4, where=lambda order: False)


def test_hypothesis_is_imported_only_to_generate():
    code = (
        "import sys, medrel_checks.checks, medrel_checks.gates.example\n"
        "from medrel_checks.perturb.space import generate\n"
        "assert 'hypothesis' not in sys.modules\n"
        "assert len(generate(medrel_checks.ORDERS, 10)[0]) == 460"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_draws_are_even_over_the_pool():
    drawn = Counter(asking(item_of(4, question=str(n))).draw(ORDERS, 4) for n in range(2400))
    assert len(drawn) == 24
    assert 65 < min(drawn.values()) <= max(drawn.values()) < 135


def test_a_given_pool_replaces_the_generated_one():
    assert asking(item_of(4), {"order/4": [[3, 2, 1, 0]]}).draw(ORDERS, 4) == (3, 2, 1, 0)


@QUICK
@given(st.permutations(range(4)))
def test_kept_letters_travel_with_their_options(order):
    item = item_of(4)
    kept = options_shown(PROMPT, View(item, tuple(order), keep_labels=True))
    assert kept == options_shown(PROMPT, plain(item))
    assert list(kept.values()) == [item.options[option] for option in order]


@pytest.mark.slow
@QUICK
@given(st.permutations(range(4)).filter(lambda order: order[3] == 0))
def test_shrinking_finds_the_one_swap_within_its_budget(order):
    tried = []

    def breaks(view):
        tried.append(view)
        return view.order[3] == 0

    smallest = shrink(View(item_of(4), tuple(order)), breaks, budget=23)
    assert describe(smallest) == "swapping A and D"
    assert len(tried) == len(set(tried))


@pytest.mark.parametrize("key", [1, 2, 3, 4])
def test_five_options_shrink_to_one_swap_in_the_calls_of_an_example(key):
    start = View(item_of(5, key), tuple((slot + key) % 5 for slot in range(5)))
    smallest = shrink(start, lambda view: view.order[0] == key, SHRINK_CALLS)
    assert describe(smallest) == f"swapping A and {'ABCDE'[key]}"


def test_shrinking_stops_at_its_budget():
    tried, start = [], View(item_of(5), (1, 2, 3, 4, 0))
    assert shrink(start, lambda view: bool(tried.append(view)), budget=4) == start
    assert len(tried) == 4
