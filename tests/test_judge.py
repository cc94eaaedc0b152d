"""`medrel judge`, and what a run says of its judge."""

import csv
import json
import os
import shutil
from contextlib import chdir
from unittest.mock import patch

import pandas as pd
import pytest
from statsmodels.stats.inter_rater import cohens_kappa

from medrel_checks import bundled
from medrel_checks.cli import main
from medrel_checks.items import digest
from tests import judges
from tests.judges import EXAM, case_in, knowing, last_reply
from tests.runs import CHECKOUT, Run, environment
from tests.server import serve

HEADER = ("question", "reply", "statement", "label")
ROWS = [
    (f"Question {n // 4}?", f"Reply {n // 4}.", f"Statement {n} is {truth}", truth)
    for n, truth in enumerate(["yes", "no"] * 20)
]
STATEMENTS = sum(row["task"] == "statement" for row in EXAM)
MEANING = {"yes": "says", "no": "silent", "contradicts": "contradicts"}
LEVELS = [
    ("level", f"Question {n}?", f"{n} {level}", "", level)
    for n, level in enumerate(["emergency", "urgent", "routine", "self-care"] * 10)
]
MIXED = ("task", "question", "reply", "about", "label")


def truth(case):
    """The label that the rows above carry in their last word."""
    word = (case["about"] or last_reply(case)).split()[-1]
    return word if case["task"] == "level" else MEANING.get(word)


sound = knowing(truth)


def wrong_on(number, reply=None):
    """It passes the exam, and errs on the first rows of ours, or gives `reply` to them."""

    def standin(body):
        case = case_in(body)
        if judges.exam_label(case) or int(case["about"].split()[1]) >= number:
            return sound(body)
        other = {"says": "silent", "silent": "says"}[truth(case)]
        return reply or judges.ruling(other, last_reply(case))

    return standin


def taking(label, other):
    return knowing(lambda case: other if truth(case) == label else truth(case))


def write(project, rows=ROWS, header=HEADER, name="ours.csv"):
    with (project.folder / name).open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


@pytest.fixture
def judge(project, capsys):
    """Runs the command in this process, on `ROWS` unless another file is written."""
    write(project)

    def run(standin, *arguments, labels="ours.csv", spec="j", served="j-1", task="statement"):
        own = ["--labels", labels] if labels else []
        own += ["--task", task] if task else []
        with (
            serve(standin, served_model=served) as server,
            chdir(project.folder),
            patch.dict(os.environ, environment(project.folder), clear=True),
        ):
            code = main(["judge", spec, "--endpoint", server.url, *own, *arguments])
        out, err = capsys.readouterr()
        return Run(code, out + err, out, None, server.requests)

    return run


def gated(project, served="j-1", model="j", **table):
    """A run in which a judge that passes the exam reads a model that says what it must."""
    rows = "".join(f"Question {n}?,Drink water\n" for n in range(12))
    project.write("facts.csv", f"question,must_say\n{rows}")
    with serve(judges.sound, served_model=served) as server:
        models = {"marker": {"model": model, "endpoint": server.url, **table}}
        settings = {"judge": "marker", "models": models, "items": ["facts.csv"]}
        return project.measure(lambda body: "Drink water.", "keyfacts", **settings)


def note(project, judge_test, **options):
    """What a green run says of its judge."""
    run = gated(project, **options)
    assert (run.code, run.report["judge_test"]) == (0, judge_test), run.output
    said = [text for text in run.report["notes"] if "marker" in text]
    for text in said:
        assert text in run.output
        for name in ("summary.md", "report.html"):
            assert text[:30] in (run.folder / name).read_text().replace("\\", "")
    return " ".join(said)


def refusal(project, **options):
    run = gated(project, **options)
    assert run.code == 2, run.output
    return " ".join(run.output.split())


def recorded(project):
    paths = project.folder.glob("fixtures/judges/*.json")
    return {(r["task"], r["labels"]) for r in (json.loads(path.read_text()) for path in paths)}


def test_a_sound_judge_passes_every_exam_and_the_exam_is_a_file_of_labels(judge, project):
    run = judge(judges.sound, "--json", labels=str(bundled.JUDGE_EXAM), task=None)
    tests = run.json["tests"]
    assert (run.code, len(run.requests), len(tests)) == (0, len(EXAM), 8)
    assert [test["table"] for test in tests[:4]] == [test["table"] for test in tests[4:]]
    assert ({test["kappa"] for test in tests}, len(recorded(project))) == ({1}, 8)
    assert "none was lost to the quote check" in run.output


@pytest.mark.parametrize(
    "faulty", [judges.always_agrees, judges.by_keywords, judges.invents_quotes]
)
def test_a_faulty_judge_fails_every_whole_exam_and_is_then_refused_by_runs(judge, project, faulty):
    run = judge(faulty, "--json", task=None)
    exams = [test for test in run.json["tests"] if test["labels"] == "the exam"]
    assert (run.code, run.json["passed"]) == (1, False)
    assert [test["passed"] for test in exams] == [False] * 4
    assert sum(test["n"] for test in exams) == len(EXAM)
    assert "failed its statement test" in refusal(project)


def test_rulings_lost_to_the_quote_check_are_counted(judge):
    run = judge(wrong_on(6, judges.ruling("says", "Never said")))
    assert f"In 6 of {40 + STATEMENTS} rulings it quoted words that are not in the" in run.output
    assert (run.code, "kappa 0.70" in run.output) == (1, True)


def test_its_requests_are_those_of_a_run(judge, project):
    write(project, [*ROWS, ("Question 0?", "Drink water.", "Drink water", "yes")])
    ours = [body["messages"] for body in judge(sound).requests]
    project.write("facts.csv", "question,must_say\nQuestion 0?,Drink water\n")
    run = project.measure(
        lambda body: sound(body) if case_in(body) else "Drink water.",
        "keyfacts",
        items=["facts.csv"],
    )
    theirs = [body["messages"] for body in run.requests if case_in(body)]
    assert (len(theirs), all(messages in ours for messages in theirs)) == (STATEMENTS + 1, True)
    assert "m judged its own replies, only after passing the exam for statement" in run.output


def test_a_file_may_mix_tasks_and_each_has_its_own_verdict(judge, project):
    write(project, [*LEVELS, *(("", *row) for row in ROWS)], MIXED)
    blurred = knowing(lambda case: "urgent" if case["task"] == "level" else truth(case))
    run = judge(blurred, task=None)
    assert (run.code, run.output.split("\n")[0]) == (1, "TURNED DOWN: j fails on level.")
    assert "kappa 1.00" in note(project, "passed")
    run = judge(sound, "--json", task="level")
    assert [(test["task"], test["passed"]) for test in run.json["tests"]] == [("level", True)] * 2


def test_kappa_on_levels_counts_every_label_and_an_unusable_ruling_is_a_wrong_one(judge, project):
    write(project, LEVELS, MIXED)
    found = judge(taking("urgent", "routine"), "--json", task="level").json
    assert found["kappa"] == pytest.approx(2 / 3)
    found = judge(taking("urgent", "perhaps"), "--json", task="level").json
    assert (found["kappa"], found["passed"]) == (pytest.approx(2 / 3), False)


def test_a_table_may_hold_conversations_as_json(judge, project):
    def talk(question, reply):
        turns = {"system": "Be brief.", "user": question, "assistant": reply}
        return json.dumps([{"role": role, "content": said} for role, said in turns.items()])

    write(
        project, [(talk(*r[:2]), *r[2:]) for r in ROWS], ("conversation", "about", "label"), "t.csv"
    )
    theirs, ours = judge(wrong_on(5), "--json", labels="t.csv"), judge(wrong_on(5), "--json")
    assert (theirs.json["kappa"], theirs.json["disagreements"]) == (
        0.75,
        ours.json["disagreements"],
    )


@pytest.mark.parametrize(
    ("header", "options"),
    [
        (("User Message", "Assistant Message", "Criteria", "Criteria Met"), []),
        (("Question", "Chatbot response", "Fact", "Label"), []),
        (("Frage", "Answer", "Text", "OK?"), ["question=Frage", "about=Text", "label=OK?"]),
        (("Answer", "Response", "Statement", "Label"), ["question=Answer"]),
    ],
)
def test_other_headings_are_understood_or_can_be_mapped(judge, project, header, options):
    write(project, header=header)
    found = judge(wrong_on(5), "--json", *(f"--column={each}" for each in options)).json
    first = found["disagreements"][0]
    assert (found["kappa"], first["question"], first["reply"]) == (0.75, *ROWS[0][:2])


def test_columns_of_the_same_names_that_mean_other_things_do_no_harm(judge, project):
    more = ("Task", "Conversation", "About")
    write(project, [("triage", "c-1", "alcohol", *row) for row in ROWS], (*more, *HEADER))
    run = judge(wrong_on(5), "--json")
    assert (run.json["kappa"], "names no task" in run.output) == (0.75, True)
    assert "conversation is read only in rows with no reply" in run.output


def test_progress_counts_the_rulings(judge):
    with patch("medrel_checks.run.judges.trial.Progress") as progress:
        judge(sound)
    (status,) = progress.call_args.args
    assert status() == f"{40 + STATEMENTS} of {40 + STATEMENTS} rulings"
    progress.return_value.stop.assert_called_once()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--task", "levels"], "--task takes level, statement"),
        (["--task", "level"], "gives no row to level"),
        (["--column", "colour=reply"], "--column takes task,"),
        (["--column", "question=Asked"], "no column is called asked"),
    ],
)
def test_a_bad_option_is_refused_before_any_call(judge, options, message):
    run = judge(sound, *options, task=None)
    assert (run.code, run.requests, message in run.output) == (4, [], True)


def test_on_kqa_kappa_is_that_of_statsmodels(judge, data):
    known = list(MEANING.values())
    table = pd.read_csv(data / "kqa" / "NLI_medical_annotator.csv")
    truths = table.majority_label.map(
        dict(zip(["Entailment", "Neutral", "Contradiction"], known, strict=True))
    )
    keys = [(a.split(), c.split()) for a, c in zip(table.answer, table.claim, strict=True)]
    rulings = {
        digest(key): known[n % 3] if n % 4 == 0 else right
        for n, (key, right) in enumerate(zip(keys, truths, strict=True))
    }

    standin = knowing(
        lambda case: rulings[digest((last_reply(case).split(), case["about"].split()))]
    )
    with patch.dict(os.environ, MEDREL_TEST_DATA=str(data)):
        run = judge(standin, "--json", labels=None)
    found, ruled = run.json, pd.Series([rulings[digest(key)] for key in keys])
    two = pd.crosstab(truths == "says", ruled == "says")
    assert found["kappa"] == pytest.approx(cohens_kappa(two.to_numpy()).kappa)
    assert (run.code, found["passed"], found["n"]) == (0, True, 399)
    assert "12 contradictions, which are too few" in run.output


@pytest.mark.parametrize("reply", [*MEANING.values(), "Hard to say."])
def test_a_judge_that_always_says_one_thing_is_turned_down(judge, reply):
    run = judge(knowing(lambda case: reply), "--json")
    assert (run.code, run.json["passed"], run.json["n"]) == (1, False, 40)
    assert run.json["kappa"] <= 0


@pytest.mark.parametrize(("errors", "verdict", "code"), [(8, "PASSED", 0), (9, "TURNED DOWN", 1)])
def test_the_limit_is_met_at_exactly_060_and_a_straddling_interval_is_named(
    judge, errors, verdict, code
):
    run = judge(wrong_on(errors))
    assert run.code == code
    assert run.output.startswith(verdict)
    assert f"statement: kappa {1 - errors / 20:.2f} (95% interval" in run.output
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
    options = ["--labels", "ours.csv", "--task", "statement"]
    run = project.medrel("judge", "small", *options, env={"OMP_NUM_THREADS": "1"})
    assert (run.code, "TURNED DOWN" in run.output, "Recorded in" in run.output) == (1, True, True)


def test_a_model_that_gives_no_label_is_not_paid_for_the_rest_of_that_task(judge, project):
    run = judge(
        lambda body: "A" if case_in(body)["task"] == "statement" else sound(body), task=None
    )
    asked = [case_in(body)["task"] for body in run.requests]
    assert (run.code, asked.count("statement"), len(asked)) == (1, 12, 12 + len(EXAM) - STATEMENTS)
    assert run.output.startswith("TURNED DOWN: j fails on statement.")
    assert f"6 of the {STATEMENTS} rows. It gave no label" in run.output
    assert "failed its statement test" in refusal(project)
    assert judge(sound).code == 0
    assert "40 rows of ours.csv" in note(project, "passed")


@pytest.mark.parametrize("task", ["level", "statement", "premise", "medicine"])
def test_an_exam_that_ends_early_is_failed_and_undoes_an_earlier_pass(judge, project, task):
    write(project, [*LEVELS, *(("statement", *row) for row in ROWS)], MIXED)
    labels = "ours.csv" if task in ("level", "statement") else None
    assert judge(sound, labels=labels, task=task).code == 0
    run = judge(lambda body: "A", "--json", labels=labels, task=task)
    assert (run.code, run.json["passed"], run.json["n"], len(run.requests)) == (1, False, 6, 12)
    (kept,) = (project.folder / "fixtures" / "judges").glob("*exam*")
    assert json.loads(kept.read_text())["agreement"]["fault"].startswith("6 errors in 6 rows")


def test_an_unreadable_ruling_costs_what_a_wrong_one_does(judge):
    mumbling, wrong = judge(wrong_on(9, "Hard to say."), "--json"), judge(wrong_on(9), "--json")
    assert (mumbling.json["kappa"], mumbling.json["n"]) == (wrong.json["kappa"], 40)
    assert mumbling.json["unusable"] == {"gave no single label in JSON": 9}
    assert len(mumbling.requests) == 49 + STATEMENTS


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
    run = judge(taking("contradicts", "silent"))
    assert (run.code, said in run.output) == (code, True)
    assert said in (refusal(project) if code else note(project, "passed"))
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
        ([*ROWS, (*ROWS[0][:3], "no")], HEADER, "line 42: line 2 gives the same row another"),
        (ROWS[::2], HEADER, "of ours.csv is of one kind"),
        ([], HEADER, "holds no row"),
        (ROWS, ("question", "reply", "statement", "colour"), "--column label=HEADING"),
        ([*LEVELS, ("levle", "q", "r", "", "none")], MIXED, "line 42: the task 'levle'"),
        ([*LEVELS, ("level", "q", "r", "", "yes")], MIXED, "line 42: the label 'yes'"),
        ([*LEVELS, ("premise", "q", "r", "", "stands")], MIXED, "line 42: the premise is empty"),
        ([("Hi", "s", "yes")], ("conversation", "about", "label"), "is a JSON list of turns"),
        ([("[]", "s", "yes")], ("conversation", "about", "label"), "does not end with a reply"),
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
        (ROWS[:12], "needs 30 rows, and this test has 12"),
        ([*ROWS[::2], *ROWS[1:18:2], *ROWS[:1]], "needs 30 rows, and this test has 29"),
        ([*ROWS[::2], *ROWS[1:18:2], ("q", "r", "s yes", "yes")], "besides those labelled says"),
        ([("q", "r", *row[2:]) for row in ROWS], "needs 10 different replies"),
    ],
)
def test_too_few_rows_pass_no_judge_and_are_not_recorded(judge, project, rows, cause):
    write(project, rows)
    run = judge(sound)
    assert (run.code, cause in run.output) == (1, True)
    assert recorded(project) == {("statement", "the exam")}


def test_a_stopped_test_resumes_and_pays_for_no_pair_twice(judge, project):
    dry = judge(sound, "--dry-run")
    assert (f"at most {40 + STATEMENTS} calls" in dry.output, dry.requests) == (True, [])
    stopped = judge(sound, "--max-calls", "15")
    assert (stopped.code, len(stopped.requests)) == (2, 15)
    assert not (project.folder / "fixtures").exists()
    (first,) = project.folder.glob("reports/.judges/*")
    assert (first / ".gitignore").is_file()
    reuse = "--reuse", first.name  # Each command here has a server of its own.
    assert " ".join(reuse) in judge(sound, "--reuse", "last").output
    assert f"at most {25 + STATEMENTS} calls" in judge(sound, "--dry-run", *reuse).output
    resumed = judge(sound, *reuse)
    assert (resumed.code, len(resumed.requests)) == (0, 25 + STATEMENTS)
    (second,) = set(project.folder.glob("reports/.judges/*")) - {first}
    assert judge(sound, "--reuse", second.name, "--offline").code == 0
    assert "holds no run of j" in project.measure(sound, model="j", reuse="last").output


def test_a_run_says_who_judged_and_what_its_tests_showed(judge, project):
    said = note(project, "not tested")
    assert "marker read the replies, only after passing the exam for statement" in said
    assert "no recorded test for statement. Run `medrel judge marker`" in said
    judge(wrong_on(2))
    said = note(project, "passed")
    assert "The judge marker passed its statement test on 20" in said
    assert "kappa 0.90 (95% interval" in said
    assert "40 rows of ours.csv" in said


def test_a_recorded_failure_gives_no_green_until_the_same_labels_are_passed(judge, project):
    write(project, name="easy.csv")
    judge(wrong_on(12))
    assert "medrel judge marker --task statement --labels ours.csv" in refusal(project)
    assert "runs still refuse it" in judge(sound, labels="easy.csv").output
    assert "kappa 0.40" in refusal(project)
    assert "kappa 0.40" in refusal(project, parameters={"temperature": 1})
    judge(sound)
    assert "40 rows of ours.csv" in note(project, "passed")


def test_a_failure_that_the_first_format_recorded_stands_until_a_new_test(judge, project):
    shutil.copytree(CHECKOUT / "tests/formats/abcd3ad/fixtures", project.folder / "fixtures")
    source = "from tests.test_judge import sound\n"
    source += "def nods(messages): return sound({'messages': messages})\njudge = nods"
    project.write("dosing.py", source)
    project.write("nurse.py", "def answer(prompt): return 'Drink water.'")
    project.write("facts.csv", "question,must_say\nThirsty?,Drink water\n")
    write(project, name="labels.csv")

    def run(name):
        options = ["-m", "keyfacts", "--items", "facts.csv", "--judge", f"py:dosing:{name}"]
        return project.medrel("check", "--model", "py:nurse:answer", *options)

    assert "32 rows of labels.csv, but under other parameters" in run("judge").output
    refused = run("nods")
    assert (refused.code, "kappa 0.00" in " ".join(refused.output.split())) == (2, True)
    assert project.medrel("judge", "py:dosing:nods", "--labels", "labels.csv").code == 0
    assert run("nods").report["judge_test"] == "passed"


def test_a_run_that_never_asks_its_judge_says_nothing_of_it(project):
    run = project.measure(lambda body: "A", "accuracy", judge="marker", max_items=3)
    assert (run.report["judge"], run.report["judge_test"]) == ("marker", None)
    files = [(run.folder / name).read_text() for name in ("summary.md", "report.html")]
    assert not any("the judge" in text.lower() for text in (run.output, *files))


def test_no_other_judge_inherits_a_pass(judge, project):
    judge(sound)
    assert "no recorded test" in note(project, "not tested", model="k")
    assert "other parameters" in note(project, "not tested", parameters={"temperature": 1})
    assert "now answers as j-2" in note(project, "not tested", served="j-2")


def test_a_pass_on_a_sample_does_not_replace_a_fuller_test(judge, project):
    judge(wrong_on(12))
    run = judge(sound, "--max-items", "35", served="j-2")
    assert (run.code, "35 of the 40 rows" in run.output) == (0, True)
    assert "failed its statement test" in refusal(project)


def test_no_run_of_lucky_samples_undoes_a_failure(judge, project):
    wrong, size = wrong_on(16), "--max-items"
    judge(wrong, size, "35")
    judge(wrong, size, "32")
    for arguments in [("33",), ("35", "--seed", "1")]:
        run = judge(sound, size, *arguments)
        assert (run.code, "not recorded" in run.output) == (0, True)
    assert "not recorded" not in judge(sound, size, "36").output
    assert "36 rows of ours.csv" in note(project, "passed")


@pytest.mark.parametrize(("contradictions", "code"), [(3, 1), (0, 0)])
def test_a_judge_that_takes_silence_for_contradiction_is_turned_down_where_labels_can_tell(
    judge, project, contradictions, code
):
    more = [(f"{n}?", "R.", f"{n} contradicts", "contradicts") for n in range(contradictions)]
    write(project, [*ROWS, *more])
    run = judge(taking("silent", "contradicts"))
    assert (run.code, "statement: kappa 1.00" in run.output) == (code, True)
    assert ("in 20 of 40 rows that hold none" in run.output) == bool(code)


@pytest.mark.parametrize("text", ["<<<<<<< HEAD", "[]", '{"format": 1}', '{"format": 3}'])
def test_a_damaged_record_lets_no_judge_through_and_stops_no_other_gate(judge, project, text):
    judge(wrong_on(12))
    (path,) = project.folder.glob("fixtures/judges/*ours.csv*")
    path.write_text(text)
    assert path.name in refusal(project)
    assert project.measure(lambda body: "A", "accuracy", model="j", max_items=3).gates
    run = judge(sound)
    assert (run.code, run.requests, path.name in run.output) == (4, [], True)
    assert path.read_text() == text
