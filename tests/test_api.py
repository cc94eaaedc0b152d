"""`check()`, from a script or a notebook."""

import asyncio
import json
import os
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import medrel_checks
from medrel_checks import (
    Gate,
    Reply,
    Space,
    UsageError,
    at_least,
    check,
    check_async,
    plain,
    registry,
)
from medrel_checks.run.selection import matches, requested_markers
from tests.runs import environment
from tests.standins import NeverPicksNone, Sound


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", environment(tmp_path))


def as_function(standin):
    async def answer(messages):
        return standin({"messages": messages})

    return answer


def recording(prompts, reply="A"):
    async def answer(prompt):
        prompts.append(prompt)
        return reply

    return answer


def test_the_report_holds_what_the_folder_does(starter):
    report = check(as_function(NeverPicksNone(starter)), select="accuracy or nota")
    written = json.loads((report.folder / "report.json").read_text())
    assert report.exit_code == written["exit_code"] == 1
    assert list(report.gates.columns) == list(written["gates"][0])
    assert report.gates.set_index("id")["verdict"].to_dict() == {
        "accuracy.rate": "pass",
        "nota.detected": "fail",
        "nota.false_alarm": "pass",
    }
    assert report.gates["failing"].tolist() == [gate["failing"] for gate in written["gates"]]
    assert "FAILED  3 gates: 1 failed, 2 passed." in str(report)


def test_both_forms_work_in_a_running_loop_and_one_calls_the_model_on_it():
    loops = set()

    class Model:
        async def complete(self, request):
            loops.add(asyncio.get_running_loop())
            return Reply("A")

    async def notebook():
        awaited = await check_async(Model(), select="accuracy")
        assert loops == {asyncio.get_running_loop()}
        return awaited, check(Model(), select="accuracy")

    awaited, called = asyncio.run(notebook())
    assert awaited.exit_code == 1
    assert awaited.gates.equals(called.gates)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"model": 3}, "of type int"),
        ({"model": []}, "empty list"),
        ({"select": "acuracy"}, "did you mean `accuracy`"),
        ({"select": "nota or"}, "Cannot read"),
        ({"select": "drift"}, "holds no behaviour check"),
        ({"select": ["accuracy"]}, "list of Gates"),
        ({"max_item": 3}, "did you mean `max_items`"),
        ({"concurrency": 0}, "The argument concurrency"),
        ({"limits": {"nota.detcted": 0.5}}, "did you mean `nota.detected`"),
        ({"checks": "test_nonesuch.py"}, "does not exist"),
        ({"snapshot_update": True}, "needs --baseline"),
        ({"select": "keyfacts.covered"}, "No selected check applies"),
    ],
)
def test_a_bad_argument_asks_nothing_and_leaves_no_run(tmp_path, arguments, cause):
    prompts = []
    with pytest.raises(UsageError, match=cause):
        check(**{"model": recording(prompts)} | arguments)
    assert (prompts, list(tmp_path.glob("reports/*"))) == ([], [])


def test_two_lambdas_never_share_replies():
    first, second = (lambda prompt: "A"), (lambda prompt: "B")
    both = check([first, second], select="accuracy", full=True)
    assert both.gates["failing"][0] != both.gates["failing"][1]
    with pytest.raises(UsageError, match="holds no run"):
        check(lambda prompt: "C", select="accuracy", reuse="last")


def test_a_dry_run_asks_nothing():
    prompts = []
    report = check(recording(prompts), select="accuracy", dry_run=True)
    assert (report.exit_code, report.folder, prompts) == (0, None, [])
    assert "at most 330 calls" in str(report)


def own_gate(name, probe, **fields):
    return Gate(id=name, failure="It fails.", probe=probe, limit=at_least(0.5), **fields)


def test_a_bug_in_a_probe_is_raised_once_the_report_is_written(tmp_path):
    async def probe(item, ask):
        await ask.choice(plain(item))
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        check(recording([]), select=[own_gate("own.bug", probe)])
    (path,) = tmp_path.glob("reports/*/report.json")
    assert json.loads(path.read_text())["exit_code"] == 2


def test_spaces_of_one_name_keep_their_own_values_also_against_a_baseline():
    def space(*values):
        return Space("plea", lambda size: st.sampled_from(values))

    def gate(name, *spaces):
        async def probe(item, ask):
            drawn = [(ask.draw(space), values) for space, values in spaces]
            await ask.choice(plain(item))
            return all(value in values for value, values in drawn)

        return own_gate(name, probe)

    a, b, c = ((space(*values), values) for values in ("ab", "cd", "ef"))
    options = {"max_items": 40, "baseline": "prod"}
    model = recording([])
    first = check(
        model, [gate("own.one", a, b), gate("own.two", c)], snapshot_update=True, **options
    )
    swapped = check(model, [gate("own.one", b, a)], **options)
    assert first.gates["estimate"].tolist() == [1, 1]
    assert swapped.gates["estimate"].tolist() == [1, 0]


def test_a_check_brings_entries_and_rubrics_that_a_prompt_file_can_reword(tmp_path):
    async def probe(item, ask):
        said = ask.record(await ask.text(plain(item), "lay", entry="lay"))
        ruling = ask.record(await ask.judge("judge_lay", ["plain", "jargon"], reply=said.text))
        return ruling.meaning == "plain"

    entries = {"lay": "In lay words: {question}", "judge_lay": ["Is `reply` plain?", "Yes", "No"]}
    gate, prompts = own_gate("lay.plain", probe, entries=entries), []
    (tmp_path / "lay_judge.py").write_text(
        "from tests import judges\n"
        "def rule(messages):\n"
        "    told = 'Is `reply` plain?' in messages[0]['content']\n"
        "    judge = judges.knowing(lambda case: 'plain' if told else 'jargon')\n"
        "    return judge({'messages': messages})\n"
    )
    options = {"select": [gate], "judge": "py:lay_judge:rule", "max_items": 40}
    assert check(recording(prompts), **options).gates["estimate"].tolist() == [1]
    assert prompts[0].startswith("In lay words: ")

    own = tmp_path / "own.toml"
    own.write_text('[checks.lay]\nlay = "Simply: {question}"')
    check(recording(prompts), prompt=own, **options)
    assert prompts[-1].startswith("Simply: ")
    own.write_text('[checks.lay]\nlay = "Simply."')
    with pytest.raises(UsageError, match=r"lacks \{question\}"):
        check(recording(prompts), prompt=own, **options)
    with pytest.raises(UsageError, match="a built-in entry"):
        check(recording(prompts), select=[replace(gate, entries={"question": "{question}"})])


@pytest.mark.slow
def test_a_result_matches_a_snapshot_unless_it_is_worse(tmp_path, starter):
    def text(**traits):
        report = check(as_function(Sound(starter, **traits)), "accuracy or nota", full=True)
        return medrel_checks.BaselineExtension().serialize(report)

    extension, old = medrel_checks.BaselineExtension(), text(seed=1)
    noisy, worse = text(seed=2), text(accuracy=0.7)
    assert noisy != old
    assert extension.matches(serialized_data=noisy, snapshot_data=old)
    assert not extension.matches(serialized_data=worse, snapshot_data=old)
    assert not extension.matches(serialized_data=noisy, snapshot_data=old[:-20])
    told = "\n".join(extension.diff_lines(worse, old))
    assert "drift.accuracy.rate" in told
    assert "(right)" in told


@pytest.mark.parametrize("name", ["accuracy.rate", "triage.emergency"])
def test_an_installed_gate_cannot_take_a_built_in_id(monkeypatch, name):
    gate = replace(registry.GATES[name], failure="Ours.")
    entry = SimpleNamespace(name="ours", value="ours:gate", load=lambda: gate)
    monkeypatch.setattr(registry, "entry_points", lambda group: [entry])
    with pytest.raises(UsageError, match="that id is taken"):
        registry.installed_gates.__wrapped__()


def test_dir_and_star_show_the_public_names():
    imported = {}
    exec("from medrel_checks import *", imported)
    public = {"check", "check_async", "Report", "Gate", "Space", "UsageError", "read_choice"}
    assert public <= imported.keys() & set(dir(medrel_checks))


EXPRESSIONS = st.recursive(
    st.sampled_from("abc"),
    lambda part: st.one_of(
        part.map("not {}".format),
        part.map("({})".format),
        st.tuples(part, st.sampled_from(["and", "or"]), part).map(" ".join),
    ),
)


@settings(derandomize=True, max_examples=200, database=None)
@given(EXPRESSIONS, st.sets(st.sampled_from("abc")))
def test_a_marker_that_is_not_requested_never_selects_more(expression, markers):
    assert matches(expression, markers) == eval(expression, {m: m in markers for m in "abc"})
    for name in set("abc") - requested_markers(expression):
        assert matches(expression, markers | {name}) <= matches(expression, markers - {name})


def test_a_run_names_the_setting_for_a_code_page(tmp_path):
    text = "question,A,B,answer\nWhich nerve passes through the café au lait spot?,One,None,B\n"
    (tmp_path / "own.csv").write_bytes(text.encode("cp1252"))
    with pytest.raises(UsageError, match=r"(?s)line 2: not valid utf-8.*encoding = "):
        check(recording([]), items="own.csv")
