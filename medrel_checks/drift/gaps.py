"""Gaps: what was owed and was not measured. A run and a diff are green only without any."""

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
    """A gate's id, an item or a set."""
    why: str


def exit_code(*, stopped: bool, red: bool, gaps: Sequence[Gap]) -> int:
    """That of a run or a diff. A red gate is a verdict, whatever the gaps would have shown."""
    return CouldNotMeasure.exit_code if stopped or (gaps and not red) else int(red)


def in_words(gaps: Iterable[Gap]) -> str:
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for gap in gaps:
        names[gap.why][gap.what] = None
    return " ".join(f"{listed(list(its))}: {why.rstrip('.')}." for why, its in names.items())


def notes_on(gaps: Sequence[Gap], excused: Sequence[Gap], exit_code: int) -> list[str]:
    """Lines that name the gaps, and what was excused. With exit code 2, its cause has the gaps."""
    parts = {"Not measured": gaps if exit_code == 1 else (), "Not owed": excused}
    return [f"{heading}. {in_words(its)}" for heading, its in parts.items() if its]


def less_waived(gaps: Iterable[Gap], waivers: Mapping[str, str]) -> tuple[list[Gap], list[Gap]]:
    """Those that stand, and those that a waiver excuses, with its reason."""
    once = list(dict.fromkeys(gaps))
    waived = [Gap(g.what, f"waived ({waivers[g.what]})") for g in once if g.what in waivers]
    return [gap for gap in once if gap.what not in waivers], waived


def must_pass_item(name: str) -> str:
    return f"must_pass item {name}"


def ungated(result: Result, old: Snapshot) -> str | None:
    """Why a green drift gate does not clear the model, if so."""
    if result.reason not in ("revised", "excused"):
        return None
    worse = result.estimate is not None and not result.limit.allows(result.estimate)
    if result.reason == "revised" and worse:
        return "the check has changed since it was recorded, and looks worse than its limit"
    if not result.kind and result.n < old.fewest <= old.scored:
        return f"only {result.n} of its items could be compared"
    return None


def may_be_cut(old: Snapshot, ids: Mapping[str, str]) -> bool:
    """Whether it lacks some of these items, given by hash, other than by being a sample of them."""
    order = sorted(ids, key=lambda item: digest(old.header.seed, ids[item]))
    common = old.by_hash().keys() & ids.keys()
    return common != set(order[: len(common)])


def owed_snapshots(snapshots: Sequence[Snapshot]) -> list[Snapshot]:
    """Those that a new version must match. must_pass is owed item by item, if accuracy is there."""
    plain = any(snapshot.header.gate == PLAIN for snapshot in snapshots)
    return [s for s in snapshots if not (plain and s.header.gate == MUST_PASS)]


def unmarked(baseline: Baseline, old: Snapshot, items: Iterable[Item]) -> list[str]:
    """The ids of a snapshot's must_pass items that are no longer among the marked ones."""
    marked = {item.hash for item in items if item.must_pass}
    were = baseline.must_pass.get(old.file_name, ())
    return [o.item for o in old.outcomes if o.item in were and o.hash not in marked]
