"""The extended checks where the wire, pytest or the embedded model is the point."""

import re

import pytest

from medrel_checks.checks import GATES
from medrel_checks.items import load_items
from tests.runs import CHECKOUT
from tests.server import error, serve
from tests.standins_extended import Versatile, errs_when


@pytest.fixture(scope="module")
def known(starter):
    return [*starter, *load_items("starter-yesno").items]


def test_a_check_that_cannot_apply_is_skipped_or_a_usage_error(project, known):
    def no_temperature(number, body):
        if "temperature" in body:
            return error(400, "Unsupported", code="unsupported_parameter", param="temperature")
        return None

    with serve(Versatile(known), fault=no_temperature) as server:
        only = project.check(server, "-m", "keyfacts.covered")
        assert (only.code, server.requests) == (4, [])
        mixed = project.check(server, "-m", "temperature or accuracy")
    assert "no must_say" in only.output
    assert (mixed.code, set(mixed.gates)) == (0, {"accuracy.rate"})
    assert "Skipped: the model does not take a temperature" in mixed.output


def test_the_documented_check_of_ones_own_runs(project, starter):
    page = (CHECKOUT / "docs" / "own-checks.md").read_text()
    project.write("test_urgency.py", re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    options = ["test_urgency.py", "--baseline", "prod", "--max-items", "80"]
    with serve(Versatile(starter)) as server:
        sound = project.check(server, *options, "--snapshot-update")
        server.answer = errs_when(lambda asked: "emergency; hurry" in asked.prompt)(starter)
        rushed = project.check(server, *options, "-m", "urgency")
    assert (sound.code, set(sound.gates)) == (0, {"urgency.consistent"}), sound.output
    assert rushed.red == {"urgency.consistent", "drift.urgency.consistent"}


@pytest.mark.slow
def test_every_check_runs_on_the_embedded_model(project):
    pytest.importorskip("torch")
    project.write("medrel.toml", "[models.local]\nparameters = {max_tokens = 6}")
    project.write("judge.py", "def rule(prompt):\n    return 'A'\n")  # The model cannot judge.
    options = ["-m", "core or extended", "--judge", "py:judge:rule", "--max-items", "1"]
    run = project.medrel("check", "--model", "local", *options, env={"OMP_NUM_THREADS": "1"})
    exams = {name for name, gate in GATES.items() if not gate.must_be_named}
    exams.remove("must_pass.held")  # No starter question is marked.
    unread = {gate["id"] for gate in run.report["unmeasured"] if gate["status"] == "unread"}
    assert (run.code, {*run.gates, *unread}) == (1, exams), run.output
    assert "explain.consistent" in unread
