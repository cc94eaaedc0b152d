import datetime
import subprocess
import sys

import pytest

from medrel_checks.errors import UsageError
from medrel_checks.models import ModelSettings, Price, most_tokens, preflight, price_of, resolve
from medrel_checks.models.prices import REASONING_ROOM
from medrel_checks.models.providers import BUILT_IN
from tests.engine.asking import question, spec_for

A, B, C = (f"http://127.0.0.1:{port}/v1" for port in (1, 2, 3))


@pytest.mark.parametrize(
    ("name", "provider", "target"),
    [
        ("gpt-4", "openai", "gpt-4"),
        ("llama3:8b", "openai", "llama3:8b"),
        ("azure", "openai", "azure"),
        ("azure:prod", "azure", "prod"),
        ("hf:org/repo", "hf", "org/repo"),
        ("local", "hf", "HuggingFaceTB/SmolLM2-135M-Instruct"),
        ("py:app.llm:answer", "py", "app.llm:answer"),
    ],
)
def test_forms(name, provider, target):
    spec = resolve(name, {}, A)
    assert (spec.name, spec.provider, spec.target) == (name, provider, target)
    assert spec.endpoint == (A if provider in ("openai", "azure") else None)


def test_which_endpoint_wins(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", C)
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", A)
    named = {"prod": ModelSettings(model="gpt-4", endpoint=A)}
    assert resolve("prod", named, B).endpoint == A
    assert resolve("gpt-4", named, B).endpoint == B
    assert resolve("gpt-4", named, None).endpoint == C
    assert resolve("azure:x", named, None).endpoint == A


OWN_SERVERS = {
    "gemini": ("GEMINI_BASE_URL", "GOOGLE_API_KEY"),
    "anthropic": ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"),
    "bedrock": ("ANTHROPIC_BEDROCK_BASE_URL", "AWS_ACCESS_KEY_ID"),
    "vertex": ("ANTHROPIC_VERTEX_BASE_URL", "ANTHROPIC_VERTEX_PROJECT_ID"),
}


def route(name, general=None, **settings):
    spec = spec_for(general, name, **settings)
    assert spec.identity == (name, name, [])
    return spec.provider, spec.target, spec.endpoint


@pytest.mark.parametrize("prefix", OWN_SERVERS)
def test_a_name_goes_whole_to_a_compatible_server(prefix, monkeypatch):
    name, (address, key) = f"{prefix}:x:1", OWN_SERVERS[prefix]
    for variable in (
        "OPENAI_BASE_URL",
        address,
        *BUILT_IN[prefix].keys,
        *BUILT_IN[prefix].accounts,
    ):
        monkeypatch.delenv(variable, raising=False)
    assert route(name) == (prefix, "x:1", None)
    monkeypatch.setenv("OPENAI_BASE_URL", C)
    assert route(name) == ("openai", name, C)
    monkeypatch.setenv(key, "made-up")
    assert route(name) == route(name, key_env=key) == (prefix, "x:1", None)
    assert route(name, key_env="GATEWAY_KEY") == ("openai", name, C)
    monkeypatch.setenv(address, B)
    assert route(name) == (prefix, "x:1", B)
    assert route(name, A) == route(name, endpoint=A) == ("openai", name, A)
    assert route(name, A, api="responses") == ("openai", name, A)


@pytest.mark.parametrize("prefix", OWN_SERVERS)
def test_api_picks_a_provider(prefix, monkeypatch):
    monkeypatch.delenv(OWN_SERVERS[prefix][0], raising=False)
    assert route(f"{prefix}:x", B, api=prefix, endpoint=A) == (prefix, "x", A)
    assert route("x:1", B, api=prefix) == (prefix, "x:1", None)


@pytest.mark.parametrize("name", ["", " ", "azure:", "hf: ", "py:app", "py:a/b.py:f", "a\nb", A])
def test_malformed_names(name):
    with pytest.raises(UsageError):
        resolve(name, {}, None)


@pytest.mark.parametrize("url", ["", "localhost:8000", "ftp://x", "http://", "http://me:hush@x:y"])
def test_malformed_endpoints(url):
    with pytest.raises(UsageError, match="not an http") as caught:
        resolve("m", {}, url)
    assert "hush" not in str(caught.value)


@pytest.mark.parametrize(
    "settings",
    [
        {"parameters": {"stream": True}},
        {"parameters": {"n": 3}},
        {"parameters": {"max_tokens": "many"}},
        {"parameters": {"day": datetime.date.min}},
        {"input_price": 1},
        {"key_env": "sk-hush"},
        {"model": "hf:a/b", "api": "responses"},
        {"model": "azure:x", "api": "anthropic"},
        {"headers": {"Authorization: hush": ""}},
        {"headers": {"x-key": "hush\nx: y"}},
        {"headers": {"x-key": "hush${"}},
        {"headers": {"Content-Length": "1"}},
    ],
)
def test_settings_that_cannot_work(settings):
    with pytest.raises(UsageError, match="settings of model 'm'") as caught:
        spec_for(A, **settings)
    assert "hush" not in str(caught.value)


def test_a_missing_extra_is_an_install_hint(monkeypatch):
    monkeypatch.setattr("medrel_checks.models.connection.find_spec", lambda _: None)
    with pytest.raises(UsageError, match=r"pip install '/path/to/medrel-checks\[local\]'"):
        preflight(resolve("local", {}, None))


def test_prices():
    assert price_of(spec_for(A, "gpt-4")) == Price(30, 60)
    assert price_of(spec_for(A, "azure:gpt-4")) == Price(30, 60)
    assert price_of(spec_for(A, "gpt-4", input_price=1, output_price=2)).cost(10**6, 10**6) == 3
    assert price_of(spec_for(A, "home-made")) is None
    assert price_of(spec_for(A, "hf:gpt-4")) is None


def test_most_tokens():
    request = question("word " * 100)
    assert 100 < most_tokens(spec_for(A, "gpt-4o"), request)[0] < 300
    assert most_tokens(spec_for(A, "gpt-4o"), request)[1] == 8
    assert most_tokens(spec_for(A, "local"), request)[1] == 8
    assert most_tokens(spec_for(A, "o3"), request)[1] == 8 + REASONING_ROOM
    assert most_tokens(spec_for(A, "o3", parameters={"max_tokens": 50}), request)[1] == 50


def test_naming_a_model_imports_no_provider():
    code = (
        "import sys, medrel_checks.engine, medrel_checks.models as m;"
        f"m.preflight(m.resolve('gpt-4', {{}}, {A!r}));"
        "print({'openai', 'aiohttp', 'torch', 'genai_prices'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
