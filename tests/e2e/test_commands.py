"""`medrel import`, `diff`, `items` and `init`."""

import json
import shutil
import subprocess
import sys
import tomllib

import pytest

from medrel_checks.options import OPTIONS, flag
from tests.runs import Project
from tests.server import serve
from tests.standins import Sound


@pytest.fixture(scope="module")
def imported(tmp_path_factory, data):
    project = Project(tmp_path_factory.mktemp("imported"))
    run = project.medrel("import", data / "medqa" / "recorded-answers.csv", "--items", "medqa")
    assert (run.code, len(project.runs())) == (0, 10), run.output
    return project


@pytest.mark.parametrize(
    ("old", "new", "code", "counts"),
    [
        ("gpt-4o", "gpt-4o-mini", 1, {"lost": 219, "gained": 35, "changed": 288}),
        ("gpt-4o-mini", "reports/gpt-4o", 0, {"lost": 35, "gained": 219, "changed": 288}),
        ("o1-mini", "o3-mini", 0, {"lost": 40, "gained": 76}),
    ],
)
def test_recorded_versions(imported, old, new, code, counts):
    run = imported.medrel("diff", old, new, "--json")
    assert run.code == code
    assert {name: run.json[name] for name in counts} == counts
    gate = run.json["gates"][0]
    assert (gate["id"], gate["n"]) == ("drift.accuracy.rate", 1273)
    assert gate["estimate"] == pytest.approx((counts["lost"] - counts["gained"]) / 1273)


def test_a_diff_shows_both_replies(project, starter):
    with serve(Sound(starter, noise=0)) as server:
        old = project.check(server, "-m", "accuracy")
        server.answer = lambda body: "I would say B."
        new = project.check(server, "-m", "accuracy")
    run = project.medrel("diff", old.folder.name, new.folder)
    assert run.code == 1
    assert "REGRESSION" in run.output
    assert 'replying "I would say B."' in run.output
    assert 'replying "A"' in run.output


def answers(project, *rows):
    return project.write("answers.csv", "\n".join(["Respondent,Item,Answer", *rows]))


def test_too_few_common_items_cannot_be_compared(project, starter):
    rows = [f"{who},{item.id},a" for who in ("ann", "../bob") for item in starter[:10]]
    assert project.medrel("import", answers(project, *rows), "--items", "starter").code == 0
    ann, bob = sorted(project.runs())
    run = project.medrel("diff", ann, bob)
    assert run.code == 2
    assert "--reuse RUN --full" in run.output
    assert project.medrel("diff", "ann", "nobody").code == 4


def test_bad_answers_are_named_by_line_and_nothing_is_imported(project):
    path = answers(project, "m,s001,A", "m,s001,B", "m,s999,A", "m,s002,E")
    run = project.medrel("import", path, "--items", "starter")
    assert (run.code, run.folder) == (4, None)
    for fault in ("line 3: m answers item s001 again", "line 4: starter has no", "line 5: 'E'"):
        assert fault in run.output


def test_an_import_does_not_replace_other_answers(project):
    codes = [
        project.medrel("import", answers(project, row), "--items", "starter").code
        for row in ("m,s001,A", "m,s001,A", "m,s001,B")
    ]
    assert codes == [0, 0, 4]


def test_items_prints_what_it_understood_and_what_is_left_out(project):
    project.write(
        "own.csv",
        "Question;A;B;C;Answer\nWhich dose?;007;1.10;NA;B\nWhich sign?;Fever;Rash;Both A and B;C\n",
    )
    rows = map(json.loads, project.medrel("items", "own.csv", "--json").stdout.splitlines())
    assert next(rows) == {
        "id": "0",
        "question": "Which dose?",
        "options": ["007", "1.10", "NA"],
        "answer": 1,
    }
    told = project.medrel("items", "own.csv").stdout
    assert "* B. 1.10" in told
    assert "leaving out 1 (options refer to each other)\n      reorder.relabelled" in told


def test_init_overwrites_nothing_and_its_workflow_is_valid(project):
    assert project.medrel("init").code == 0
    assert tomllib.loads((project.folder / "medrel.toml").read_text())["items"] == "medqa"
    assert project.medrel("items", "starter").code == 0
    workflow = project.folder / ".github" / "workflows" / "medrel.yml"
    kept = workflow.read_text() + "# changed\n"
    workflow.write_text(kept)
    project.write("medrel.toml", "seed = 1\n")
    assert project.medrel("init").output.count("Kept") == 2
    assert (workflow.read_text(), (project.folder / "medrel.toml").read_text()) == (
        kept,
        "seed = 1\n",
    )
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not installed")
    assert subprocess.run(["actionlint", workflow], check=False).returncode == 0


def test_help_imports_nothing_heavy(project):
    run = project.run(sys.executable, "-X", "importtime", "-m", "medrel_checks", "--help")
    imported = {line.rpartition("|")[2].strip() for line in run.output.splitlines()}
    assert "medrel_checks.cli" in imported
    assert not {"aiohttp", "pandas", "scipy", "hypothesis", "pytest"} & imported


def test_the_help_of_check_shows_our_options_and_the_way_to_pytests(project):
    ours, pytests = project.medrel("check", "--help"), project.medrel("check", "--pytest-help")
    assert (ours.code, pytests.code) == (0, 0)
    assert len(ours.stdout.splitlines()) < 100
    for name in ("--model", *map(flag, OPTIONS), "-m", "--strict", "--snapshot-update"):
        assert f"\n  {name} " in ours.stdout
    assert "--pytest-help" in ours.stdout
    words = " ".join(ours.stdout.split())
    assert "conversation, doses, notes" in words
    assert "a file or a folder" in words
    assert "--maxfail" in pytests.stdout
    assert "--maxfail" not in ours.stdout
