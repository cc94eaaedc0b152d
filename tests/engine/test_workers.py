"""The limits of a run, held by two real processes through one store."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from medrel_checks.engine import Store
from tests.engine.asking import ask_all, echo, spec_for
from tests.server import completion, serve

pytestmark = pytest.mark.e2e

LEFT, RIGHT = ([f"{side}{n}" for n in range(30)] for side in "LR")


@contextmanager
def worker(name):
    with subprocess.Popen(
        [sys.executable, "-m", "tests.engine.worker", name],
        cwd=Path(__file__).parents[2],
        env={name: value for name, value in os.environ.items() if name != "OPENAI_API_KEY"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def order(process, store, server, texts, **limits):
    orders = {"path": str(store.path), "url": server.url, "texts": texts, **limits}
    print(json.dumps(orders), file=process.stdin, flush=True)


def outcome(process):
    return json.loads(process.stdout.readline())


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    with worker("gw0") as one, worker("gw1") as two:

        def run(store, server, left=LEFT, right=RIGHT, **limits):
            order(one, store, server, left, **limits)
            order(two, store, server, right, **limits)
            return outcome(one)["results"] + outcome(two)["results"]

        # Imports are done here, so that in each test the workers really start together.
        with Store(tmp_path_factory.mktemp("warm") / "replies") as store, serve(echo) as server:
            run(store, server)
        yield run


def test_no_request_is_sent_twice_and_concurrency_holds(both, store):
    left, right = LEFT + RIGHT, RIGHT[:10] + LEFT
    with serve(echo, latency=lambda: 0.05) as server:
        assert both(store, server, left, right, concurrency=4) == left + right
    assert sorted(map(echo, server.requests)) == sorted(left)
    assert server.peak == 4
    assert store.usage().calls == 60


def test_one_worker_may_use_every_slot(both, store):
    with serve(echo, latency=lambda: 0.2) as server:
        both(store, server, LEFT[:13], [], concurrency=6)
    assert server.peak == 6


def test_rpm_holds(both, store):
    with serve(echo) as server:
        start = time.monotonic()
        both(store, server, rpm=6000)
    assert all(arrival - start >= n * 0.01 for n, arrival in enumerate(server.times))


def test_max_calls_holds(both, store):
    with serve(echo) as server:
        results = both(store, server, max_calls=25)
    assert len(server.requests) == store.usage().calls == 25
    assert results.count(store.halted()) == 35


def test_max_cost_holds(both, store):
    with serve(lambda _: completion("B", tokens=(5, 8)), latency=lambda: 0.01) as server:
        both(store, server, max_cost=100)
    assert store.usage().cost == 8 * len(server.requests) == 96


def test_a_bad_key_costs_one_request_and_halts_both(both, store):
    with serve(echo, fault=lambda *_: "401", latency=lambda: 0.05) as server:
        assert set(both(store, server)) == {store.halted()}
    assert len(server.requests) == 1


def test_a_killed_worker_loses_only_its_calls_in_flight(store, tmp_path):
    with serve(echo) as server, worker("gw0") as process:
        server.latency = lambda: 600 if len(server.requests) > 10 else 0
        with Store(tmp_path / "killed") as killed:
            order(process, killed, server, LEFT, concurrency=4)
        while len(server.requests) < 14:
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
        process.wait()
        server.latency = None
        spec = spec_for(server.url, input_price=0, output_price=0)

        store.adopt(tmp_path / "killed")
        assert ask_all(store, spec, LEFT) == LEFT
        assert (store.usage().calls, store.usage().reused) == (20, 10)

        with Store(tmp_path / "killed") as killed:
            killed.release("gw0")
            assert ask_all(killed, spec, LEFT, concurrency=4) == LEFT
        assert len(server.requests) == 14 + 20 + 20


def test_an_offline_run_imports_no_client(store):
    with serve(echo) as server, worker("gw0") as process:
        ask_all(store, spec_for(server.url, input_price=0, output_price=0), "a")
        order(process, store, server, ["a", "b"], offline=True)
        assert outcome(process) == {"results": ["a", store.halted()], "aiohttp": False}
    assert "--offline" in store.halted()
    assert len(server.requests) == 1
