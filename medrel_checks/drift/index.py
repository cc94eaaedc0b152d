"""baseline.json: which snapshots a baseline holds, and the history of its updates."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from medrel_checks.drift.snapshot import Snapshot
from medrel_checks.gates import Item
from medrel_checks.gates.ids import PLAIN

FORMAT = 1
INDEX = "baseline.json"


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A snapshot as the index lists it: enough to notice its loss, and to record it again."""

    gate: str
    rows: int = 0
    """The fewest rows that the file holds when it is whole."""
    model: str | None = None
    items: str | None = None
    prompt: str | None = None
    seed: int = 0
    judge: str | None = None
    run: str | None = None
    must_pass: tuple[str, ...] = ()
    """The ids of the marked items that the gate holds."""


def must_pass_ids(snapshot: Snapshot, items: Iterable[Item]) -> tuple[str, ...]:
    """Return the ids of a snapshot's must_pass items. Exam questions count only under accuracy."""
    exam = snapshot.header.gate == PLAIN
    marked = {item.hash for item in items if item.must_pass and (exam or not item.options)}
    return tuple(sorted(o.item for o in snapshot.outcomes if o.hash in marked))


def entry_of(snapshot: Snapshot, run: str | None = None, items: Iterable[Item] = ()) -> Entry:
    header = snapshot.header
    return Entry(
        gate=header.gate,
        rows=len(snapshot.outcomes),
        model=header.model,
        items=header.items_source,
        prompt=header.prompt_source,
        seed=header.seed,
        judge=header.judge,
        run=run,
        must_pass=must_pass_ids(snapshot, items),
    )


@dataclass(frozen=True)
class Estimate:
    """A snapshot's headline figure."""

    estimate: float | None
    n: int


@dataclass(frozen=True, kw_only=True)
class Version:
    """One update of a baseline. One that is known only from its snapshots has no date or run."""

    date: str | None = None
    run: str | None = None
    reused: str | None = None
    """The run whose replies it was recorded from."""
    model: str
    served_models: tuple[str, ...] = ()
    build: str | None = None
    note: str | None = None
    figures: dict[str, Estimate] = field(default_factory=dict)
    """The headline figure of each snapshot that it wrote, by GATE@ITEMS@PROMPT."""


@dataclass(frozen=True, kw_only=True)
class Index:
    """What baseline.json holds."""

    format: int = FORMAT
    snapshots: dict[str, Entry]
    versions: tuple[Version, ...] = ()
    """The updates, oldest first."""
    known_gates: tuple[str, ...]

    @property
    def complete(self) -> bool:
        """Whether every file was listed as it was written, and none only found there later."""
        return bool(self.snapshots) and all(entry.run for entry in self.snapshots.values())

    @property
    def date(self) -> str | None:
        return self.versions[-1].date if self.versions else None

    @property
    def build(self) -> str | None:
        """The recorded build's name, or several if an update replaced only some snapshots."""
        runs = {entry.run for entry in self.snapshots.values()}
        builds = dict.fromkeys(v.build for v in self.versions if v.run in runs)
        return " and ".join(build or "unnamed" for build in builds) if any(builds) else None
