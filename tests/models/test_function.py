import asyncio
import sys
import threading

import pytest

from medrel_checks.errors import CouldNotMeasure, UsageError
from medrel_checks.models import Message, Reply, Request, TryAgain, as_model, connect, preflight
from tests.engine.asking import spec_for

REQUEST = Request((Message("system", "Be brief."), Message("user", "Why?")), 8)


def build_reply(model):
    return asyncio.run(as_model(model).complete(REQUEST))


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield tmp_path / "my_llm.py"
    sys.modules.pop("my_llm", None)


def test_a_function_gets_only_what_it_asks_for():
    async def chat(messages, temperature, max_tokens=1):
        return Reply(f"{messages[1]} {temperature} {max_tokens}", "length")

    assert build_reply(lambda prompt, **_: prompt) == Reply("Be brief.\n\nWhy?")
    assert build_reply(chat) == Reply(
        "{'role': 'user', 'content': 'Why?'} 0.0 8",
        "length",
        sent={"temperature": 0, "max_tokens": 8},
    )


def test_plain_functions_run_side_by_side():
    barrier = threading.Barrier(40, timeout=30)
    model = as_model(lambda prompt: str(barrier.wait()))

    async def main():
        return await asyncio.gather(*(model.complete(REQUEST) for _ in range(40)))

    assert len({reply.text for reply in asyncio.run(main())}) == 40
    assert as_model(model) is model


@pytest.mark.parametrize("kind", [ValueError, SystemExit, StopIteration])
def test_an_exception_is_one_line_with_no_key(monkeypatch, kind):
    monkeypatch.setenv("MY_API_KEY", "made-up-0123456789")

    def broken(prompt):
        raise kind("bad\n\x1b[31m made-up-0123456789 " + "x" * 999)

    with pytest.raises(TryAgain, match=f"broken raised .*{kind.__name__}") as caught:
        build_reply(broken)
    message = str(caught.value)
    assert message.isprintable()
    assert len(message) < 320
    assert "made-up" not in message


def test_another_return_type_stops_the_run():
    with pytest.raises(CouldNotMeasure, match="returned NoneType"):
        build_reply(lambda prompt: None)


@pytest.mark.parametrize("thing", ["gpt-4", dict, lambda: "", lambda prompt, other: ""])
def test_what_cannot_be_a_model(thing):
    with pytest.raises(UsageError):
        as_model(thing)


def test_a_function_in_the_working_directory_gets_its_parameters(project):
    project.write_text("def answer(prompt, max_tokens, style): return f'{max_tokens} {style}'")
    spec = spec_for(model="py:my_llm:answer", parameters={"style": "terse", "max_tokens": 3})
    assert build_reply(connect(spec)).text == "3 terse"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "ModuleNotFoundError"),
        ("", "AttributeError"),
        ("def (", "SyntaxError"),
        ("raise SystemExit", "SystemExit"),
        ("answer = 5", "not a function"),
    ],
)
def test_a_target_that_does_not_import(project, source, cause):
    if source is not None:
        project.write_text(source)
    with pytest.raises(UsageError, match=cause):
        preflight(spec_for(model="py:my_llm:answer"))
