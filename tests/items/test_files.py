import csv
import io
import json
import zipfile
from datetime import date

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from medrel_checks.errors import UsageError
from medrel_checks.items import Question, SetSettings, read_table

Q1, O1 = "Which test for Ménière disease?", ("None", "NA", "Audiogram")
Q2, O2 = "Which code is it?", ("007", "1.10", "12")
EXPECTED = [(Q1, O1, 2), (Q2, O2, 0)]
HEAD = "question,A,B,C,answer\n"
BODY = f"{Q1},None,NA,Audiogram,C\n{Q2},007,1.10,12,A\n"
CLEAN = HEAD + BODY
QUICK = settings(
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def content(item_set):
    return [(item.question, item.options, item.answer) for item in item_set.items]


def rows(make):
    return [{"question": q, **make(options, key)} for q, options, key in EXPECTED]


def workbook(*sheets, edit=lambda sheet: None):
    book = openpyxl.Workbook()
    for number, text in enumerate(sheets):
        sheet = book.create_sheet(f"S{number}")
        for row in csv.reader(io.StringIO(text)):
            sheet.append(row)
        edit(sheet)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def zipped(part):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", part)
    return saved.getvalue()


SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "padded": CLEAN.replace(",", " , ").replace("None", '"None"'),
    "title and gaps": "Exam, spring\n\n" + CLEAN.replace("\n", "\r\n,,,,\r\n"),
    "fence": f"```csv\n{CLEAN}```\n",
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32")},
    "bars": CLEAN.replace(",", "|"),
    "title with a comma": "Exam, spring\n" + CLEAN.replace(",", ";"),
    "no header, semicolons": BODY.replace(",", ";"),
    "no header": BODY,
    "usual names": "STEM,Option 1,Option 2,Option 3,Correct Answer\n" + BODY,
    "row per option": "Question,Choice,Correct\n"
    + "".join(f"{q},{o},{int(i == k)}\n" for q, os, k in EXPECTED for i, o in enumerate(os)),
    "list in a cell": f"question,choices,key\n{Q1},['None' 'NA' 'Audiogram'],c\n"
    f"{Q2},\"['007', 1.10, 12]\",(a)\n",
    "from 0": rows(lambda o, k: {"options": o, "answer": k}),
    "from 1": rows(lambda o, k: {"options": o, "answer": k + 1}),
    "text key": rows(lambda o, k: {"options": o, "answer": o[k]}),
    "mapping": rows(
        lambda o, k: {"options": {"C": o[2], "A": o[0], "B": o[1]}, "answer": "ABC"[k]}
    ),
    "flags": rows(
        lambda o, k: {"options": [{"text": t, "correct": i == k} for i, t in enumerate(o)]}
    ),
    "wrapped": json.dumps({"v": 1, "data": rows(lambda o, k: {"options": o, "answer": k})}),
    "excel": workbook("Read me", "Exam\n\n" + CLEAN),
}


@pytest.mark.parametrize("name", SAME)
def test_each_way_of_saving_gives_the_same_items(load, name):
    assert content(load(SAME[name])) == EXPECTED


def test_parquet(load):
    table = pa.Table.from_pylist(rows(lambda o, k: {"choices": o, "answer": k}))
    pq.write_table(table, saved := io.BytesIO())
    assert content(load(saved.getvalue(), "parquet")) == EXPECTED


def test_excel_numbers_read_as_they_are_shown(load):
    def as_numbers(sheet):
        sheet["B3"], sheet["B3"].number_format = 7, "000"
        sheet["C3"], sheet["C3"].number_format = 1.1, "0.00"
        sheet["D3"] = 12

    assert content(load(workbook(CLEAN, edit=as_numbers), "xlsx")) == EXPECTED


@pytest.mark.parametrize("why", [{"tempting": "B", "why_wrong": "w"}, {"why_wrong": {"B": "w"}}])
def test_native_fields(load, why):
    extra = {"topic": "t", "explanation": "e", "nota_valid": True, "context": "c", "narrative": "n"}
    row = {"id": "x", "question": Q1, "options": O1, "answer": "C", **extra, **why}
    assert load([row]).items == (Question("x", Q1, O1, 2, tempting=1, why_wrong="w", **extra),)


def test_repairs_are_made_and_noted(load):
    stem = "Which one?\nAnswer Choices: (A) Left (B) Right"
    loaded = load([{"question": stem, "options": ["A. Left", 'B. Right\n"'], "answer": "B"}])
    assert content(loaded) == [("Which one?", ("Left", "Right"), 1)]
    assert "Cut the repeated options out of 1 question." in loaded.notes


@pytest.mark.parametrize(
    ("text", "setting", "answer"),
    [
        (HEAD + "Q?,x,y,z,1\n", {"key_base": 1}, 0),
        (HEAD + "Q?,3,1,2,1\nR?,2,3,1,3\n", {"key_kind": "text"}, 1),
        ("question,options,answer\nQ?,x;y,B\n", {"option_separator": ";"}, 1),
        ("ask,A,B,answer\nQ?,x,y,B\n", {"columns": {"question": "Ask"}}, 1),
        ("question,u,v,answer\nWhy?,up,down,down\n", {"columns": {"options": ["u", "v"]}}, 1),
        (CLEAN.encode() + "Più?,x,y,z,B\n".encode("cp1252"), {"encoding": "cp1252"}, 2),
        (workbook(HEAD + "Q?,x,y,z,B", CLEAN), {"sheet": "S1"}, 2),
    ],
    ids=range(7),
)
def test_an_ambiguity_names_the_setting_that_settles_it(load, text, setting, answer):
    with pytest.raises(UsageError, match=rf"(?s)sets\.mine.*{next(iter(setting))} = "):
        load(text)
    assert load(text, **setting).items[0].answer == answer


@pytest.mark.parametrize("delimiter", ",;\t")
def test_bars_between_options_are_not_the_delimiter(load, delimiter):
    lines = [["question", "options", "answer"]]
    lines += [[f"Dose {n}?", "1|2|3|4|5", "B"] for n in range(40)]
    loaded = load("".join(delimiter.join(line) + "\n" for line in lines))
    assert content(loaded) == [(f"Dose {n}?", tuple("12345"), 1) for n in range(40)]


def test_a_quote_in_an_unquoted_tsv_is_text(load):
    text = HEAD.replace(",", "\t") + '"Thunderclap" means?\tx\ty\tz\tB\n'
    assert content(load(text)) == [('"Thunderclap" means?', ("x", "y", "z"), 1)]


@pytest.mark.parametrize(
    ("question", "encoding"),
    [
        ("Which test for Ménière?", "cp1252"),
        ("Which test for Ménière?", "mac-roman"),
        ("Mam wysypkę", "cp1250"),
        ("Да", "koi8-r"),
        ("痛", "big5"),
        ("Какой орган?", "cp1251"),
        ("Który narząd wytwarza żółć?", "cp1250"),
        ("Který lék se podává při předávkování?", "cp1250"),
        ("Hangi ilaç ağrıyı keser?", "cp1254"),
        ("哪个器官?", "gbk"),
        ("どの臓器ですか?", "shift_jis"),
    ],
)
def test_a_code_page_is_refused_until_it_is_named(load, question, encoding):
    data = f"{HEAD}{question},x,y,z,B\n".encode(encoding)
    with pytest.raises(UsageError, match="encoding = "):
        load(data)
    assert load(data, encoding=encoding).items[0].question == question


def test_an_accent_far_into_a_file_is_read_or_refused_with_its_line(load):
    text = HEAD + f"{'word ' * 200}?,x,y,z,A\n" * 300 + BODY
    assert content(load(text))[-2:] == EXPECTED
    with pytest.raises(UsageError, match="line 302: not valid utf-8"):
        load(text.encode("cp1252"))


ROW = '{"id": "1", "question": "Q?", "options": ["x", "y"], "answer": "A"}\n'
REFUSED = {
    "line 4: the answer 'E'": CLEAN + "Q?,x,y,z,E\n",
    "line 4: 6 cells": CLEAN + "Q, or?,x,y,z,A\n",
    "line 4: option B is empty": CLEAN + "Q?,x,,z,A\n",
    "line 2: a quote is left open": HEAD + '"' + BODY,
    "line 3: a quote is left open": f'{HEAD[:-1]},topic\nP?,x,y,z,A,t\nQ?,x,y,z,A,"t\n{BODY}',
    "line 4: a quote is left open": CLEAN + '"A "big" one?",x,y,z,A\n',
    "line 4: not valid utf-8. Save": CLEAN.encode() + b"Q\xff?,x,y,z,A\n",
    "line 4: not valid utf-8": (CLEAN + "é").encode()[:-1],
    "line 1: not valid JSON": SAME["wrapped"][:-30],
    "line 2: not valid JSON": ROW + ROW[:-2] + "\n" + ROW,
    "line 2: the id '1' is already used": ROW + ROW.replace("Q?", "R?"),
    "name different options": "question,A,B,answer,answer_idx\nQ?,x,y,x,B\n",
    "line 3: an option holds the date": workbook(
        CLEAN, edit=lambda sheet: sheet.cell(3, 4, date(2024, 1, 2))
    ),
    "no saved result": workbook(CLEAN, edit=lambda sheet: sheet.cell(3, 4, "=1+1")),
    "nested too deeply": "[" * 100_000,
    "limit is 100,000": ROW.replace("Q?", "x" * 100_001),
    "file declares XML entities": '<!DOCTYPE t [<!ENTITY a "b">]><t>&a;</t>',
    "workbook declares XML entities": zipped('<!DOCTYPE t [<!ENTITY a "b">]>'),
    "unpacks to": zipped(" " * 2**24),
    "no questions": HEAD,
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(load, message):
    with pytest.raises(UsageError, match=message):
        load(REFUSED[message])


def test_a_role_that_does_not_exist_is_refused():
    with pytest.raises(ValueError, match="'stem' is no role; the roles are id, question, options"):
        SetSettings(columns={"stem": "Text"})


def test_read_table_keeps_lines_and_text(tmp_path):
    path = tmp_path / "answers.csv"
    path.write_text("Results\n\nRespondent;Item;Answer\nann;007;NA\n", "utf-16")
    [row] = read_table(path)
    assert (row.line, row.cells) == (4, {"respondent": "ann", "item": "007", "answer": "NA"})


WORDS = st.text('ab0é,;|"\n\t ', max_size=8).map(lambda text: f"x{text}y")


@QUICK
@given(st.lists(st.tuples(WORDS, st.tuples(WORDS, WORDS, WORDS), st.integers(0, 2)), min_size=1))
def test_csv_and_printed_json_load_back(load, items):
    text = io.StringIO()
    csv.writer(text).writerows([q, *options, "ABC"[key]] for q, options, key in items)
    assert content(load(HEAD + text.getvalue())) == items
    printed = [
        {"id": str(n), "question": q, "options": options, "answer": key}
        for n, (q, options, key) in enumerate(items)
    ]
    assert content(load(printed)) == items


@QUICK
@given(st.sampled_from([CLEAN, ROW, SAME["wrapped"]]), st.integers(0, 150), st.binary(max_size=3))
def test_damage_never_crashes(load, text, at, noise):
    try:
        items = load(text.encode()[:at] + noise + text.encode()[at + 2 :]).items
    except UsageError:
        return
    assert all(0 <= item.answer < len(item.options) for item in items)


def test_only_a_large_file_shows_progress_and_only_on_standard_error(load, monkeypatch, capsys):
    load(CLEAN)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr("medrel_checks.items.progress.EVERY", 2)
    load(CLEAN)
    shown = capsys.readouterr()
    assert shown.out == ""
    assert "medrel: reading rows, 2\n" in shown.err
    assert "medrel: loading questions, 2 of 2\n" in shown.err
