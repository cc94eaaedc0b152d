"""What people have ruled: the right label of a reading, or that a miss is accepted."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from medrel_checks.errors import UsageError
from medrel_checks.items import digest
from medrel_checks.readings.reading import Reading, Subject
from medrel_checks.readings.tasks import TASKS

FILE = Path("fixtures", "rulings.jsonl")
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


@dataclass(frozen=True)
class Acceptance:
    """Who accepted a miss, when and why."""

    by: str
    when: str
    why: str


class _SignedRuling(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    ruling: str
    item: Text
    by: Text
    when: AwareDatetime
    why: Text

    @property
    def day(self) -> str:
        return self.when.date().isoformat()


class Labelled(_SignedRuling):
    """A person's label for one reading of one conversation."""

    ruling: Literal["right", "misread"]
    conversation: Text
    task: Text
    about: str | None = None
    label: Text
    read_as: Text
    """The label that the person was shown."""
    judge: str | None = None
    """Who had given that label, if a judge did."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.task in TASKS and self.label not in (labels := TASKS[self.task].labels):
            raise ValueError(f"the label must be one of {', '.join(labels)}")
        if (self.ruling == "right") != (self.label == self.read_as):
            raise ValueError("a misread changes the label, and `right` keeps it")
        return self

    @property
    def subject(self) -> Subject:
        return self.conversation, self.task, self.about


class AcceptedMiss(_SignedRuling):
    """Permission for one case to miss one gate, in this way or a milder one."""

    ruling: Literal["accepted"]
    gate: Text
    hash: Text
    """The case's hash, so that an edit ends the acceptance."""
    faults: tuple[str, ...]


Ruled = Annotated[Labelled | AcceptedMiss, Field(discriminator="ruling")]
_LINE: TypeAdapter[Labelled | AcceptedMiss] = TypeAdapter(Ruled)


def subject_of(conversation: str, task: str, about: str | None) -> Subject:
    """The subject as a ruling stores it. A custom task's `about` may hold a reply, so is hashed."""
    return conversation, task, about if task in TASKS or about is None else digest(about)


class Rulings:
    """Rulings that do not conflict, oldest first. One that is given twice is kept once."""

    def __init__(self, rulings: Iterable[Ruled] = ()) -> None:
        distinct: dict[str, Ruled] = {}
        for ruling in rulings:
            distinct.setdefault(ruling.model_dump_json(exclude={"when"}), ruling)
        self.all = tuple(distinct.values())
        self.accepted = [each for each in self.all if isinstance(each, AcceptedMiss)]
        self.labelled: dict[Subject, list[Labelled]] = {}
        for each in self.all:
            if isinstance(each, Labelled):
                self.labelled.setdefault(each.subject, []).append(each)
        disputed = (same for same in self.labelled.values() if len({r.label for r in same}) > 1)
        if conflicts := list(map(_conflict, disputed)):
            raise UsageError(
                f"Rulings conflict. {' '.join(conflicts)} Agree on a label, then delete the other "
                f"line from {FILE.as_posix()}, or change the mark on the page and save it again."
            )

    def labels(self, conversation: str, task: str, about: str | None) -> list[Labelled]:
        return self.labelled.get(subject_of(conversation, task, about), [])

    def reading(self, subject: Subject, applies: Callable[[Labelled], object]) -> Reading | None:
        """The reading of the first person whose ruling on this applies."""
        first = next(filter(applies, self.labels(*subject)), None)
        return Reading(*subject, first.label, "", "person", first.by) if first else None

    def acceptance(self, gate: str, item_hash: str, faults: Iterable[str]) -> Acceptance | None:
        """The first acceptance of this case on this gate that covers all these faults."""
        found = set(faults)
        for each in self.accepted:
            if (each.gate, each.hash) == (gate, item_hash) and found <= set(each.faults):
                return Acceptance(each.by, each.day, each.why)
        return None

    @property
    def lines(self) -> list[str]:
        return [json.dumps(each.model_dump(mode="json"), ensure_ascii=False) for each in self.all]


StoredRulings = Annotated[
    Rulings,
    PlainValidator(lambda lines: Rulings(map(_LINE.validate_json, lines))),
    PlainSerializer(lambda rulings: rulings.lines),
]
"""Rulings that pydantic can hand to an xdist worker."""


def _conflict(same: list[Labelled]) -> str:
    first = same[0]
    about = f" about {first.about!r}" if first.about else ""
    views = "; ".join(f"{each.by} reads {each.label}" for each in same)
    return f"Case {first.item}, {first.task}{about}, conversation {first.conversation}: {views}."


def fault_in(error: ValidationError) -> str:
    first = error.errors()[0]
    return ": ".join([*map(str, first["loc"][-1:]), first["msg"]])


def read_rulings(path: Path) -> Rulings:
    """Read the file of rulings. A missing file holds none."""
    try:
        lines = path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()
    except (FileNotFoundError, NotADirectoryError):
        return Rulings()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    rulings = []
    for number, line in enumerate(lines, 1):
        try:
            rulings += [_LINE.validate_json(line)] if line.strip() else []
        except ValidationError as error:
            raise UsageError(
                f"{path} is damaged at line {number} ({fault_in(error)}). "
                "Mend that line, or restore the file from git."
            ) from error
    return Rulings(rulings)
