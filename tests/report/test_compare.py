"""Users' text in a comparison: names, waivers, served models, questions and options."""

import pytest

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
