"""Adding rulings to the project's file: all of them, or none."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path

from pydantic import BaseModel, ValidationError

from medrel_checks.errors import UsageError
from medrel_checks.files import check_format, write_atomically
from medrel_checks.readings.rulings import AcceptedMiss, Ruled, Rulings, fault_in, read_rulings
from medrel_checks.run.archive import Archive, RunRecord
from medrel_checks.run.review.standing import labels_read
from medrel_checks.text import listed

FORMAT = 1


class _Saved(BaseModel):
    """What a run's page saves."""

    format: int
    run: str
    started: str
    rulings: list[Ruled]


def read_saved_rulings(path: Path, record: RunRecord, run: Archive) -> list[Ruled]:
    """Read the rulings that were saved from this run's page, and check each against the run."""
    try:
        saved = _Saved.model_validate_json(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except ValidationError as error:
        raise UsageError(
            f"{path} is damaged, or was not saved from a run's page ({fault_in(error)}). "
            "Save it again: the page keeps the marks."
        ) from error
    check_format(saved.format, FORMAT, path)
    if (saved.run, saved.started) != (record.run, record.started):
        raise UsageError(
            f"{path} is from another run: {saved.run}, started {saved.started}. This is "
            f"{record.run}, started {record.started}. Add it to the run that was reviewed."
        )
    read = labels_read(run.snapshots)
    missed = {(gate.parent, m.hash, m.faults) for gate in record.gates for m in gate.misses}

    def belongs(each: Ruled) -> bool:
        if isinstance(each, AcceptedMiss):
            return (each.gate, each.hash, each.faults) in missed
        return (each.subject, each.read_as) in read

    if strays := [each.item for each in saved.rulings if not belongs(each)]:
        raise UsageError(
            f"{path} rules on what this run does not hold, for {listed(strays)}. "
            "Save it again from the run's page, and do not edit it."
        )
    return saved.rulings


def accept_case(case: str, by: str, why: str, record: RunRecord) -> list[AcceptedMiss]:
    """Return an acceptance of each miss that this case has in the run."""
    misses = [(gate, miss) for gate in record.gates for miss in gate.misses]
    own = [(gate, miss) for gate, miss in misses if miss.item == case]
    if not own:
        names = list(dict.fromkeys(miss.item for _, miss in misses))
        others = f"Its misses are: {listed(names)}." if names else "It has no misses."
        raise UsageError(f"The run {record.run} has no miss of a case {case!r}. {others}")
    if len({miss.hash for _, miss in own}) > 1:
        sets = listed(sorted({gate.items for gate, _ in own}))
        raise UsageError(f"{sets} each have a case {case!r}. Accept one on the run's page.")
    now = datetime.now().astimezone().replace(microsecond=0)
    signed = partial(AcceptedMiss, ruling="accepted", item=case, by=by, when=now, why=why)
    return [signed(gate=gate.parent, hash=miss.hash, faults=miss.faults) for gate, miss in own]


def add(path: Path, new: Sequence[Ruled]) -> int:
    """Append the rulings that the file lacks, and return their number. Old lines are kept."""
    path = path.resolve()
    with _locked(path):
        before = read_rulings(path)
        lines = Rulings([*before.all, *new]).lines[len(before.all) :]
        if lines:
            kept = path.read_text(encoding="utf-8").rstrip() if path.exists() else ""
            write_atomically(path, "\n".join(filter(None, [kept, *lines])) + "\n")
    return len(lines)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Hold a lock file, or the later of two commands would overwrite what the earlier added."""
    lock = path.with_name(f".{path.name}.lock")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock.touch(exist_ok=False)
    except FileExistsError:
        raise UsageError(
            f"Another `medrel review` is writing {path}. Try again; if none is, delete {lock}."
        ) from None
    try:
        yield
    finally:
        lock.unlink()
