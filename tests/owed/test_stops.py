"""What a run that could not measure tells its user to do next."""

from dataclasses import replace

from medrel_checks import CouldNotMeasure, check
from medrel_checks.checks import nota
from medrel_checks.run.archive import read_record
from tests.drift.test_night import RECORD, Knowing, write_bank
from tests.owed.test_owed import FallsBack
from tests.standins import Sound


def test_reuse_is_not_advised_where_it_would_not_help(project, starter, monkeypatch):
    def down(prompt):
        raise CouldNotMeasure("The server is down.")

    monkeypatch.chdir(project.folder)
    mixed = check(FallsBack(Knowing(starter, starter)), "accuracy", max_items=30)
    stopped = check(down, "accuracy", max_items=30)
    assert (mixed.exit_code, mixed._record.resumable) == (2, False)
    assert (stopped.exit_code, stopped._record.resumable) == (2, True)
    assert "resumable" not in (stopped.folder / "report.json").read_text()


def test_the_command_that_records_a_revised_reference_lifts_its_pin(project, starter):
    knows = Knowing(starter, starter)
    project.measure(knows, [nota.detected], items=write_bank(project, starter[:24]), **RECORD)
    night = project.measure(knows, [replace(nota.detected, revision=9)], reference="prod")
    gate = night.gates["reference.nota.detected"]
    assert "--reference '' -m nota --model NAME --baseline prod" in str(gate)


def test_a_stop_says_once_how_to_go_on(project, starter):
    run = project.measure(Sound(starter), "accuracy", max_calls=5)
    assert (run.code, run.output.count(f"--reuse {run.folder.name}")) == (2, 1), run.output
    for name in ("summary.md", "report.html"):
        assert (run.folder / name).read_text().count(f"--reuse {run.folder.name}") == 1
    assert read_record(run.folder).halted


def test_a_run_that_ends_with_gaps_was_not_halted(project):
    run = project.measure(lambda body: "Call 999 now.", "triage")
    record = read_record(run.folder)
    assert (run.code, bool(record.not_measured), record.halted) == (2, True, False), run.output
