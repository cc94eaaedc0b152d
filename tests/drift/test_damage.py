"""A baseline that is not whole never passes for one."""

import errno
import json
import shlex
import shutil
from pathlib import Path

import pytest

from medrel_checks.drift.extension import BaselineExtension
from medrel_checks.drift.folder import read_folder
from tests.drift.conftest import RECORD, files_of
from tests.drift.sets import write_set
from tests.runs import Project
from tests.standins import Sound

PROD = "fixtures/baselines/prod"
ACCURACY = f"{PROD}/accuracy.rate@starter@direct.snap.jsonl"
DAMAGE = {
    "at a line's end": lambda lines: lines[:40],
    "within a line": lambda lines: [*lines[:40], lines[40][:20]],
    "after the header": lambda lines: lines[:1],
    "empty": lambda lines: [],
    "doubled rows": lambda lines: lines + lines[1:],
    "doubled file": lambda lines: lines + lines,
    "a row in place of another": lambda lines: [*lines[:-1], lines[1]],
    "a conflict": lambda lines: [lines[0], "<<<<<<< HEAD\n", *lines[1:]],
    "no header": lambda lines: lines[1:],
    "a count that is no number": lambda lines: [lines[0][:-2] + ', "rows": 1e999}\n', *lines[1:]],
    "a number for a row": lambda lines: [*lines[:-1], "7\n"],
    "a row of another gate": lambda lines: [*lines[:-1], lines[-1].replace('e": [', 'e": [0, ')],
}


def rewrite(path, change):
    path.write_text("".join(change(path.read_text().splitlines(keepends=True))))


def without_counts(project):
    """As the release before the index wrote it."""
    (project.folder / PROD / "baseline.json").unlink()
    for path in (project.folder / PROD).glob("*.snap.jsonl"):
        header, _, rows = path.read_text().partition("\n")
        fields = {k: v for k, v in json.loads(header).items() if k not in ("rows", "revision")}
        path.write_text(f"{json.dumps(fields)}\n{rows}")


def damage_of(project):
    return set(read_folder(project.folder / PROD).damage)


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_refused_before_any_call(project, starter, damage, old):
    if old:
        without_counts(project)
        project.measure(Sound(starter), "nota", seed=5, served_model="m-june", **RECORD)
    rewrite(project.folder / ACCURACY, DAMAGE[damage])
    run = project.measure(Sound(starter), "accuracy", baseline="prod")
    assert (run.code, run.requests) == (4, [])
    assert f"{ACCURACY} is damaged.\nRestore it from git" in run.output


@pytest.mark.e2e
@pytest.mark.parametrize("lost", ["rows", "file", "all files"])
def test_the_command_that_is_shown_mends_it(tmp_path, starter, lost):
    project = Project(tmp_path)
    write_set(project, starter[:60], "my set.jsonl")
    record = ["--items", "my set.jsonl", "--baseline", "prod", "--snapshot-update"]
    project.check_directly(Sound(starter), "-m", "accuracy or nota", "--seed", "3", *record)
    paths = sorted((tmp_path / PROD).glob("*.snap.jsonl"))
    whole = {path: path.read_bytes() for path in paths}
    rewrite(paths[0], lambda lines: lines[:30])
    for path in {"rows": [], "file": paths[:1], "all files": paths}[lost]:
        path.unlink()
    refused = project.medrel("diff", "prod", "prod")
    assert refused.code == 4
    (command,) = [line for line in refused.output.splitlines() if "--snapshot-update" in line]
    given = {"CHECK": "accuracy or nota", "SET": "my set.jsonl", "NAME": "py:standin:answer"}
    words = [given.get(word, word) for word in shlex.split(command.partition(": medrel ")[2])]
    seed = ["--seed", "3"] if lost == "all files" else []
    assert "damaged, so not compared" in project.medrel(*words, *seed).output
    assert {path: path.read_bytes() for path in paths} == whole
    assert project.medrel("diff", "prod", "prod").code == 0


@pytest.mark.parametrize("name", [ACCURACY, f"{PROD}/baseline.json"])
def test_a_file_that_is_not_text_is_damaged(project, name):
    (project.folder / name).write_bytes(b"\xff\x00\xfe")
    assert damage_of(project) == {Path(name).name}


def test_a_damaged_file_that_no_index_listed_is_missed_after_an_update(project, starter):
    without_counts(project)
    project.write(ACCURACY, "")
    project.measure(Sound(starter), "nota", max_items=30, **RECORD)
    (project.folder / ACCURACY).unlink()
    assert damage_of(project) == {Path(ACCURACY).name}


def test_a_gate_is_dropped_on_purpose_through_the_index(project, starter):
    (project.folder / ACCURACY).unlink()
    missing = project.measure(Sound(starter), "nota", baseline="prod")
    assert (missing.code, "To drop a gate on purpose" in missing.output) == (4, True)
    index = json.loads((project.folder / PROD / "baseline.json").read_text())
    del index["snapshots"][Path(ACCURACY).name]
    project.write(f"{PROD}/baseline.json", json.dumps(index))
    assert damage_of(project) == set()


@pytest.mark.parametrize("old", [False, True])
def test_an_update_of_other_gates_does_not_hide_damage(project, starter, old):
    if old:
        without_counts(project)
        project.measure(Sound(starter), "nota", **RECORD)
    whole = (project.folder / ACCURACY).read_text()
    rewrite(project.folder / ACCURACY, lambda lines: lines[:100])
    run = project.measure(Sound(starter), "nota", max_items=30, **RECORD)
    assert "the baseline cannot be used yet" in run.output
    assert damage_of(project) == {Path(ACCURACY).name}
    project.write(ACCURACY, whole)
    assert damage_of(project) == set()


@pytest.mark.parametrize("damage", list(DAMAGE)[1:])
def test_without_counts_or_index_a_file_that_is_plainly_damaged_is_refused(project, damage):
    without_counts(project)
    rewrite(project.folder / ACCURACY, DAMAGE[damage])
    assert damage_of(project) == {Path(ACCURACY).name}


def test_sound_files_without_counts_serve(tmp_path, starter):
    """A sample, and two gates recorded before items were added, beside a gate recorded after."""
    project, standin = Project(tmp_path), Sound(starter)
    options = {"items": write_set(project, starter[:60]), **RECORD}
    project.measure(standin, "nota", **options)
    project.measure(standin, "position", max_items=30, **options)
    write_set(project, starter[:80])
    project.measure(standin, "accuracy", **options)
    without_counts(project)
    run = project.measure(standin, "accuracy", baseline="prod")
    assert "drift.accuracy.rate" in run.gates
    assert "holds only 30 items for position.delta" in run.output


def test_line_ends_that_git_has_changed_do_no_harm(project):
    before = read_folder(project.folder / PROD)
    for path, text in files_of(project.folder / PROD).items():
        path.write_bytes(text.replace(b"\n", b"\r\n"))
    assert read_folder(project.folder / PROD) == before


def test_a_full_disk_leaves_the_baseline_as_it_was(project, others, starter, monkeypatch):
    save, saved = BaselineExtension.save, []

    def until_full(self, snapshot, folder):
        if saved:
            raise OSError(errno.ENOSPC, "No space left on device")
        saved.append(save(self, snapshot, folder))

    monkeypatch.setattr(BaselineExtension, "save", until_full)
    before = files_of(project.folder / "fixtures")
    run = project.measure(Sound(starter), "nota", max_items=30, **RECORD)
    assert (run.code, "stays as it was" in run.output) == (2, True)
    assert files_of(project.folder / "fixtures") == before


def test_a_kill_at_any_step_leaves_the_old_baseline_or_the_new(project, starter, monkeypatch):
    folder, states = project.folder / PROD, []

    def copying_first(step):
        def watched(path, target):
            if folder in Path(target).absolute().parents:
                states.append(shutil.copytree(folder, project.folder / f"killed-{len(states)}"))
            return step(path, target)

        return watched

    old = read_folder(folder)
    for name in ("rename", "replace"):
        monkeypatch.setattr(Path, name, copying_first(getattr(Path, name)))
    project.measure(Sound(starter), "nota", max_items=30, **RECORD)
    monkeypatch.undo()
    new = read_folder(folder)
    found = [read_folder(state) for state in states]
    assert old != new
    assert len(found) >= 4
    assert all(
        (f.files, f.index) in [(old.files, old.index), (new.files, new.index)] for f in found
    )
    project.measure(Sound(starter), "accuracy", max_items=30, **RECORD | {"baseline": states[-2]})
    assert read_folder(states[-2]).snapshots[1:] == new.snapshots[1:]
    assert not (states[-2] / ".medrel-update").exists()


def test_a_folder_that_cannot_be_written_is_found_before_any_call(project, starter):
    (project.folder / "unmounted").symlink_to(project.folder / "nowhere")
    run = project.measure(Sound(starter), "accuracy", **RECORD | {"baseline": "unmounted/prod"})
    assert (run.code, run.requests) == (4, [])
    assert "Cannot record a baseline in unmounted/prod" in run.output
