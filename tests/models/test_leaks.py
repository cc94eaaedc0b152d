"""Text and keys go only where the user sent them."""

import pytest

from medrel_checks.errors import CouldNotMeasure
from medrel_checks.models.adaptation import may_store
from medrel_checks.models.transports.keys import find_key
from tests.engine.asking import question, spec_for
from tests.models.test_hosted import KEY, attempts
from tests.server import error, serve

OPENAI_S = "sk-proj-made-up-0123456789"
ELSEWHERE = "https://llm.example.org/v1"


def refusing(name):
    refusal = {"code": "unknown_parameter", "param": name}
    return lambda body: error(400, "Unknown parameter.", **refusal) if name in body else "B"


@pytest.mark.parametrize("name", ["prompt_cache_retention", "inference_geo", "store", "provider"])
def test_a_refused_setting_of_the_user_s_is_never_dropped(name):
    with serve(refusing(name)) as server:
        spec = spec_for(server.url, "gpt-5", parameters={name: False})
        *_, last = attempts(spec, *[question("q")] * 3)
    assert isinstance(last, CouldNotMeasure)
    assert all(name in body for body in server.requests)


@pytest.mark.parametrize(
    ("endpoint", "name", "stores"),
    [
        (None, "m", True),
        ("https://eu.api.openai.com/v1", "m", True),
        ("https://ward.openai.azure.com/openai/v1", "m", True),
        (ELSEWHERE, "azure:m", True),
        (ELSEWHERE, "gpt-6.2-sol", True),
        (ELSEWHERE, "gpt-oss-20b", False),
        (None, "gemini:m", False),
        (None, "anthropic:m", False),
    ],
)
def test_who_is_told_not_to_store(endpoint, name, stores):
    assert may_store(spec_for(endpoint, name)) == stores


def test_store_is_off_unless_the_api_has_no_such_thing(monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    with serve(refusing("store")) as server:
        _, reply = attempts(spec_for(server.root, "azure:m"), question("q"), question("q"))
    assert [body.get("store") for body in server.requests] == [False, None]
    assert reply.text == "B"


@pytest.mark.parametrize(
    ("key", "endpoint", "key_env", "goes"),
    [
        (OPENAI_S, ELSEWHERE, None, False),
        ("sk-svcacct-made-up", ELSEWHERE, None, False),
        ("sk-admin-made-up", "http://192.0.2.1/v1", None, False),
        (OPENAI_S, "https://api.openai.com.example.org/v1", None, False),
        (OPENAI_S, "https://api.openai.com@example.org/v1", None, False),
        (OPENAI_S, ELSEWHERE, "OPENAI_API_KEY", True),
        (OPENAI_S, "https://eu.api.openai.com/v1", None, True),
        (OPENAI_S, "https://gateway.example.org/other", None, True),
        (OPENAI_S, "http://localhost:8000/v1", None, True),
        (OPENAI_S, "http://[::1]:8000/v1", None, True),
        (KEY, ELSEWHERE, None, True),
    ],
)
def test_where_openai_s_own_key_goes(monkeypatch, key, endpoint, key_env, goes):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    monkeypatch.setenv("OPENAI_BASE_URL", "https://gateway.example.org/v1")
    assert find_key(spec_for(endpoint, key_env=key_env), endpoint)[1] == (key if goes else "")


@pytest.mark.e2e
def test_a_key_inside_parameters_is_sent_and_never_kept(project):
    source = f'{{ authentication = {{ type = "api_key", key = "{KEY}" }} }}'
    project.write("medrel.toml", f"[models.m]\nparameters = {{ data_sources = [{source}] }}")
    with serve(lambda body: f"Answer: A\n{body['data_sources']}") as server:
        asked = "--model", "m", "--endpoint", server.url, "-m", "accuracy", "--max-items", 12
        run = project.medrel("check", *asked)
    assert run.gates["accuracy.rate"]["n"] == 12, run.output
    assert KEY in str(server.requests[0])
    kept = [file.read_bytes() for file in run.folder.rglob("*") if file.is_file()]
    assert KEY.encode() not in b"".join([*kept, run.output.encode()])
