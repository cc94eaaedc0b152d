"""Reports of runs that are out of the ordinary, and the escaping on its own."""

import csv
import json
import re
from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from medrel_checks.drift.baseline import Baseline
from medrel_checks.drift.diff import diff
from medrel_checks.gates.result import Unmeasured
from medrel_checks.items import load_items
from medrel_checks.report import evidence
from medrel_checks.report.diff_view import DiffView, write_diff_page
from medrel_checks.report.drawing import gate_axis
from medrel_checks.report.files import add_to_step_summary, write_files
from medrel_checks.report.markdown import escape_markdown
from medrel_checks.report.sheet import cell
from medrel_checks.run.archive import Archive, RunRecord, read_archive, write_archive
from medrel_checks.run.imported import as_runs
from medrel_checks.run.settings import Settings
from medrel_checks.stats import Interval, Limit
from medrel_checks.text import printable
from tests.standins import Sound

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
texts = st.text("\\`*_[]()<>|&~$#@!:/.;-+=1aw \t\n\r\x00\x1b\ud800", max_size=20)


@pytest.fixture
def imported(tmp_path):
    """A respondent who answers A to 40 items."""
    item_set = load_items("starter")
    path = tmp_path / "in.csv"
    rows = "".join(f"ann,{item.id},A\n" for item in item_set.items[:40])
    path.write_text(f"respondent,item,answer\n{rows}")
    [run] = as_runs(path, item_set, Settings(root=tmp_path))
    write_archive(tmp_path, [run.snapshot], {item_set.name: item_set.items})
    return run


def embedded(path):
    return json.loads(re.search('application/json">(.*?)</script>', path.read_text())[1])


def test_a_run_that_decided_nothing_gives_its_cause(tmp_path):
    where = {"model": "m", "items": "starter", "prompt": "direct"}
    unmeasured = (
        Unmeasured(parent="accuracy.rate", **where, reason="No credit left.", status="stopped"),
        Unmeasured(parent="nota.detected", **where, reason="no item suits it", status="skipped"),
    )
    report = RunRecord(
        run="r", exit_code=2, stopped="No credit left.", started="", gates=(), unmeasured=unmeasured
    )
    write_files(report, Archive("r", (), tmp_path))
    for name in ("report.html", "summary.md"):
        text = (tmp_path / name).read_text()
        for part in ("COULD NOT MEASURE", "No credit left.", "not measured", "no item suits it"):
            assert part in text
    assert len((tmp_path / "answers.csv").read_text().splitlines()) == 1


def test_an_import_has_answers_without_replies(tmp_path, imported, starter):
    write_files(imported.report, read_archive(tmp_path))
    with (tmp_path / "answers.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["answer"], row["score"], row["reply"]) for row in csv.DictReader(file)]
    assert rows == [(f"A. {i.options[0]}", str(int(i.answer == 0)), "") for i in starter[:40]]
    page = embedded(tmp_path / "report.html")
    listed = [page["texts"][row[0]] for row in page["lists"][0]["rows"]]
    assert listed == [item.id for item in starter[:40] if item.answer]


@pytest.mark.parametrize(("cap", "size", "kept"), [("MOST_ITEMS", 5, 5), ("MOST_CHARACTERS", 9, 1)])
def test_a_capped_list_names_every_item_and_says_what_it_leaves_out(
    tmp_path, imported, monkeypatch, cap, size, kept
):
    monkeypatch.setattr(evidence, cap, size)
    write_files(imported.report, read_archive(tmp_path))
    failing = len(imported.report.gates[0].failing)
    assert len(embedded(tmp_path / "report.html")["lists"][0]["rows"]) == failing
    rows = embedded(tmp_path / "report.html")["lists"][0]["rows"]
    assert sum(bool(row[4]) for row in rows) == kept
    assert f"the first {kept} of {failing} items" in (tmp_path / "report.html").read_text()


def test_replies_beyond_the_room_for_markdown_are_whole(project, starter, monkeypatch):
    class Explains(Sound):
        def reply(self, asked):
            return f"**Item {asked.item.id}** <b>\nAnswer: {asked.wrong}"

    monkeypatch.setattr(evidence, "MOST_FORMATTED", 1)
    run = project.measure(Explains(starter), "accuracy", items="starter", max_items=20)
    page = embedded(run.folder / "report.html")
    rows = page["lists"][0]["rows"]
    (_, first), *rest = ((page["texts"][row[0]], page["texts"][row[4][0][2]]) for row in rows)
    assert first.startswith("<p><strong>Item")
    assert len(rest) == 19
    for item, reply in rest:
        assert re.fullmatch(rf"<pre>\*\*Item {item}\*\* &lt;b&gt;\nAnswer: \w</pre>", reply)


def test_a_diff_of_baselines_lists_letters(tmp_path, imported):
    old = imported.snapshot
    right = tuple(replace(o, answers=(o.key,), score=(1,)) for o in old.outcomes)
    sides = [old], [replace(old, outcomes=right)]
    found = diff(Baseline("b", (old,)), sides[1], limits={}, waivers={}, strict=False)
    view = DiffView(found, *(Archive("b", side, None) for side in sides))
    write_diff_page(tmp_path / "d.html", view)
    page = (tmp_path / "d.html").read_text()
    assert re.findall("<h2>(Newly .*)</h2>", page) == ["Newly right"]
    assert re.findall(r"Before:</b> option (\w).*Now:</b> option (\w)", page) == [
        ("A", "ABCD"[move.outcomes[1].key]) for move in found.gained
    ]


def test_a_diff_with_nothing_in_common_says_how_to_get_more(tmp_path):
    side = Archive("b", [], None)
    found = diff(side.as_baseline("b"), [], limits={}, waivers={}, strict=False)
    write_diff_page(tmp_path / "d.html", DiffView(found, side, side))
    assert re.search("COULD NOT COMPARE.*--full", (tmp_path / "d.html").read_text(), re.S)


def test_the_step_summary_is_added_to(tmp_path, monkeypatch):
    (tmp_path / "summary.md").write_text("ours\n")
    (tmp_path / "steps").write_text("theirs")
    for target in ("", tmp_path / "missing" / "steps", tmp_path / "steps"):
        monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(target))
        add_to_step_summary(tmp_path)
    assert (tmp_path / "steps").read_text() == "theirs\nours\n"


@pytest.mark.parametrize("good", ["high", "low"])
@pytest.mark.parametrize("marks", [(0, 0, 0), (-0.31, 0.02, 0.03), (0.9, 1, 1), (None, None, 0.1)])
def test_every_mark_is_on_its_axis(imported, good, marks):
    low, high, limit = marks
    interval = None if low is None else Interval(low, low, high, 20)
    axis = gate_axis(replace(imported.report.gates[0], interval=interval, limit=Limit(limit, good)))
    assert all(0 <= axis.at(mark) <= 100 for mark in marks if mark is not None)


@seeded
@given(texts.filter(str.strip))
@example("42.")
@example("1) a")
def test_markdown_shows_any_text_as_it_is(text):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    opening, inline, _ = parser.parse(escape_markdown(text))
    assert opening.type == "paragraph_open"
    [token] = inline.children
    assert token.type == "text"
    assert token.content.replace("\u2060", "") == " ".join(printable(text).split())


@seeded
@given(texts)
def test_no_cell_is_a_formula(text):
    assert not cell(text).lstrip().startswith(tuple("=+-@"))
    assert cell(text).removeprefix("'") == printable(text)
