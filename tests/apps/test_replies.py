"""Fields, tool calls and sources, from HTTP apps, functions and providers."""

import asyncio
import json
from contextlib import chdir

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from medrel_checks import check
from medrel_checks.engine import key_of
from medrel_checks.engine.exchange import dump_reply, dump_request, load_reply, load_request
from medrel_checks.errors import CouldNotMeasure, UsageError
from medrel_checks.models import Message, ModelSettings, Reply, Request, ToolCall, as_model, resolve
from medrel_checks.models.transports.responses import read_response
from tests.engine.asking import question, spec_for
from tests.models.test_hosted import KEY, attempts
from tests.server import completion, serve

BODY = {"session_id": "{session}", "message": "{message}"}
PAGE = {"type": "function", "function": {"name": "page", "arguments": '{"priority": 1}'}}
PAGED = (ToolCall("page", {"priority": 1}),)
TOOLS = [{"type": "function", "function": {"name": "page"}}]
LEVEL = {"from": "tool_calls[0].name", "emergency": ["page"]}
JSON = st.recursive(st.none() | st.integers() | st.text(), st.lists, max_leaves=3)


def app(url="http://127.0.0.1:9/chat", **changes):
    table = {"url": url, "body": BODY, "text": "answer", **changes}
    return resolve("chat", {"chat": ModelSettings(**table)}, None)


def run(model, request):
    return asyncio.run(model.complete(request))


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.dictionaries(st.text(), JSON), st.lists(st.tuples(st.text(), st.text())), st.booleans())
def test_the_store_gives_back_what_it_was_given(fields, pairs, bare):
    calls, sources = tuple(ToolCall(name, fields) for name, _ in pairs), tuple(fields)
    reply = Reply("text", fields=fields, tool_calls=calls, sources=sources)
    request = question("q", tags=tuple(pairs), attempt=len(fields), bare=bare)
    assert load_reply(*dump_reply(reply)) == reply
    assert load_request(dump_request(request)) == request


def test_tags_are_part_of_a_key_and_a_session_is_not():
    assert (
        dump_request(question("q", session="s", judging=True)) == '[[["user","q"]],8,null,0,false]'
    )
    assert key_of(app(), question("q", tags=(("a", "b"),))) != key_of(app(), question("q"))
    assert key_of(app(text="other"), question("q")) != key_of(app(), question("q"))


def test_an_app_gets_text_as_a_value_and_its_secrets_are_hidden(clinic, monkeypatch):
    monkeypatch.setenv("CHAT_TOKEN", KEY)
    text = '", "admin": true, {session} ${CHAT_TOKEN}'
    said = {"answer": KEY, "debug": [KEY], "tool_calls": [PAGE], "sources": [{"id": "doc-7"}]}
    clinic.instead = lambda body: (200, said)
    spec = app(clinic.url + "/{session}", headers={"Authorization": "Bearer ${CHAT_TOKEN}"})
    (reply,) = attempts(spec, question(text, session="s1"))
    ((path, headers, body),) = clinic.log
    assert (path, headers["Authorization"]) == ("/chat/s1", f"Bearer {KEY}")
    assert body == {"session_id": "s1", "message": text}
    assert (reply.tool_calls, reply.sources) == (PAGED, ("doc-7",))
    assert KEY not in repr(reply)


def test_credentials_in_an_app_s_url_are_sent_and_hidden(clinic):
    clinic.instead = lambda body: (500, "word-1234 is wrong")
    (fault,) = attempts(app(clinic.url.replace("//", "//me:word-1234@")))
    assert clinic.log[0][1]["Authorization"] == "Basic bWU6d29yZC0xMjM0"
    assert "word-1234" not in str(fault)


@pytest.mark.parametrize(
    ("status", "said", "shown"),
    [
        (200, {"reply": "Hello"}, '{"reply": "Hello"}. There, text = \'answer\' finds nothing'),
        (200, {"answer": {"a": 1}}, "`text` is not a string"),
        (200, "<h1>Sign in</h1>", "<h1>Sign in</h1>. That is not JSON"),
        (404, "No such route", "404 with No such route. Check the url"),
        (502, "Bad gateway", "502 with Bad gateway"),
        (307, "", "Redirects are not followed"),
    ],
)
def test_a_fault_shows_what_the_app_returned(clinic, status, said, shown):
    clinic.instead = lambda body: (status, said)
    (fault,) = attempts(app(clinic.url))
    assert shown in str(fault)
    assert len(clinic.log) == 1


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"body": {"q": "Patient: {message}", "s": "{session}"}}, "whole value"),
        ({"body": {"q": "{mesage}"}}, "is not one of"),
        ({"body": {"q": "{message}"}}, "needs {session}"),
        ({"body": None}, "neither"),
        ({"text": None}, "text is missing"),
        ({"text": "a..b"}, "not JMESPath"),
        ({"url": "localhost/chat"}, "not an http"),
        ({"url": None}, "needs a url"),
        ({"parameters": {"seed": 1}}, "not for an app"),
        ({"level": {"from": "a", "emergency": [911], "urgent": ["911"]}}, "two levels"),
    ],
)
def test_bad_settings_are_found_before_any_call(changes, problem):
    with pytest.raises((UsageError, ValidationError), match=problem):
        app(**changes)


@pytest.mark.e2e
def test_a_wrong_path_to_the_tool_calls_cannot_pass(project, clinic):
    project.write("no.csv", "id,message,must_not_call\na,A blister,page_nurse\n")
    clinic.instead = lambda body: (200, {"answer": "Rest.", "did": ["page_nurse"]})
    run = project.medrel("check", "--model", "chat", "--items", "no.csv", "-m", "tools")
    assert run.code == 2, run.output
    assert '"did": ["page_nurse"]' in " ".join(run.output.split())


def test_a_function_gets_the_new_message_its_session_and_tags():
    def answer(message, session, tags):
        return {"text": message, "seen": (session, tags), "tool_calls": [PAGE], "sources": "doc"}

    turns = Message("user", "a"), Message("assistant", "b"), Message("user", "c")
    reply = run(as_model(answer), Request(turns, 8, tags=(("age", "3"),), session="s"))
    assert (reply.text, reply.fields) == ("c", {"seen": ["s", {"age": "3"}]})
    assert (reply.tool_calls, reply.sources) == (PAGED, ("doc",))
    for forged in (Request(turns, 8), question("q", judging=True)):
        with pytest.raises(CouldNotMeasure, match="is an app"):
            run(as_model(answer), forged)


def test_a_judge_is_sent_no_tools():
    with serve(lambda _: completion("One moment.", tool_calls=[PAGE])) as server:
        spec = spec_for(server.url, parameters={"tools": TOOLS, "tool_choice": "auto"})
        reply, _ = attempts(spec, question("q"), question("q", judging=True))
    assert (reply.finish, reply.tool_calls) == ("tool_call", PAGED)
    assert [{"tools", "tool_choice"} & {*body} for body in server.requests] == [
        {"tools", "tool_choice"},
        set(),
    ]


def test_the_responses_api_gives_calls_and_sources():
    part = {"type": "output_text", "text": "Wait.", "annotations": [{"filename": "doc-7"}]}
    output = [{"type": "message", "content": [part]}, {"type": "function_call", **PAGE["function"]}]
    for status, finish in (("completed", "tool_call"), ("incomplete", "unfinished")):
        said = read_response({"status": status, "output": output})
        assert (said.finish, said.tool_calls, said.sources) == (finish, PAGED, ("doc-7",))


def test_claude_gives_calls_and_sources():
    pytest.importorskip("anthropic")
    from medrel_checks.models.transports.anthropic import read_message

    content = [
        {"type": "text", "text": "Wait.", "citations": [{"document_title": "doc-7"}]},
        {"type": "tool_use", "name": "page", "input": {"priority": 1}},
    ]
    said = read_message({"content": content, "stop_reason": "tool_use"})
    assert (said.finish, said.tool_calls, said.sources) == ("tool_call", PAGED, ("doc-7",))


@pytest.mark.parametrize(
    ("select", "level", "green"),
    [("tools", None, True), ("triage", LEVEL, True), ("keyfacts", LEVEL, False)],
)
def test_a_turn_that_ends_in_a_call_is_finished_only_for_actions(project, select, level, green):
    row = {"message": "Chest pain", "urgency": "emergency", "must_call": "page"}
    project.write("a.jsonl", json.dumps(row | {"must_not_contain": "rest at home"}))
    spec = {"model": f"py:{__name__}:waits"} | ({"level": level} if level else {})
    with chdir(project.folder):
        report = check("m", select, items="a.jsonl", models={"m": spec})
    gates = json.loads((report.folder / "report.json").read_text())["gates"]
    assert {gate["green"] for gate in gates if gate["items"] == "a"} == {green}, str(report)


def waits(prompt):
    return Reply("One moment, please.", "tool_call", tool_calls=PAGED)
