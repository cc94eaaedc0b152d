"""The manual's walks, command by command, on a stand-in behind a loopback server."""

import re
import shlex
import shutil
import subprocess

import pytest

from medrel_checks.items import load_items
from medrel_checks.readings.exam import exam_rows
from tests.review.ward import Ward
from tests.runs import CHECKOUT
from tests.server import serve
from tests.standins import Sound
from tests.standins_doses import Calculator
from tests.standins_notes import Scribe


def read(page):
    """The bundled questions stand in for MedQA."""
    return (CHECKOUT / "docs" / page).read_text().replace("medqa", "starter")


@pytest.fixture
def server():
    with serve(None) as server:
        yield server


@pytest.fixture
def walk(project, server):
    """Yields the run of each `sh` command. Other blocks are saved under the names given."""
    env = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "made-up"}

    def steps(text, **files):
        for kind, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.M | re.S):
            if kind in files:
                project.write(files[kind], block)
            for line in block.splitlines() if kind == "sh" else ():
                # A run's name in the manual stands for the latest run.
                latest = max(project.runs(), key=lambda run: run.stat().st_mtime, default=None)
                line = re.sub(r"\d{4}-\d\d-\d\dT\S+", latest.name, line) if latest else line
                program, *arguments = shlex.split(line, comments=True)
                if program == "medrel":
                    run = project.medrel(*arguments, env=env)
                else:
                    run = project.run(program, *arguments)
                assert run.code == 0, f"{line}\n{run.output}"
                yield run

    return steps


def test_exam_questions(walk, server, starter):
    server.answer = Sound(starter, accuracy=1, noise=0)
    first, again = (run for run in walk(read("exams.md"), toml="medrel.toml") if run.folder)
    assert len(first.gates) == 10
    assert again.gates["accuracy.rate"]["limit"] == 0.75
    assert again.report["reused"] > again.report["calls"]


def test_a_check_of_ones_own(walk, server, starter):
    server.answer = Sound(starter, accuracy=1, noise=0)
    page = read("own-checks.md").partition("## A case gate")[0]
    by_path, by_name = walk(page, python="test_urgency.py", toml="medrel.toml")
    assert set(by_path.gates) == set(by_name.gates) == {"urgency.consistent"}


def test_doses(walk, server):
    own = {"child of 12 kg: how much": "Answer: 0.18 g", "1 L is to run": "Answer: 125 mL/h"}

    def model(body):
        asked = body["messages"][-1]["content"]
        return next((own[words] for words in own if words in asked), None) or Calculator()(body)

    server.answer = model
    generated, ours = (run for run in walk(read("doses.md"), csv="ours.csv") if run.folder)
    assert (len(generated.gates), generated.report["calls"] <= 780) == (4, True)
    assert (ours.gates["doses.correct"]["n"], ours.gates["doses.correct"]["estimate"]) == (2, 1)


def test_a_scribe(walk, server, project):
    server.answer = Scribe()
    project.write("scribe.txt", "You write SOAP notes.")
    for visit in load_items("starter-transcripts").items[:5]:
        project.write(f"visits/{visit.id}.txt", visit.question)
    bundled, ours, recorded = (run for run in walk(read("notes.md")) if run.folder)
    assert [run.gates["notes.kept"]["n"] for run in (bundled, ours, recorded)] == [44, 5, 5]
    assert len(list(project.folder.glob("fixtures/baselines/prod/**/notes.*"))) == 4


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_the_nightly_gate(walk, server, project, starter):
    server.answer = Sound(starter, accuracy=1, noise=0)
    subprocess.run(["git", "init", "-q"], cwd=project.folder, check=True)
    steps = walk(read("nightly.md"))
    assert "--snapshot-update" in next(steps).output
    settings = (project.folder / "medrel.toml").read_text()
    project.write("medrel.toml", settings.replace("medqa", "starter"))
    *runs, changes = steps
    recorded, night, promoted = (run for run in runs if run.folder)
    assert {f"drift.{gate}" for gate in recorded.gates} < night.gates.keys()
    # The judge sits its exam afresh.
    assert promoted.report["reused"] == night.report["calls"] - len(exam_rows("premise"))
    assert "Cheaper model" in changes.output


def test_reviewing_a_red_run(walk, project):
    ward = Ward(project)
    red = ward.run()
    words = {
        "RUN": red.folder.name,
        "FILE": str(ward.saved(red, "Ada", {"c1": "emergency"})),
        "CASE": "c2",
        "NAME": "Ada",
        "TEXT": "'A nurse calls back.'",
    }
    page = re.sub("|".join(words), lambda word: words[word[0]], read("review.md"))
    listed, *_ = walk(page)
    assert (red.code, listed.output.count("No ruling.")) == (1, 2)
    assert ward.again(red).code == 0
