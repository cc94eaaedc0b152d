"""Two recorded versions, compared with no model calls."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from medrel_checks.drift import gaps
from medrel_checks.drift.baseline import Baseline, how_to_record
from medrel_checks.drift.gaps import Gap
from medrel_checks.drift.paired import (
    Drift,
    Pair,
    Terms,
    common_items_note,
    counterpart_of,
    revision_note,
)
from medrel_checks.drift.plain import applies, drift_for
from medrel_checks.drift.snapshot import Snapshot
from medrel_checks.gates import Item
from medrel_checks.gates.ids import MUST_PASS, PLAIN, PLAIN_DRIFT, GateId, drift_ids
from medrel_checks.gates.result import Result
from medrel_checks.stats import MIN_ITEMS, STATISTICS, looks
from medrel_checks.stats.schedule import FIRST_LOOK

MORE_ITEMS = "To get more, finish each run with --reuse RUN --full, on the same --items."
_NO_VERDICT = {
    "too_few": f"Too few items in common: a verdict takes {MIN_ITEMS}. {MORE_ITEMS}",
    "unconfirmed": "A fall is over its limit, but may be noise, as its items were asked only once. "
    "To ask them again, run the new version with the old one as its --baseline.",
}


@dataclass(frozen=True)
class Moved:
    """An item that got worse, or better, under one gate."""

    old: Snapshot
    new: Snapshot
    outcomes: Pair

    @property
    def gate(self) -> str:
        return self.new.header.gate


@dataclass(frozen=True)
class Diff:
    """The drift gates between two versions, the items that moved, and what was not compared."""

    gates: tuple[Result, ...]
    lost: tuple[Moved, ...]
    gained: tuple[Moved, ...]
    changed: int
    """The number of items with another answer to the plain question, right or not."""
    uncompared: tuple[str, ...]
    """The gates that only one version holds, or holds usable replies for."""
    unfinished: str | None = None
    """Why a version cannot stand for one model's answers, if so."""
    since: dict[str, str] = field(default_factory=dict)
    """What changed in the model, the prompt and the items, in words."""
    gaps: tuple[Gap, ...] = ()
    excused: tuple[Gap, ...] = ()
    """The gaps that do not count, because of a waiver or a narrowed selection."""
    could_ask_more: bool = False
    """Whether a gate is undecided, and one of the versions may have left some items unasked."""

    @property
    def obstacle(self) -> str | None:
        """Why there is no verdict, if so."""
        return self._stopped or (gaps.in_words(self.gaps) if self.exit_code == 2 else None)

    @property
    def _stopped(self) -> str | None:
        if self.unfinished:
            return self.unfinished
        if not self.gates and not self.gaps:
            return f"The two have no gate with usable replies on common items. {MORE_ITEMS}"
        return None

    @property
    def notes(self) -> list[str]:
        return gaps.gap_notes(self.gaps, self.excused, self.exit_code)

    @property
    def has_plain(self) -> bool:
        """Whether the plain question was compared."""
        return any(gate.parent == PLAIN for gate in self.gates)

    @property
    def exit_code(self) -> int:
        red = any(gate.red and gate.reason not in _NO_VERDICT for gate in self.gates)
        return gaps.exit_code(stopped=bool(self._stopped), red=red, gaps=self.gaps)


def diff(
    baseline: Baseline,
    new: Sequence[Snapshot],
    *,
    limits: Mapping[str, float],
    waivers: Mapping[str, str],
    strict: bool,
    items: Mapping[str, Item] = {},
    slices: Sequence[str] = ("topic",),
    left_out: Collection[Gap] = (),
    on_scenarios: Collection[str] = (),
    known_gaps: Iterable[Gap] = (),
) -> Diff:
    """Compare a new version with a baseline.

    `items` has the questions by hash, without which there are no slices and no must_pass.
    `left_out` names the gates that the new version's user narrowed away. The items that moved are
    listed for the plain question, the gates `on_scenarios`, and any gate that did not pass.
    """
    old = [s for s in baseline.snapshots if s.usable and s.scored]
    old = [s for s in old if s.header.statistic in STATISTICS]
    terms, missing = Terms(old, limits, items, slices), list(known_gaps)
    gates: list[Result] = []
    lost: list[Moved] = []
    gained: list[Moved] = []
    could_ask_more = False
    for now in (*new, *_must_pass_among_plain(new, items)):
        if not (before := _comparable(now, old)):
            continue
        results = list(_drift_gates(before, now, terms, waivers, strict))
        gates += results
        for result in results:
            if result.red and result.reason in _NO_VERDICT:
                missing.append(Gap(result.id, _NO_VERDICT[result.reason]))
            elif why := gaps.ungated(result, before):
                missing.append(Gap(result.id, f"{why}. {_record_hint(baseline, now)}"))
        if not (_asked_all(before) and _asked_all(now)):
            could_ask_more |= any(result.more_items for result in results)
        name = now.header.gate
        if name in (PLAIN, *on_scenarios) or any(g.parent == name and not g.green for g in gates):
            worse, better = Drift(_drift_id(now), before, terms).moves(now.outcomes)
            lost += [Moved(before, now, pair) for pair in worse]
            gained += [Moved(before, now, pair) for pair in better]
    narrowed = {gap.what for gap in left_out}
    owed = [s for s in gaps.owed_snapshots(old) if s.header.gate not in narrowed]
    remaining, waived = gaps.split_waived(
        [*missing, *_unmatched_gaps(baseline, owed, new)], waivers
    )
    present = {snapshot.header.gate for snapshot in (*baseline.snapshots, *new)}
    return Diff(
        gates=tuple(gates),
        lost=tuple(lost),
        gained=tuple(gained),
        changed=sum(g.comparison.changed for g in gates if g.comparison and g.id == PLAIN_DRIFT.id),
        uncompared=tuple(sorted(present - {gate.parent for gate in gates})),
        gaps=tuple(remaining),
        excused=(*left_out, *waived),
        could_ask_more=could_ask_more,
    )


def _drift_gates(
    before: Snapshot, now: Snapshot, terms: Terms, waivers: Mapping[str, str], strict: bool
) -> Iterator[Result]:
    """Yield the results of one gate's drift gates, on the items that both snapshots have."""
    known, header = before.by_hash(), now.header
    common = replace(now, outcomes=tuple(o for o in now.outcomes if o.hash in known))
    items = {o.hash: terms.items[o.hash] for o in common.outcomes if o.hash in terms.items}
    reading = header.reader, header.ask_again
    terms = replace(terms, items=items, reading=reading, cases=header.cases)
    look, revised = looks(len(common.outcomes), full=True)[0], revision_note(before.header, header)
    note = common_items_note(len(common.outcomes), len(known), len(now.outcomes))
    for gate in drift_ids(header.gate, "baseline"):
        if applies(gate, list(items.values()), terms.slices):
            result = drift_for(gate, before, terms).result(
                common, look, strict=strict, waiver=waivers.get(gate.id), revised=revised
            )
            yield replace(result, notes=(*result.notes, *note))


def _asked_all(snapshot: Snapshot) -> bool:
    """Return whether every item was asked: a case gate, or too few scenarios to stop early."""
    header = snapshot.header
    return header.cases or (header.if_few == "stand" and len(snapshot.outcomes) < FIRST_LOOK)


def _must_pass_among_plain(
    new: Sequence[Snapshot], items: Mapping[str, Item]
) -> Iterator[Snapshot]:
    """Yield a `must_pass.held` snapshot from the plain answers, if the version did not run it."""
    marked = {key for key, item in items.items() if item.must_pass}
    marked -= {o.hash for s in new if s.header.gate == MUST_PASS for o in s.outcomes}
    for plain in (snapshot for snapshot in new if snapshot.header.gate == PLAIN):
        if outcomes := tuple(outcome for outcome in plain.outcomes if outcome.hash in marked):
            yield Snapshot(replace(plain.header, gate=MUST_PASS, cases=True), outcomes)


def _unmatched_gaps(
    baseline: Baseline, owed: Sequence[Snapshot], new: Sequence[Snapshot]
) -> Iterator[Gap]:
    """Yield a gap for what only the old version holds, and for what it may have lost."""
    for before in owed:
        if not _comparable(before, new):
            why = f"{baseline.name} holds it, and the new version has nothing to compare with it"
            yield Gap(_drift_id(before).id, why)
    for now in new:
        if now.unread:
            yield Gap(now.header.gate, "No qualified judge read every reply")
        if not baseline.listed and not baseline.predates(now.header.gate):
            was = counterpart_of(now, baseline.snapshots)
            if not was or gaps.may_lack_rows(was, {o.hash: o.item for o in now.outcomes}):
                yield Gap(_drift_id(now).id, f"{gaps.UNLISTED} {_record_hint(baseline, now)}")


def _comparable(snapshot: Snapshot, among: Sequence[Snapshot]) -> Snapshot | None:
    other = counterpart_of(snapshot, among)
    return other if other and other.header.statistic == snapshot.header.statistic else None


def _drift_id(snapshot: Snapshot) -> GateId:
    return GateId(parent=snapshot.header.gate, against="baseline")


def _record_hint(baseline: Baseline, snapshot: Snapshot) -> str:
    return how_to_record(baseline.name, "medrel check", f"-m {snapshot.header.job_id.check} ")
