"""Limits, waivers and --strict on the command line, and what pytest makes of them."""

import json
from xml.etree import ElementTree

from tests.server import serve
from tests.standins import NeverPicksNone, Sound


def test_the_command_line_limit_wins_over_the_settings(project, starter):
    project.write("medrel.toml", "[limits]\naccuracy.rate = 0.99\n")
    with serve(Sound(starter)) as server:
        by_settings = project.check(server, "-m", "accuracy")
        by_option = project.check(server, "-m", "accuracy", "--limit", "accuracy.rate=0.5")
    assert (by_settings.code, by_settings.gates["accuracy.rate"]["limit"]) == (1, 0.99)
    assert (by_option.code, by_option.gates["accuracy.rate"]["limit"]) == (0, 0.5)


def test_a_waived_gate_is_an_expected_failure(project, starter):
    project.write("pyproject.toml", '[tool.medrel.waivers]\n"nota.detected" = "never offered"\n')
    with serve(NeverPicksNone(starter)) as server:
        run = project.check(server, "-m", "nota", "--junitxml=junit.xml")
    assert run.code == 0
    assert "1 xfailed" in run.output
    assert "Waived: never offered" in run.output
    assert run.gates["nota.detected"]["verdict"] == "fail"
    case = ElementTree.parse(project.folder / "junit.xml").find(".//testcase")
    properties = {p.get("name"): p.get("value") for p in case.iter("property")}
    assert (properties["gate"], properties["estimate"]) == ("nota.detected", "0.0")


def test_two_workers_agree_with_one_process_and_send_nothing_twice(project, starter):
    with serve(NeverPicksNone(starter, noise=0.03)) as server:
        alone = project.check(server)
    with serve(NeverPicksNone(starter, noise=0.03), latency=lambda: 0.003) as server:
        shared = project.check(server, "-n", "2", "--concurrency", "5")
    assert (shared.code, shared.gates) == (1, alone.gates)
    sent = [json.dumps(body, sort_keys=True) for body in server.requests]
    assert len(set(sent)) == len(sent) == shared.report["calls"]
    assert server.peak <= 5


def test_models_and_prompts_multiply_and_the_report_says_what_was_sent(project, starter):
    with serve(Sound(starter), served_model="m-2026") as server:
        options = "-m accuracy --model n --prompt direct --prompt cot --system Careful."
        run = project.check(server, *options.split())
    subjects = [(gate["model"], gate["prompt"]) for gate in run.report["gates"]]
    assert subjects == [("m", "cot"), ("m", "direct"), ("n", "cot"), ("n", "direct")]
    assert server.requests[0]["messages"][0] == {"role": "system", "content": "Careful."}
    assert run.report["models"]["m"]["served_models"] == ["m-2026"]
    assert run.report["models"]["m"]["parameters"][0]["temperature"] == 0
    assert run.report["format"] == 1


def test_added_options_keep_strict_and_the_core_default(project, starter):
    with serve(Sound(starter, accuracy=1, noise=0)) as server:
        added = {"PYTEST_ADDOPTS": "--strict -m 'not position'"}
        run = project.check(server, "--max-items", "25", env=added)
    assert (run.code, run.report["strict"], len(run.gates)) == (1, True, 9)
