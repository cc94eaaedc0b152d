"""Runs take seconds, so the tests of this folder share three."""

import json
import shutil

import pytest

from medrel_checks.items import load_items
from tests.report.hostile import KEY, MODEL, NOTE, Hostile, questions
from tests.runs import Project
from tests.server import serve
from tests.standins import Sound


@pytest.fixture(scope="package")
def shared(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("reports"))
    project.write("set.jsonl", "".join(json.dumps(row) + "\n" for row in questions()))
    project.write("medrel.toml", f'[waivers]\n"accuracy.rate" = {json.dumps(NOTE)}\n')
    return project


@pytest.fixture(scope="package")
def items(shared):
    return load_items(str(shared.folder / "set.jsonl")).items


@pytest.fixture(scope="package")
def hostile(shared, items):
    """A model that always picks A, and says so among hostile text and the key."""
    options = "-m", "accuracy or position", "--items", "set.jsonl", "--full", "--junitxml", "j.xml"
    with serve(Hostile(items), served_model=f"{NOTE} {KEY}") as server:
        return shared.check(server, *options, model=MODEL, env={"OPENAI_API_KEY": KEY})


@pytest.fixture(scope="package")
def diffed(shared, items, hostile):
    """The page of a diff from a model that knows every item to the hostile one."""
    model = Sound(items, accuracy=1, noise=0)
    good = shared.measure(model, "accuracy", items="set.jsonl", full=True)
    page = shared.folder / "diff.html"
    assert shared.medrel("diff", good.folder, hostile.folder, "--html", page).code == 1
    return page


@pytest.fixture(scope="package")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)
