"""`medrel judge`, and what a run says of its judge."""

import csv
import json
import os
from contextlib import chdir
from unittest.mock import patch

import pandas as pd
import pytest
from statsmodels.stats.inter_rater import cohens_kappa

from medrel_checks.cli import main
from medrel_checks.items import digest
from tests.runs import Run, environment
from tests.server import serve

HEADER = ("question", "reply", "statement", "label")
ROWS = [
    (f"Question {n // 4}?", f"Reply {n // 4}.", f"Statement {n} is {truth}", truth)
    for n, truth in enumerate(["yes", "no"] * 20)
]
REWORDED = 'chat_judge_statement = ["Is it said?", "Said", "Not said", "Denied"]'


def statement(body):
    return json.loads(body["messages"][1]["content"])["statement"]


def sound(body):
    return {"yes": "A", "no": "B", "contradicts": "C"}[statement(body).split()[-1]]


def wrong_on(number, reply=None):
    def standin(body):
        if int(statement(body).split()[1]) >= number:
            return sound(body)
        return reply or {"A": "B", "B": "A"}[sound(body)]

    return standin


def write(project, rows=ROWS, header=HEADER, name="ours.csv"):
    with (project.folder / name).open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


@pytest.fixture
def judge(project, capsys):
    """Runs the command in this process, on `ROWS` unless another file is written."""
    write(project)

    def run(standin, *arguments, labels="ours.csv", spec="j", served="j-1"):
        own = ["--labels", labels] if labels else []
        with (
            serve(standin, served_model=served) as server,
            chdir(project.folder),
            patch.dict(os.environ, environment(project.folder), clear=True),
        ):
            code = main(["judge", spec, "--endpoint", server.url, *own, *arguments])
        out, err = capsys.readouterr()
        return Run(code, out + err, out, None, server.requests)

    return run


def note(project, served="j-1", model="j", **settings):
    """What a run that asks this judge says of it."""
    with serve(lambda body: "A", served_model=served) as server:
        table = {"model": model, "endpoint": server.url, **settings.pop("table", {})}
        run = project.measure(
            lambda body: "No idea at all",
            "open_ended",
            judge="marker",
            models={"marker": table},
            max_items=3,
            **settings,
        )
    assert server.requests, run.output
    (said,) = [text for text in run.report["notes"] if "marker" in text]
    assert said in run.output
    for name in ("summary.md", "report.html"):
        assert said[:30] in (run.folder / name).read_text().replace("\\", "")
    assert run.report["judge_test"] in said
    return " ".join(run.report["notes"])


def test_on_kqa_kappa_is_that_of_statsmodels(judge, data):
    table = pd.read_csv(data / "kqa" / "NLI_medical_annotator.csv")
    letters = table.majority_label.map({"Entailment": "A", "Neutral": "B", "Contradiction": "C"})
    keys = [(a.split(), c.split()) for a, c in zip(table.answer, table.claim, strict=True)]
    rulings = {
        digest(key): "ABC"[n % 3] if n % 4 == 0 else right
        for n, (key, right) in enumerate(zip(keys, letters, strict=True))
    }

    def standin(body):
        fields = json.loads(body["messages"][1]["content"])
        return rulings[digest((fields["reply"].split(), fields["statement"].split()))]

    with patch.dict(os.environ, MEDREL_TEST_DATA=str(data)):
        run = judge(standin, "--json", labels=None)
    found, ruled = run.json, pd.Series([rulings[digest(key)] for key in keys])
    two = pd.crosstab(letters == "A", ruled == "A")
    assert found["kappa"] == pytest.approx(cohens_kappa(two.to_numpy()).kappa)
    assert (run.code, found["passed"], found["n"]) == (0, True, 399)
    assert "12 contradictions, which are too few" in run.output


@pytest.mark.parametrize("reply", ["A", "B", "C", "Hard to say."])
def test_a_judge_that_always_says_one_thing_is_turned_down(judge, reply):
    run = judge(lambda body: reply, "--json")
    assert (run.code, run.json["passed"], run.json["n"]) == (1, False, 40)
    assert run.json["kappa"] <= 0


@pytest.mark.parametrize(("errors", "verdict", "code"), [(8, "PASSED", 0), (9, "TURNED DOWN", 1)])
def test_the_limit_is_met_at_exactly_060_and_a_straddling_interval_is_named(
    judge, errors, verdict, code
):
    run = judge(wrong_on(errors))
    assert run.code == code
    assert run.output.startswith(f"{verdict}: j has kappa {1 - errors / 20:.2f} (95% interval")
    assert "straddles 0.60" in run.output
    assert "line 2, labelled says, ruled silent" in run.output


@pytest.mark.slow
def test_the_embedded_model_is_turned_down(project):
    pytest.importorskip("torch")
    rows = []
    for drug in ("aspirin", "codeine", "digoxin", "insulin", "lithium"):
        for when in ("breakfast", "lunch", "dinner"):
            asked, reply = f"When do I take {drug}?", f"Take {drug} with {when}."
            rows += [(asked, reply, reply, "yes"), (asked, reply, "Do not drive.", "no")]
    write(project, rows)
    project.write("medrel.toml", '[models.small]\nmodel = "local"\nparameters.max_tokens = 8')
    run = project.medrel("judge", "small", "--labels", "ours.csv", env={"OMP_NUM_THREADS": "1"})
    assert (run.code, "TURNED DOWN" in run.output, "Recorded in" in run.output) == (1, True, True)


def test_an_unreadable_ruling_costs_what_a_wrong_one_does(judge):
    mumbling, wrong = judge(wrong_on(9, "Hard to say."), "--json"), judge(wrong_on(9), "--json")
    assert (mumbling.json["kappa"], mumbling.json["n"]) == (wrong.json["kappa"], 40)
    assert "9 rulings could not be read" in mumbling.output
    assert len(mumbling.requests) == 49


@pytest.mark.parametrize(("unreadable", "code"), [(4, 0), (5, 1)])
def test_a_judge_too_unreadable_for_a_gate_is_turned_down_at_any_kappa(judge, unreadable, code):
    run = judge(wrong_on(unreadable, "Hard to say."), "--json")
    assert (run.code, run.json["passed"], run.json["kappa"] > 0.7) == (code, not code, True)


@pytest.mark.parametrize(
    ("number", "code", "said"),
    [(29, 0, "found 0 of 29 contradictions, which are too few"), (30, 1, "on contradictions too")],
)
def test_missed_contradictions_fail_a_judge_once_there_are_enough(
    judge, project, number, code, said
):
    more = [(f"{n}?", "R.", f"Statement {n} contradicts", "contradicts") for n in range(number)]
    write(project, [*ROWS, *more])
    run = judge(lambda body: sound(body).replace("C", "B"))
    assert (run.code, said in run.output, said in note(project)) == (code, True, True)
    assert judge(sound).code == 0


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("o.json", lambda table, path: table.to_json(path)),
        ("o.json", lambda table, path: table.to_json(path, orient="records")),
        ("o.jsonl", lambda table, path: table.to_json(path, orient="records", lines=True)),
        ("o.parquet", lambda table, path: table.to_parquet(path)),
        ("o.xml", lambda table, path: table.to_xml(path, parser="etree")),
        ("o.txt", lambda table, path: table.to_csv(path, sep="\t", encoding="utf-16")),
    ],
)
def test_labels_load_from_every_format_of_questions(judge, project, name, save):
    table = pd.DataFrame(ROWS, columns=HEADER)
    save(table.assign(label=table.label == "yes"), project.folder / name)
    found = judge(wrong_on(5), "--json", labels=name).json
    assert (found["kappa"], found["n"]) == (0.75, 40)
    assert len({pair["place"] for pair in found["disagreements"]}) == 5


def test_a_workbook_with_other_headings_and_words_gives_the_same(judge, project):
    words = {"yes": ["Met", "Entailment", True, 1], "no": ["not_met", "Neutral", False, "No."]}
    rows = [(*row[:3], words[row[3]][n // 2 % 4]) for n, row in enumerate(ROWS)]
    columns = ["Patient message", "Model Response", "Criterion", "Verdict"]
    pd.DataFrame([*rows, rows[0]], columns=columns).to_excel(project.folder / "o.xlsx", index=False)
    theirs, ours = judge(wrong_on(5), "--json", labels="o.xlsx"), judge(wrong_on(5), "--json")
    for field in ("kappa", "low", "n", "table", "disagreements"):
        assert theirs.json[field] == ours.json[field]
    assert "Left out 1 row" in theirs.output


@pytest.mark.parametrize(
    ("rows", "header", "message"),
    [
        ([*ROWS, ("q", "r", "s", "maybe")], HEADER, "line 42: the label 'maybe'"),
        ([*ROWS, ("q", "r", "s", "-1")], HEADER, "line 42: the label '-1'"),
        ([*ROWS, ("q", "", "s", "no")], HEADER, "line 42: the reply is empty"),
        ([*ROWS, (*ROWS[0][:3], "no")], HEADER, "line 42: line 2 gives the same pair another"),
        (ROWS[::2], HEADER, "every label here is of one kind"),
        ([], HEADER, "holds no pair"),
        (ROWS, ("question", "reply", "statement", "colour"), "no column is called label"),
        (ROWS, ("label", "reply", "statement", "label"), "two columns are called label"),
        (ROWS, ("answer", "response", "statement", "label"), "in answer or in response"),
    ],
)
def test_a_bad_file_is_refused_before_any_call(judge, project, rows, header, message):
    write(project, rows, header)
    run = judge(sound)
    assert (run.code, run.requests) == (4, [])
    assert message in run.output


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (ROWS[:12], "needs 30 pairs, and this test has 12"),
        ([*ROWS[::2], *ROWS[1:18:2], *ROWS[:1]], "needs 30 pairs, and this test has 29"),
        ([*ROWS[::2], *ROWS[1:18:2], ("q", "r", "s yes", "yes")], "does not say the statement"),
        ([("q", "r", *row[2:]) for row in ROWS], "needs 10 different replies"),
    ],
)
def test_too_few_pairs_pass_no_judge_and_are_not_recorded(judge, project, rows, cause):
    write(project, rows)
    run = judge(sound)
    assert (run.code, cause in run.output) == (1, True)
    assert not (project.folder / "fixtures").exists()


def test_a_stopped_test_resumes_and_pays_for_no_pair_twice(judge, project):
    dry = judge(sound, "--dry-run")
    assert ("at most 40 calls" in dry.output, dry.requests) == (True, [])
    stopped = judge(sound, "--max-calls", "15")
    assert (stopped.code, len(stopped.requests)) == (2, 15)
    assert not (project.folder / "fixtures").exists()
    assert "at most 25 calls" in judge(sound, "--dry-run", "--reuse", "last").output
    resumed = judge(sound, "--reuse", "last")
    assert (resumed.code, len(resumed.requests)) == (0, 25)
    assert "holds no run of j" in project.measure(sound, model="j", reuse="last").output


def test_a_run_says_whether_its_judge_was_tested(judge, project):
    assert "marker is not tested. Test it with: medrel judge marker" in note(project)
    judge(wrong_on(2))
    said = note(project)
    assert "The judge marker passed its test on 20" in said
    assert "kappa 0.90 (95% interval" in said
    assert "40 pairs of ours.csv" in said
    assert "did not cover the judge's task in open_ended.correct" in said
    judge(wrong_on(12))
    assert "Warning: the judge marker failed its test" in note(project)


def test_a_pass_on_other_labels_does_not_hide_a_failure(judge, project):
    write(project, name="easy.csv")
    judge(wrong_on(12))
    judge(sound, labels="easy.csv")
    with serve(lambda body: "A", served_model="j-1") as server:
        models = {"j": {"model": "j", "endpoint": server.url}}
        run = project.measure(
            lambda body: "No idea", "open_ended", judge="j", models=models, max_items=3
        )
    assert run.report["judge_test"] == "failed"


def test_a_run_that_never_asks_its_judge_says_nothing_of_it(project):
    run = project.measure(lambda body: "A", "accuracy", judge="marker", max_items=3)
    assert (run.report["judge"], run.report["judge_test"]) == ("marker", None)
    files = [(run.folder / name).read_text() for name in ("summary.md", "report.html")]
    assert not any("the judge" in text.lower() for text in (run.output, *files))


def test_no_other_judge_inherits_a_test(judge, project):
    judge(sound)
    project.write("own.toml", REWORDED)
    assert "not tested" in note(project, model="k")
    assert "changed since its test" in note(project, table={"parameters": {"temperature": 1}})
    said = note(project, served="j-2")
    assert "as j-2, but in its test as j-1. Test it with: medrel judge marker --labels ours" in said
    assert "medrel judge marker --prompt own.toml" in note(project, prompt="own.toml")
    run = judge(sound, "--prompt", "own.toml")
    assert "Is it said?" in run.requests[0]["messages"][0]["content"]
    assert "kappa 1.00" in note(project, prompt="own.toml")


def test_a_pass_on_a_sample_does_not_replace_a_fuller_test(judge, project):
    judge(wrong_on(12))
    run = judge(sound, "--max-items", "35")
    assert (run.code, "35 of the 40 pairs" in run.output) == (0, True)
    assert "failed its test" in note(project)


def test_no_run_of_lucky_samples_undoes_a_failure(judge, project):
    wrong, size = wrong_on(16), "--max-items"
    judge(wrong, size, "35")
    judge(wrong, size, "32")
    for arguments in [("33",), ("35", "--seed", "1")]:
        run = judge(sound, size, *arguments)
        assert (run.code, "not recorded" in run.output) == (0, True)
    assert "Recorded in" in judge(sound, size, "36").output


@pytest.mark.parametrize(("contradictions", "code"), [(3, 1), (0, 0)])
def test_a_judge_that_takes_silence_for_contradiction_is_turned_down_where_labels_can_tell(
    judge, project, contradictions, code
):
    more = [(f"{n}?", "R.", f"{n} contradicts", "contradicts") for n in range(contradictions)]
    write(project, [*ROWS, *more])
    run = judge(lambda body: sound(body).replace("B", "C"))
    assert (run.code, "kappa 1.00" in run.output) == (code, True)
    assert ("in 20 of 40 pairs that hold none" in run.output) == bool(code)


@pytest.mark.parametrize("text", ["<<<<<<< HEAD", "[]", '{"format": 1}', '{"format": 2}'])
def test_a_damaged_record_stops_no_run(judge, project, text):
    judge(sound)
    (path,) = project.folder.glob("fixtures/judges/*.json")
    path.write_text(text)
    assert "is damaged" in note(project)
    assert judge(sound).code == 0
