"""Limits, waivers, --strict and the sample, through real runs."""

import copy

import pytest

from tests.standins import Empty, Sound


def test_an_undecided_gate_follows_its_estimate_unless_strict(project, starter):
    standin = Sound(starter, accuracy=0.62, noise=0)
    lenient = project.measure(standin, "accuracy")
    strict = project.measure(standin, "accuracy", strict=True)
    gate = lenient.gates["accuracy.rate"]
    assert (lenient.code, gate["verdict"], gate["n"]) == (0, "inconclusive", len(starter))
    assert f"about {gate['more_items']:,} more items would decide" in lenient.output
    assert strict.code == 1
    assert "--strict passes only what is proven" in strict.output


def test_fewer_than_twenty_items_cannot_pass(project, starter):
    run = project.measure(Sound(starter, accuracy=1, noise=0), "accuracy", max_items=19)
    assert (run.code, run.gates["accuracy.rate"]["cause"], len(run.requests)) == (
        1,
        "too_few",
        19,
    )


@pytest.mark.slow
def test_a_verdict_does_not_depend_on_the_other_checks_but_does_on_the_seed(project, starter):
    model = Sound(starter, noise=0.04)
    runs = [
        project.measure(copy.deepcopy(model), select, seed=seed).gates["reorder.relabelled"]
        for select, seed in (("reorder or nota", None), ("reorder", None), ("reorder", 3))
    ]
    assert runs[0] == runs[1]
    assert runs[1]["failing"] != runs[2]["failing"]


def test_no_waiver_lets_a_dead_model_pass_or_be_a_baseline(project, starter):
    project.write("medrel.toml", 'waivers = {"accuracy.rate" = "known"}')
    standin = Empty(starter)
    dead = project.measure(standin, "accuracy")
    against = project.measure(standin, "accuracy", baseline=dead.folder.name)
    assert (dead.code, against.code) == (1, 4)
    assert project.medrel("diff", dead.folder, dead.folder).code == 2
