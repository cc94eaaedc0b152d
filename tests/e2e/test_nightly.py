"""Baselines where pytest, the command line or a killed process is the point."""

import sys
import time

import pytest

from tests.drift import conftest as drift
from tests.drift.conftest import files_of
from tests.server import serve
from tests.standins import Empty, NeverPicksNone, Sound

RECORD = ("--baseline", "prod", "--snapshot-update")
recorded, project, others = drift.recorded, drift.project, drift.others


def test_a_waiver_does_not_cover_the_drift_gate(project, starter):
    project.write("medrel.toml", 'baseline = "prod"\nwaivers = {"nota.detected" = "known"}')
    with serve(NeverPicksNone(starter, accuracy=0.8)) as server:
        run = project.check(server, "-m", "nota", model="candidate")
    assert run.code == 1
    assert "1 failed, 2 passed" in run.output
    assert run.gates["drift.nota.detected"]["verdict"] == "fail"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--baseline", "nonesuch"], "--baseline nonesuch --snapshot-update"),
        (["--baseline", "prod", "-m", "reorder"], "has no snapshot of reorder"),
        (["--baseline", "prod", "--items", "starter-examples"], "made on other questions"),
        (["--snapshot-update"], "needs --baseline"),
        ([*RECORD, "--model", "other"], "takes one --model"),
    ],
)
def test_a_baseline_that_cannot_serve_is_a_usage_error(project, arguments, cause):
    with serve(lambda body: "A") as server:
        run = project.check(server, *arguments)
    assert (run.code, server.requests) == (4, [])
    assert cause in run.output


@pytest.mark.parametrize(
    ("selection", "rewritten"),
    [("-m accuracy", 1), ("-k accuracy -n 2", 1), ("--collect-only", 0)],
)
def test_an_update_touches_only_its_own_snapshots(project, others, starter, selection, rewritten):
    with serve(Sound(starter, accuracy=0.3)) as server:
        options = ["--model", "m", "--endpoint", server.url, *selection.split(), *RECORD]
        run = project.pytest(*options)
    assert run.code == rewritten, run.output  # A failing model is recorded, and the code says so.
    changed = [path.name for path, text in others.items() if path.read_bytes() != text]
    assert (
        sorted(changed) == ["accuracy.rate@starter@direct.snap.jsonl", "baseline.json"] * rewritten
    )


def test_no_baseline_comes_of_a_run_that_could_not_measure(project, others, starter):
    with serve(Sound(starter, accuracy=0.3)) as server:
        # Enough for accuracy to finish, and not for the rest.
        budget = ["--max-items", "60", "--max-calls", "380"]
        spent = project.check(server, "-m", "accuracy or reorder", *budget, *RECORD)
    with serve(Empty(starter)) as server:
        mute = project.check(server, "-m", "accuracy", *RECORD)
    with serve(Sound(starter, accuracy=0.3)) as server:
        options = ["--model", "m", "--endpoint", server.url, *RECORD]
        with project.start(sys.executable, "-m", "medrel_checks", "check", *options) as process:
            while len(server.requests) < 500 and process.poll() is None:
                time.sleep(0.05)
            process.kill()
    assert (spent.code, mute.code) == (2, 1)
    assert "No baseline was written" in spent.output
    assert "Not recorded, as too many replies were unusable" in mute.output
    kept = files_of(project.folder / "fixtures") | files_of(project.folder / "__snapshots__")
    assert kept == others
