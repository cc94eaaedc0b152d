"""The report files of a finished run: JSON, Markdown, CSV and HTML."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from medrel_checks.files import write_atomically
from medrel_checks.run.archive import ANSWERS, PAGE, SUMMARY, Archive, RunRecord, write_record


def write_files(record: RunRecord, run: Archive) -> None:
    """Write the reports into a run's folder, which holds its outcomes, items and replies."""
    # A run imports this module before its first request, which need not wait for these.
    from medrel_checks.report import evidence, findings, markdown, page, sheet
    from medrel_checks.run.review.earlier import Earlier

    assert run.run
    bounds = findings.could_have_missed(record.gates, record.exit_code, record.unmeasured)
    record = replace(record, could_have_missed=bounds)
    write_record(record, run.run)
    write_atomically(run.run / SUMMARY, markdown.summary(record))
    baseline_runs = {file: run.run / path for file, path in record.baseline_runs.items()}
    with run, Earlier(baseline_runs) as earlier:
        sheet.write_sheet(run.run / ANSWERS, run)
        found = evidence.Evidence(record, run, earlier)
    page.write(run.run / PAGE, "run.html", "items.js", "review.js", report=record, found=found)


def add_to_step_summary(folder: Path) -> None:
    """Under GitHub Actions, show summary.md on the job's page."""
    if target := os.environ.get("GITHUB_STEP_SUMMARY"):
        # A container may inherit the name without the file; that must not change a verdict.
        with suppress(OSError), open(target, "ab") as steps:
            steps.write(b"\n" + (folder / SUMMARY).read_bytes())
