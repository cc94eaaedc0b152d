import asyncio
import gc

import pytest

from medrel_checks.engine import key_of, ledger
from medrel_checks.engine.call import Call
from medrel_checks.errors import CouldNotMeasure
from medrel_checks.models import Reply
from tests.engine.asking import ask_all, drive, failures, question, spec_for, until

SPEC = spec_for(model="py:a:b")


class Held:
    """Echoes each question, but keeps those that start with "slow" until it is let go."""

    def __init__(self):
        self.asked = []
        self.go = asyncio.Event()

    async def complete(self, request):
        text = request.messages[0].content
        self.asked.append(text)
        await (self.go.wait() if text.startswith("slow") else asyncio.sleep(0))
        if text == "fatal":
            raise CouldNotMeasure("The quota is spent.")
        return Reply(text)

    def start(self, engine, text, **options):
        return asyncio.create_task(engine.ask(SPEC, question(text), model=self, **options))


def test_requests_go_in_order_and_once_each(store):
    model = Held()
    texts = [str(n % 40) for n in range(100)]
    assert ask_all(store, SPEC, texts, model=model, concurrency=3) == texts
    assert ask_all(store, SPEC, texts, model=model) == texts
    assert model.asked == texts[:40]


def test_nothing_is_kept_of_finished_requests(store):
    async def scenario(engine):
        model = Held()
        await asyncio.gather(*(model.start(engine, n) for n in range(50)))
        await asyncio.sleep(0)
        gc.collect()
        return sum(type(thing) is Call and thing.model is model for thing in gc.get_objects())

    assert drive(store, scenario) == 0


def test_cancelling_spares_other_waiters_and_drops_unwanted_requests(store):
    async def scenario(engine):
        model = Held()
        assert engine.idle
        one, two, queued, last = (model.start(engine, t) for t in ("slow", "slow", "b", "c"))
        await until(lambda: model.asked)
        assert not engine.idle
        one.cancel()
        queued.cancel()
        model.go.set()
        assert (await two).reply.text == "slow"
        await last
        assert model.asked == ["slow", "c"]
        assert engine.idle

    drive(store, scenario, concurrency=1)


def test_a_fatal_fault_halts_the_run_but_saves_replies_in_flight(store):
    async def scenario(engine):
        model = Held()
        await model.start(engine, "first")
        slow, fatal, queued = (model.start(engine, t) for t in ("slow", "fatal", "queued"))
        for ask in (fatal, queued):
            with pytest.raises(CouldNotMeasure, match="quota"):
                await ask
        model.go.set()
        assert store.get((await slow).request_id).reply.text == "slow"
        with pytest.raises(CouldNotMeasure, match="quota"):
            await model.start(engine, "later")
        assert (await model.start(engine, "first")).reply.text == "first"
        assert model.asked == ["first", "slow", "fatal"]

    drive(store, scenario, concurrency=2)
    assert store.halted() == "The quota is spent."


@pytest.mark.parametrize("options", [{}, {"offline": True}, {"max_calls": 0}])
def test_only_a_needed_ask_halts_the_run(store, options):
    assert failures(ask_all(store, SPEC, ["fatal"], model=Held(), optional=True, **options))
    assert store.halted() is None
    assert failures(ask_all(store, SPEC, ["fatal"], model=Held(), **options)) == [store.halted()]


def test_an_optional_ask_joined_by_a_needed_one_is_needed(store):
    async def scenario(engine):
        model = Held()
        asks = model.start(engine, "fatal", optional=True), model.start(engine, "fatal")
        await asyncio.gather(*asks, return_exceptions=True)

    drive(store, scenario)
    assert store.halted() == "The quota is spent."


@pytest.mark.parametrize("in_time", [True, False])
def test_closing_drops_the_queue_and_waits_for_calls_in_flight(store, in_time):
    async def scenario(engine):
        model = Held()
        asks = [model.start(engine, text) for text in ("slow", "queued")]
        await until(lambda: model.asked)
        if in_time:
            asyncio.get_running_loop().call_later(0.01, model.go.set)
        await engine.aclose(grace=30 if in_time else 0.01)
        results = await asyncio.gather(*asks, return_exceptions=True)
        assert isinstance(results[1], CouldNotMeasure)
        assert model.asked == ["slow"]

    drive(store, scenario, concurrency=1)
    assert (store.get(key_of(SPEC, question("slow"))) is not None) == in_time
    assert store.halted() is None
    assert store.database.read("SELECT * FROM claims") == []


def test_claims_that_nobody_renews_lapse(store, monkeypatch):
    monkeypatch.setattr(ledger, "LEASE_SECONDS", 0.1)
    monkeypatch.setattr("medrel_checks.engine.engine.LEASE_SECONDS", 0.1)
    ledger.Ledger(store, ledger.Allowance(), "gone").claim(key_of(SPEC, question("a")))
    assert ask_all(store, SPEC, "ab", model=Held(), concurrency=1) == ["a", "b"]


def test_a_model_that_breaks_the_protocol_is_named(store):
    class Odd:
        async def complete(self, request):
            return "B"

    assert failures(ask_all(store, SPEC, "a", model=Odd())) == [
        "Odd.complete must return a Reply with a text."
    ]
