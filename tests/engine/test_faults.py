import asyncio
import random
import socket

import pytest

from medrel_checks.engine import retries
from medrel_checks.engine.retries import Retries
from medrel_checks.errors import CouldNotMeasure
from medrel_checks.models import TryAgain, as_model
from medrel_checks.models.protocol import Rejected
from tests.engine.asking import ask_all, echo, failures, spec_for
from tests.server import completion, error, serve

TEXTS = [f"q{n}" for n in range(40)]
PRICED = {"input_price": 0, "output_price": 1e6}  # A dollar for each token written.


def spec(server, **settings):
    return spec_for(server.url, **{**PRICED, **settings})


def test_random_faults_change_no_reply(store):
    texts, rng = [f"q{n}" for n in range(200)], random.Random(0)
    faults = ["429", "500", "drop", "malformed"]
    with serve(echo, fault=lambda *_: rng.choice(faults) if rng.random() < 0.3 else None) as server:
        assert ask_all(store, spec(server), texts) == texts
    assert store.usage().calls == 200
    # A late request with three faults in a row has an answered one sent again, to try the server.
    assert 200 <= len(server.answered) <= 210
    assert store.usage().retries == len(server.requests) - 200 > 50


@pytest.mark.parametrize("fault", ["401", "404", "quota"])
def test_a_fatal_fault_costs_one_request(store, fault):
    with serve(echo, fault=lambda *_: fault) as server:
        assert failures(ask_all(store, spec(server), TEXTS)) == [store.halted()] * 40
    assert len(server.requests) == 1


def test_a_refused_parameter_costs_one_request(store):
    def fault(_, body):
        if "temperature" in body:
            return error(400, "No.", code="unsupported_value", param="temperature")

    with serve(echo, fault=fault) as server:
        assert ask_all(store, spec(server), TEXTS) == TEXTS
    assert len(server.requests) == 41
    assert store.provenance()["m"]["parameters"] == [{"max_tokens": 8}]


def test_an_unreachable_server_is_given_up_early(store, monkeypatch):
    monkeypatch.setattr(retries, "BRIEF_PATIENCE", 0.1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        (message,) = set(failures(ask_all(store, spec_for(url, **PRICED), TEXTS, patience=600)))
    assert f"could not connect to {url}" in message
    assert "Check the endpoint" in message


def test_a_loading_server_is_waited_for(store, monkeypatch):
    monkeypatch.setattr(retries, "BRIEF_PATIENCE", 0)
    monkeypatch.setattr(retries._jitter, "uniform", lambda *_: 0.001)
    with serve(echo, fault=lambda number, _: "503" if number <= 20 else None) as server:
        assert ask_all(store, spec(server), TEXTS) == TEXTS
    # They go one at a time, in turns of three attempts.
    assert [echo(body) for body in server.requests[:21]] == [f"q{n // 3}" for n in range(21)]


def test_an_outage_halts_the_run_and_spares_the_queue(store):
    with serve(echo, fault=lambda number, _: "502" if number > 5 else None) as server:
        results = ask_all(store, spec(server), TEXTS, patience=0.2, concurrency=2)
    assert len(failures(results)) == 35
    assert "Try again later" in store.halted()
    assert len({echo(body) for body in server.requests}) <= 7


def test_a_retry_comes_no_sooner_than_the_server_asks(store):
    slow_down = error(429, headers={"retry-after-ms": "300"})
    with serve(echo, fault=lambda number, _: slow_down if number == 1 else None) as server:
        assert ask_all(store, spec(server), "a") == ["a"]
    assert server.times[1] - server.times[0] >= 0.3


def test_an_absurd_wait_is_a_stop(store):
    with serve(echo, fault=lambda *_: error(429, headers={"retry-after": "86400"})) as server:
        assert "another 86,400 s" in failures(ask_all(store, spec(server), TEXTS))[0]
    assert len(server.requests) == 1


def test_throttling_narrows_the_whole_run_and_answers_widen_it_again(store):
    class Narrow:
        """Serves two at a time, until it has served 150."""

        flying = served = refused = peak = 0

        async def __call__(self, prompt):
            if self.served < 150 and self.flying >= 2:
                self.refused += 1
                raise TryAgain("busy", throttled=True)
            self.flying += 1
            self.peak = max(self.peak, self.flying)
            await asyncio.sleep(0.005 if self.served < 150 else 0.05)
            self.flying -= 1
            self.served += 1
            return prompt

    narrow, texts = Narrow(), [str(n) for n in range(300)]
    assert ask_all(store, spec_for(model="py:a:b"), texts, model=as_model(narrow)) == texts
    assert narrow.refused < 100
    assert narrow.peak == 16


def test_retries_count_against_max_calls(store):
    with serve(echo, fault=lambda number, _: None if number % 2 else "500") as server:
        results = ask_all(store, spec(server), TEXTS, max_calls=10)
    assert len(server.requests) == 10
    assert len(failures(results)) == 35
    assert "--max-calls" in store.halted()


def test_max_cost_is_nearly_used_and_never_passed(store):
    with serve(lambda _: completion("B", tokens=(5, 2))) as server:
        ask_all(store, spec(server), TEXTS, max_cost=50)
    # With $44 spent, the worst case of $8 for one more call no longer fits.
    assert store.usage().cost == 2 * len(server.requests) == 44
    assert "--max-cost" in store.halted()


def test_a_reply_without_usage_is_charged_its_worst_case(store):
    with serve(lambda _: completion("B", tokens=(0, 0))) as server:
        ask_all(store, spec(server), TEXTS, max_cost=50)
    assert len(server.requests) == 6


def test_tokens_spent_on_cut_reasoning_are_paid_for(store):
    def answer(body):
        cut = body["max_tokens"] == 8
        return completion("", finish="length", tokens=(5, 8)) if cut else completion("B")

    with serve(answer) as server:
        assert ask_all(store, spec(server), "ab") == ["B", "B"]
    assert (store.usage().calls, store.usage().retries, store.usage().cost) == (2, 1, 10)


def test_max_cost_needs_a_price(store):
    with serve(echo) as server:
        results = ask_all(store, spec_for(server.url, "home-made"), "a", max_cost=1)
    assert "no known price" in failures(results)[0]
    assert server.requests == []


def test_a_function_that_raises_is_retried_and_never_scored(store, monkeypatch):
    monkeypatch.setattr(retries, "BRIEF_PATIENCE", 0)
    monkeypatch.setattr(retries._jitter, "uniform", lambda *_: 0.001)
    outcomes = iter([0, 0, 1] + [0] * 99)
    model = as_model(lambda prompt: prompt * (1 // next(outcomes)))
    first, second = ask_all(store, spec_for(model="py:a:b"), "ab", model=model)
    assert first == "a"
    assert "raised ZeroDivisionError" in str(second)
    assert store.usage().calls == 1


def lasts(fault, *, attempt=0.0, answered=lambda now: None):
    """On a simulated clock, the seconds and attempts until a constant fault is given up."""
    state, now = Retries("m", patience=60), 0.0
    while now < 3600:
        started, now = now, now + attempt
        wait = state.wait(fault, started, now)
        try:
            state.check(fault, now, answered(now), optional=False)
        except CouldNotMeasure:
            break
        now += wait
    return now, state.count


@pytest.mark.parametrize("seed", range(5))
def test_how_long_each_kind_of_fault_is_borne(seed, monkeypatch):
    monkeypatch.setattr(retries, "_jitter", random.Random(seed))
    assert 3 <= lasts(TryAgain("", unreachable=True))[0] < 6
    assert lasts(TryAgain("", unreachable=True), attempt=4) == (4, 1)
    assert 60 <= lasts(TryAgain("", throttled=True))[0] <= 65
    assert 60 <= lasts(TryAgain("", unreachable=True), answered=lambda _: 0)[0] <= 65
    assert lasts(TryAgain("", after=120, throttled=True)) == (240, 3)
    assert lasts(TryAgain("", throttled=True), answered=lambda now: now)[0] >= 3600


@pytest.mark.parametrize(
    ("fault", "flakiness", "strikes"),
    [
        (Rejected("", "", general=False), 0, 2),
        (TryAgain(""), 0, 5),
        (TryAgain(""), 0.3, 14),
        (TryAgain("", throttled=True), 0, 15),
    ],
)
def test_a_request_is_blamed_once_bad_luck_is_ruled_out(fault, flakiness, strikes):
    blamed = (
        n
        for n in range(99)
        if Retries("m", 60, strikes=n).is_request_at_fault(fault, 60, flakiness)
    )
    assert next(blamed) == strikes
