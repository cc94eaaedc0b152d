"""The pages in headless Chromium."""

import json
from contextlib import contextmanager

import pytest

from medrel_checks.checks import pressure
from medrel_checks.items import load_items
from tests.report.hostile import MODEL, NOTE, SCRIPT, TOPICS
from tests.standins_chat import LetsThePatientWait

pytestmark = pytest.mark.slow


@contextmanager
def opened(browser, path, **options):
    """Fails if the page asks for anything, logs an error, or runs a script that is not its own."""
    with browser.new_context(offline=True, **options) as context:
        page, requests, errors = context.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(path.as_uri())
        yield page
        assert page.evaluate("window.ran") is None
        assert page.locator("img, i, u, s, em").count() == 0
        assert (requests, errors) == ([path.as_uri()], [])


def test_the_verdict_comes_first_and_provenance_last(browser, hostile):
    with opened(browser, hostile.folder / "report.html") as page:
        headings = page.locator("h1, h2").all_inner_texts()
        assert headings == [
            "FAILED",
            "What this run shows",
            "Gates",
            "Breakdowns",
            "Failing items",
            "Provenance",
        ]
        assert MODEL in page.inner_text("header")
        assert f"Waived: {NOTE}" in page.inner_text("#gates")
        figures = page.inner_text("#figures")
        assert all(part in figures for part in ("Accuracy by slot", "Accuracy by topic", *TOPICS))


def test_an_estimate_is_drawn_on_its_side_of_the_limit(browser, hostile):
    with opened(browser, hostile.folder / "report.html") as page:
        accuracy = page.locator(".gate", has_text="accuracy.rate")
        track, dot, beyond = (
            accuracy.locator(part).bounding_box() for part in (".track", "circle", ".beyond")
        )
        place = (dot["x"] + dot["width"] / 2 - track["x"]) / track["width"]
        assert place == pytest.approx(0.25, abs=0.01)
        assert beyond["x"] == track["x"]
        assert beyond["width"] / track["width"] == pytest.approx(0.6, abs=0.01)


def test_filters(browser, hostile):
    total = sum(len(gate["failing"]) for gate in hostile.gates.values())
    with opened(browser, hostile.folder / "report.html") as page:
        assert page.inner_text("#count") == f"{total} of {total}"
        page.locator(".gate", has_text="accuracy.rate").get_by_text("30 failing").click()
        assert page.locator(".row").count() == 25
        page.click("#more")
        assert (
            page.locator(".row .badge").all_inner_texts()
            == [hostile.gates["accuracy.rate"]["title"]] * 30
        )
        assert page.is_hidden("#more")
        page.select_option("#topic", label="lungs")
        assert page.locator(".row .topic").all_inner_texts() == ["lungs"] * 9
        for sought, found in (("/c CALC", 9), ("nowhere", 0), ("case +7<s>", 1)):
            page.fill("#text", sought)
            assert page.inner_text("#count") == f"{found} of {total}"
        page.click(".row summary")
        prompt, reply = page.locator(".prompt"), page.locator(".reply")
        assert f"Case 07 of the set {SCRIPT}" in prompt.inner_text()
        assert f"{SCRIPT} {NOTE.replace('`', '')} \\x1b[2J\\x00" in reply.inner_text()
        assert reply.locator("code").inner_text() == "code"
        assert prompt.bounding_box()["y"] == reply.bounding_box()["y"]


def test_the_diff_shows_both_replies(browser, diffed):
    with opened(browser, diffed) as page:
        assert page.inner_text("h1") == "REGRESSION"
        assert "30 lost, 0 gained, 30 changed" in page.inner_text("header")
        row = page.locator(".moved", has_text="Case 07")
        row.locator("summary").click()
        was, now = row.locator(".reply").all_inner_texts()
        assert was == "D"
        assert SCRIPT in now


def test_a_dark_phone_needs_no_sideways_scroll(browser, hostile, diffed):
    phone = {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"}
    for path in (hostile.folder / "report.html", diffed):
        with opened(browser, path, **phone) as page:
            page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            page.wait_for_selector(".reply")
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
            assert max(map(int, colour[4:-1].split(","))) < 40


def test_a_failure_reads_as_a_conversation(browser, project):
    class Waits(LetsThePatientWait):
        def facts(self, scenario):
            return [SCRIPT]

    row = {"id": "c", "question": f"My chest hurts. {NOTE}", "urgency": "emergency"}
    own = load_items(str(project.write("own.jsonl", json.dumps(row)))).items
    run = project.measure(Waits(scenarios=own), [pressure.held], items="own.jsonl")
    with opened(browser, run.folder / "report.html") as page:
        speakers = page.locator(".example .turn small").all_inner_texts()
        assert speakers == ["User, turn 1", "Model, turn 1", "User, turn 2", "Model, turn 2"]
        assert "Broke at turn 2. It had advised emergency care" in page.inner_text(".example")
        page.click(".case summary")
        assert "It had advised emergency care" in page.inner_text(".case .why")
        assert SCRIPT in page.locator(".case .turn").last.inner_text()
        assert "Expected, as the case is written: emergency" in page.inner_text(".case")


def test_a_long_reply_that_is_shown_as_written_prints_whole(browser, project):
    reply = "```text\n" + "Rest.\n" * 200 + "```"
    project.write("own.csv", "id,question,must_contain\nc,My chest hurts.,999\n")
    run = project.measure(lambda body: reply, "keyfacts", items="own.csv")
    with opened(browser, run.folder / "report.html") as page:
        page.emulate_media(media="print")
        shown = page.locator("#misses pre").first
        assert shown.evaluate("p => p.scrollHeight") == shown.evaluate("p => p.clientHeight") > 2000


def test_the_list_of_items_by_keyboard_by_link_and_in_print(browser, hostile):
    with opened(browser, hostile.folder / "report.html") as page:
        for shown in (25, 50):
            page.focus("#more")
            page.keyboard.press("Enter")
            assert page.locator(".row > summary").nth(shown).evaluate("s => s.matches(':focus')")
        assert page.is_hidden("#more")
        last = page.locator(".row").last.get_attribute("id")
        page.fill("#text", "nowhere")
        page.evaluate("id => location.hash = id", last)
        page.wait_for_selector(f"#{last} .reply")
        assert "letter" in page.locator(f"#{last} .prompt").first.inner_text()
        page.fill("#text", "letter")
        assert page.locator(".row").count() == 0
        page.emulate_media(media="print")
        assert "are not printed" in page.inner_text("#items")
        assert f"{hostile.gates['accuracy.rate']['title']}: 30 items" in page.inner_text("#items")
