"""What differs on Windows, as far as it can be shown elsewhere, and an old Python."""

import _thread
import asyncio
import ntpath
import shutil
import sqlite3
import subprocess
import threading
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import pytest

from medrel_checks import files
from medrel_checks.engine.database import sqlite_uri
from medrel_checks.run.worker import Background
from tests.runs import CHECKOUT


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\ward\qa\r 1\a.sqlite"), "file:////ward/qa/r%201/a.sqlite"),
        (PureWindowsPath(r"C:\runs\a.sqlite"), "file:///C:/runs/a.sqlite"),
        (PurePosixPath("/runs/50%?#é"), "file:///runs/50%25%3F%23%C3%A9"),
    ],
)
def test_a_store_s_uri_has_no_host(path, uri):
    assert sqlite_uri(path) == uri


def test_sqlite_opens_a_path_in_the_form_of_a_share(tmp_path):
    share = PureWindowsPath(f"/{tmp_path}/a #1.sqlite")
    with closing(sqlite3.connect(sqlite_uri(share), uri=True)) as connection:
        connection.execute("CREATE TABLE t (x)")
    assert (tmp_path / "a #1.sqlite").is_file()


@pytest.mark.parametrize(
    ("path", "shown"),
    [(r"C:\app\reports", "reports"), (r"D:\reports",) * 2, (r"\\ward\qa\reports",) * 2],
)
def test_a_path_on_another_drive_is_shown_in_full(monkeypatch, path, shown):
    monkeypatch.setattr(files, "os", SimpleNamespace(path=ntpath))
    assert files.relative(path, r"C:\app") == shown


def test_only_one_function_calls_relpath():
    sources = (CHECKOUT / "medrel_checks").rglob("*.py")
    assert [path.name for path in sources if b"relpath" in path.read_bytes()] == ["files.py"]


def test_an_interrupt_that_wakes_no_lock_is_heard():
    """`interrupt_main` only sets a flag, as Ctrl-C does on Windows."""
    finished = []

    async def work():
        threading.Timer(0.1, _thread.interrupt_main).start()
        await asyncio.sleep(20)
        finished.append(True)

    with pytest.raises(KeyboardInterrupt), Background() as loop:
        loop.run(work())
    assert not finished


@pytest.mark.parametrize(("name", "found"), [("old", "Python 3.9.6"), ("absent", "not found")])
def test_dev_names_an_unfit_python_before_it_builds_anything(tmp_path, monkeypatch, name, found):
    for file in ("dev", "pyproject.toml", "constraints.txt"):
        shutil.copy(CHECKOUT / file, tmp_path)
    (tmp_path / "old").write_text('#!/bin/sh\n[ "$1" = --version ] && echo Python 3.9.6\n')
    (tmp_path / "old").chmod(0o755)
    monkeypatch.setenv("PYTHON", str(tmp_path / name))
    done = subprocess.run([tmp_path / "dev", "true"], capture_output=True, text=True)
    assert done.returncode == 1
    assert f"needs Python 3.11 or later, and {tmp_path / name} is {found}." in done.stderr
    assert not (tmp_path / ".venv").exists()
