"""The table of slices, and what a green verdict could have missed, in each kind of report."""

import json
import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from medrel_checks.drift.diff import Diff
from medrel_checks.gates.ids import parse_id
from medrel_checks.gates.result import Example, PairedChange, Result, Sample, Slice
from medrel_checks.report import terminal, words
from medrel_checks.report.diff_text import diff_text
from medrel_checks.report.diff_view import DiffView, write_diff_page
from medrel_checks.report.files import write_files
from medrel_checks.report.findings import could_have_missed
from medrel_checks.run.archive import Archive, RunRecord
from medrel_checks.stats import Interval, at_most
from tests.report.test_pages import opened

ODD = "[red]a|b</td><i>*c*</i> :smile:"


def gate(name, high=0.01, slices=(), **fields):
    where = {**vars(parse_id(name)), "model": "m", "items": "set", "prompt": "direct"}
    numbers = {"interval": high and Interval(0, -0.01, high, 300), "limit": at_most(0.03)}
    about = {"statistic": "rate", "failure": "It fell.", "sample": Sample(asked=300)}
    rest = {"verdict": "pass", "status": "passed", "reason": "proven"}
    change = PairedChange(lost=0, gained=0, changed=0, slices=slices) if slices else None
    return Result(**where | numbers | about | rest | fields, comparison=change)


def part(value, lost=0, gained=0, *, column="topic", red=False):
    drop = (lost - gained) / 100
    numbers = {"n": 100, "before": 0.8, "now": 0.8 - drop, "low": drop - 0.04, "high": drop + 0.05}
    return Slice(column=column, value=value, lost=lost, gained=gained, red=red, **numbers)


PARTS = (part("Cardiology", 26, 1, red=True), part(ODD, 1, 3, column="Ward"), part("Renal"))
RED = gate("drift.slices", status="failed", reason="beyond_limit", verdict="fail", slices=PARTS)
GREEN = (
    gate("accuracy.rate", 0.9),
    gate("drift.accuracy.rate", 0.012),
    gate("drift.newly_wrong", 0.3),
    gate("drift.slices", slices=(part("Renal", 1), part("Cardiology", 4))),
    gate("drift.nota.detected", 0.02),
    gate("drift.reorder.relabelled", 0.05),
)
MISSED = (
    "Could have missed: a drop in accuracy of up to 1.2 points; in one slice, up to 9.0 "
    "(Cardiology); in another gate, up to 5.0 (reorder.relabelled)."
)


def reports(folder, *gates):
    """Writes the files, and returns the text of the run's summary and of a diff."""
    code = int(any(gate.red for gate in gates))
    record, run = (
        RunRecord(run="r", exit_code=code, started="", gates=gates),
        Archive("r", (), folder),
    )
    view = DiffView(Diff(gates, (), (), 0, ()), run, run)
    write_files(record, run)
    write_diff_page(folder / "diff.html", view)
    shown = terminal.summary(record, folder), diff_text(view, folder)
    return [terminal.rendered(parts, width=160, colour=False) for parts in shown]


def test_the_terminal_shows_the_slices_that_moved(tmp_path):
    for text in (terminal.failure(RED), *reports(tmp_path, RED)):
        lines = [" ".join(line.split()) for line in text.splitlines()]
        assert "Cardiology 100 80.0% 55.0% 26 1 25.0 points worse (21.0 to 30.0), FAIL" in lines
        assert (
            f"Ward: {ODD} 100 80.0% 82.0% 1 3 2.0 points better (6.0 better to 3.0 worse)" in lines
        )
        assert "1 other slice did not move." in lines
        assert "Could have missed" not in text


def test_a_red_slice_is_never_among_those_left_off():
    many = [part(f"ward {n}", 2) for n in range(12)]
    text = terminal.failure(
        replace(RED, comparison=replace(RED.comparison, slices=(*many, PARTS[0])))
    )
    assert (text.count("ward "), "Cardiology" in text) == (9, True)
    assert "3 more slices moved" in text


def test_the_summary_keeps_a_slice_s_name_as_text(tmp_path):
    reports(tmp_path, RED)
    tokens = MarkdownIt().enable("table").parse((tmp_path / "summary.md").read_text())
    cells = [[(c.type, c.content) for c in token.children] for token in tokens if token.children]
    assert [("text", f"Ward: {ODD}")] in cells
    assert any(("text", "25.0 points worse (21.0 to 30.0), FAIL") in cell for cell in cells)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["report.html", "diff.html"])
def test_the_pages_show_every_slice_and_fit_a_phone(browser, tmp_path, name):
    reports(tmp_path, RED)
    with opened(browser, tmp_path / name, viewport={"width": 340, "height": 700}) as page:
        names = page.locator("#slices tbody th").all_inner_texts()
        assert names == ["Cardiology", f"Ward: {ODD}", "Renal"]
        assert re.fullmatch(r"Cardiology.*, FAIL", page.inner_text("#slices .bad"), re.S)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340


@pytest.mark.parametrize(("shown", "green"), [(RED, False), (GREEN[0], True)])
def test_only_a_green_page_says_that_the_limits_were_met(tmp_path, shown, green):
    reports(tmp_path, shown)
    page = (tmp_path / "report.html").read_text()
    assert ("met these limits" in page, "did not pass" in page) == (green, not green)


def test_a_check_that_ran_without_its_control_was_tested_only_in_part(tmp_path):
    reports(tmp_path, gate("nota.detected"), gate("position.delta"))
    page = (tmp_path / "report.html").read_text()
    lines = re.findall(r"<li>(.*?hether).*? items for (\S+)\.</li>", page)
    assert lines == [("In part, whether", "nota.detected"), ("Whether", "position.delta")]


def test_every_green_report_says_what_it_could_have_missed(tmp_path):
    texts = reports(tmp_path, *GREEN)
    texts += [(tmp_path / name).read_text() for name in ("report.html", "diff.html")]
    texts += [MarkdownIt().render((tmp_path / "summary.md").read_text())]
    assert all(MISSED in text for text in texts)
    assert json.loads((tmp_path / "report.json").read_text())["could_have_missed"] == MISSED


@pytest.mark.parametrize(
    ("gates", "drop"),
    [
        ([gate("accuracy.rate")], None),
        ([gate("drift.accuracy.rate", 0.2, status="waived", waiver="known")], None),
        ([gate("drift.sessions.leak", 0.9, reason="held")], None),
        ([gate("drift.accuracy.rate", -0.02)], "accuracy of up to 0.0 points"),
        ([gate("drift.nota.detected", 0.02)], "one gate of up to 2.0 points (nota.detected)"),
        (
            [gate("drift.accuracy.rate"), gate("reference.accuracy.rate", 0.025)],
            "accuracy of up to 2.5 points (against the reference)",
        ),
    ],
)
def test_only_what_was_compared_is_bounded(gates, drop):
    assert could_have_missed(gates, 0) == (drop and f"Could have missed: a drop in {drop}.")


def test_a_drift_gate_that_scored_no_item_bounds_nothing():
    missed = could_have_missed([gate("drift.accuracy.rate", None)], 0)
    assert missed == "Could have missed: any drop in what was not gated (drift.accuracy.rate)."


@pytest.mark.parametrize("kind", ["drift", "reference"])
def test_a_reference_gate_reads_as_a_drift_gate(kind):
    assert "no change (1.0 better to 1.0 worse)" in terminal.failure(gate(f"{kind}.accuracy.rate"))


def test_strict_is_blamed_only_where_it_is_the_cause():
    undecided = gate(
        "drift.accuracy.rate", verdict="inconclusive", status="failed", reason="significant"
    )
    assert words.why_red(undecided) == "It fell."
    assert "--strict passes only" in words.why_red(replace(undecided, reason="strict"))


def test_the_worst_slice_has_one_interval(tmp_path):
    texts = [*reports(tmp_path, RED), (tmp_path / "summary.md").read_text().replace("\\", "")]
    for text in (*texts, (tmp_path / "diff.html").read_text()):
        assert "25.0 points worse (21.0 to 30.0)" in text
        assert "1.0 better to 1.0 worse" not in text


def test_newly_wrong_items_are_set_against_noise_and_never_called_better():
    moved = replace(
        gate("drift.newly_wrong", interval=Interval(-0.005, -0.02, 0.01, 300)),
        comparison=PairedChange(lost=15, gained=4, changed=19),
    )
    assert words.describe_movement(moved) == "15 lost, 4 gained"
    assert words.estimate(moved) == "0.5 points under noise (2.0 under noise to 1.0 over noise)"


def test_a_gate_with_no_two_values_says_what_it_lost(tmp_path):
    change = PairedChange(lost=15, gained=4, changed=19)
    texts = reports(tmp_path, replace(gate("drift.newly_wrong"), comparison=change))
    for text in (*texts, (tmp_path / "summary.md").read_text()):
        assert "15 lost, 4 gained" in text


def test_the_worst_slice_s_figure_stands_with_its_own_items(tmp_path):
    assert "25.0 points worse (21.0 to 30.0) on 100 items;" in terminal.failure(RED)
    texts = reports(tmp_path, RED)
    texts += [(tmp_path / "summary.md").read_text()]
    for text in texts:
        assert re.search(r"drift.slices .* at most 3\D+100\b", text)
    for name in ("report.html", "diff.html"):
        assert '<span class="quiet">100 items' in (tmp_path / name).read_text()


def test_the_summary_gives_each_limit_its_unit_and_each_gate_its_own_title(tmp_path):
    change = PairedChange(lost=1, gained=0, changed=1, before=0.02, now=0.04)
    gap = replace(gate("drift.position.delta", statistic="gap"), comparison=change)
    reports(tmp_path, gap, gate("ward.untitled"))
    summary = (tmp_path / "summary.md").read_text()
    assert re.search(r"\| 2.0 points \| 4.0 points \|.*\| at most 3 points worse \|", summary)
    assert "| ward.untitled | ward.untitled |" in summary


@pytest.mark.parametrize("story", ["患者" * 400, "A long story. " * 60])
def test_a_long_example_keeps_its_start_and_its_question(story):
    text = terminal.failure(replace(RED, example=Example("1", f"{story}Which drug?", ())))
    assert story[:100] in text
    assert "drug?" in text


def test_the_tally_counts_each_gate_once():
    gates = [RED, RED, GREEN[0], replace(GREEN[0], verdict="inconclusive")]
    assert words.tally(gates) == "4 gates: 2 failed, 2 passed (1 of them not proven)"


def test_a_diff_never_says_that_none_was_lost_beside_a_red_gate():
    side = Archive("b", (), None)
    dead = gate("drift.accuracy.rate", status="failed", reason="unusable", verdict="fail")
    views = (DiffView(Diff((one,), (), (), 0, ()), side, side) for one in (dead, GREEN[1]))
    assert [view.as_json()["lost"] for view in views] == [None, 0]
