"""Gaps: what had to be measured and was not. A run or a diff is green only without any."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from medrel_checks.drift.baseline import Baseline
from medrel_checks.drift.snapshot import Snapshot
from medrel_checks.errors import CouldNotMeasure
from medrel_checks.gates import Item
from medrel_checks.gates.ids import MUST_PASS, PLAIN
from medrel_checks.gates.result import Result
from medrel_checks.items import digest
from medrel_checks.text import listed

UNLISTED = "its snapshot may be lost or cut short, and no baseline.json says what there was."
UNMARKED = "it has been reworded, deleted or unmarked since it was recorded."


@dataclass(frozen=True)
class Gap:
    what: str
    """The name of what was not measured: a gate's id, an item or a set."""
    why: str


def exit_code(*, stopped: bool, red: bool, gaps: Sequence[Gap]) -> int:
    """Return the exit code of a run or a diff. A red gate is a verdict, even with gaps."""
    return CouldNotMeasure.exit_code if stopped or (gaps and not red) else int(red)


def in_words(gaps: Iterable[Gap]) -> str:
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for gap in gaps:
        names[gap.why][gap.what] = None
    return " ".join(f"{listed(list(group))}: {why.rstrip('.')}." for why, group in names.items())


def gap_notes(gaps: Sequence[Gap], excused: Sequence[Gap], exit_code: int) -> list[str]:
    """Return notes on the gaps and on what was excused. Exit code 2 names its gaps elsewhere."""
    parts = {"Not measured": gaps if exit_code == 1 else (), "Not owed": excused}
    return [f"{heading}. {in_words(group)}" for heading, group in parts.items() if group]


def split_waived(gaps: Iterable[Gap], waivers: Mapping[str, str]) -> tuple[list[Gap], list[Gap]]:
    """Split gaps into those that remain and those that a waiver excuses, with its reason."""
    unique = list(dict.fromkeys(gaps))
    waived = [Gap(g.what, f"waived ({waivers[g.what]})") for g in unique if g.what in waivers]
    return [gap for gap in unique if gap.what not in waivers], waived


def must_pass_item(name: str) -> str:
    return f"must_pass item {name}"


def ungated(result: Result, old: Snapshot) -> str | None:
    """Return why a green drift gate does not clear the model, or None if it does."""
    if result.reason not in ("revised", "excused"):
        return None
    worse = result.estimate is not None and not result.limit.allows(result.estimate)
    if result.reason == "revised" and worse:
        return "the check has changed since it was recorded, and looks worse than its limit"
    if not result.kind and result.n < old.fewest <= old.scored:
        return f"only {result.n} of its items could be compared"
    return None


def may_lack_rows(old: Snapshot, ids: Mapping[str, str]) -> bool:
    """Return whether a snapshot lacks items that no sample would. `ids` maps hashes to ids."""
    order = sorted(ids, key=lambda item: digest(old.header.seed, ids[item]))
    common = old.by_hash().keys() & ids.keys()
    return common != set(order[: len(common)])


def owed_snapshots(snapshots: Sequence[Snapshot]) -> list[Snapshot]:
    """Return the snapshots that a new version must match. Beside accuracy, must_pass is by item."""
    plain = any(snapshot.header.gate == PLAIN for snapshot in snapshots)
    return [s for s in snapshots if not (plain and s.header.gate == MUST_PASS)]


def unmarked(baseline: Baseline, old: Snapshot, items: Iterable[Item]) -> list[str]:
    """Return the ids of a snapshot's must_pass items that are no longer among the marked ones."""
    marked = {item.hash for item in items if item.must_pass}
    marked_before = baseline.must_pass.get(old.file_name, ())
    return [o.item for o in old.outcomes if o.item in marked_before and o.hash not in marked]
