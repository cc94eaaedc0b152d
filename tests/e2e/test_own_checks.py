"""Checks from a project's own files and from other packages."""

import json
import shlex
import shutil
import site
import subprocess
import sys

import pytest

from tests.runs import CHECKOUT
from tests.server import serve
from tests.standins import Sound

GATE = """
from medrel_checks import Gate, at_least, plain

async def probe(item, ask):
    return (await ask.choice(plain(item))).option == 3

last = Gate(id="own.last", failure="It is not the last.", probe=probe, limit=at_least(0.9))
"""
CHECK = f"""
import pytest
{GATE}
@pytest.mark.gate(last)
def test_last(model, gate):
    gate.require(model)
"""
FIRST = "def answer(prompt):\n    return 'A'\n"
ON_FIRST = ("--model", "py:first:answer")
SCRIPT = "import first, medrel_checks, sys; medrel_checks.check(first.answer, sys.argv[1])"


@pytest.fixture
def project(project):
    project.write("first.py", FIRST)
    project.write("medrel.toml", "max_items = 30\n")
    return project


def test_a_check_imported_from_another_module_is_collected(project):
    project.write("ours.py", CHECK)
    project.write("test_all.py", "from ours import test_last\n")
    project.write("test_broken.py", "import nonesuch\n")
    run = project.pytest(*ON_FIRST, "-m", "own")
    assert (run.code, run.red) == (1, {"own.last"}), run.output
    assert "test_broken.py cannot be imported, so it was not searched for checks" in run.output

    project.write("ours.py", "import nonesuch\n" + CHECK)
    assert project.pytest(*ON_FIRST, "-m", "accuracy").code == 2


def test_the_printed_rerun_works_for_a_check_of_ones_own(project):
    project.write("my checks/test_own.py", CHECK)
    run = project.medrel("check", "my checks/test_own.py", *ON_FIRST)
    command = run.output.partition("Rerun without new calls: medrel ")[2].splitlines()[0]
    again = project.medrel(*shlex.split(command))
    assert (again.code, again.gates, again.report["calls"]) == (1, run.gates, 0), again.output


def test_the_command_and_the_function_run_the_same_listed_and_installed_gates(project):
    project.write("medrel.toml", 'max_items = 30\nchecks = ["checks/test_own.py"]')
    project.write("checks/test_own.py", CHECK)
    project.write("site/acme.py", GATE.replace("own.last", "acme.last"))
    project.write("site/acme-1.dist-info/METADATA", "Name: acme\nVersion: 1\n")
    project.write("site/acme-1.dist-info/entry_points.txt", "[medrel.checks]\nacme = acme\n")
    env = {"PYTHONPATH": f"{project.folder / 'site'}:{CHECKOUT}"}
    command = project.run(sys.executable, "-m", "medrel_checks", "check", *ON_FIRST, env=env)
    function = project.run(sys.executable, "-c", SCRIPT, "core", env=env)
    assert {"own.last", "acme.last", "accuracy.rate"} <= command.red, command.output
    assert function.gates == command.gates


@pytest.mark.parametrize(("text", "cause"), [(None, "does not exist"), (GATE, "holds no check")])
def test_a_listed_file_without_a_check_is_refused(project, text, cause):
    project.write("medrel.toml", 'checks = "test_own.py"')
    if text:
        project.write("test_own.py", text)
    run = project.medrel("check", *ON_FIRST)
    assert (run.code, run.folder) == (4, None)
    assert cause in run.output


def test_an_expression_that_only_rules_out_starts_no_extended_check(project):
    run = project.medrel("check", *ON_FIRST, "-m", "not (nota or (reorder and drift))")
    checks = {name.partition(".")[0] for name in run.gates}
    assert checks == {"accuracy", "reorder", "position", "presupposition", "contamination"}


def test_a_suite_that_defines_model_too_is_told_what_to_do(project):
    project.write("conftest.py", 'def pytest_addoption(parser):\n    parser.addoption("--model")')
    project.write("test_theirs.py", "def test_theirs():\n    assert True\n")
    clash = project.pytest("-q")
    assert "-p no:medrel" in clash.output
    assert len(clash.output.strip().splitlines()) == 1
    assert project.pytest("-q", "-p", "no:medrel").code == 0


@pytest.mark.slow
def test_a_clone_with_a_plain_install_takes_a_file_from_elsewhere(
    project, tmp_path_factory, starter
):
    place = tmp_path_factory.mktemp("installed")
    clone, venv = place / "clone", place / "venv"
    shutil.copytree(CHECKOUT, clone, ignore=shutil.ignore_patterns(".*", "reports", "__pycache__"))
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    pip = [venv / "bin" / "python", "-m", "pip", "install", "-q", "--no-index", "--no-deps"]
    subprocess.run([*pip, "--no-build-isolation", "--ignore-installed", clone], check=True)
    rows = (
        {"question": i.question, "options": i.options, "answer": "ABCD"[i.answer]} for i in starter
    )
    path = project.write("own.jsonl", "\n".join(map(json.dumps, rows)))

    # -P leaves the clone off the path, as the `pytest` command does.
    command = [venv / "bin" / "python", "-P", "-m", "pytest", "-m", "reorder", "--model", "m"]
    with serve(Sound(starter)) as server:
        options = ["--endpoint", server.url, "--items", path]
        run = project.run(*command, *options, cwd=clone, env={"PYTHONPATH": ""})
    assert run.code == 0, run.output
    assert "PASSED  2 gates: 2 passed" in run.output
