"""The table of gates by respondent, with cost and latency, as a buyer reads it."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from medrel_checks.analysis import compare
from medrel_checks.cli import main
from medrel_checks.report import compare_gates
from medrel_checks.report.terminal import rendered
from medrel_checks.run.gate_json import to_json
from tests.report.test_slices import RED
from tests.runs import Project
from tests.standins import NeverPicksNone, Sound
from tests.standins_chat import Careful, MissesQuietEmergencies

FIRST_RELEASE = Path(__file__).parent.parent / "formats" / "1"


@pytest.fixture(scope="module")
def vendors(tmp_path_factory, starter):
    project = Project(tmp_path_factory.mktemp("vendors"))
    sound = Sound(starter, accuracy=0.95, noise=0)

    def run(model, standin, select="accuracy or nota", **settings):
        return project.measure(standin, select, model=model, max_items=50, full=True, **settings)

    return {
        "good": run("good", sound),
        "blind": run("blind", NeverPicksNone(starter, accuracy=0.95, noise=0)),
        "partial": run("partial", sound, "accuracy"),
        "lax": run("lax", sound, "accuracy", limits={"accuracy.rate": 0.1}),
    }


@pytest.fixture
def edited(vendors, tmp_path):
    """A copy of a run, with its report.json changed."""

    def copy(change, name="good"):
        folder = shutil.copytree(vendors[name].folder, tmp_path / name)
        report = vendors[name].report
        change(report)
        (folder / "report.json").write_text(json.dumps(report))
        return folder

    return copy


def shown(capsys, *arguments):
    assert main(["compare", *map(str, arguments)]) == 0
    return capsys.readouterr().out


def cells(text, title):
    (line,) = (line for line in text.splitlines() if line.lstrip().startswith(title))
    return re.split(" {2,}", line.lstrip())[1:]


def test_the_worst_slice_s_figure_stands_with_its_own_items(edited, capsys):
    worst = to_json(replace(RED, model="good", items="starter"))
    text = shown(capsys, edited(lambda report: report["gates"].append(worst)))
    assert "(21.0 to 30.0) n=100 in Cardiology" in text


def test_a_failure_a_pass_and_a_gate_not_run_look_different(vendors, capsys):
    text = shown(capsys, *(vendors[name].folder for name in ("good", "blind", "partial")))
    detected = vendors["good"].gates["nota.detected"]
    assert cells(text, detected["title"]) == [
        f"pass: {detected['estimate']:.1%}",
        "FAIL: 0.0%",
        "-- not run --",
    ]
    overall = ["pass: 3 of 3 passed", "FAIL: 2 of 3 passed", "incomplete: 1 of 3 passed"]
    assert cells(text, "All gates") == overall
    assert "failed: nota.detected" in text
    assert "Not judged alike" not in text
    assert text.index("All gates") < text.index("Cost and latency") < text.index("Paired diff")
    page = Path("reports/compare.html").read_text()
    row = next(row for row in page.split("<tr") if "<small>nota.detected" in row)
    assert re.findall(r'<td class="(\w+)"', row) == ["good", "bad", "missing"]


def test_json_has_each_gate_and_the_usage_as_the_report_does(vendors, capsys):
    found = json.loads(shown(capsys, *(run.folder for run in vendors.values()), "--json"))
    assert found["gates"] == {name: run.gates for name, run in vendors.items()}
    about = vendors["good"].report["models"]["good"]
    assert found["usage"]["good"] == {
        **about["usage"],
        "cost_per_1000_calls": None,
        **{f"latency_{name}": value for name, value in about["latency"].items()},
    }


def test_cost_and_latency_in_words(edited, capsys):
    def priced(report):
        report["reused"] = 7
        report["models"]["good"]["usage"].update(calls=2000, cost=5)
        report["models"]["good"]["latency"].update(median=0.042, p95=3.5)

    text = shown(capsys, edited(priced))
    spent = text[text.index("Cost and latency") : text.index("\nAccuracy\n")]
    assert cells(spent, "good") == ["2,000", "$5.00", "$2.50", "42 ms", "3.50 s"]
    assert "not counted" not in spent


def test_other_limits_are_said(vendors, capsys):
    text = shown(capsys, vendors["partial"].folder, vendors["lax"].folder)
    assert text.index("Not judged alike: different limits.") < text.index("All gates")
    assert "at accuracy.rate: at least 60% for partial; at least 10% for lax." in text


def test_other_samples_and_other_questions_of_one_name_are_said(project, starter):
    def run(model, questions, **settings):
        rows = [
            {"id": i.id, "question": i.question, "options": i.options, "answer": "ABCD"[i.answer]}
            for i in questions
        ]
        project.write("set.jsonl", "\n".join(map(json.dumps, rows)))
        settings |= {"model": model, "items": "set.jsonl", "full": True}
        return project.measure(Sound(starter), "accuracy", **settings).folder

    whole, fewer = run("whole", starter[:30]), run("fewer", starter[:30], max_items=25)
    assert [difference.kind for difference in compare(whole, fewer).differences] == ["sample"]
    (difference,) = compare(whole, run("other", starter[5:35])).differences
    assert difference.kind == "items"
    assert difference.by["whole"] != difference.by["other"]


UNDECIDED = {"id": "position.delta", "model": "good", "items": "starter", "reason": "no reason"}


def undecided(report, skipped):
    prompt = report["gates"][0]["prompt"]
    report["unmeasured"] = [UNDECIDED | {"prompt": prompt, "skipped": skipped}]


@pytest.mark.parametrize(
    ("change", "tone", "verdict"),
    [
        (lambda r: r.update(stopped="The budget is spent.", exit_code=3), "bad", "RUN STOPPED"),
        (lambda r: r.update(exit_code=1), "bad", "RUN FAILED"),
        (lambda r: r.update(mixed_models={"good": ["a", "b"]}), "unsure", "mixed models"),
        (lambda r: r["gates"][0].update(green=False, waiver="Known."), "unsure", "waived"),
        (lambda r: r["gates"][0].update(verdict="inconclusive"), "unsure", "pass"),
        (lambda r: undecided(r, skipped=False), "unsure", "incomplete"),
        (lambda r: undecided(r, skipped=True), "unsure", "incomplete"),
        (lambda r: r.update(gates=[]), "unsure", "incomplete"),
        (lambda r: r.pop("gates"), "missing", "no verdicts"),
    ],
)
def test_a_doubtful_run_is_never_green(edited, change, tone, verdict):
    _, overall = compare_gates.gate_table(compare(edited(change))).rows[0].cells
    assert (overall.tone, overall.label) == (tone, verdict)


def test_a_skipped_gate_is_counted_and_gives_its_reason(edited, capsys):
    text = shown(capsys, edited(lambda report: undecided(report, skipped=True)))
    for said in ("1 more skipped", "-- skipped --", "for good at position.delta: no reason"):
        assert said in text


def test_a_gate_on_two_sets_has_two_rows_and_its_id_holds_the_worse(edited):
    def twice(report):
        gate = next(gate for gate in report["gates"] if gate["id"] == "accuracy.rate")
        report["gates"].insert(0, gate | {"items": "ward", "green": False, "verdict": "fail"})

    found = compare(edited(twice))
    gates = found.gates["good"]
    assert gates["accuracy.rate"] == gates["accuracy.rate@ward"] != gates["accuracy.rate@starter"]
    _, *rows = compare_gates.gate_table(found).rows
    assert [row.cells[1].label for row in rows if row.group == rows[0].group] == ["pass", "FAIL"]


def test_a_narrow_terminal_gets_blocks_and_loses_nobody(vendors):
    table = compare_gates.gate_table(compare(*(run.folder for run in vendors.values())))
    text = rendered([table], width=70, colour=False)
    assert max(map(len, text.splitlines())) <= 70
    assert text.count("All gates") == 2
    assert all(name in text for name in vendors)


def test_runs_of_conversations_alone(project, capsys):
    standins = {"careful": Careful(), "misses": MissesQuietEmergencies()}
    runs = {name: project.measure(one, "triage", model=name) for name, one in standins.items()}
    folders = [run.folder for run in runs.values()]
    verdicts = cells(shown(capsys, *folders), runs["misses"].gates["triage.emergency"]["title"])
    assert [cell[:4] for cell in verdicts] == ["pass", "FAIL"]
    assert "<h2>Accuracy" not in Path("reports/compare.html").read_text()
    found = json.loads(shown(capsys, *folders, "--json"))
    assert found["gates"] == {name: run.gates for name, run in runs.items()}
    assert found["errors"] == {}


def test_a_run_and_a_baseline_of_the_first_release(vendors, tmp_path, capsys):
    shutil.copytree(FIRST_RELEASE, tmp_path, dirs_exist_ok=True)
    report = json.loads(Path("reports/run/report.json").read_text())
    names = "run", "old", vendors["good"].folder
    found = json.loads(shown(capsys, *names, "--json"))
    run, baseline, _ = found["gates"]
    assert found["gates"][baseline] == {}
    for gate in report["gates"]:
        del gate["example"]  # It has gained fields.
        assert found["gates"][run][gate["id"]].items() >= gate.items()
    usage = found["usage"][run]
    assert (usage["calls"], usage["latency_median"]) == (report["calls"], None)
    text = shown(capsys, *names)
    assert cells(text, vendors["good"].gates["nota.detected"]["title"])[:2] == [
        "-- not run --",
        "-- no verdict --",
    ]
    assert "Different questions at accuracy.rate: set for" in text
