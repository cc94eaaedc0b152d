"""Providers' habits, told by what happens and not by what the server says."""

import asyncio
import json
from contextlib import chdir

import pytest
from aiohttp import web

from medrel_checks import check
from medrel_checks.models import Message, Request, TryAgain, as_model
from medrel_checks.models.prices import REASONING_ROOM
from tests.engine.asking import ask_all, drive, echo, failures, question, spec_for
from tests.server import completion, error, serve
from tests.standins import Sound

TEXTS = [f"q{n}" for n in range(30)]


def replies(store, server, requests, **options):
    async def scenario(engine):
        asks = (engine.ask(spec_for(server.url), request) for request in requests)
        return [exchange.reply for exchange in await asyncio.gather(*asks)]

    return drive(store, scenario, **options)


@pytest.mark.parametrize("concurrency", [1, 8])
@pytest.mark.parametrize(
    ("status", "blocked"),
    [*((s, q) for s in (400, 403, 500) for q in ("q0", "q29")), (401, "q9"), (404, "q9")],
)
def test_a_request_that_fails_alone_is_its_own_outcome(store, status, blocked, concurrency):
    def fault(_, body):
        return error(status, "Nein.") if echo(body) == blocked else None

    with serve(echo, fault=fault) as server:
        found = replies(store, server, map(question, TEXTS), concurrency=concurrency)
    assert [reply.text for reply in found] == [t if t != blocked else "" for t in TEXTS]
    failed = found[TEXTS.index(blocked)]
    assert (failed.finish, store.halted()) == ("failed", None)
    assert f"answered {status}" in failed.notes[0]
    assert all(reply.sent["temperature"] == 0 for reply in found if reply is not failed)


@pytest.mark.parametrize("answered", [0, 10])
@pytest.mark.parametrize("status", [400, 403, 500])
def test_a_fault_of_the_whole_service_blames_no_request(store, status, answered):
    def fault(number, _):
        return error(status, "Nein.") if number > answered else None

    with serve(echo, fault=fault, latency=lambda: 0.005) as server:
        results = ask_all(store, spec_for(server.url), TEXTS, patience=0.3)
    assert len(failures(results)) == 30 - answered == 30 - store.usage().calls
    assert f"answered {status}" in store.halted()


@pytest.mark.e2e
@pytest.mark.parametrize("status", [400, 403, 500])
def test_with_a_blocked_item_a_baseline_is_recorded_and_a_night_judged(project, starter, status):
    rows = (
        {"id": i.id, "question": i.question, "options": i.options, "answer": "ABCD"[i.answer]}
        for i in starter[:40]
    )
    project.write("own.jsonl", "\n".join(map(json.dumps, rows)))
    options = ["-m", "accuracy or reorder", "--items", "own.jsonl", "--baseline", "prod"]

    def fault(_, body):
        return error(status, "Nein.") if starter[7].question in echo(body) else None

    with serve(Sound(starter, noise=0), fault=fault) as server:
        runs = [project.check(server, *options, *more) for more in (["--snapshot-update"], [])]
    for run in runs:
        assert run.code == 0, run.output
        assert run.gates["accuracy.rate"]["unusable_kinds"] == {"failed": 1}
        assert f"The server gave no answer on: {starter[7].id}." in run.output


@pytest.mark.parametrize("dislikes", [{"temperature"}, {"system"}, {"temperature", "system"}])
def test_what_the_first_request_passes_without_is_left_out_and_noted(store, dislikes):
    def fault(_, body):
        has = {*body, *(message["role"] for message in body["messages"])}
        return error(400, "Nein.") if has & dislikes else None

    requests = [Request((Message("system", "S"), Message("user", text)), 8) for text in TEXTS]
    with serve(echo, fault=fault) as server:
        found = replies(store, server, requests)
    assert len(server.requests) <= 33
    assert {word for word in ("temperature", "system") if word in str(found[0].notes)} == dislikes
    assert found[5].text == ("S\n\nq5" if "system" in dislikes else "q5")


@pytest.mark.parametrize(
    "refusal",
    [
        lambda cap: error(400, "The maximum context length is 700 tokens."),
        lambda cap: error(413, "Request too large", code="rate_limit_exceeded"),
        lambda cap: error(400, f"max_tokens {cap} is not supported", param="max_tokens"),
        lambda cap: error(422, "Nein."),
    ],
)
def test_a_refused_cap_is_lowered(store, refusal):
    def answer(body):
        return refusal(body["max_tokens"]) if body["max_tokens"] > 700 else "B"

    with serve(answer) as server:
        found = replies(store, server, [question(text, 2048) for text in TEXTS])
    assert {(reply.text, reply.sent["temperature"]) for reply in found} == {("B", 0)}
    assert {reply.sent["max_tokens"] for reply in found} == {512}
    assert "lowered" in found[-1].notes[0]
    assert len(server.requests) <= 33


def thinking(opens, closes, hidden=False):
    """A model that needs 600 tokens before it gives the right letter."""

    def cut(cap):
        if opens is None:
            return error(400, "Could not finish: max_tokens or model output limit was reached.")
        return completion(opens + "Let me see" * (not hidden), finish="length", tokens=(9, cap))

    def reply(standin, body):
        if (cap := body["max_tokens"]) < 600:
            return cut(cap)
        thought = "" if hidden else f"{opens}Let me see{closes}"
        return completion(thought + standin(body), tokens=(9, 600))

    return reply


@pytest.mark.e2e
@pytest.mark.parametrize(
    "habit",
    [("<unused94>thought\n", "<unused95>"), ("The best", "", True), (None, "", True)],
    ids=["marked", "hidden", "as an error"],
)
def test_a_reply_cut_off_with_no_choice_gets_the_room_that_it_needs(project, starter, habit):
    reply, standin = thinking(*habit), Sound(starter, accuracy=1, noise=0)
    with serve(lambda body: reply(standin, body)) as server:
        run = project.check(server, "-m", "accuracy", "--max-items", "40")
    caps = [body["max_tokens"] for body in server.requests]
    assert (run.gates["accuracy.rate"]["estimate"], len(caps), max(caps)) == (1, 41, 1024)
    assert "got more room" in run.output


def test_a_model_that_only_runs_on_stops_getting_room(store):
    def answer(body):
        return completion("", finish="length", tokens=(5, body["max_tokens"]))

    with serve(answer) as server:
        found = replies(store, server, map(question, TEXTS), concurrency=1)
    caps = [body["max_tokens"] for body in server.requests]
    assert {reply.finish for reply in found} == {"length"}
    assert (caps.count(8 + REASONING_ROOM), caps[-27:]) == (3, [8] * 27)


@pytest.mark.parametrize(
    ("step", "calls"), [("The reply is a list of choices. ", 1), ("Step {} rules nothing out. ", 2)]
)
def test_a_reply_that_repeats_itself_gets_no_more_room(store, step, calls):
    def answer(body):
        if body["max_tokens"] > 256:
            return completion("B")
        return completion("".join(map(step.format, range(30)))[:-9], finish="length")

    request = Request((Message("user", "q"),), 256, is_answered=lambda reply: reply.text == "B")
    with serve(answer) as server:
        (reply,) = replies(store, server, [request])
    assert (len(server.requests), reply.finish) == (calls, "length" if calls == 1 else "stop")


def test_a_server_that_writes_past_the_cap_is_noted(store):
    with serve(lambda _: completion("B", tokens=(5, 3000))) as server:
        assert "more than the cap" in replies(store, server, [question("q")])[0].notes[0]


def test_timeouts_lower_the_concurrency_to_what_one_slot_can_serve(store):
    class OneSlot:
        waiting = timeouts = 0

        async def __call__(self, prompt):
            self.waiting += 1
            in_time = self.waiting <= 3
            await asyncio.sleep(0.02)
            self.waiting -= 1
            self.timeouts += not in_time
            if not in_time:
                raise TryAgain("timeout", timed_out=True)
            return prompt

    slot, texts = OneSlot(), [str(n) for n in range(60)]
    spec = spec_for(model="py:a:b", timeout=0.03)
    assert ask_all(store, spec, texts, model=as_model(slot)) == texts
    assert slot.timeouts <= 16


def test_an_unknown_model_is_answered_with_the_nearest_names(store, monkeypatch):
    async def names(self):
        return ["whisper-1", "llama3.2:3b", "llama3.1:8b"]

    monkeypatch.setattr("medrel_checks.models.transports.openai.OpenAIModel.model_names", names)
    with serve(lambda _: web.json_response({"error": "no such model"}, status=404)) as server:
        (message,) = failures(ask_all(store, spec_for(server.url, "llama3.1"), "a"))
    assert "lists: llama3.1:8b, llama3.2:3b" in message


@pytest.mark.parametrize(("noise", "verdict"), [(0, "inconclusive"), (0.01, "pass")])
def test_replies_that_never_vary_prove_nothing_of_temperature(project, starter, noise, verdict):
    standin = Sound(starter, noise=noise)

    async def answer(messages, temperature):
        return standin({"messages": messages})

    with chdir(project.folder):
        report = check(answer, "temperature", max_items=64)
    assert report.gates["verdict"].tolist() == [verdict]
    assert ("No reply varied" in str(report)) == (not noise)


def test_a_reply_is_kept_to_a_size(store):
    huge = as_model(lambda prompt: "x " * 3_000_000 + "Answer: B")
    (text,) = ask_all(store, spec_for(model="py:a:b"), "a", model=huge)
    assert (len(text), text[-9:]) == (1_000_000, "Answer: B")
