"""Users' text in a comparison: names, waivers, served models, questions and options; and print."""

import pytest

from medrel_checks.analysis import compare
from medrel_checks.report.compare_page import write_compare_page
from tests.analysis.recordings import imports
from tests.report.hostile import MODEL, NOTE, SCRIPT
from tests.standins import Sound

pytestmark = pytest.mark.e2e


@pytest.fixture(scope="module")
def compared(shared, items, hostile):
    """Two strong models that err alike, so that there are suspect keys, and the hostile one."""
    settings = {"items": "set.jsonl", "full": True, "report_dir": "compared"}
    runs = [
        shared.measure(Sound(items, noise=0), "accuracy", model=name, **settings).folder
        for name in ("[red]one", "<img src=x>")
    ]
    page = shared.folder / "compare.html"
    run = shared.medrel("compare", hostile.folder, *runs, "--html", page)
    assert run.code == 0, run.output
    return run.stdout, page


def test_text_stays_text_in_the_terminal(compared):
    text, _ = compared
    assert all(name in text.split("All gates")[0] for name in (MODEL, "[red]one", "<img src=x>"))
    assert NOTE in text
    assert "2 of 2 chose: " in text
    assert "\x1b" not in text


@pytest.mark.slow
@pytest.mark.parametrize("width", [390, 1280])
def test_text_stays_text_on_the_page(compared, browser, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.goto(compared[1].as_uri())
    assert page.locator("main :is(img, script, em, s, u, i)").count() == 0
    assert MODEL in page.inner_text("#gates")
    assert NOTE in page.inner_text("#terms")
    assert SCRIPT in page.inner_text("#suspects")
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator(".overall").bounding_box()["y"] < 600
    page.close()


LONG = "a-hospital-s-own-model-tuned-on-discharge-summaries-and-letters"
CLIPPED = """cells => cells.filter(cell => {
    const box = cell.getBoundingClientRect();
    if (!box.width) return !cell.closest(".gates thead");
    if (box.right > innerWidth + 1) return true;
    for (let outer = cell.firstElementChild ?? cell; outer; outer = outer.parentElement) {
        const hides = getComputedStyle(outer).overflow != "visible";
        if (hides && outer.scrollWidth > outer.clientWidth + 1) return true;
        if (hides && outer.scrollHeight > outer.clientHeight + 1) return true;
    }
}).map(cell => cell.textContent)"""


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """Many respondents, whose names differ only at their ends."""
    folder = tmp_path_factory.mktemp("crowd")
    sheets = {f"{LONG}-{n}": ("AAAABAC" * 8)[n % 7 :][: 40 + n % 3] for n in range(16)}
    write_compare_page(folder / "page.html", compare(*imports(folder, sheets)))
    return folder / "page.html"


@pytest.mark.slow
def test_printed_tables_keep_their_columns(browser, crowd, compared, hostile, diffed):
    a4 = {"width": 688, "height": 1016}
    for path in (crowd, compared[1], hostile.folder / "report.html", diffed):
        page = browser.new_page(viewport=a4)
        page.goto(path.as_uri())
        page.emulate_media(media="print")
        assert page.locator("th, td").evaluate_all(CLIPPED) == [], path.name
        if path == crowd:
            assert page.locator("#pairs tbody tr:visible").count() == 120
            assert page.locator("#pairs thead th:visible").count() == 8
        page.close()


@pytest.mark.slow
@pytest.mark.parametrize("width", [390, 1280])
def test_a_heat_map_shows_each_name_whole(browser, crowd, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.goto(crowd.as_uri())
    names = page.locator("#overlap .heat").first.locator("th span")
    assert set(names.all_inner_texts()) == {f"{LONG}-{n}" for n in range(16)}
    for side in ("Width", "Height"):
        assert not names.evaluate_all(f"all => all.some(e => e.scroll{side} > e.client{side} + 2)")
    assert page.evaluate("document.documentElement.scrollWidth") == width
    page.close()
