"""The syrupy extension: how snapshots are stored, when two match, and how they differ.

A run's baseline is written through it by whoever conducts the run, and not by the `snapshot`
fixture, which writes from each worker while the run may yet fail to measure.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from syrupy.assertion import SnapshotAssertion
from syrupy.data import Snapshot as Stored
from syrupy.data import SnapshotCollection
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from medrel_checks.drift.baseline import Baseline
from medrel_checks.drift.diff import Diff, diff
from medrel_checks.drift.snapshot import ENDING, Damaged, Snapshot, dumps, loads, served_as
from medrel_checks.errors import UsageError
from medrel_checks.gates import Item
from medrel_checks.text import counted, one_line, printable

_MAX_LISTED = 10


class BaselineExtension(SingleFileSnapshotExtension):
    """A snapshot format in which two versions match when no drift gate between them is red."""

    _write_mode = WriteMode.TEXT
    file_extension = ENDING
    limits: Mapping[str, float] = {}
    waivers: Mapping[str, str] = {}
    strict = False

    @classmethod
    def with_limits(
        cls, limits: Mapping[str, float], waivers: Mapping[str, str], strict: bool
    ) -> type["BaselineExtension"]:
        return type(cls.__name__, (cls,), {"limits": limits, "waivers": waivers, "strict": strict})

    def compare(
        self,
        old: Sequence[Snapshot],
        new: Sequence[Snapshot],
        items: Iterable[Item] = (),
        slices: Sequence[str] = (),
    ) -> Diff:
        """Compare two versions. Slices and must_pass are judged only if the `items` are given."""
        return diff(
            Baseline("the snapshot", tuple(old)),
            new,
            limits=self.limits,
            waivers=self.waivers,
            strict=self.strict,
            items={item.hash: item for item in items},
            slices=slices,
        )

    def serialize(self, data: "Comparable", **_: object) -> str:
        if obstacle := data.obstacle:
            raise UsageError(f"This result cannot be held against a snapshot: {obstacle}")
        return "".join(dumps(snapshot, replies=False) for snapshot in data.snapshots)

    def matches(self, *, serialized_data: Any, snapshot_data: Any) -> bool:
        try:
            changes = self._compare_texts(snapshot_data, serialized_data)
        except UsageError:
            return False  # So that --snapshot-update can replace a damaged file.
        # syrupy never rewrites a snapshot that matches, so a revised gate would stay off for good.
        revised = any(gate.reason == "revised" for gate in changes.gates)
        return not (changes.exit_code or changes.uncompared or revised)

    def diff_lines(self, serialized_data: Any, snapshot_data: Any) -> Iterator[str]:
        if not snapshot_data:
            return iter(["Record it with --snapshot-update."])
        try:
            return map(printable, _explain(self._compare_texts(snapshot_data, serialized_data)))
        except Damaged as error:
            return iter([f"{error} Restore it, or record it again with --snapshot-update."])
        except UsageError as error:
            return iter([str(error)])

    def _compare_texts(self, old: str, new: str) -> Diff:
        return self.compare(loads(old, "The snapshot"), loads(new, "The result"))

    def save(self, snapshot: Snapshot, folder: Path) -> None:
        """Write one snapshot's file, atomically."""
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / snapshot.file_name
        collection = SnapshotCollection(location=str(path))
        collection.add(Stored(name=snapshot.file_name, data=dumps(snapshot, replies=False)))
        self.write_snapshot_collection(snapshot_collection=collection)
        # syrupy leaves it readable by its owner alone, which a CI job under another user is not.
        path.chmod(folder.stat().st_mode & 0o666)


def _explain(changes: Diff) -> Iterator[str]:
    if changes.obstacle:
        yield changes.obstacle
    if changes.uncompared:
        yield f"Not in both, so not compared: {', '.join(changes.uncompared)}."
    for gate in changes.gates:
        if gate.reason == "revised":
            yield f"{gate.id}: the check itself has changed. Record it with --snapshot-update."
        elif gate.red and (worse := gate.interval) and (change := gate.comparison):
            yield f"{gate.id}: {gate.failure}"
            yield (
                f"  {100 * worse.estimate:.1f} points worse ({100 * worse.low:.1f} to "
                f"{100 * worse.high:.1f}), limit {100 * gate.limit.value:g}; "
                f"{counted(gate.n, 'item')}, {change.lost} lost and {change.gained} gained"
            )
        elif gate.red:
            yield f"{gate.id}: no item could be scored."
    for before, now in (move.outcomes for move in changes.lost[:_MAX_LISTED]):
        name = one_line(now.item)
        yield f"  item {name}: now {now.chosen(None)}; before {before.chosen(None)} (right)"
    if changes.lost[_MAX_LISTED:]:
        yield f"  ... and {len(changes.lost) - _MAX_LISTED:,} more"


class Comparable:
    """A result for `assert result == snapshot`, which uses this extension whatever the default."""

    def __init__(
        self,
        snapshots: Sequence[Snapshot],
        extension: type[BaselineExtension],
        stopped: str | None = None,
    ) -> None:
        self.snapshots = snapshots
        self._extension = extension
        self._stopped = stopped
        self.snapshot_diff: list[str] = []
        """Why the last comparison failed. The pytest plugin shows it."""

    @property
    def obstacle(self) -> str | None:
        if self._stopped or not self.snapshots:
            return self._stopped or "no gate was measured."
        if len({snapshot.header.model for snapshot in self.snapshots}) > 1:
            return "it holds several models."
        if len(names := served_as(self.snapshots)) > 1:
            return f"the server answered as {' and as '.join(names)}."
        return None if all(s.usable for s in self.snapshots) else "too many replies are unusable."

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SnapshotAssertion):
            return self is other
        if self.obstacle:
            self.snapshot_diff = [f"It cannot be compared: {self.obstacle}"]
            return False
        own = isinstance(other.extension, BaselineExtension)
        extension = type(other.extension) if own else self._extension
        matched = other(extension_class=extension) == self
        done = other.executions[other.num_executions - 1]
        lines = extension().diff_lines(done.asserted_data or "", done.recalled_data or "")
        self.snapshot_diff = [] if matched else list(lines)
        return matched

    __hash__ = object.__hash__
