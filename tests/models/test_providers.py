import asyncio
import json
import sys

import pytest

from medrel_checks.errors import CouldNotMeasure, UsageError
from medrel_checks.models import ModelSettings, connect, preflight, price_of, providers, resolve
from tests.engine.asking import question, spec_for

URL = "http://127.0.0.1:1/v1"
ACME = """
from medrel_checks.errors import CouldNotMeasure
from medrel_checks.models import Reply

NUMBER = 3

def function(spec):
    return lambda prompt, temperature: f"{spec.target} {spec.parameters['region']} {temperature}"

class Client:
    def __init__(self, spec):
        self.spec = spec

    async def complete(self, request):
        return Reply(f"{self.spec.target} at {self.spec.endpoint}")

def nothing(spec):
    pass

def raises(spec):
    raise KeyError(spec.endpoint.partition("=")[2])

def keyless(spec):
    raise CouldNotMeasure("Set ACME_KEY.")
"""


def forget():
    providers.providers.cache_clear()
    sys.modules.pop("acme_llm", None)


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(*lines, package="acme"):
        (tmp_path / "acme_llm.py").write_text(ACME)
        info = tmp_path / f"{package}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text("\n".join(["[medrel.models]", *lines]))
        monkeypatch.syspath_prepend(tmp_path)
        forget()

    yield install
    forget()


def text_of(spec):
    return asyncio.run(connect(spec).complete(question("Why?"))).text


def test_a_provider_may_give_a_model_and_loads_on_use(install):
    install("acme = acme_llm:Client")
    spec = resolve("acme:big:v2", {}, URL)
    assert "acme_llm" not in sys.modules
    assert text_of(spec) == f"big:v2 at {URL}"
    assert spec.identity == ("acme:big:v2", "acme:big:v2", [])


def test_a_provider_s_function_gets_the_parameters_that_it_names(install):
    install("acme = acme_llm:function")
    spec = spec_for(URL, "acme:big", parameters={"region": "eu", "temperature": 0.5})
    assert text_of(spec) == "big eu 0.5"


def test_openai_s_server_and_prices_are_not_a_provider_s(install, monkeypatch):
    install("acme = acme_llm:Client")
    monkeypatch.setenv("OPENAI_BASE_URL", URL)
    spec = resolve("prod", {"prod": ModelSettings(model="acme:gpt-4")}, None)
    assert (spec.provider, spec.endpoint, price_of(spec)) == ("acme", None, None)


@pytest.mark.parametrize("name", ["llama3:8b", "ft:gpt-4o:org", "openai:gpt-4", "acme", "Acme:x"])
def test_other_names_go_to_the_endpoint_whole(install, name):
    install("acme = absent:broken", "openai = acme_llm:Client")
    spec = resolve(name, {}, URL)
    model = connect(spec)
    asyncio.run(model.aclose())
    assert (type(model).__name__, spec.target, spec.endpoint) == ("OpenAIModel", name, URL)


def test_a_built_in_prefix_cannot_be_taken_over(install):
    install(*(f"{prefix} = acme_llm:Client" for prefix in providers.BUILT_IN))
    assert providers.providers() == providers.BUILT_IN
    assert json.loads(text_of(resolve("py:json:dumps", {}, URL))) == "Why?"
    assert "acme_llm" not in sys.modules


@pytest.mark.parametrize(
    ("value", "step", "cause"),
    [
        ("absent:make", preflight, "No module named 'absent'"),
        ("acme_llm:absent", preflight, "no attribute 'absent'"),
        ("acme_llm:NUMBER", preflight, "type int"),
        ("acme_llm:nothing", connect, "returned NoneType"),
        ("acme_llm:raises", connect, r"KeyError: '\[hidden\]'"),
    ],
)
def test_a_broken_entry_point_is_named(install, value, step, cause):
    install(f"acme = {value}")
    with pytest.raises(UsageError, match=rf"entry point 'acme' \({value} in acme\).*{cause}"):
        step(resolve("acme:big", {}, f"{URL}?key=hush-hush"))


def test_a_provider_s_own_message_is_kept(install):
    install("acme = acme_llm:keyless")
    with pytest.raises(CouldNotMeasure, match=r"^Set ACME_KEY\.$"):
        connect(resolve("acme:big", {}, URL))


def test_a_prefix_of_two_packages_is_refused(install):
    install("acme = acme_llm:Client")
    install("acme = acme_llm:function", package="rival")
    with pytest.raises(UsageError, match=r"in acme; .* in rival\) is declared more than once"):
        preflight(resolve("acme:big", {}, URL))


def test_an_empty_name_is_told_the_added_form(install):
    install("acme = acme_llm:Client")
    with pytest.raises(UsageError, match="py:module:function, acme:NAME or local"):
        resolve("acme:", {}, URL)
