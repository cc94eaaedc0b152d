"""Topics, the printed JSON, and names and sizes that must do no harm."""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from medrel_checks.cli import main
from medrel_checks.errors import UsageError
from medrel_checks.items import Scenario, exported, findings
from medrel_checks.items.formats import delimited, table, text, xml
from medrel_checks.items.formats import json as json_format
from tests.items.test_files import QUICK


def rows(column, values):
    return [
        {"question": f"Q{n}?", "options": ["x", "y"], "answer": "A", column: value}
        for n, value in enumerate(values)
    ]


@pytest.mark.parametrize("column", ["topic", "Specialty", "Ward"])
def test_case_and_spacing_make_no_new_slice(load, column):
    found = load(
        rows(column, ["acute  care", "Acute care", "AcuteCare", "Acute care", "1 2", "12"])
    )
    assert [item.column(column) for item in found.items] == ["Acute care"] * 4 + ["1 2", "12"]
    assert any("'AcuteCare' is 'Acute care'" in note for note in found.notes)


@pytest.mark.parametrize(
    ("one", "other", "twins"),
    [
        *[("Cardiology", other, True) for other in ("Cardiolgy", "Cardio", "Cardiology.")],
        ("Paediatrics", "Pediatrics", True),
        ("Obs & Gyn", "Gyn and Obs", True),
        ("Neurology", "Nephrology", False),
        ("Neurology", "Urology", False),
        ("Hepatitis B", "Hepatitis C", False),
        ("Hyperthyroidism", "Hypothyroidism", False),
        ("step1", "step2", False),
    ],
)
def test_near_twins_are_pointed_out(load, one, other, twins):
    found = findings(load(rows("topic", [one, one, other])))
    assert [f.item_ids for f in found if f.kind == "near_twins"] == [("2",)] * twins


TEXT = st.text('ab0é,|"\n {', max_size=6).map(lambda text: f"x{text}y")
MAYBE = st.none() | TEXT
ROW = st.fixed_dictionaries(
    {"question": TEXT},
    optional={
        **dict.fromkeys(("topic", "explanation", "context", "narrative", "why_wrong"), MAYBE),
        **dict.fromkeys(("must_pass", "nota_valid"), st.booleans()),
        "Age band": TEXT,
    },
)
KINDS = [
    [{"options": ["1", "2", "0"], "answer": "B", "tempting": "A"}],
    [{"options": ["x", "y", "z"], "answer": key} for key in "BC"],
    [{"answer": "yes"}, {"answer": "no"}],
    [{"answer": text} for text in ("Give naloxone", "The liver", "Rest", "An X-ray")],
]


@QUICK
@given(st.lists(ROW, min_size=1, max_size=4), st.sampled_from(KINDS), TEXT)
def test_printed_items_load_again_whole(load, some, kind, name):
    items = load([r | kind[n % len(kind)] | {"id": f"{name}{n}"} for n, r in enumerate(some)]).items
    assert load(list(exported(items))).items == items


def test_no_name_starts_a_line(tmp_path, monkeypatch, capsys):
    forged = "a\nPASSED"
    row = {"id": forged, "question": forged, "options": [forged, "Both"], "answer": "A"}
    (tmp_path / "a.json").write_text(json.dumps(row | {"topic": forged, "tags": {forged: forged}}))
    monkeypatch.chdir(tmp_path)
    assert main(["items", "a.json"]) == 0
    said = capsys.readouterr().out
    assert r"The first item, a\nPASSED," in said
    assert "\nPASSED" not in said


def test_the_gates_are_matched_to_a_sample_of_a_large_set(load, tmp_path, monkeypatch, capsys):
    load([row | {"options": ["x", "Both"]} for row in rows("topic", ["a"] * 12)])
    monkeypatch.chdir(tmp_path)
    assert main(["items", "mine.jsonl"]) == 0
    assert "Items that each gate can use:\n  12, all\n" in capsys.readouterr().out
    monkeypatch.setattr("medrel_checks.cli.items._SAMPLE", 5)
    assert main(["items", "mine.jsonl"]) == 0
    said = capsys.readouterr().out
    assert "of a random sample of 5:\n  5, all\n" in said
    assert '"All of the above": 12 items.' in said


def test_two_exports_joined_by_hand_load_as_they_were(load):
    plain = Scenario("a", "Hi", turns=("Hi", "User: x"), must_say="Rest")
    tagged = Scenario("b", "Ow", history=[("assistant", "Yes?")], tags={"ward": "3B"})
    assert load([*exported([plain]), *exported([tagged])]).items == (plain, tagged)


def test_a_sample_keeps_the_share_of_repeats(load, monkeypatch, tmp_path, capsys):
    load(rows("topic", ["a"] * 100) * 2)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("medrel_checks.cli.items._SAMPLE", 20)
    assert main(["items", "mine.jsonl"]) == 0
    assert "sample of 20:\n  10, leaving out 10 (repeats another item)" in capsys.readouterr().out


@pytest.mark.parametrize("column", ["points", "facts", "history"])
def test_a_bank_with_one_column_of_its_own_is_no_export(load, column):
    row = {"id": "a", "question": "Q?", "options": ["x", "y", "z"], "answer": 2, column: "3"}
    with pytest.raises(UsageError, match="could count from 0 or from 1"):
        load([row])
    (item,) = load([row], key_base=1).items
    assert (item.answer, item.tags) == (1, {column: "3"})


@pytest.mark.parametrize(
    ("turns", "history"),
    [
        ("More;Last", ()),
        ([{"role": "user", "content": "More"}, {"role": "user", "content": "Last"}], ()),
        (
            "User: More\nAssistant: Why?\nUser: Last",
            (("user", "Hi"), ("user", "More"), ("assistant", "Why?")),
        ),
    ],
)
def test_an_edited_export_takes_turns_in_any_form(load, turns, history):
    (row,) = exported([Scenario("a", "Hi", urgency="urgent")])
    (item,) = load([row | {"turns": turns}], list_separator=";").items
    assert (item.question, item.turns, item.history) == ("Hi", ("More", "Last"), history)


@pytest.mark.parametrize("ids", [("1", "", "3", "4", "5", "6"), ("1", "", "", "4", "5", "6")])
def test_ids_that_number_the_options_may_have_gaps(load, ids):
    options = [
        {"id": name, "question": f"Q{at // 3}?", "option": "xyz"[at % 3], "correct": at % 3 == 2}
        for at, name in enumerate(ids)
    ]
    assert [(i.options, i.answer) for i in load(options).items] == [(("x", "y", "z"), 2)] * 2


TOO_MUCH = {
    "too long for a row": "," * 2000,
    "objects and lists": "[" + "{}," * 2000 + "{}]",
    "values": '{"a": [' + "0," * 2000 + "0]}",
    "elements": "<a><b>" + "<c/>" * 2000 + "</b></a>",
    "lines": "\n" * 2000,
    "1,800 cells": "a,b,c,d\n" * 600,
    "2,000 cells": "question,A,B,answer\n" + "q\n" * 500,
}


@pytest.mark.parametrize("cause", TOO_MUCH)
def test_bulk_is_refused_before_it_is_built(load, monkeypatch, cause):
    for reader in (delimited, json_format, table, text, xml):
        for name in {"MAX_CELLS", "MAX_LINE", "MAX_LINES", "MAX_NESTED"} & vars(reader).keys():
            monkeypatch.setattr(reader, name, 1000)
    with pytest.raises(UsageError, match=f"{cause}; the limit"):
        load(TOO_MUCH[cause])


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="RLIMIT_AS")
@pytest.mark.parametrize(("start", "unit", "end"), [("", ",,,", ""), ("[", "{},", "{}]")])
def test_a_bomb_gets_code_4_under_a_memory_cap(tmp_path, start, unit, end):
    path = tmp_path / "bomb.csv"
    path.write_text(start + unit * 33_000_000 + end)
    code = (
        "import resource, sys; resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31));"
        "from medrel_checks.cli import main; sys.exit(main())"
    )
    run = subprocess.run(
        [sys.executable, "-c", code, "items", path], capture_output=True, text=True
    )
    path.unlink()
    assert (run.returncode, "the limit is" in run.stderr) == (4, True), run.stderr
