"""On what Inspect wrote (see record.py), whole or with one thing changed."""

import json
from contextlib import contextmanager
from copy import deepcopy
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from tests.imports.conftest import CHOSEN, accuracy, answers
from tests.runs import Project
from tests.standins import Sound

THEIRS = CHOSEN | {"s003": "unreadable"}
"""Inspect cannot read "I would choose D) ..."."""


@pytest.fixture
def folder(logs):
    return logs / "inspect"


@contextmanager
def editing(path):
    log = json.loads(path.read_text())
    yield log
    path.write_text(json.dumps(log))


@pytest.mark.parametrize(
    ("name", "more"),
    [
        ("plain.json", []),
        ("solver-shuffle.eval", []),
        ("cot-epochs.eval", []),
        ("written-out.eval", ["--scorer", "answer"]),
    ],
)
def test_shuffled_or_not_the_answers_are_the_same(imports, folder, name, more):
    run = imports(folder / name, *more)
    assert (run.code, answers(run), accuracy(run)) == (0, THEIRS, 0.5)
    assert "Inspect scored 50.0% of 4 samples" in run.output
    assert "Warning" not in run.output  # The header's total is that of the samples.
    assert answers(imports(folder / name, "--reread", "--name", "again")) == CHOSEN


def test_epochs_are_trials_of_one_model(imports, medrel, folder):
    run = imports(folder / "cot-epochs.eval", "--name", "m")
    assert "Over all 2 epochs, Inspect reports 50.0%" in run.output
    groups = medrel("compare", "m-trial-1", "m-trial-2", "--json").json["groups"]
    assert "trials" in json.dumps(groups)


def test_an_error_is_wrong_and_is_named_as_a_difference(imports, folder):
    run = imports(folder / "errors.eval")
    assert (answers(run), accuracy(run)) == (THEIRS | {"s004": "failed"}, 0.25)
    assert "Inspect scored 33.3% of 3 samples" in run.output
    assert "Scored 1 sample (4) differently" in run.output


def test_a_cancelled_log_is_an_unfinished_run(imports, medrel, folder):
    imports(folder / "plain.json", "--name", "old")
    run = imports(folder / "cancelled.eval", "--name", "new")
    assert (list(answers(run)), run.report["exit_code"]) == (["s001", "s002", "s003"], 2)
    assert "NOT FINISHED" in run.output
    assert "Left out 1 sample (4): the run stopped" in run.output
    diff = medrel("diff", "old", "new", "--json")
    assert diff.code == 2
    assert "cancelled.eval was cancelled: 3 of 4" in diff.json["stopped"]


def test_a_scorer_that_finds_the_letter_anywhere_is_not_believed(imports, folder):
    run = imports(folder / "written-out.eval")
    assert "answer (50.0%), includes (75.0%). Choose one with --scorer" in run.output
    run = imports(folder / "written-out.eval", "--scorer", "includes")
    assert accuracy(run) == 0
    assert "Scored 3 samples (1, 3, 4) differently" in run.output


@pytest.mark.parametrize(
    ("change", "answer"),
    [
        (lambda s: s.update(error={"message": "scored all the same"}), "failed"),
        (lambda s: s.update(invalidation={"author": "x"}), "failed"),
        (lambda s: s["output"]["choices"][0].update(stop_reason="content_filter"), "filtered"),
        (lambda s: s["scores"]["choice"].update(answer="A, D"), "unreadable"),
        (lambda s: s.update(scores=None), 3),
        (lambda s: s.update(input=[{"role": "user", "content": [{"text": s["input"]}]}]), 3),
    ],
)
def test_a_sample_that_inspect_marked_right(imports, folder, change, answer):
    with editing(folder / "plain.json") as log:
        change(log["samples"][0])
    assert answers(imports(folder / "plain.json"))["s001"] == answer


@pytest.mark.parametrize(("scorer", "answer"), [("choice", 3), ("pattern", 0)])
def test_only_the_choice_scorer_undoes_a_shuffle(imports, folder, scorer, answer):
    with editing(folder / "plain.json") as log:
        sample = log["samples"][0]
        first, *_, last = sample["choices"]
        prompt = sample["messages"][0]["content"].replace(f"A) {first}", f"A) {last}")
        sample["messages"][0]["content"] = prompt.replace(f"D) {last}", f"D) {first}")
        sample["scores"] = {scorer: sample["scores"]["choice"]}
    assert answers(imports(folder / "plain.json", "--scorer", scorer))["s001"] == answer


def test_a_deflated_log_that_was_never_closed(imports, folder):
    log = json.loads((folder / "plain.json").read_text())
    with ZipFile("killed.eval", "w", ZIP_DEFLATED) as killed:
        killed.writestr("_journal/start.json", json.dumps({"eval": log["eval"]}))
        killed.writestr("samples/1_epoch_1.json", json.dumps(log["samples"][0]))
    run = imports("killed.eval")
    assert answers(run) == {"s001": 3}
    assert "was never finished: 1 of 4" in run.report["stopped"]


def test_a_folder_gives_a_run_a_model_and_refuses_two_logs_of_one(imports, folder, tmp_path):
    assert "Name one file." in imports(folder, "--task", "starter").output
    for path in folder.glob("[cew]*"):
        path.unlink()
    with editing(folder / "plain.json") as log:
        log["eval"]["model"] = "other\x1b[2J"
    (folder / "logs.json").write_text(json.dumps({"plain.json": log}))
    assert "--name is for one model" in imports(folder, "--name", "m").output
    run = imports(folder)
    assert len(list(tmp_path.glob("reports/*"))) == 2
    assert "\x1b" not in run.output


@pytest.mark.parametrize(("task", "code"), [("second_half", 2), ("starter", 1)])
def test_a_task_without_an_answer_leaves_a_folder_unfinished_unless_redone(
    imports, folder, task, code
):
    for path in folder.glob("[cew]*"):
        path.unlink()
    with editing(folder / "plain.json") as log:
        log |= {"status": "error", "samples": [], "eval": log["eval"] | {"task": task}}
    assert imports(folder).report["exit_code"] == code


def test_damage_is_named(imports, folder):
    path = folder / "errors.eval"
    data = path.read_bytes()
    at = data.index(b"samples/1_epoch_1.json") + 200
    for damaged, cause in (
        (data[:-100], "not a whole zip file"),
        (data[:at] + bytes(8) + data[at + 8 :], "samples/1_epoch_1.json cannot be unpacked"),
    ):
        path.write_bytes(damaged)
        run = imports(path)
        assert (run.code, run.folder) == (4, None)
        assert cause in run.output
    with editing(folder / "plain.json") as log:
        log["samples"] *= 2
    assert "sample 1 stands twice" in imports(folder / "plain.json").output
    with editing(folder / "plain.json") as log:
        del log["samples"]
    assert "--no-log-samples" in imports(folder / "plain.json").output


def test_a_worse_log_fails_a_diff(imports, medrel, folder, starter, tmp_path):
    path = folder / "plain.json"
    model = json.loads(path.read_text())["samples"][0]
    for name, wrong in (("old", 0), ("new", 30)):
        with editing(path) as log:
            log["samples"] = [deepcopy(model) for _ in starter[:60]]
            for number, (sample, item) in enumerate(zip(log["samples"], starter, strict=False)):
                letter = "ABCD"[item.wrong[0] if number < wrong else item.answer]
                sample |= {"id": number, "input": item.question, "choices": item.options}
                sample |= {"target": "ABCD"[item.answer], "messages": []}
                sample["scores"]["choice"] = {"value": "CI"[number < wrong], "answer": letter}
        assert imports(path, "--name", name).code == 0
    diff = medrel("diff", "old", "new", "--json")
    assert (diff.code, diff.json["lost"]) == (1, 30)
    assert medrel("diff", "new", "old").code == 0
    night = Project(tmp_path).measure(Sound(starter, noise=0), "accuracy", baseline="reports/new")
    assert night.gates["drift.accuracy.rate"]["estimate"] < -0.2


@pytest.mark.parametrize(
    ("template", "added_to", "kept"),
    [
        ("{}", [0], ["s002", "s003", "s004"]),
        ("{}", [0, 1], ["s003", "s004"]),
        ("Answer this. {}", [0], ["s002", "s003", "s004"]),
        ("Answer this. {}", [], list(CHOSEN)),
    ],
)
def test_a_question_with_a_sentence_added_is_another_question(
    imports, folder, template, added_to, kept
):
    with editing(folder / "plain.json") as log:
        for number, sample in enumerate(log["samples"]):
            question, (prompt, *_) = sample["input"], sample["messages"]
            added = "She is pregnant. " if number in added_to else ""
            sample["input"] = template.format(added + question)
            prompt["content"] = prompt["content"].replace(question, sample["input"])
    run = imports(folder / "plain.json")
    assert list(answers(run)) == kept
    assert ("words were added to it" in run.output) == bool(added_to)
