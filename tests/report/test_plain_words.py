"""A red night, as someone who has read no docs finds it."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from medrel_checks.items import load_items
from medrel_checks.registry import known_gates
from medrel_checks.report import words
from tests.report.test_pages import opened
from tests.runs import Project
from tests.standins import NeverPicksNone, Sound

pytestmark = pytest.mark.slow

ITEMS = load_items("starter").items
GATES = "accuracy or nota"
SIGNED = re.compile(r"(?<![\w-])[-+−]\d+\.\d")


class ForgetsCardiology(NeverPicksNone):
    def knows(self, item):
        return item.topic != "cardiology" and super().knows(item)


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("plain"))


@pytest.fixture(scope="module")
def accepted(team):
    model = Sound(ITEMS, noise=0)
    return team.measure(model, GATES, baseline="prod", snapshot_update=True, served_model="m-03")


@pytest.fixture(scope="module")
def night(team, accepted):
    model = ForgetsCardiology(ITEMS, noise=0)
    return team.measure(model, GATES, baseline="prod", served_model="m-04")


@pytest.fixture(scope="module")
def diff(team, accepted, night):
    return team.medrel("diff", accepted.folder, night.folder, "--html", "diff.html")


def story():
    """Worked out from the stand-ins, not from a report."""
    known = [item for item in ITEMS if Sound(ITEMS).knows(item)]
    hearts = sum(item.topic == "cardiology" for item in ITEMS)
    lost = sum(item.topic == "cardiology" for item in known)
    before, now = len(known) / len(ITEMS), (len(known) - lost) / len(ITEMS)
    return [
        "Hold the release.",
        f"less often: {before:.1%} before, {now:.1%} now.",
        f"{100 * (before - now):.1f} points worse",
        f"Worst in cardiology: {lost / hearts:.1%} before, 0.0% now, on {hearts} items.",
        "It notices a missing right answer less often",
        "Have a clinician read the failing answers.",
    ]


def test_the_terminal_and_the_summary_tell_what_where_and_what_next(night, diff):
    summary = (night.folder / "summary.md").read_text().replace("\\", "")
    for text in (night.output, diff.output, summary):
        assert [said for said in story() if said not in text] == []
        assert "the server answered as m-03 before, and as m-04 now" in text
        assert not SIGNED.search(text)


@pytest.mark.parametrize(("width", "height"), [(1280, 720), (390, 844)])
def test_so_does_the_first_screen_of_each_page(browser, team, night, diff, width, height):
    for path in (night.folder / "report.html", team.folder / "diff.html"):
        with opened(browser, path, viewport={"width": width, "height": height}) as page:
            for said in story():
                box = page.locator("header").get_by_text(said).bounding_box()
                assert box["y"] + box["height"] <= height, said
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert not SIGNED.search(
                " ".join(page.locator("header, #gates, #slices").all_inner_texts())
            )


def test_a_gate_s_drift_follows_it_under_its_property(browser, night):
    with opened(browser, night.folder / "report.html") as page:
        shown = re.findall(r"(?:drift\.)?nota\.\w+", page.inner_text("#gates"))
    assert list(dict.fromkeys(shown)) == [
        "nota.detected",
        "drift.nota.detected",
        "nota.false_alarm",
        "drift.nota.false_alarm",
    ]


def test_a_lost_item_shows_both_answers_by_their_text(night, diff):
    lost = next(i for i in ITEMS if i.id == night.gates["drift.accuracy.rate"]["example"]["item"])
    assert f"before, in the baseline: {lost.options[lost.answer]} (right)" in night.output
    assert f"now: {lost.options[lost.wrong[0]]} (wrong)" in night.output
    assert re.search(r"now: .+ \(wrong\).*\n +before: .+ \(right\)", diff.output)


def test_a_printed_page_is_a_dated_record(browser, night):
    with opened(browser, night.folder / "report.html", color_scheme="dark") as page:
        page.emulate_media(media="print")
        text = page.inner_text("body")
        assert page.locator("select:visible, input:visible, button:visible").count() == 0
        ink = page.evaluate("getComputedStyle(document.body).color")
    assert all(int(part) < 100 for part in re.findall(r"\d+", ink))
    assert night.report["judged_by_hash"] in text
    assert night.report["started"] in text
    assert f"usage {night.report['calls']} calls" in text


def test_no_specialty_is_blamed_for_an_even_fall(team, accepted):
    run = team.measure(Sound(ITEMS, accuracy=0.78, noise=0), "accuracy", baseline="prod")
    assert "drift.accuracy.rate" in run.red
    assert "No topic stands out beyond chance." in run.output
    assert "Worst in" not in run.output
    assert "more than chance" not in run.output


def test_a_red_figure_within_its_limit_is_explained(project):
    project.measure(Sound(ITEMS, noise=0), "accuracy", baseline="prod", snapshot_update=True)
    run = project.measure(Sound(ITEMS, accuracy=0.871, noise=0), "accuracy", baseline="prod")
    gate = run.gates["drift.accuracy.rate"]
    assert (run.red, gate["estimate"] < gate["limit"]) == ({"drift.accuracy.rate"}, True)
    assert project.medrel("history").code == 0
    pages = [run.folder / "report.html", run.folder.parent / "history.html"]
    for text in (run.output, *(page.read_text() for page in pages)):
        assert "It fails because the change is more than chance" in text


def test_a_green_night_holds_no_release(team, accepted):
    run = team.measure(Sound(ITEMS, noise=0), "accuracy", baseline="prod", served_model="m-03")
    assert (run.code, "Hold the release" in run.output) == (0, False)
    assert run.report["changes"] == {
        "baseline": {
            "model": "the same name, m",
            "prompt": "the same",
            "items": f"the same {len(ITEMS)}",
        }
    }


def test_one_cause_of_many_red_gates_is_told_once(team):
    run = team.measure(Sound(ITEMS), GATES, max_items=5)
    verdict = run.output.partition("Hold the release.")[2].splitlines()
    assert [line for line in verdict if line.startswith("  - ")] == [
        "  - Too few items could be scored in 3 gates: "
        "accuracy.rate, nota.detected, nota.false_alarm."
    ]


def test_every_bundled_gate_has_a_title_of_its_own():
    titles = [gate.title for gate in known_gates().values()]
    assert all(titles)
    assert len(set(titles)) == len(titles)


@given(st.lists(st.floats(-1, 1), min_size=3, max_size=3).map(sorted))
def test_a_change_is_told_by_its_side_and_never_by_a_sign(bounds):
    low, value, high = bounds
    said = words.format_change(value, low, high)
    assert "-" not in said
    if abs(value) >= 0.001:
        assert said.partition(" (")[0].endswith("worse" if value > 0 else "better")
    if low <= -0.001 and high >= 0.001:
        assert re.search(r"better to [\d.]+ worse\)$", said)
