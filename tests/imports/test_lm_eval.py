"""On what lm-eval wrote (see record.py), whole or with one thing changed."""

import json
from contextlib import contextmanager

import pytest

from tests.imports.conftest import CHOSEN, accuracy, answers, write_lines


def samples(logs, task):
    (path,) = logs.glob(f"*/*/samples_starter_{task}_*")
    return path


def results(logs, task):
    (path,) = samples(logs, task).parent.glob("results_*")
    return path


@contextmanager
def editing(path):
    rows = list(map(json.loads, path.read_text().splitlines()))
    yield rows
    write_lines(path, rows)


def set_of(items, change):
    rows = [
        {"id": i.id, "question": i.question, "options": i.options, "answer": "ABCD"[i.answer]}
        for i in items[:4]
    ]
    change(rows)
    return write_lines("own.jsonl", rows)


@pytest.mark.parametrize(
    ("task", "more", "total"),
    [
        ("medqa", [], "acc,none"),
        ("medmcqa", [], "acc,none"),
        ("mmlu", [], "acc,none"),
        ("cloze", [], "acc,none"),
        ("cloze", ["--scorer", "acc_norm"], "acc_norm,none"),
        ("cot", ["--filter", "strict-match"], "exact_match,strict-match"),
        ("cot", ["--filter", "flexible-extract"], "exact_match,flexible-extract"),
    ],
)
def test_the_answers_and_the_accuracy_are_the_tools(imports, logs, task, more, total):
    run = imports(samples(logs, task), *more)
    theirs = json.loads(results(logs, task).read_text())["results"][f"starter_{task}"][total]
    assert (run.code, answers(run), accuracy(run)) == (0, CHOSEN, theirs)
    assert "as here." in run.output
    assert run.report["run"] == "acme/stand-in"
    assert run.report["started"].startswith("2026-12-2")


def test_yes_or_no_with_a_context(imports, logs):
    run = imports(samples(logs, "pubmedqa"), items=logs / "abstracts.jsonl")
    assert answers(run) == {"y001": 1, "y002": 0, "y003": 1, "y004": 0}


def test_another_context_is_another_item(imports, logs):
    with editing(logs / "abstracts.jsonl") as rows:
        rows[0]["context"] = "Ketamine is given as an infusion."
    run = imports(samples(logs, "pubmedqa"), items=logs / "abstracts.jsonl")
    assert "y001" not in answers(run)
    assert (
        "Left out 1 sample (0): the question is in the set, but with another context" in run.output
    )


def test_a_reply_that_the_tool_could_not_read_is_wrong_until_it_is_reread(imports, logs):
    run = imports(samples(logs, "generative"))
    assert (answers(run), accuracy(run)) == (dict.fromkeys(CHOSEN, "unreadable"), 0)
    assert "4 unreadable" in run.output
    run = imports(samples(logs, "generative"), "--reread", "--name", "again")
    assert answers(run) == CHOSEN  # And not the worked examples, which are in the set too.
    assert "scored 0.0% of 4 samples" in run.output
    assert "Scored 3 samples (0, 1, 3) differently" in run.output


@pytest.mark.parametrize("task", ["medqa", "cloze", "cot", "generative"])
def test_options_in_another_order(imports, logs, starter, task):
    def rotate(rows):
        for row in rows:
            row["options"] = [*row["options"][1:], row["options"][0]]
            row["answer"] = "DABC"["ABCD".index(row["answer"])]

    more = {"cot": ["--filter", "strict-match"], "generative": ["--reread"]}.get(task, [])
    run = imports(samples(logs, task), *more, items=set_of(starter, rotate))
    assert answers(run) == {item: (option - 1) % 4 for item, option in CHOSEN.items()}
    assert accuracy(run) == 0.75


def test_what_differs_from_the_set_is_said(imports, logs, starter):
    def change(rows):
        rows[0]["question"] = rows[0]["question"].replace("78", "18")
        rows[1]["answer"] = "A"
        rows[2]["options"] = ["Gout", *rows[2]["options"][1:]]

    run = imports(samples(logs, "medqa"), items=set_of(starter, change))
    assert (answers(run), accuracy(run)) == ({"s002": 0, "s004": 0}, 1)
    for said in (
        "scored 75.0% of 4 samples (starter_medqa; acc), and here it is 100.0%",
        "Left out 1 sample (3): the set has no such question",
        "Left out 1 sample (1): the question is in the set, but its options are not",
        "Scored 1 sample (2) differently",
    ):
        assert said in run.output
        assert said in " ".join(run.report["notes"])


def test_another_key_is_a_difference_even_where_both_count_the_answer_as_wrong(
    imports, logs, starter
):
    def change(rows):
        rows[1]["answer"] = next("ABCD"[n] for n in starter[1].wrong if n != CHOSEN["s002"])

    run = imports(samples(logs, "medqa"), items=set_of(starter, change))
    assert accuracy(run) == 0.75
    assert "Scored 1 sample (2) differently" in run.output


def test_each_filter_and_metric_has_its_own_answer(imports, logs):
    with editing(samples(logs, "cot")) as rows:
        rows[0] |= {"filtered_resps": ["[invalid]"], "exact_match": 0.0}
    run = imports(samples(logs, "cot"))
    assert (run.code, run.folder) == (4, None)
    assert "strict-match (50.0%), flexible-extract (75.0%)" in run.output
    run = imports(samples(logs, "cot"), "--filter", "strict-match")
    assert answers(run)["s004"] == "unreadable"
    assert "the total that lm-eval reports, 75.0%, is not that of its samples" in run.output
    with editing(samples(logs, "cloze")) as rows:
        rows[0]["filtered_resps"][3][0] = "-0.6"  # Less likely than -0.5, but longer.
    assert answers(imports(samples(logs, "cloze"), "--name", "a"))["s004"] == 0
    run = imports(samples(logs, "cloze"), "--name", "b", "--scorer", "acc_norm")
    assert answers(run)["s004"] == 3


@pytest.mark.parametrize("value", ["nan", "-inf"])
def test_likelihoods_that_are_no_numbers_are_never_right(imports, logs, value):
    with editing(samples(logs, "mmlu")) as rows:
        rows[0]["filtered_resps"] = [[value, "False"]] * 4  # The tool's argmax is A, the key.
    run = imports(samples(logs, "mmlu"))
    assert (answers(run)["s004"], accuracy(run)) == ("failed", 0.5)


def test_a_folder_joins_tasks_that_share_no_item_and_names_the_rest(imports, logs):
    run = imports(logs / "likelihood")
    assert (run.code, run.folder) == (4, None)
    assert "choose with --task" in run.output
    for task, half in (("medqa", slice(2)), ("medmcqa", slice(2, 4))):
        with editing(samples(logs, task)) as rows:
            del rows[half]
    run = imports(results(logs, "medqa"), "--task", "*_med*", "--task", "*pubmedqa")
    assert answers(run) == CHOSEN
    assert "Passed over 1 log with 4 samples" in run.output


def test_a_file_that_lacks_docs_is_an_unfinished_run(imports, logs):
    with editing(samples(logs, "cot")) as rows:
        rows.pop()
    run = imports(samples(logs, "cot"), "--filter", "strict-match")
    assert run.report["exit_code"] == 2
    assert "3 of its 4 docs are whole" in run.report["stopped"]


def test_a_lone_file_needs_a_name(imports, logs):
    results(logs, "medqa").unlink()
    assert "Give --name" in imports(samples(logs, "medqa")).output
    assert imports(samples(logs, "medqa"), "--name", "prod").folder.name == "prod"


@pytest.mark.parametrize(
    "saved",
    [
        lambda rows: "\r\n".join(map(json.dumps, rows)).encode("utf-8-sig"),
        lambda rows: "\n\n".join(map(json.dumps, rows)).encode("utf-16"),
        lambda rows: json.dumps(rows, indent=2, sort_keys=True).encode(),
    ],
)
def test_a_file_that_was_saved_again(imports, logs, saved):
    path = samples(logs, "medqa")
    path.write_bytes(saved(list(map(json.loads, path.read_text().splitlines()))))
    assert answers(imports(path)) == CHOSEN


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:-50], "cut short or damaged"),
        (lambda text: text * 2, "line 5: doc 0 stands twice"),
        (lambda text: text.replace('"filtered_resps"', '"x"'), "line 1 has no `filtered_resps`"),
        (lambda text: text.replace('"-4.0"', "null"), "one log-likelihood for each choice"),
        (lambda text: text + "7\n", "line 5 is not a JSON object"),
        (lambda text: "", "is empty or damaged"),
        (lambda text: '{"question": "?"}', "neither lm-eval's samples nor one log of Inspect"),
    ],
)
def test_damage_is_named(imports, logs, damage, cause):
    path = samples(logs, "medqa")
    path.write_text(damage(path.read_text()))
    run = imports(logs / "likelihood", "--task", "starter_medqa")
    assert (run.code, run.folder) == (4, None)
    assert cause in run.output
    assert path.name in run.output


def test_wrong_arguments_are_named(imports, logs, tmp_path):
    path = samples(logs, "medqa")
    assert "For 4, the set has no such question" in imports(path, items="starter-yesno").output
    assert "matches none of: starter_medqa" in imports(path, "--task", "medqa").output
    assert "but acc (75.0%), acc_norm (75.0%)" in imports(path, "--scorer", "f1").output
    totals = results(logs, "cot")
    for task in ("cot", "generative"):
        samples(logs, task).unlink()
    assert "--log_samples" in imports(totals).output
    assert "--log_samples" in imports(logs / "chat").output
    (tmp_path / "a.csv").write_text("respondent,item,answer\nann,s001,A\n")
    assert "is a table" in imports("a.csv", "--reread").output
    path.write_text("")
    assert "the file is empty" in imports(path, "--name", "m").output
    assert not (tmp_path / "reports").exists()


@pytest.mark.parametrize("rewritten", ["Which is it not?", "She is pregnant. {}"])
def test_an_original_that_the_doc_keeps_is_not_what_was_asked(imports, logs, rewritten):
    with editing(samples(logs, "medqa")) as rows:
        question = rows[0]["doc"]["sent1"]
        rows[0]["doc"]["rewritten"] = asked = rewritten.format(question)
        for request in rows[0]["arguments"].values():
            request["arg_0"] = request["arg_0"].replace(question, asked)
    run = imports(samples(logs, "medqa"))
    assert answers(run).keys() == CHOSEN.keys() - {rows[0]["doc"]["id"]}
    assert "Left out 1 sample (0)" in run.output
