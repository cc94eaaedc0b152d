"""Recording a baseline, and gating on it."""

import json

import pytest

from tests.drift.conftest import RECORD
from tests.runs import Project
from tests.standins import Sound


def test_a_snapshot_has_every_item_on_a_line_of_its_own(recorded, starter):
    project, run = recorded
    path = project.folder / "fixtures/baselines/prod/accuracy.rate@starter@direct.snap.jsonl"
    header, *lines = map(json.loads, path.read_text().splitlines())
    assert (header["format"], header["model"], header["seed"]) == (1, "m", 5)
    assert [line["item"] for line in lines] == [item.id for item in starter]
    assert lines[0].keys() == {"item", "hash", "key", "answers", "score", "noted"}
    assert path.stat().st_mode == (run.folder / "report.json").stat().st_mode
    assert "Warning: the baseline holds only 330 items" in run.output


def test_the_same_accuracy_on_other_items_is_flagged_under_an_unchanged_name(project, starter):
    run = project.measure(
        Sound(starter, accuracy=0.8, knowledge=1),
        "accuracy",
        baseline="prod",
        served_model="m-july",
    )
    assert (run.code, run.red) == (1, {"drift.newly_wrong"})
    assert run.report["seed"] == 5
    assert "in the baseline: " in run.output
    assert "The server answered as m-june before, and as m-july now." in run.output


def test_drift_alone_names_a_changed_prompt_and_reader(project, starter):
    for path in project.folder.glob("fixtures/baselines/prod/*"):
        path.write_text(path.read_text().replace('"reader": ', '"reader": -'))
    run = project.measure(Sound(starter, accuracy=0.8), "drift", baseline="prod", prompt="cot")
    assert run.code == 0, run.output
    assert len(run.gates) == 5
    assert all(name.startswith("drift.") for name in run.gates)
    assert "The prompt changed from direct to cot" in run.output
    assert "The reply reader changed" in run.output


def test_items_pair_by_content_whatever_their_row_or_id(project, starter):
    rows = [
        {"id": f"x{n}", "question": i.question, "options": i.options, "answer": "ABCD"[i.answer]}
        for n, i in enumerate(reversed(starter[:100]))
    ]
    project.write("some.jsonl", "\n".join(map(json.dumps, rows)))
    run = project.measure(
        Sound(starter, accuracy=0.8, noise=0), "accuracy", baseline="prod", items="some.jsonl"
    )
    assert run.gates["drift.accuracy.rate"]["lost"] <= 2
    assert "Compared on the 100 items in common, of 330 before and 100 now." in run.output


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (("\n", "\n<<<<<<< HEAD\n"), "is damaged"),
        (('"format": 1', '"format": 2'), "upgrade"),
    ],
)
def test_a_damaged_or_newer_snapshot_is_refused(project, damage, cause):
    path = min(project.folder.glob("fixtures/baselines/prod/*.snap.jsonl"))
    path.write_text(path.read_text().replace(*damage, 1))
    run = project.measure(lambda body: "A", baseline="prod")
    assert run.code == 4
    assert cause in run.output


def test_an_approved_run_is_promoted_by_asking_only_what_is_missing(project, starter):
    standin = Sound(starter)
    early = project.measure(standin, "accuracy", model="new")
    run = project.measure(standin, "accuracy", reuse=early.folder.name, **RECORD, model="new")
    assert early.report["calls"] < len(starter)
    assert len(early.requests + run.requests) == 2 * len(starter)
    same = project.medrel("diff", "prod", early.folder.name, "--json")
    assert (same.code, same.json["changed"], same.json["gates"][0]["n"]) == (0, 0, 64)


@pytest.mark.slow
def test_an_unchanged_noisy_model_passes_against_its_own_baseline(tmp_path, medqa):
    project = Project(tmp_path)
    first, second = (Sound(medqa, noise=0.05, seed=seed) for seed in (1, 2))
    recording = project.measure(first, items="medqa", **RECORD)
    night = project.measure(second, baseline="prod")
    assert (recording.code, night.code, len(night.gates)) == (0, 0, 22), night.output
    assert night.gates["drift.accuracy.rate"]["changed"] > 0
    assert "Warning" not in night.output


def test_a_partial_or_tiny_update_is_told_of(project, others, starter):
    standin = Sound(starter)
    tiny = project.measure(standin, "accuracy", max_items=10, **RECORD, model="new")
    assert all(path.read_bytes() == text for path, text in others.items())
    partial = project.measure(standin, "accuracy", **RECORD, model="new")
    assert "Not recorded, as too few items were scored: accuracy.rate." in tiny.output
    assert "mixes snapshots of several models: 2 of m with direct, 1 of new" in partial.output


def test_a_diff_is_not_green_on_a_run_that_did_not_finish(project, starter):
    standin = Sound(starter, accuracy=0.8)
    whole = project.measure(standin, "accuracy", full=True)
    options = {
        "select": "accuracy or nota",
        "full": True,
        "reuse": whole.folder.name,
        "max_calls": 5,
    }
    stopped = project.measure(standin, **options)
    fine, unfinished = (project.medrel("diff", "prod", run.folder) for run in (whole, stopped))
    assert (fine.code, stopped.code, unfinished.code) == (0, 2, 2)
    assert "not compared: nota.detected, nota.false_alarm." in fine.output
