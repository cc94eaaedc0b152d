"""The real `anthropic` client against a loopback server, always with made-up static credentials."""

import asyncio
import gzip
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from medrel_checks import check
from medrel_checks.engine import Store
from medrel_checks.errors import CouldNotMeasure
from medrel_checks.models import ModelSettings, TryAgain, resolve
from medrel_checks.models.transports.anthropic import ClaudeModel
from tests.engine.asking import ask_all, failures, spec_for
from tests.runs import environment

KEY = "made-up-key-1234"
NAME = "claude-haiku-4-5"
ASKED = [{"role": "user", "content": "Which?"}]
each_provider = pytest.mark.parametrize("provider", ["anthropic", "bedrock", "vertex"])


def text(words):
    return {"type": "text", "text": words}


def message(*blocks, stop="end_turn", **more):
    usage = {"input_tokens": 10, "output_tokens": 3}
    return {"model": "served", "content": blocks, "stop_reason": stop, "usage": usage, **more}


def refusal(path, headers, body):
    """What the services are reported to refuse."""
    version = body.get("anthropic_version") or headers["anthropic-version"]
    budget = body.get("thinking", {}).get("budget_tokens", 0)
    if path.endswith("/invoke") and version != "bedrock-2023-05-31":
        return "Invalid API version"
    if "temperature" in body and version == "2026-10-21":
        return "temperature: Extra inputs are not permitted"
    if budget and body["max_tokens"] <= budget:
        return "`max_tokens` must be greater than `thinking.budget_tokens`."
    if budget and body.get("temperature", 1) != 1:
        return "`temperature` may only be set to 1 when thinking is enabled."
    if "inference_geo" in body:
        return "inference_geo is not supported for this model."
    return None


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        self.server.seen.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
        status, reply = self.server.status, self.server.reply
        if status is None:
            return
        if problem := refusal(self.path, self.headers, body or {}):
            status, reply = 400, {"error": {"type": "invalid_request_error", "message": problem}}
        content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        if "gzip" in self.headers["Accept-Encoding"]:
            content = gzip.compress(content)
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Retry-After", "7")
        self.send_header("Set-Cookie", "patient=1")
        self.send_header("X-Region", "Zürich")
        self.send_header("Location", f"{self.server.url}/moved")
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def claude(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = url = f"http://127.0.0.1:{server.server_port}"
        server.seen, server.status, server.reply = [], 200, message(text("A"))
        variables = environment(
            tmp_path,
            HOME=str(tmp_path),
            ANTHROPIC_BASE_URL=url,
            ANTHROPIC_API_KEY=KEY,
            ANTHROPIC_BEDROCK_BASE_URL=url,
            AWS_ACCESS_KEY_ID=KEY,
            AWS_SECRET_ACCESS_KEY="made-up-secret",
            AWS_REGION="eu-west-1",
            ANTHROPIC_VERTEX_BASE_URL=f"{url}/v1",
            ANTHROPIC_VERTEX_ACCESS_TOKEN=KEY,
            ANTHROPIC_VERTEX_PROJECT_ID="ward",
            CLOUD_ML_REGION="europe-west1",
        )
        monkeypatch.chdir(tmp_path)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        with patch.dict(os.environ, variables, clear=True):
            yield server
        server.shutdown()


def using(provider, act, **settings):
    async def run():
        named = {"m": ModelSettings(model=f"{provider}:{NAME}", api=provider, **settings)}
        transport = ClaudeModel(resolve("m", named, None))
        try:
            return await act(transport)
        finally:
            await transport.aclose()

    return asyncio.run(run())


def send(provider="anthropic", messages=ASKED, parameters=None, **settings):
    return using(provider, lambda t: t.send(messages, parameters or {"max_tokens": 9}), **settings)


@pytest.mark.parametrize(
    ("provider", "path", "signed"),
    [
        ("anthropic", "/v1/messages", f"Bearer {KEY}"),
        ("bedrock", f"/model/{NAME}/invoke", f"AWS4-HMAC-SHA256 Credential={KEY}/"),
        (
            "vertex",
            f"/v1/projects/ward/locations/europe-west1/publishers/anthropic/models/{NAME}:rawPredict",
            f"Bearer {KEY}",
        ),
    ],
)
def test_a_whole_run(claude, provider, path, signed):
    report = check(f"{provider}:{NAME}", "accuracy", system="Be brief.", concurrency=4)
    assert report.exit_code == 1, report
    assert 0.1 < report.gates.estimate.iloc[0] < 0.5
    record = json.loads((report.folder / "report.json").read_text())
    assert record["input_tokens"] == 10 * len(claude.seen)
    for request in claude.seen:
        assert request.path == path
        assert request.headers["Authorization"].startswith(signed)
        assert (request.body["system"], request.body["temperature"]) == ("Be brief.", 0)


@each_provider
def test_a_refused_key_stops_the_run_and_is_never_shown(claude, provider):
    claude.status, claude.reply = 401, {"error": {"message": f"{KEY} is not valid"}}
    report = check(f"{provider}:{NAME}", "accuracy", patience=0)
    assert report.exit_code == 2
    assert "[hidden] is not valid" in str(report)
    assert not any(KEY.encode() in f.read_bytes() for f in report.folder.rglob("*") if f.is_file())


def test_history_and_parameters_take_the_api_s_form(claude):
    turns = [*ASKED, {"role": "assistant", "content": "Hm"}, *ASKED]
    history = [{"role": "system", "content": "S"}, *turns, {"role": "assistant", "content": " "}]
    parameters = {"max_completion_tokens": 64_000, "temperature": 0.7, "stop": "##", "top_k": 1}
    send(messages=[*history, *ASKED], parameters=parameters)
    assert claude.seen[0].body == {
        "model": NAME,
        "system": "S",
        "messages": [*turns, *ASKED],
        "max_tokens": 64_000,
        "temperature": 0.7,
        "stop_sequences": ["##"],
        "top_k": 1,
    }


@pytest.mark.parametrize(
    ("reply", "read"),
    [
        (message(text("It is "), text("B")), ("It is B", "stop")),
        (message({"type": "thinking", "thinking": "A?"}, text("B")), ("B", "stop")),
        (message({"type": "redacted_thinking"}, stop="max_tokens"), ("", "length")),
        (message(text("B"), stop="max_tokens"), ("B", "length")),
        (message(text("B"), stop="model_context_window_exceeded"), ("B", "length")),
        (message(text("B"), stop="refusal"), ("B", "refused")),
        (message(stop="refusal"), ("", "refused")),
        (message(), ("", "stop")),
        (message(text("B"), stop="stop_sequence"), ("B", "stop")),
        *(
            (message(text("B"), stop=end), ("B", "unfinished"))
            for end in ("tool_use", "pause_turn", "schema_enforcement_failed", "not_invented_yet")
        ),
        (
            message(text("No."), **{"amazon-bedrock-guardrailAction": "INTERVENED"}),
            ("No.", "filtered"),
        ),
    ],
)
def test_blocks_and_stop_reasons(claude, reply, read):
    claude.reply = reply
    got = send()
    assert (got.text, got.finish) == read
    assert got.served_model == "served"


def test_cached_tokens_count(claude):
    cached = {"cache_creation_input_tokens": 200, "cache_read_input_tokens": 30}
    claude.reply["usage"] |= cached
    got = send()
    assert (got.input_tokens, got.output_tokens) == (240, 3)


@pytest.mark.parametrize("reply", [b"<html>", b"{", [], {"content": None}, {"content": [7]}])
def test_a_200_with_no_message_is_no_answer(claude, reply):
    claude.reply = reply
    assert send().status == 200


@each_provider
@pytest.mark.parametrize("status", [307, 400, 401, 429, 529])
def test_an_error_is_a_complaint_after_one_request(claude, provider, status):
    claude.status = status
    claude.reply = {
        "anthropic": {"type": "error", "error": {"type": "some_error", "message": "No."}},
        "bedrock": {"message": "No."},
        "vertex": [{"error": {"code": status, "message": "No.", "status": "SOME_ERROR"}}],
    }[provider]
    got = send(provider)
    assert (got.status, got.message, got.after, len(claude.seen)) == (status, "No.", 7, 1)


@each_provider
def test_a_failed_connection_is_tried_again(claude, provider):
    with pytest.raises(TryAgain, match="could not connect") as closed:
        send(provider, endpoint="http://127.0.0.1:9")
    claude.status = None
    with pytest.raises(TryAgain, match="broke") as dropped:
        send(provider)
    assert (closed.value.unreachable, dropped.value.billed, len(claude.seen)) == (True, None, 1)


@each_provider
def test_a_gateway_gets_its_headers_and_its_own_key(claude, provider):
    os.environ |= {"GATE": "gate-key-5678", "TEAM": "team-secret-90"}
    settings = {"key_env": "GATE", "headers": {"X-Team": "${TEAM}"}}
    send(provider, **settings)
    headers = claude.seen[0].headers
    assert (headers["Authorization"], headers["X-Team"]) == (
        "Bearer gate-key-5678",
        "team-secret-90",
    )
    assert KEY not in str(headers)
    secrets = using(provider, lambda t: asyncio.sleep(0, t.secrets), **settings)
    assert {"gate-key-5678", "team-secret-90"} <= set(secrets)


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/messages"])
def test_an_endpoint_may_end_as_the_docs_show_it(claude, ending):
    send(endpoint=f"{claude.url}/gate{ending}?code=1")
    assert claude.seen[0].path == "/gate/v1/messages?code=1"


def test_a_gateway_may_need_no_key():
    del os.environ["ANTHROPIC_API_KEY"]
    assert send().text == "A"


@pytest.mark.parametrize("variable", ["CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID"])
def test_vertex_names_what_it_lacks(variable):
    del os.environ[variable]
    with pytest.raises(CouldNotMeasure, match=f"{variable} is not set"):
        send("vertex")


def test_an_unset_key_env_is_not_replaced_by_the_usual_key():
    with pytest.raises(CouldNotMeasure, match="GATE is not set"):
        send(key_env="GATE")


def test_a_failed_sign_in_names_its_cause(claude):
    os.environ |= {"AWS_PROFILE": "absent", "AWS_REGION": "eu-west-2"}
    with pytest.raises(CouldNotMeasure, match=r"could not sign in.*absent"):
        send("bedrock")
    assert not claude.seen


def asked(texts, name=NAME, **parameters):
    """What came of each question, and the dollars that they cost."""
    with Store(Path("replies.sqlite")) as store:
        spec = spec_for(None, f"anthropic:{name}", parameters=parameters)
        return ask_all(store, spec, texts), store.usage().cost


def test_the_cap_leaves_room_for_a_thinking_budget(claude):
    assert asked("ab", thinking={"type": "enabled", "budget_tokens": 2000})[0] == ["A", "A"]
    assert {request.body["max_tokens"] for request in claude.seen} == {2008}


def test_text_is_never_sent_without_its_region(claude):
    results, _ = asked("ab", inference_geo="us")
    assert ["inference_geo is not supported" in why for why in failures(results)] == [True] * 2
    assert all(request.body["inference_geo"] == "us" for request in claude.seen if request.body)


def test_credentials_in_the_endpoint_leave_the_key(claude):
    send(endpoint=claude.url.replace("//", "//me:secret@"))
    headers = claude.seen[0].headers
    assert (headers["Authorization"], headers["x-api-key"]) == ("Basic bWU6c2VjcmV0", KEY)


@pytest.mark.parametrize(
    ("parameters", "written", "dollars"),
    [
        ({}, 0, 10 * 5 + 3 * 25),
        ({"speed": "fast"}, 0, 10 * 10 + 3 * 50),
        ({"cache_control": {"type": "ephemeral"}}, 2000, 125 + 2000 * 6.25),
        ({"cache_control": {"type": "ephemeral", "ttl": "1h"}}, 2000, 125 + 2000 * 10),
    ],
)
def test_speed_and_cache_writes_are_priced(claude, parameters, written, dollars):
    claude.reply["usage"]["cache_creation_input_tokens"] = written
    assert asked("a", "claude-opus-4-8", **parameters)[1] == pytest.approx(dollars / 1e6)


def test_model_names(claude):
    claude.reply = {"data": [{"id": NAME}], "has_more": False}
    assert using("anthropic", lambda t: t.model_names()) == [NAME]
    assert using("bedrock", lambda t: t.model_names()) == []
    claude.status = 500
    assert using("anthropic", lambda t: t.model_names()) == []


@each_provider
def test_no_cookie_is_kept(claude, provider):
    async def twice(model):
        return [(await model.send(ASKED, {"max_tokens": 9})).text for _ in range(2)]

    assert using(provider, twice) == ["A", "A"]
    assert "Cookie" not in claude.seen[1].headers
