"""`medrel history`, on nights made by editing the report of one real run."""

import json
import re
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from numpy.random import default_rng

from medrel_checks.cli import main
from medrel_checks.report.history.view import History
from tests.report.hostile import NOTE, SCRIPT
from tests.runs import CHECKOUT, Project
from tests.standins import Sound

ACCURACY, DRIFT = "accuracy.rate", "drift.accuracy.rate"
RED = {"green": False, "verdict": "fail"}


@pytest.fixture(scope="module")
def real(tmp_path_factory, starter):
    """A recording, and a night against it."""
    project, model = Project(tmp_path_factory.mktemp("history")), Sound(starter, noise=0)
    options = {"baseline": "prod", "max_items": 80, "served_model": "v1"}
    return [project.measure(model, "accuracy", snapshot_update=u, **options) for u in (True, False)]


class Nights:
    def __init__(self, folder, report, capsys):
        self.folder, self.report, self.capsys, self.days = folder, report, capsys, 0

    def add(self, accuracy=0.9, own=None, drift=None, **fields):
        self.days += 1
        at = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(days=self.days)
        # Names that sort against the dates.
        folder = self.folder / f"night-{999 - self.days}"
        folder.mkdir(parents=True)
        figures = {"estimate": accuracy, "low": accuracy - 0.02, "high": accuracy + 0.02}
        edits = {ACCURACY: figures | {"n": 1273, "asked": 1273} | (own or {}), DRIFT: drift or {}}
        gates = [gate | edits.get(gate["id"], {}) for gate in self.report["gates"]]
        report = self.report | {"run": folder.name, "started": at.isoformat(), "gates": gates}
        (folder / "report.json").write_text(json.dumps(report | fields))
        (folder / "run.json").write_text(json.dumps({"format": 1, "at": at.isoformat()}))
        return folder

    def month(self, fall, seed=0):
        for night, noise in enumerate(default_rng(seed).normal(0, 0.004, 30)):
            self.add(0.9 - fall * night / 29 + noise, baseline_date=f"2026-12-{10 + night // 10}")

    def shown(self, *options):
        assert main(["history", "--report-dir", str(self.folder), *options]) == 0
        return self.capsys.readouterr().out

    @property
    def json(self):
        return json.loads(self.shown("--json"))

    @property
    def headline(self):
        return History(self.folder).headline


@pytest.fixture
def nights(real, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Nights(tmp_path / "reports", real[1].report, capsys)


def test_runs_come_oldest_first_with_their_gates_as_reported(nights):
    reports = [json.loads((nights.add(a) / "report.json").read_text()) for a in (0.9, 0.8)]
    for run, report in zip(nights.json["runs"], reports, strict=True):
        assert all(run[key] == report[key] for key in ("run", "started", "gates"))
    assert "Gets the answer right [accuracy.rate]: pass" in nights.shown()
    assert "first 90.0%, latest 80.0% (78.0 to 82.0) on 1,273 items" in nights.shown()
    assert nights.headline == ("good", "The latest run passed")


def test_a_recording_is_one_change_of_baseline_and_none_of_criteria(real):
    (line,) = History(real[0].folder.parent).timelines
    assert [(change.place, change.of) for change in line.changes] == [(0, "baseline")]


@pytest.mark.parametrize(
    ("change", "of", "said"),
    [
        ({"models": {"m": {"served_models": ["v2"]}}}, "model", "from v1 to v2"),
        ({"baseline_date": "2027-03-04T00:00:00"}, "baseline", "recorded again, on 2027-03-04"),
        ({"baseline": "other"}, "baseline", "from prod to other"),
        ({"own": {"limit": 0.5}}, "criteria", "allows at least 50%, not at least 60%"),
        ({"drift": {"waiver": "Known"}}, "criteria", f"the waiver of {DRIFT}"),
        ({"judged_by": {"items": {"starter": "0"}}}, "criteria", "the questions"),
    ],
)
def test_a_change_is_marked_once(nights, change, of, said):
    for fields in ({}, change, change):
        nights.add(**fields)
    before, (mark,), after = (run["changes"] for run in nights.json["runs"])
    assert (before, mark["of"], after) == ([], of, [])
    assert said in mark["text"]


def test_a_slow_fall_across_baselines_is_found(nights):
    nights.month(0.03)
    (decay,) = nights.json["decay"]
    assert (decay["id"], decay["low"] < 0.03 < decay["high"]) == (ACCURACY, True)
    assert "Warning: slow decay. Gets the answer right" in nights.shown()
    assert nights.headline[0] == "unsure"


@pytest.mark.parametrize("fall", [0, -0.03])
def test_noise_and_gains_are_no_decay(nights, fall):
    nights.month(fall)
    assert "No slow decay was found." in nights.shown()


def test_one_red_night_does_not_hide_a_fall(nights):
    nights.add(0.9, baseline_date="2026-12-10")
    nights.add(0.6, drift=RED, exit_code=1, baseline_date="2026-12-10")
    nights.month(0.03)
    assert [decay["id"] for decay in nights.json["decay"]] == [ACCURACY]


def test_other_questions_are_no_decay(nights):
    for night in range(20):
        nights.add(0.9 - 0.1 * (night // 10), seed=night // 10)
    assert nights.json["decay"] == []


def test_a_gate_that_is_always_zero_has_a_trend(nights):
    for _ in range(6):
        nights.add(0)
    assert "No slow decay was found." in nights.shown()


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: None,
        lambda text: text[:200],
        lambda text: "[]",
        lambda text: text.replace('"format": 1', '"format": 99'),
        lambda text: text.replace('"estimate": 0.9,', '"estimate": NaN,'),
        lambda text: text.replace('"started": "2027', '"started": "soon'),
    ],
)
def test_an_unreadable_last_run_is_not_green_and_the_rest_are_read(nights, damage):
    nights.add()
    path = nights.add() / "report.json"
    text = damage(path.read_text())
    path.unlink() if text is None else path.write_text(text)
    assert nights.headline == ("unsure", "A run left no readable verdict")
    assert [len(nights.json[key]) for key in ("runs", "unread")] == [1, 1]
    nights.add()
    assert nights.headline[0] == "good"
    assert f"{path.parent.name} is left out" in nights.shown()


@pytest.mark.parametrize("decided", [{}, {"gates": []}])
def test_a_cancelled_run_is_not_green(nights, decided):
    nights.add(exit_code=2, stopped="Interrupted.", **decided)
    assert nights.shown().startswith("The latest run could not measure.")
    page = (nights.folder / "history.html").read_text().partition("<main>")[2]
    assert "Interrupted." in page
    assert 'good"' not in page


def test_stored_replies_judged_again_neither_clear_a_failure_nor_hide_one(nights):
    nights.add(own=RED, exit_code=1)
    nights.add(calls=0, reused=80)
    assert nights.headline == ("bad", "The latest run failed")
    nights.add()
    nights.add(calls=0, reused=80, own=RED, exit_code=1)
    assert nights.headline == ("unsure", "Stored replies failed when judged again")


def test_a_failed_gate_that_is_dropped_is_still_told(nights):
    nights.add(drift=RED, exit_code=1)
    nights.add(gates=nights.report["gates"][:1])
    assert "The latest left out 1 gate that had failed." in nights.shown()


def test_a_run_of_the_first_release_is_read(nights):
    shutil.copytree(CHECKOUT / "tests" / "formats" / "1" / "reports", nights.folder)
    report = json.loads((nights.folder / "run" / "report.json").read_text())
    assert [g["estimate"] for g in nights.json["runs"][0]["gates"]] == [
        g["estimate"] for g in report["gates"]
    ]
    assert "Gets the answer right [accuracy.rate]: FAIL" in nights.shown()


def test_a_wrong_folder_is_named(nights):
    assert main(["history", "--report-dir", "nowhere"]) == 4
    assert main(["history", "--report-dir", str(nights.add())]) == 4
    errors = nights.capsys.readouterr().err
    assert "nowhere is no folder" in errors
    assert "is one run" in errors


def test_users_text_stays_text_and_the_page_fits_a_phone(nights, browser):
    text = f"{SCRIPT} {NOTE} [red]\x1b[2J\n::error::{'w' * 120}"
    nights.month(0.03)
    served = {"m": {"served_models": [text]}}
    nights.add(0.87, own={"title": text, "waiver": text}, models=served, baseline=text)
    nights.add(exit_code=2, stopped=text, gates=[])
    (nights.folder / "<img src=x>").mkdir()
    shown = nights.shown()
    assert "[red]\\x1b[2J\\n" in shown
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto((nights.folder / "history.html").as_uri())
    assert page.locator("img, script").count() == 0
    assert SCRIPT in page.inner_text("header")
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_pass_that_is_not_proven_is_amber_as_on_the_run_s_page(nights):
    nights.add(own={"verdict": "inconclusive", "reason": "within_limit"})
    nights.shown()
    page = (nights.folder / "history.html").read_text()
    assert set(re.findall(r'class="badge (\w+)">pass, not proven', page)) == {"unsure"}
