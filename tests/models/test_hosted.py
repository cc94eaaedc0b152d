"""Each provider's faults, on a loopback server."""

import asyncio
import base64
import json
import os

import pytest
from aiohttp import web
from hypothesis import given, settings
from hypothesis import strategies as st

from medrel_checks.errors import CouldNotMeasure
from medrel_checks.models import Message, Reply, Request, TryAgain, connect
from medrel_checks.models.faults import read_error, retry_after
from medrel_checks.models.wire import as_dict, read_completion
from tests.engine.asking import question, spec_for
from tests.server import completion, error, serve

KEY = "made-up-0123456789"


@pytest.fixture(autouse=True)
def _no_real_keys(monkeypatch):
    for name in [name for name in os.environ if "OPENAI" in name]:
        monkeypatch.delenv(name)


def attempts(spec, *requests):
    """What one adapter makes of each request in turn: a reply or an exception."""

    async def main():
        model, outcomes = connect(spec), []
        for request in requests or [question("q")]:
            outcomes += await asyncio.gather(model.complete(request), return_exceptions=True)
        await model.aclose()
        return outcomes

    return asyncio.run(main())


def outcome_of(response, request=None):
    with serve(lambda _: response) as server:
        return attempts(spec_for(server.url), request or question("q"))[0]


def body_of(value, status=200):
    return web.json_response(value, status=status)


def test_a_plain_call():
    with serve(lambda _: completion("B", model="m-0613", tokens=(12, 2))) as server:
        (reply,) = attempts(spec_for(server.url))
    sent = {"temperature": 0, "max_tokens": 8}
    assert reply == Reply("B", "stop", "m-0613", 12, 2, sent)
    assert server.requests == [
        {"model": "m", "messages": [{"role": "user", "content": "q"}], **sent}
    ]


@pytest.mark.parametrize("name", ["m", "azure:m"])
def test_later_calls_carry_the_first_ones_address_and_headers(name, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    seen = []

    def answer(body):
        headers = dict(server.last_headers)
        seen.append((server.last_path, headers | {"Content-Length": None}))
        return body["messages"][0]["content"]

    texts = ["first", "a much longer second", "3"]
    with serve(answer) as server:
        replies = attempts(spec_for(server.url, name, api_version="1"), *map(question, texts))
    assert [reply.text for reply in replies] == texts
    assert seen[0] == seen[1] == seen[2]
    assert KEY in str(seen[2])


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_an_endpoint_without_a_path_keeps_its_host(ending):
    with serve(lambda _: "B") as server:
        assert attempts(spec_for(server.root + ending))[0].text == "B"
    assert server.last_path == "/chat/completions"


@pytest.mark.parametrize("cap", ["max_tokens", "max_completion_tokens"])
def test_whose_parameters_win(cap):
    parameters = {cap: 99, "temperature": 0.3, "seed": 1}
    with serve(lambda _: completion("", finish="length")) as server:
        spec = spec_for(server.url, parameters=parameters)
        plain, warm = attempts(spec, question("q"), question("q", temperature=1.0))
    assert plain.sent == parameters
    assert warm.sent == {**parameters, "temperature": 1.0}


@pytest.mark.parametrize(
    ("suffix", "path"),
    [
        ("/", "/openai/deployments/dep/chat/completions?api-version=2024-10-21"),
        (
            "/openai/deployments/x/chat/completions?api-version=7",
            "/openai/deployments/dep/chat/completions?api-version=7",
        ),
        ("/openai/v1/", "/openai/v1/chat/completions"),
    ],
)
def test_azure_addresses(monkeypatch, suffix, path):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-azure")
    with serve(lambda _: "B") as server:
        assert attempts(spec_for(server.root + suffix, "azure:dep"))[0].text == "B"
    assert server.last_path == path
    assert KEY in str(server.last_headers)
    assert "not-for-azure" not in str(server.last_headers)


@pytest.mark.parametrize(
    ("spec", "named"),
    [
        (lambda: spec_for(None, "gpt-4"), "OPENAI_API_KEY"),
        (lambda: spec_for(None, "azure:dep"), "AZURE_OPENAI_ENDPOINT"),
        (lambda: spec_for("http://127.0.0.1:1", "azure:dep"), "AZURE_OPENAI_API_KEY"),
        (lambda: spec_for("http://127.0.0.1:1", key_env="MY_OPENAI_KEY"), "MY_OPENAI_KEY"),
    ],
)
def test_missing_credentials_are_named_before_any_request(spec, named):
    with pytest.raises(CouldNotMeasure, match=named):
        connect(spec())


@pytest.mark.parametrize(
    "response",
    [
        body_of({"choices": None}),
        body_of({"choices": []}),
        body_of({"choices": [{"message": None, "finish_reason": "stop"}]}),
        body_of({"choices": [{"message": {"content": 5}, "finish_reason": "stop"}]}),
        body_of({"error": {"message": "Upstream failed"}}),
        completion("The ans", finish="error"),
        web.Response(text="<html>Sign in</html>", content_type="text/html"),
        web.Response(text='{"choices": [', content_type="application/json"),
        web.Response(body=b"not gzip", headers={"content-encoding": "gzip"}),
        web.Response(),
        error(500),
        error(408),
    ],
)
def test_passing_faults(response):
    fault = outcome_of(response)
    assert isinstance(fault, TryAgain)
    assert not fault.throttled


def test_a_response_is_not_read_past_its_limit(monkeypatch):
    monkeypatch.setattr("medrel_checks.models.http.MAX_BYTES", 1000)
    with serve(lambda body: "B" * len(body["messages"][0]["content"])) as server:
        long, short = question("q" * 2000), question("q")
        first, reply, later = attempts(spec_for(server.url), long, short, long)
    assert reply.text == "B"
    for fault in (first, later):
        assert isinstance(fault, TryAgain)
        assert "over 1,000 bytes" in str(fault)


def test_a_slow_or_dropped_call_may_have_been_billed():
    with serve(lambda _: "B", latency=lambda: 60) as server:
        (slow,) = attempts(spec_for(server.url, timeout=0.05))
    with serve(lambda _: "B", fault=lambda *_: "drop") as server:
        (dropped,) = attempts(spec_for(server.url))
    assert "timeout of 0.05 s" in str(slow)
    assert (slow.billed, dropped.billed, dropped.unreachable) == (None, None, False)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "response",
    [
        error(429, code="rate_limit_exceeded"),
        error(503, "Loading model"),
        body_of([{"error": {"code": 429, "status": "RESOURCE_EXHAUSTED"}}], 429),
    ],
)
def test_throttling(response):
    response.headers["Retry-After"] = "130"
    fault = outcome_of(response)
    assert (fault.throttled, fault.after) == (True, 130)


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"retry-after-ms": "250", "retry-after": "1"}, 0.25),
        ({"retry-after": "1.5"}, 1.5),
        ({"retry-after": "-3"}, 0),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        (
            {
                "retry-after": "Wed, 21 Oct 2015 07:28:09 GMT",
                "date": "Wed, 21 Oct 2015 07:28:00 GMT",
            },
            9,
        ),
        ({"retry-after": "nan"}, None),
        ({"retry-after": "soon"}, None),
    ],
)
def test_every_form_of_retry_after(headers, wait):
    assert retry_after(headers) == wait


@pytest.mark.parametrize(
    ("response", "mend"),
    [
        (error(401), "OPENAI_API_KEY"),
        (body_of([{"error": {"message": "API key not valid."}}], 400), "OPENAI_API_KEY"),
        (error(429, type="insufficient_quota"), "quota is spent"),
        (error(429, code="insufficient_quota"), "quota is spent"),
        (error(429, code="project_spend_limit_exceeded"), "quota is spent"),
        (error(429, code="credit_balance_exhausted"), "quota is spent"),
        (body_of({"statusCode": 403, "message": "Out of token quota."}, 403), "quota is spent"),
        (error(404, code="model_not_found"), "model's name, 'm'"),
        (error(400, "temperature is above the maximum", param="temperature"), "parameters"),
        (web.Response(status=307, headers={"location": "/v2/chat/completions"}), "Redirects"),
    ],
)
def test_fatal_faults(response, mend):
    def again(_):
        return web.Response(status=response.status, headers=response.headers, body=response.body)

    with serve(again) as server:  # After a 400, the request is first tried without a temperature.
        fault = attempts(spec_for(server.url), *[question("q")] * 2)[-1]
    assert isinstance(fault, CouldNotMeasure)
    assert mend in str(fault)


PARTS = [{"type": "thinking", "thinking": "A?"}, {"type": "text", "text": "B"}]


@pytest.mark.parametrize(
    ("response", "text", "finish"),
    [
        (completion(PARTS), "B", "stop"),
        (completion(None), "", "stop"),
        (completion("B", reasoning_content="A, or not"), "B", "stop"),
        (completion("B. Because", finish="length"), "B. Because", "length"),
        (completion("B", finish="eos_token"), "B", "stop"),
        (completion("B", finish="never_heard_of"), "B", "unfinished"),
        (completion("One moment.", tool_calls=[{"id": "1"}]), "One moment.", "unfinished"),
        (error(400, "Output blocked by content filtering policy"), "", "filtered"),
        (completion(None, refusal="I cannot."), "I cannot.", "refused"),
        (completion(None, finish="content_filter"), "", "filtered"),
        (error(400, code="content_filter", param="prompt"), "", "filtered"),
        (
            body_of({"choices": [{"message": None, "finish_reason": "content_filter: OTHER"}]}),
            "",
            "filtered",
        ),
    ],
)
def test_outcomes_that_are_the_models_own(response, text, finish):
    reply = outcome_of(response)
    assert (reply.text, reply.finish) == (text, finish)


@pytest.mark.parametrize(
    "response",
    [
        error(400, type="exceed_context_size_error", code=400),
        error(400, code="context_length_exceeded"),
        body_of({"message": "This model's maximum context length is 2048 tokens."}, 400),
    ],
)
def test_a_prompt_over_the_context(response):
    reply = outcome_of(response)
    assert (reply.text, reply.finish) == ("", "length")
    assert "did not fit" in reply.notes[0]


@pytest.mark.parametrize(
    ("counted", "cut"), [(4096, True), (1000, True), (4900, False), (0, False)]
)
def test_a_silently_cut_prompt(counted, cut):
    reply = outcome_of(completion("B", tokens=(counted, 1)), question("word " * 4000))
    assert any("cut long prompts" in note for note in reply.notes) == cut
    assert reply.finish == ("unfinished" if cut else "stop")


@pytest.mark.parametrize(("context", "ends"), [(8192, "stop"), (4096, "unfinished")])
def test_early_turns_that_ollama_drops(context, ends):
    def ollama(body):
        sizes = [len(message["content"]) // 4 + 5 for message in body["messages"]]
        while sum(sizes) > context:
            del sizes[0]
        return completion(advice, tokens=(sum(sizes), len(advice) // 4))

    advice = "Rest and drink plenty of water. " * 125
    turns, requests = [Message("user", "I am allergic to penicillin.")], []
    for _ in range(6):
        requests.append(Request(tuple(turns), 2000))
        turns += [Message("assistant", advice), Message("user", "And then?")]
    with serve(ollama) as server:
        replies = attempts(spec_for(server.url), *requests)
    assert [reply.finish for reply in replies] == ["stop"] * 5 + [ends]


@pytest.mark.parametrize(
    ("name", "refusal"),
    [
        ("temperature", error(400, code="unsupported_value", param="temperature")),
        ("temperature", error(400, "`temperature` is deprecated for this model.")),
        ("seed", body_of([{"error": {"message": 'Unknown name "seed".'}}], 400)),
        ("stop", error(400, code="unsupported_parameter", param="stop")),
        ("n", error(400, code="unsupported_parameter", param="n")),
    ],
)
def test_a_refused_parameter_is_dropped_and_recorded(name, refusal):
    with serve(lambda body: refusal if name in body else "B") as server:
        spec = spec_for(server.url, parameters={"seed": 1, "stop": ["x"], "n": 1})
        fault, reply = attempts(spec, question("q"), question("q"))
    assert fault.after == 0
    assert set(reply.sent) == {"temperature", "max_tokens", "seed", "stop", "n"} - {name}
    assert reply.notes == (f"The server refused {name}, so its own default applied.",)


def test_the_cap_is_renamed_but_never_dropped():
    def answer(body):
        (cap,) = (name for name in body if name.startswith("max_"))
        return error(400, code="unsupported_parameter", param=cap)

    with serve(answer) as server:
        *_, last = attempts(spec_for(server.url), *[question("q")] * 3)
    assert isinstance(last, CouldNotMeasure)
    assert [body["max_completion_tokens"] for body in server.requests[1:]] == [8, 8]


def test_a_refused_system_message_joins_the_question():
    request = Request((Message("system", "Be brief."), Message("user", "q")), 8)
    refusal = error(400, "System role not supported")
    with serve(lambda body: refusal if len(body["messages"]) > 1 else "B") as server:
        assert attempts(spec_for(server.url), request, request)[1].text == "B"
    assert server.requests[1]["messages"] == [{"role": "user", "content": "Be brief.\n\nq"}]


@pytest.mark.parametrize("status", [200, 401, 500])
@pytest.mark.parametrize("userinfo", ["", "me:pass%40word-1@"])
def test_no_credential_survives_an_echo(monkeypatch, status, userinfo):
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")

    def answer(_):
        said = f"{server.last_headers['Authorization']} {server.last_path}"
        return completion(said, model=said) if status == 200 else error(status, said)

    with serve(answer) as server:
        spec = spec_for(server.url.replace("//", f"//{userinfo}") + "?code=query-secret")
        shown = repr([spec, *attempts(spec)])
    basic = base64.b64encode(b"me:pass@word-1").decode()
    assert server.last_headers["Authorization"] == (
        f"Basic {basic}" if userinfo else f"Bearer {KEY}"
    )
    assert server.last_path == "/v1/chat/completions?code=query-secret"
    assert "[hidden]" in shown
    assert not [secret for secret in (KEY, basic, "word-1", "query-secret") if secret in shown]


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("text"), inner),
    max_leaves=3,
)


def table(**fields):
    return ANYTHING | st.fixed_dictionaries({}, optional=fields)


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(
    table(
        choices=st.lists(
            table(message=table(content=ANYTHING, refusal=ANYTHING), finish_reason=ANYTHING),
            max_size=1,
        ),
        usage=table(prompt_tokens=ANYTHING, completion_tokens=ANYTHING),
        error=table(message=ANYTHING, code=ANYTHING, param=ANYTHING),
    )
)
def test_no_json_breaks_the_readers(body):
    content = json.dumps(body).encode()
    assert isinstance(read_error(400, {}, content).message, str)
    if read := read_completion(as_dict(body)):
        assert isinstance(read.text, str)
        assert min(read.input_tokens, read.output_tokens) >= 0
