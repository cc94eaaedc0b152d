import asyncio
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medrel_checks.engine import Allowance, Store, Usage, key_of
from medrel_checks.errors import UsageError
from medrel_checks.models import Reply, as_model
from tests.engine.asking import ask_all, drive, question, spec_for

SPEC = spec_for(model="py:a:b", input_price=1e6, output_price=2e6)
quick = settings(derandomize=True, database=None, deadline=None, max_examples=25)


async def metered(prompt):
    return Reply(prompt, served_model="m-1", input_tokens=3, output_tokens=1, notes=("a note",))


def fill(store, texts):
    return ask_all(store, SPEC, texts, model=as_model(metered))


def test_any_text_comes_back_as_it_was(store):
    @quick
    @given(st.text(st.characters() | st.sampled_from("\x00\ud800")))
    def check(text):
        text = f"\x00\udfff {text} \ud83d"
        model = as_model(metered)
        exchange = drive(store, lambda engine: engine.ask(SPEC, question(text), model=model))
        assert exchange.reply.text == text
        assert store.get(exchange.request_id) == exchange

    check()


def test_a_key_tells_requests_and_models_apart_but_not_endpoints():
    here = spec_for("http://127.0.0.1:1/v1")
    keys = [
        key_of(here, question("a")),
        key_of(here, question("b")),
        key_of(here, question("a", replicate=1)),
        key_of(here, question("a", temperature=1)),
        key_of(here, question("a", max_tokens=9)),
        key_of(spec_for(name="other"), question("a")),
        key_of(spec_for(parameters={"seed": 1}), question("a")),
    ]
    assert len(set(keys)) == len(keys)
    assert key_of(spec_for("http://127.0.0.1:2/v1"), question("a")) == keys[0]
    assert key_of(here, question("a", temperature=1.0)) == keys[3]


def test_usage_and_provenance(store):
    assert store.usage() == Usage(cost=None)
    fill(store, "abca")
    assert store.usage() == Usage(calls=3, input_tokens=9, output_tokens=3, cost=15.0)
    assert set(store.provenance()) == {"m"}
    assert store.provenance() == {
        "m": {"served_models": ["m-1"], "parameters": [], "notes": ["a note"]}
    }


def test_adopted_replies_count_as_reused_once_used(store, tmp_path):
    with Store(tmp_path / "old") as old:
        fill(old, "abc")
        old.remember("pool", [1, 2])
        old.halt("The old run's trouble.")
    store.adopt(tmp_path / "old")
    assert fill(store, "abad") == list("abad")
    assert store.usage() == Usage(calls=1, reused=2, input_tokens=3, output_tokens=1, cost=5.0)
    assert store.recall("pool") == [1, 2]


def test_replies_move_between_hosts_and_are_counted_once(store, tmp_path):
    fill(store, "ab")
    with Store(tmp_path / "host") as host:
        host.merge(store.export(only_new=False)[0], paid=False)
        fill(host, "abc")
        first, cursor = host.export(only_new=True)
        fill(host, "de")
        second, cursor = host.export(only_new=True, after=cursor)
        assert host.export(only_new=True, after=cursor)[1] == cursor
    assert [row[0] for row in json.loads(first)["replies"]] == [key_of(SPEC, question("c"))]
    assert key_of(SPEC, question("c")) not in second
    for parcel in (first, second, first, store.export(only_new=True)[0]):
        store.merge(parcel, paid=True)
    assert (store.usage().calls, store.usage().cost) == (5, 25.0)
    assert store.get(key_of(SPEC, question("e"))).reply.text == "e"


def test_the_first_writer_wins_even_on_a_new_file(tmp_path):
    def write(value):
        with Store(tmp_path / "new") as store:
            return store.remember("name", value)

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(write, range(16)))) == 1


def test_closing_and_reading_leave_one_file(tmp_path):
    path = tmp_path / "odd ?#% name"
    with Store(path) as store:
        fill(store, "a")
    with Store(path, read_only=True) as store:
        assert ask_all(store, SPEC, "a", offline=True) == ["a"]
        assert list(tmp_path.iterdir()) == [path]
    with pytest.raises(UsageError, match="no stored replies"):
        Store(tmp_path / "missing", read_only=True)
    assert list(tmp_path.iterdir()) == [path]


def test_a_run_killed_before_its_first_write_is_an_empty_one(store, tmp_path):
    (tmp_path / "old").touch()
    store.adopt(tmp_path / "old")
    assert set(store.provenance()) == set()


@pytest.mark.parametrize("read_only", [False, True])
def test_unfit_files_are_refused_and_left_alone(tmp_path, read_only):
    Store(tmp_path / "newer").close()
    with closing(sqlite3.connect(tmp_path / "newer")) as newer:
        newer.execute("PRAGMA user_version = 99")
    with closing(sqlite3.connect(tmp_path / "foreign")) as foreign:
        foreign.execute("CREATE TABLE patients (name)")
    (tmp_path / "text").write_text("not a database " * 99)
    (tmp_path / "cut").write_bytes((tmp_path / "newer").read_bytes()[:5000])
    causes = {"newer": "newer", "foreign": "not a store", "text": "damaged", "cut": "damaged"}
    for name, cause in causes.items():
        before = (tmp_path / name).read_bytes()
        with pytest.raises(UsageError, match=cause):
            Store(tmp_path / name, read_only=read_only)
        assert (tmp_path / name).read_bytes() == before


def test_a_full_disk_halts_the_run_and_keeps_what_was_saved(store):
    fill(store, "a")
    store.database.read("PRAGMA max_page_count = 1")

    async def scenario(engine):
        asks = [
            engine.ask(SPEC, question(letter * 50_000), model=as_model(metered)) for letter in "bc"
        ]
        return await asyncio.gather(*asks, return_exceptions=True)

    first, second = drive(store, scenario)
    assert "disk is full" in str(first)
    assert str(first) == str(second) == store.halted()
    assert fill(store, "a") == ["a"]


@quick
@given(st.integers(1, 9), st.integers(9, 99), st.integers(0, 99), st.floats(0.01, 1e4))
def test_shares_never_exceed_the_whole(hosts, concurrency, calls, amount):
    parts = [Allowance(concurrency, amount, calls, amount).share(i, hosts) for i in range(hosts)]
    assert sum(part.concurrency for part in parts) == concurrency
    assert sum(part.max_calls for part in parts) == calls
    assert 0.999 * amount < sum(part.rpm for part in parts) <= amount
    assert 0.999 * amount < sum(part.max_cost for part in parts) <= amount


def test_more_hosts_than_slots_is_refused():
    with pytest.raises(UsageError, match="at least 3"):
        Allowance(concurrency=2).share(0, 3)
