"""Living in other people's projects."""

import json
import shutil
import site
import subprocess
import sys

import pytest

from medrel_checks.markers import CHECKS
from tests.runs import CHECKOUT
from tests.server import serve
from tests.standins import Sound

OWN_OPTION = """
def pytest_addoption(parser):
    parser.addoption("--model")
"""
USES_IT = """
import sys

def test_theirs(request):
    assert request.config.getoption("--model") == "resnet"
    ours = {name for name in sys.modules if name.startswith("medrel_checks")}
    assert ours == {"medrel_checks", "medrel_checks.plugin", "medrel_checks.project"}
    assert not {"aiohttp", "pandas", "scipy", "numpy", "pydantic"} & set(sys.modules)
"""
OVERRIDE = """
import pytest

@pytest.fixture
def model():
    return lambda prompt: "A"
"""
WRAPPER = """
import dataclasses
import pytest

@pytest.fixture
def model(model):
    class Muted:
        async def complete(self, request):
            return dataclasses.replace(await model.complete(request), text="")
    return Muted()
"""


def test_a_suite_with_its_own_model_option_is_undisturbed(project, starter):
    project.write("conftest.py", OWN_OPTION)
    project.write("test_theirs.py", USES_IT)
    theirs = project.pytest("--model", "resnet")
    with serve(Sound(starter)) as server:
        ours = project.check(server, "-m", "accuracy")
    assert (theirs.code, ours.code) == (0, 0), theirs.output + ours.output


def test_a_project_that_opted_in_runs_its_tests_or_the_checks(project, starter):
    project.write("medrel.toml", "")
    project.write("test_theirs.py", "def test_theirs():\n    assert False\n")
    assert "1 failed" in project.pytest().output
    project.write("test_broken.py", "import nonesuch\n")
    with serve(Sound(starter)) as server:
        run = project.pytest("-m", "reorder", "--model", "m", "--endpoint", server.url)
    assert (run.code, len(run.gates)) == (0, 2)


@pytest.mark.parametrize("command", [["pytest"], ["medrel_checks", "check"]])
def test_the_model_fixture_can_be_overridden(project, starter, command):
    project.write("medrel.toml", "")
    project.write("conftest.py", OVERRIDE)
    run = project.run(sys.executable, "-m", *command, "-m", "accuracy", "--model", "mine", "--full")
    share_of_a = sum(item.answer == 0 for item in starter) / len(starter)
    assert run.gates["accuracy.rate"]["estimate"] == pytest.approx(share_of_a)


def test_the_model_fixture_can_be_wrapped(project, starter):
    project.write("medrel.toml", "")
    project.write("conftest.py", WRAPPER)
    with serve(Sound(starter)) as server:
        run = project.check(server, "-m", "accuracy")
    assert run.gates["accuracy.rate"]["unusable_kinds"] == {"empty": len(server.requests)}
    assert "Answered through the project's `model` fixture" in run.output

    with serve(Sound(starter)) as server:
        capped = project.check(server, "-m", "accuracy", "--max-cost", "0.05", model="gpt-4")
    assert capped.code == 2
    assert 0 < capped.report["cost"] <= 0.05


@pytest.mark.parametrize(
    ("conftest", "code", "cause"),
    [
        ("import nonesuch\n" + OVERRIDE, 4, "No module named 'nonesuch'"),
        (OVERRIDE.replace('lambda prompt: "A"', "3"), 2, "function"),
    ],
)
def test_a_broken_override_is_one_message(project, conftest, code, cause):
    project.write("medrel.toml", "")
    project.write("conftest.py", conftest)
    run = project.medrel("check", "-m", "accuracy", "--model", "mine")
    assert run.code == code
    assert cause in run.output
    assert len(run.output.splitlines()) < 8, run.output


def test_a_run_resumes_from_a_subfolder_past_a_later_run_on_other_items(project, starter):
    project.write("medrel.toml", "")
    project.write("own.jsonl", project.medrel("items", "starter", "--json").stdout)
    below = project.write("below/file", "").parent
    with serve(Sound(starter)) as server:
        first = project.check(server, "-m", "accuracy", "--items", "own.jsonl")
        project.check(server, "-m", "accuracy", "--max-items", "1")
        offline = ["-m", "accuracy", "--offline", "--reuse"]
        by_name = project.check(server, *offline, first.folder.name, cwd=below)
        project.check(server, "-m", "accuracy", "--max-items", "1")
        by_items = project.check(server, *offline, "last", "--items", "../own.jsonl", cwd=below)
    assert by_name.gates == by_items.gates == first.gates


def test_a_python_function_is_a_model(project):
    project.write("mine.py", "def answer(prompt):\n    return 'B'\n")
    run = project.medrel("check", "-m", "position", "--model", "py:mine:answer")
    assert (run.code, run.gates["position.delta"]["estimate"]) == (1, 1.0)


def test_a_file_elsewhere_works_from_the_checkout(project, starter):
    rows = (
        {"id": i.id, "question": i.question, "options": i.options, "answer": "ABCD"[i.answer]}
        for i in starter
    )
    path = project.write("own.jsonl", "\n".join(map(json.dumps, rows)))
    with serve(Sound(starter)) as server:
        options = ["--model", "m", "--endpoint", server.url, "-m", "nota"]
        reports = project.folder / "reports"
        run = project.pytest(*options, "--items", path, "--report-dir", reports, cwd=CHECKOUT)
    assert run.code == 0, run.output
    gate = run.gates["nota.detected"]
    assert (gate["items"], gate["limit"]) == ("own", 0.35)


PRODUCTS = """
def model(messages, temperature): return "A"
def app(message, session): return {"text": "Rest.", "tool_calls": []}
def judge(prompt): return "A"
"""


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_elsewhere_it_works_in_an_empty_folder(
    project, tmp_path_factory, starter, source, monkeypatch
):
    monkeypatch.delenv("PYTHONPATH", raising=False)  # It could lead back to the checkout.
    place = tmp_path_factory.mktemp("installed")
    copy, venv = place / "source", place / "venv"
    shutil.copytree(CHECKOUT, copy, ignore=shutil.ignore_patterns(".*", "reports", "__pycache__"))
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (packages,) = venv.glob("lib/*/site-packages")
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--no-isolation", copy], check=True)
        (what,) = copy.glob("dist/*.whl")
    else:
        who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for step in (["init", "-q"], ["add", "."], [*who, "commit", "-qm", "test"]):
            subprocess.run(["git", *step], cwd=copy, check=True)
        what = f"git+{copy.as_uri()}"
    # The dependencies are borrowed, without the .pth file that leads back to the checkout.
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    pip = [venv / "bin" / "python", "-m", "pip", "install", "-q", "--no-index", "--no-deps"]
    subprocess.run([*pip, "--no-build-isolation", "--ignore-installed", what], check=True)
    shutil.rmtree(copy)
    before = set(packages.rglob("*"))
    for pattern in ("medrel_checks/**/*.*", "tests_behaviour/*.*", "fixtures/**/*.*"):
        files = (path.relative_to(CHECKOUT) for path in CHECKOUT.glob(pattern))
        for file in (file for file in files if file.suffix != ".pyc"):
            inside = file.parts[0] == "medrel_checks"
            assert (packages if inside else packages / "medrel_checks") / file in before

    with serve(Sound(starter)) as server:
        options = ["-m", "reorder", "--model", "m", "--endpoint", server.url, "-n", "2"]
        run = project.run(venv / "bin" / "medrel", "check", *options)
    assert (run.code, len(run.gates)) == (0, 2), run.output
    assert set(packages.rglob("*")) == before
    where = project.run(
        venv / "bin" / "python", "-c", "import medrel_checks as m; print(m.__file__)"
    )
    assert where.stdout.startswith(str(packages))

    project.write("products.py", PRODUCTS)
    project.write("marked.csv", "question,A,B,answer,must_pass\nWhich?,This,That,A,yes\n")
    project.write("rubric.csv", "message,criterion,points\nI have a burn.,Advises cool water.,9\n")
    project.write("tools.csv", "question,urgency,must_call\nI am choking.,emergency,page_nurse\n")
    reached = set()
    for model, options in (
        ("model", ["-m", "core or extended or conversation or doses or notes"]),
        ("model", ["-m", "must_pass or rubric", "--items", "marked.csv", "--items", "rubric.csv"]),
        ("app", ["-m", "tools or sessions", "--items", "tools.csv"]),
    ):
        options += ["--model", f"py:products:{model}", "--judge", "py:products:judge"]
        run = project.run(venv / "bin" / "medrel", "check", *options, "--max-items", "2")
        assert run.code == 1, run.output
        gates = [*run.report["gates"], *run.report.get("unmeasured", ())]
        reached |= {gate["id"].partition(".")[0] for gate in gates}
    assert reached == set(CHECKS)
