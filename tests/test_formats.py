"""Files that a release wrote open, whole, in every later one.

Each folder of `formats/` is a project as that format's first release left it. Never rewrite one.
"""

import json
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.e2e

RELEASES = sorted((Path(__file__).parent / "formats").iterdir())


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def old(request, project):
    shutil.copytree(request.param, project.folder, dirs_exist_ok=True)
    return project


def test_its_replies_and_baseline_give_the_recorded_figures(old):
    options = ["-m", "accuracy or reorder", "--model", "py:shortest:answer", "--baseline", "old"]
    run = old.medrel("check", *options, "--reuse", "run", "--offline")
    recorded = json.loads((old.folder / "reports" / "run" / "report.json").read_text())["gates"]
    assert len(recorded) == 3
    for gate in recorded:
        now, drift = run.gates[gate["id"]], run.gates[f"drift.{gate['id']}"]
        assert (now["estimate"], now["n"]) == (gate["estimate"], gate["n"])
        assert (drift["changed"], drift["n"]) == (0, gate["n"])
    (model,) = run.report["models"].values()
    assert model["usage"]["calls"] == run.report["reused"] > 0


def test_its_run_can_be_diffed_and_compared(old):
    diff = old.medrel("diff", "old", "run", "--json").json
    assert [(gate["n"], gate["changed"]) for gate in diff["gates"]] == [(24, 0)] * 4
    assert old.medrel("compare", "run", "--json").json["errors"].keys() == {"py:shortest:answer"}
