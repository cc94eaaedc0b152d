"""A program written against a release's documented Python names runs on every later one."""

import shutil
import sys
from pathlib import Path

import pytest


@pytest.mark.e2e
def test_the_first_releases_program_still_runs(project):
    shutil.copy(Path(__file__).parent / "released" / "program.py", project.folder)
    run = project.run(sys.executable, "program.py")
    assert (run.code, run.stdout) == (0, "All names work.\n"), run.output
