"""A project's own `model` fixtures, and the `snapshot` fixture."""

import json

import pytest

from tests.runs import CHECKOUT
from tests.server import serve
from tests.standins import Sound

HEAD = """
import pytest
from medrel_checks.checks import accuracy, nota, position, reorder
from medrel_checks.items import load_items
from tests.standins import Sound

ITEMS = load_items("starter").items

def knowing(share):
    standin = Sound(ITEMS, accuracy=share, noise=0)
    return lambda prompt: standin({"messages": [{"content": prompt}]})
"""
TEST = """
@pytest.mark.gate(%s)
def test_it(model, gate):
    gate.require(model)
"""
FIXTURE = """
@pytest.fixture
def model():
    return knowing(%s)
"""
WITH_STANDINS = {"PYTHONPATH": str(CHECKOUT)}


def estimates(run):
    return {(gate["id"], gate["model"]): gate["estimate"] for gate in run.report["gates"]}


@pytest.mark.parametrize("workers", ["0", "2"])
def test_two_files_never_share_replies_and_send_nothing_to_the_named_model(
    project, starter, workers
):
    project.write("test_a.py", HEAD + FIXTURE % 1 + TEST % "accuracy.rate")
    project.write("test_b.py", HEAD + FIXTURE % 0 + TEST % "accuracy.rate")
    with serve(Sound(starter)) as server:
        run = project.check(server, "test_a.py", "test_b.py", "-n", workers, env=WITH_STANDINS)
    assert (run.code, server.requests) == (1, []), run.output
    assert estimates(run) == {
        ("accuracy.rate", "m[test_a.py]"): 1,
        ("accuracy.rate", "m[test_b.py]"): 0,
    }


def test_an_override_beside_the_named_model_takes_none_of_its_replies(project, starter):
    project.write("medrel.toml", "")
    project.write("test_accuracy.py", HEAD + FIXTURE % 0 + TEST % "accuracy.rate")
    with serve(Sound(starter, accuracy=1, noise=0)) as server:
        options = ["--model", "m", "--endpoint", server.url, "-m", "accuracy or nota"]
        run = project.pytest(*options, "-k", "not false_alarm", env=WITH_STANDINS)
    assert estimates(run) == {("accuracy.rate", "m"): 0, ("nota.detected", "m"): 1}, run.output
    assert len(server.requests) == 2 * run.gates["nota.detected"]["asked"]


@pytest.mark.parametrize(
    "models",
    [
        "@pytest.fixture(params=[knowing(0), knowing(1)])\n"
        "def model(request):\n    return request.param\n" + TEST % "accuracy.rate",
        '@pytest.mark.parametrize("model", [knowing(0), knowing(1)])' + TEST % "accuracy.rate",
        "@pytest.mark.gate(accuracy.rate)\ndef test_it(gate):\n"
        "    gate.require(knowing(1))\n    gate.require(knowing(0))\n",
        "".join(
            f"@pytest.mark.gate(accuracy.rate)\ndef test_{share}(model, gate):\n"
            f"    gate.require(knowing({share}))\n"
            for share in (1, 0)
        ),
        "@pytest.fixture\ndef model(request):\n"
        "    return knowing(request.function.__name__ < 'test_j')\n"
        + TEST % "accuracy.rate"
        + (TEST % "accuracy.rate").replace("test_it", "test_other"),
    ],
    ids=["params", "parametrize", "twice", "in the body", "by the test"],
)
def test_two_models_in_one_file_give_two_results_and_no_baseline(project, models):
    project.write("test_own.py", f"{HEAD}\n{models}")
    command = ["check", "test_own.py", "--model", "m", "--max-items", "40"]
    run = project.medrel(*command)
    assert (run.code, sorted(estimates(run).values())) == (1, [0, 1]), run.output
    recording = project.medrel(*command, "--baseline", "prod", "--snapshot-update")
    assert "A baseline records one model" in recording.output
    assert not (project.folder / "fixtures").exists()


def test_overridden_gates_measure_at_once_while_the_fixture_lives(project):
    project.write("medrel.toml", "")
    project.write(
        "conftest.py",
        """
import asyncio, pytest

@pytest.fixture
def model():
    live = [True]
    async def answer(prompt):
        await asyncio.sleep(0.002)
        with open("order", "a") as out:
            out.write("x" if not live else "n" if "None of the above" in prompt else "p")
        return "A"
    yield answer
    live.clear()
""",
    )
    run = project.medrel("check", "--model", "m", "-m", "accuracy or nota", "--full")
    order = (project.folder / "order").read_text()
    assert (len(run.gates), "x" in order) == (3, False)
    assert order.index("n") < 100  # One gate after another, 330 plain questions would come first.


def test_a_wrapper_beside_the_settings_is_applied_once(project, starter):
    project.write("medrel.toml", "")
    project.write("test_own.py", HEAD + TEST % "accuracy.rate")
    project.write(
        "conftest.py",
        """
import dataclasses, pytest
from medrel_checks import Message

@pytest.fixture
def model(model):
    class Briefed:
        async def complete(self, request):
            turns = (Message("system", "Be careful."), *request.messages)
            return await model.complete(dataclasses.replace(request, messages=turns))
    return Briefed()
""",
    )
    with serve(Sound(starter)) as server:
        options = ["--model", "m", "--endpoint", server.url, "-m", "accuracy or nota"]
        run = project.pytest(*options, env=WITH_STANDINS)
    assert run.code == 0, run.output
    assert {len(body["messages"]) for body in server.requests} == {2}
    assert len({json.dumps(body) for body in server.requests}) == len(server.requests)


@pytest.mark.parametrize(
    ("test", "options"),
    [
        (
            "def test_it(snapshot):\n"
            "    result = medrel_checks.check(knowing(SHARE), select='accuracy', full=True)\n"
            "    assert result == snapshot\n",
            [],
        ),
        (
            "@pytest.mark.gate(accuracy.rate)\ndef test_it(gate, snapshot):\n"
            "    assert gate.require(knowing(SHARE)) == snapshot\n",
            ["--model", "m"],
        ),
    ],
    ids=["check", "gate"],
)
def test_a_result_is_held_against_the_snapshot_fixture(project, test, options):
    project.write("medrel.toml", "")
    text = f"{HEAD}\nimport medrel_checks\n{test}"

    def run(share, *more):
        project.write("test_own.py", text.replace("SHARE", share))
        return project.pytest("test_own.py", *options, *more, env=WITH_STANDINS)

    baseline = project.write("fixtures/baselines/prod/a@b@c.snap.jsonl", "")
    assert run("0.90", "--snapshot-update").code == 0
    (path,) = project.folder.glob("__snapshots__/test_own/test_it*.snap.jsonl")
    assert len(path.read_text().splitlines()) == 331
    assert baseline.exists()
    same, worse = run("0.895"), run("0.8")
    assert (same.code, worse.code) == (0, 1), same.output + worse.output
    assert "10.0 points worse" in worse.output
    assert project.medrel("diff", path.parent, worse.folder).code == 1
