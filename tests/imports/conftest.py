import json
import shutil
from pathlib import Path

import pytest

from medrel_checks.cli import main
from medrel_checks.run.archive import read_archive
from tests.runs import Run

LOGS = Path(__file__).with_name("logs")
CHOSEN = {"s001": 3, "s002": 0, "s003": 3, "s004": 0}
"""What the recorded stand-in meant each time, by the option's place in `starter`."""


@pytest.fixture
def logs(tmp_path):
    """A copy, which a test may damage."""
    return shutil.copytree(LOGS, tmp_path / "logs")


@pytest.fixture
def medrel(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    monkeypatch.setenv("MEDREL_MIRROR", str(tmp_path))

    def run(*arguments):
        before = set(tmp_path.glob("reports/*"))
        code = main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        return Run(
            code, out + err, out, min(set(tmp_path.glob("reports/*")) - before, default=None)
        )

    return run


@pytest.fixture
def imports(medrel):
    return lambda path, *more, items="starter": medrel("import", path, "--items", items, *more)


def answers(run):
    assert run.folder, run.output
    (snapshot,) = read_archive(run.folder).snapshots
    return {outcome.item: outcome.answers[0] for outcome in snapshot.outcomes}


def accuracy(run):
    return run.gates["accuracy.rate"]["estimate"]


def write_lines(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
