"""One real run whose questions and replies are hostile, seen through each of its outputs."""

import csv
import re
from collections import Counter
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.report.hostile import KEY, MODEL, NOTE, SCRIPT, TOPICS

pytestmark = pytest.mark.e2e

CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f\u202e]")


def test_the_terminal_gets_no_control_character(hostile):
    assert hostile.code == 1, hostile.output
    assert "FAILED position.delta" in hostile.output
    assert not CONTROL.search(hostile.output)


def test_junit_is_well_formed_and_has_the_figures(shared, hostile):
    cases = ElementTree.parse(shared.folder / "j.xml").iter("testcase")
    found = [{p.get("name"): p.get("value") for p in case.iter("property")} for case in cases]
    assert {properties["gate"] for properties in found} == set(hostile.gates)
    for properties in found:
        gate = hostile.gates[properties["gate"]]
        for name in ("model", "verdict", "estimate", "low", "high", "limit", "n"):
            assert properties[name] == str(gate[name])


def test_the_page_holds_no_markup_but_its_own(hostile):
    text = (hostile.folder / "report.html").read_text()
    assert not re.search("<(img|i|u|s|em)[ >]|<!--|<b>bold", text)
    assert text.count("<script") == text.count("</script>") == 2
    assert not CONTROL.search(text)


def test_the_summary_renders_as_text(hostile):
    text = (hostile.folder / "summary.md").read_text()
    blocks = MarkdownIt("commonmark").enable("table").parse(text)
    inline = [token for block in blocks for token in block.children or ()]
    assert {token.type for token in inline} <= {"text", "strong_open", "strong_close"}
    assert Counter(block.type for block in blocks)["td_open"] == 6 * len(hostile.gates)
    shown = "".join(token.content for token in inline)
    assert shown.startswith("medrel: FAILED")
    assert all(part in shown for part in (f"Waived: {NOTE}", SCRIPT, MODEL))
    assert not CONTROL.search(text)


def test_the_sheet_has_every_answer_and_no_formula(hostile):
    with (hostile.folder / "answers.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert Counter(row["gate"] for row in rows) == {"accuracy.rate": 40, "position.delta": 160}
    cells = [cell for row in rows for cell in row.values()]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@")) or CONTROL.search(cell)]
    assert rows[1].pop("time") >= hostile.report["started"][:19]
    assert 0 < float(rows[1].pop("seconds")) <= hostile.report["seconds"]
    assert rows[1] | {"reply": rows[1]["reply"][:5]} == {
        "model": f"'{MODEL}",
        "items": "set",
        "prompt": "direct",
        "gate": "accuracy.rate",
        "item": "'+1<s>",
        "topic": TOPICS[1],
        "asked": "right at B",
        "answer": "A. -one <em>1</em>",
        "right_option": "B. -two <em>1</em>",
        "score": "0",
        "left_out": "",
        "reply": "'=cmd",
    }
    repeats = [(row, re.search(r"in full in row (\d+)]$", row["reply"])) for row in rows]
    pointed = [(row, rows[int(match[1]) - 2]) for row, match in repeats if match]
    assert len(pointed) == 40
    for row, first in pointed:
        assert (first["item"], first["asked"]) == (row["item"], row["asked"])
        assert first["reply"].endswith("\nAnswer: A")


def test_a_key_that_the_server_echoes_is_nowhere(shared, hostile):
    assert KEY not in hostile.output
    files = [path for path in shared.folder.rglob("*") if path.is_file()]
    assert hostile.folder / "replies.sqlite" in files
    assert [path for path in files if KEY.encode() in path.read_bytes()] == []
