"""The Responses API, Azure, Gemini and gateways, on a loopback server."""

import asyncio
import json
import sys

import pytest
from aiohttp import web
from hypothesis import given, settings
from hypothesis import strategies as st

from medrel_checks.engine import Store
from medrel_checks.errors import CouldNotMeasure, UsageError
from medrel_checks.models import Price, Reply, TryAgain, price_of
from medrel_checks.models.faults import read_error
from medrel_checks.models.transports import keys
from medrel_checks.models.transports.openai import OpenAIModel
from medrel_checks.models.transports.responses import read_response
from medrel_checks.models.transports.routes import AZURE_V1_NOTE, RESPONSES_NOTE
from medrel_checks.models.wire import as_dict
from tests.engine.asking import ask_all, spec_for
from tests.server import completion, error, response, serve

KEY = "made-up-0123456789"
ASKED = [{"role": "user", "content": "q"}]
BOTH = ("/chat/completions", "/responses")
DATED = "/openai/deployments/dep/chat/completions?api-version=2024-10-21"
URL = "http://127.0.0.1:1/v1"


@pytest.fixture
def server():
    with serve(lambda _: "B") as server:
        server.apis = BOTH
        yield server


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "replies.sqlite") as store:
        yield store


def using(spec, step):
    async def main():
        transport = OpenAIModel(spec)
        try:
            return transport, await step(transport)
        finally:
            await transport.aclose()

    return asyncio.run(main())


def sends(spec, times=1, messages=ASKED, **parameters):
    """The transport, and what came of each attempt."""

    async def step(transport):
        tries = (transport.send(messages, parameters) for _ in range(times))
        return [(await asyncio.gather(one, return_exceptions=True))[0] for one in tries]

    return using(spec, step)


def message(*parts, **fields):
    return {"type": "message", "role": "assistant", "content": list(parts), **fields}


def text(said):
    return {"type": "output_text", "text": said}


def incomplete(reason):
    return {"status": "incomplete", "incomplete_details": {"reason": reason}}


@pytest.mark.parametrize(("cap", "sent"), [(8, 16), (500, 500)])
@pytest.mark.parametrize("name", ["max_tokens", "max_completion_tokens"])
def test_a_request_in_the_responses_api_s_terms(server, name, cap, sent):
    turns = [{"role": role, "content": role} for role in ("system", "user", "assistant", "user")]
    parameters = {name: cap, "temperature": 0, "reasoning_effort": "low"}
    transport, (reply,) = sends(spec_for(server.url, api="responses"), 1, turns, **parameters)
    assert (reply.text, server.paths, transport.notes) == ("B", ["/v1/responses"], ())
    assert server.requests[0] == {
        "model": "m",
        "input": turns,
        "store": False,
        "temperature": 0,
        "max_output_tokens": sent,
        "reasoning": {"effort": "low"},
    }


THOUGHT = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "A?"}]}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, ("B", "stop")),
        ({"output": [THOUGHT, message(text("B"))]}, ("B", "stop")),
        (
            {"output": [message(text("A?"), phase="commentary"), message(text("B"))]},
            ("B", "stop"),
        ),
        ({"output": [THOUGHT], **incomplete("max_output_tokens")}, ("", "length")),
        (incomplete("max_output_tokens"), ("B", "length")),
        (incomplete("max_messages"), ("B", "unfinished")),
        ({"output": [message(text("B"), phase="commentary")]}, ("B", "unfinished")),
        ({"output": [message(text("B")), {"type": "function_call"}]}, ("B", "unfinished")),
        ({"output": [message(text("B")), {"type": "mcp_approval_request"}]}, ("B", "unfinished")),
        ({"output": [{"type": "web_search_call"}, message(text("B"))]}, ("B", "stop")),
        (incomplete("content_filter"), ("B", "filtered")),
        ({"output": [message({"type": "refusal", "refusal": "No."})]}, ("No.", "refused")),
    ],
)
def test_a_response_s_states(server, fields, expected):
    server.answer = lambda _: response("B", model="m-1", tokens=(12, 30), **fields)
    said, finish = expected
    _, replies = sends(spec_for(server.url, api="responses"))
    assert replies == [Reply(said, finish, "m-1", 12, 30, notes=replies[0].notes)]
    assert bool(replies[0].notes) == (finish == "unfinished")


@pytest.mark.parametrize(
    ("code", "status"), [("bio_policy", 400), ("rate_limit_exceeded", 429), ("server_error", 200)]
)
def test_a_failed_response_is_no_answer(server, code, status):
    server.answer = lambda _: response("A", status="failed", error={"code": code, "message": "No"})
    _, (complaint,) = sends(spec_for(server.url, api="responses"))
    assert (complaint.status, complaint.message, code in complaint.codes) == (status, "No", True)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [("max_output_tokens", "max_tokens"), ("reasoning.effort", "reasoning_effort")],
)
def test_a_refused_parameter_keeps_the_caller_s_name(server, theirs, ours):
    server.answer = lambda _: error(400, "Unsupported.", param=theirs)
    spec = spec_for(server.url, api="responses")
    assert sends(spec, max_tokens=99, reasoning_effort="low")[1][0].param == ours


@pytest.mark.parametrize(
    "refusal",
    [lambda: error(404, "Nope."), lambda: error(400, "This model needs /v1/responses.")],
)
def test_the_responses_api_is_tried_when_chat_does_not_serve_the_model(server, refusal):
    server.answer = lambda body: "B" if "input" in body else refusal()
    transport, (first, *rest) = sends(spec_for(server.url, "gpt-6-luna-healthcare"), 3)
    assert (type(first), first.after, first.billed) == (TryAgain, 0, (0, 0))
    assert [reply.text for reply in rest] == ["B", "B"]
    assert server.paths == ["/v1/chat/completions", "/v1/responses", "/v1/responses"]
    assert transport.notes == (RESPONSES_NOTE,)


def test_a_run_switches_once_and_still_adapts(server, store):
    def answer(body):
        if "input" not in body:
            return error(404)
        refused = "temperature" in body
        return error(400, "Unsupported parameter.", param="temperature") if refused else "B"

    server.answer = answer
    assert ask_all(store, spec_for(server.url), range(20)) == ["B"] * 20
    assert server.paths.count("/v1/chat/completions") == 1


@pytest.mark.parametrize("other", [lambda: error(404), lambda: web.Response(text="<html>")])
def test_an_unknown_model_keeps_the_first_reason(server, other):
    server.answer = lambda body: other() if "input" in body else error(404, "No model m.")
    transport, (_, second, third) = sends(spec_for(server.url), 3)
    assert (second.status, second.message, transport.notes) == (404, "No model m.", ())
    assert third == second
    assert server.paths.count("/v1/responses") == 1


def test_no_switch_after_an_answer_or_against_the_setting(server):
    server.fault = lambda number, _: "404" if number > 1 else None
    assert sends(spec_for(server.url), 2)[1][1].status == 404
    assert sends(spec_for(server.url, api="chat"))[1][0].status == 404
    assert "/v1/responses" not in server.paths


@pytest.mark.parametrize(
    ("given", "path"),
    [
        ({}, DATED),
        ({"api_version": "v1"}, "/openai/v1/chat/completions"),
        ({"api": "responses"}, "/openai/v1/responses"),
    ],
)
def test_azure_s_apis(server, monkeypatch, given, path):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    assert sends(spec_for(server.root, "azure:dep", **given))[1][0].text == "B"
    assert (server.paths, server.last_headers["api-key"]) == ([path], KEY)


def test_azure_s_v1_api_serves_what_the_dated_one_refuses(server, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    said = "Model o3 is enabled only for api versions 2024-12-01-preview and later"
    server.answer = lambda _: error(400, said) if server.last_path == DATED else "B"
    transport, (_, reply) = sends(spec_for(server.root, "azure:dep"), 2)
    assert (reply.text, transport.notes) == ("B", (AZURE_V1_NOTE,))
    assert server.paths == [DATED, "/openai/v1/chat/completions"]


@pytest.fixture
def auth(tmp_path, monkeypatch):
    (tmp_path / "my_auth.py").write_text("def token():\n    return give()\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield __import__("my_auth")
    del sys.modules["my_auth"]


@pytest.mark.parametrize("path", ["", "/openai/v1"])
def test_a_token_that_expires_during_a_run(server, auth, store, path):
    auth.give = lambda: f"entra-token-{len(server.answered) // 15}"

    def answer(_):
        sent = server.last_headers["Authorization"]
        assert "api-key" not in server.last_headers
        return sent if sent == f"Bearer {auth.give()}" else error(401, "Expired.")

    server.answer = answer
    spec = spec_for(server.root + path, "azure:dep", key_function="my_auth:token")
    assert ask_all(store, spec, range(40)) == ["Bearer [hidden]"] * 40


def test_a_token_is_renewed_before_it_expires(server, auth, monkeypatch):
    monkeypatch.setattr(keys, "TOKEN_SECONDS", 0)
    auth.give = iter(["one", "two"]).__next__
    sends(spec_for(server.url, key_function="my_auth:token"), 2)
    assert server.last_headers["Authorization"] == "Bearer two"


def test_a_token_that_never_worked_is_a_bad_key(server, auth):
    auth.give = iter(["one", "two"]).__next__
    server.fault = lambda *_: "401"
    assert sends(spec_for(server.url, key_function="my_auth:token"))[1][0].status == 401


def test_a_broken_key_function_is_named(server, auth):
    spec = spec_for(server.url, key_function="my_auth:token")
    assert "key_function my_auth:token raised NameError" in str(sends(spec)[1][0])
    auth.give = lambda: None
    assert "returned no token" in str(sends(spec)[1][0])
    with pytest.raises(UsageError, match="key_function my_auth:absent"):
        sends(spec_for(server.url, key_function="my_auth:absent"))
    assert not server.paths


@pytest.mark.parametrize("variable", ["GEMINI_API_KEY", "GOOGLE_API_KEY"])
@pytest.mark.parametrize("address", ["GEMINI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"])
def test_gemini_gets_its_own_key_and_nothing_of_openai_s(server, monkeypatch, variable, address):
    monkeypatch.setenv(address, server.root)
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "not-for-google")
    monkeypatch.setenv(
        "OPENAI_CUSTOM_HEADERS", "x-a: not-for-google\nauthorization: not-for-google"
    )
    with pytest.raises(CouldNotMeasure, match="GEMINI_API_KEY"):
        sends(spec_for(None, "gemini:flash"))
    monkeypatch.setenv(variable, KEY)
    assert sends(spec_for(None, "gemini:flash"))[1][0].text == "B"
    assert server.paths == ["/v1beta/openai/chat/completions"]
    assert server.requests[0]["model"] == "flash"
    assert server.last_headers["Authorization"] == f"Bearer {KEY}"
    assert "not-for-google" not in str(server.last_headers)


def test_openai_s_account_variables_become_headers(server, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj-1")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "x-a: 1\nx-b: 2")
    sends(spec_for(server.url, headers={"X-A": "mine"}))
    names = "OpenAI-Organization", "OpenAI-Project", "x-a", "x-b"
    sent = [value for name in names for value in server.last_headers.getall(name)]
    assert sent == ["org-1", "proj-1", "mine", "2"]
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"x-api-key: {KEY}")
    assert KEY in sends(spec_for(server.url))[0].secrets


def test_reasoning_that_shows_only_in_the_total(server):
    body = json.loads(completion("B").body)
    body["usage"]["total_tokens"] = 300
    server.answer = lambda _: web.json_response(body)
    (reply,) = sends(spec_for(server.url))[1]
    assert reply.output_tokens == 290


@pytest.mark.parametrize(
    ("name", "path", "listed"),
    [
        ("m", "/v1", "/v1/models"),
        ("azure:m", "", "/openai/deployments?api-version=2022-12-01"),
        ("azure:m", "/openai/v1", "/openai/deployments?api-version=2022-12-01"),
        ("gemini:m", "", "/v1beta/openai/models"),
    ],
)
def test_model_names(server, monkeypatch, name, path, listed):
    monkeypatch.setenv("MY_KEY", KEY)
    api = "gemini" if name == "gemini:m" else None
    spec = spec_for(None, name, endpoint=server.root + path, key_env="MY_KEY", api=api)
    assert using(spec, OpenAIModel.model_names)[1] == []
    server.models = ["models/a" if api else "a", "b"]
    assert using(spec, OpenAIModel.model_names)[1] == ["a", "b"]
    assert server.paths == [listed] * 2


def test_a_gateway_s_headers_are_sent_and_hidden(server, monkeypatch, store, tmp_path):
    headers = {"x-pass": "v1 ${GATEWAY}", "authorization": "Key literal-hush", "x-team": "$$icu"}
    spec = spec_for(server.url, headers=headers)
    with pytest.raises(CouldNotMeasure, match=r"header x-pass .* needs GATEWAY"):
        sends(spec)
    monkeypatch.setenv("GATEWAY", KEY)
    server.answer = lambda _: " ".join(v for n in headers for v in server.last_headers.getall(n))
    assert ask_all(store, spec, "ab") == ["v1 [hidden] Key [hidden] $icu"] * 2
    server.fault = lambda *_: error(401, f"{KEY} is wrong")
    assert "[hidden] is wrong" in str(ask_all(store, spec, "c")[0])
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.iterdir())
    assert "hush" not in repr(spec)


FILTER = {"code": "content_filter", "innererror": {"code": "Policy"}}
WAIT = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "37.5s"}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"error": {"message": "No", "code": "bio_policy"}}, {"codes": {"bio_policy"}}),
        ({"error": {"message": "No", **FILTER}}, {"codes": {"content_filter", "Policy"}}),
        (
            {"error": {"message": "No", "code": "400", "provider_specific_fields": FILTER}},
            {"codes": {"400", "content_filter", "Policy"}},
        ),
        (
            {"error": {"message": "No", "metadata": {"raw": json.dumps({"error": FILTER})}}},
            {"codes": {"content_filter", "Policy"}},
        ),
        ({"error": {"message": "No", "metadata": {"raw": "Why"}}}, {"message": "No: Why"}),
        ([{"error": {"message": "No", "code": 429, "details": [{}, WAIT]}}], {"after": 37.5}),
        ({"detail": [{"loc": ["body", "seed"], "msg": "No"}]}, {"param": "seed"}),
        ({"message": {"detail": [{"loc": ["body", "seed"], "msg": "No"}]}}, {"param": "seed"}),
        ({"error": "No", "error_type": "validation"}, {}),
        ({"errors": [{"message": "No"}]}, {}),
        ({"Message": "No"}, {}),
    ],
)
def test_the_shapes_of_errors(server, body, expected):
    server.answer = lambda _: web.json_response(body, status=400)
    (complaint,) = sends(spec_for(server.url))[1]
    expected = {"message": "No", **expected}
    assert {name: getattr(complaint, name) for name in expected} == expected


FIELDS = "status output type content text refusal usage error details metadata raw loc retryDelay"
JSON = st.recursive(
    st.none() | st.floats() | st.sampled_from(["message", "completed", "refusal", "1s", "\ud800"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(FIELDS.split()), inner),
    max_leaves=15,
)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(JSON)
def test_no_body_breaks_the_readers(body):
    content = json.dumps(body).encode()
    reply = read_response(as_dict(body))
    assert reply is None or isinstance(reply.text, str)
    assert isinstance(read_error(400, {}, content).message, str)


@pytest.mark.parametrize(
    ("model", "tier", "price"),
    [
        ("gpt-5", "flex", Price(0.625, 5)),
        ("gpt-4o", "priority", Price(4.25, 17)),
        # The table has no tiers for this one.
        ("gpt-4", "auto", Price(30, 60)),
        ("gpt-4", "flex", Price(30, 60)),
        ("gpt-4", "priority", Price(60, 120)),
        ("gpt-4", "fast", Price(60, 120)),
        ("gpt-4", "ultrafast", None),
    ],
)
def test_list_prices_follow_the_tier(model, tier, price):
    parameters = {"service_tier": tier}
    assert price_of(spec_for(URL, model, parameters=parameters)) == price
    own = spec_for(URL, "gpt-4", parameters=parameters, input_price=1, output_price=2)
    assert price_of(own) == Price(1, 2)


@pytest.mark.parametrize(
    "name",
    [
        "gemini:gemini-3.8-flash",
        "anthropic:claude-sonnet-5-5",
        "bedrock:us.anthropic.claude-sonnet-4-6",
        "vertex:claude-sonnet-4-6",
    ],
)
def test_other_providers_have_list_prices(name):
    price = price_of(spec_for(None, name))
    assert 0 < price.input < price.output


@pytest.mark.parametrize(
    ("asked", "served", "noted"),
    [
        ("flex", "flex", 0),
        ("priority", "default", 0),
        ("flex", "default", 1),
        (None, "priority", 1),
    ],
)
def test_a_dearer_tier_than_was_counted_is_noted(server, asked, served, noted):
    server.answer = lambda _: response("B", service_tier=served)
    spec = spec_for(server.url, "gpt-5", api="responses", parameters={"service_tier": asked})
    transport, _ = sends(spec)
    assert [f"its {served} tier" in note for note in transport.notes] == [True] * noted


def test_a_deployment_is_priced_by_the_dearer_model_behind_it(server, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    server.served_model = "gpt-5"
    transport, _ = sends(spec_for(server.root, "azure:gpt-5-mini"))
    assert transport.surcharge == pytest.approx(5)


@pytest.mark.parametrize("phase", [{}, {"phase": "final_answer"}])
def test_a_history_keeps_the_phase_of_a_model_that_gives_one(server, phase):
    server.answer = lambda _: response("", output=[message(text("B"), **phase)])
    said = {"role": "assistant", "content": "B"}
    sends(spec_for(server.url, api="responses"), 2, [*ASKED, said, *ASKED])
    assert server.requests[1]["input"] == [*ASKED, said | phase, *ASKED]


def test_calls_count_at_the_dearer_tier_that_the_server_uses(server, tmp_path):
    spec, costs = spec_for(server.url, "gpt-4", api="responses"), []
    for tier in ("default", "priority"):
        server.answer = lambda _, tier=tier: response("B", service_tier=tier)
        with Store(tmp_path / tier) as store:
            assert ask_all(store, spec, "ab") == ["B", "B"]
            costs.append(store.usage().cost)
    assert costs[1] == pytest.approx(2 * costs[0])
    assert costs[0] > 0
