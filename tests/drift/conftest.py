"""A project that has a baseline."""

import shutil

import pytest

from tests.runs import Project
from tests.standins import Sound

RECORD = {"baseline": "prod", "snapshot_update": True}


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory, starter):
    project = Project(tmp_path_factory.mktemp("recorded"))
    run = project.measure(
        Sound(starter, accuracy=0.8), "accuracy or nota", seed=5, **RECORD, served_model="m-june"
    )
    assert run.code == 0, run.output
    return project, run


@pytest.fixture
def project(recorded, tmp_path):
    """A project that has the baseline, and the run that made it."""
    shutil.copytree(recorded[0].folder, tmp_path, dirs_exist_ok=True)
    return Project(tmp_path)


@pytest.fixture
def others(project):
    """Everything that an update of `accuracy` in `prod` must leave alone."""
    baselines = project.folder / "fixtures" / "baselines"
    shutil.copytree(baselines / "prod", baselines / "older")
    for stray in ("fixtures/baselines/prod/NOTES.jsonl", "__snapshots__/test_theirs.ambr"):
        project.write(stray, "# serializer version: 1\n# name: test_gone\n  1\n# ---\n")
    project.write("test_theirs.py", "def test_theirs():\n    assert True\n")
    project.write("medrel.toml", "")
    return files_of(baselines) | files_of(project.folder / "__snapshots__")
