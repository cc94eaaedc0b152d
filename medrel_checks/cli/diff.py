"""`medrel diff OLD NEW`."""

import json
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from medrel_checks.drift.baseline import Baseline, mixture_warning
from medrel_checks.drift.diff import Diff, diff
from medrel_checks.drift.gaps import Gap, must_pass_item
from medrel_checks.drift.keys import rescored, with_recorded_keys
from medrel_checks.drift.paired import counterpart
from medrel_checks.drift.versions import what_changed
from medrel_checks.errors import MedrelError, UsageError
from medrel_checks.files import file_name
from medrel_checks.gates import Item
from medrel_checks.gates.ids import PLAIN, parse_id
from medrel_checks.registry import known_gates
from medrel_checks.report.diff_text import diff_text
from medrel_checks.report.diff_view import DiffView, write_diff_page
from medrel_checks.report.terminal import show
from medrel_checks.run.archive import Archive, find_archive, of_one_model, page_in, read_record
from medrel_checks.run.imported import PROMPT as IMPORTED
from medrel_checks.run.jobs import check_gate_names, rank
from medrel_checks.run.review.earlier import Earlier, folders_behind
from medrel_checks.run.settings import Settings, from_root, load_settings


def run(options: Namespace) -> int:
    given = {"report_dir": options.report_dir, "strict": options.strict}
    settings = load_settings(given | {"limits": dict(options.limit or ())})
    with _find(options.old, settings) as old, _find(options.new, settings) as new:
        gates = [*known_gates(), *(snapshot.header.gate for snapshot in new.snapshots)]
        check_gate_names(dict(options.limit or ()), {}, gates)
        items, unread = _items(of_one_model(old), of_one_model(new), settings)
        before, notes = rescored(old.snapshots, items, old.name)
        notes += unread
        for side in (old, new):
            notes += [*side.contents.warnings, *mixture_warning(side.snapshots, side.name)]
        baseline = replace(old.as_baseline(options.old), snapshots=before)
        found = _compare(baseline, old, new, items, settings)
        in_order = tuple(sorted(found.gates, key=rank))
        first = (replace(gate, notes=(*notes, *gate.notes)) for gate in in_order[:1])
        in_order = (*first, *in_order[1:])
        asked = {o.hash for snapshot in new.snapshots for o in snapshot.outcomes}
        asked.update(*(new.items(snapshot.header.items) for snapshot in new.snapshots))
        since = what_changed(before, new.snapshots, asked, (old.build, new.build))
        found = replace(found, gates=in_order, since=since)
        name = f"diff-{file_name(old.name)}-{file_name(new.name)}.html"
        page = Path(options.html or page_in(settings.report_dir, name))
        with Earlier(folders_behind(old, settings.report_dir)) as earlier:
            view = DiffView(found, old, new, earlier)
            write_diff_page(page, view)
    if options.json:
        print(json.dumps(view.as_json(), indent=1))
    else:
        show(diff_text(view, page))
    return found.exit_code


def _compare(
    baseline: Baseline, old: Archive, new: Archive, items: list[Item], settings: Settings
) -> Diff:
    unfinished, left_out, gaps = None, [], []
    try:
        record = read_record(new.run) if new.run else None
    except UsageError as error:
        record, unfinished = None, f"The new run did not finish. {error}"
    if record:
        if record.halted:
            unfinished = f"The new run did not finish. {record.stopped}"
        gaps = [Gap(gate.id, gate.reason) for gate in record.unmeasured if not gate.skipped]
        ran = {gate.parent for gate in (*record.gates, *record.unmeasured)}
        ran |= {parse_id(gap.what).parent for gap in record.not_measured}
        imported = all(snapshot.header.prompt == IMPORTED for snapshot in new.snapshots)
        if narrowing := "the import" if imported else record.narrowing:
            others = sorted({snapshot.header.gate for snapshot in old.snapshots} - ran)
            left_out = [Gap(gate, f"left out by {narrowing}") for gate in others]
    for side in (side for side in (old, new) if side.mixed):
        unfinished = (
            f"{side.name} mixes models: the server answered as {' and as '.join(side.mixed)}."
        )
    found = diff(
        baseline,
        new.snapshots,
        limits=settings.limits,
        waivers=settings.waivers,
        strict=settings.strict,
        items={item.hash: item for item in items},
        slices=settings.slices,
        left_out=left_out,
        on_scenarios={name for name, gate in known_gates().items() if gate.scenarios},
        known_gaps=[*gaps, *_must_pass_gaps(baseline, new)],
    )
    return replace(found, unfinished=unfinished)


def _must_pass_gaps(baseline: Baseline, new: Archive) -> Iterator[Gap]:
    """Yield a gap for each must_pass item of either version that one side did not answer."""
    marked = new.as_baseline(new.name).must_pass
    for now in new.snapshots:
        header = now.header
        old = counterpart(baseline.snapshots, header.gate, header.prompt, {*now.by_hash()})
        if not old:
            continue
        compared = {o.hash for o in now.outcomes if o.score} & old.by_hash().keys()
        for side, must_pass in ((old, baseline.must_pass), (now, marked)):
            for outcome in (o for o in side.outcomes if o.hash not in compared):
                if outcome.item in must_pass.get(side.file_name, ()):
                    yield Gap(must_pass_item(outcome.item), "one side has no answer to it")


def _items(old: Archive, new: Archive, settings: Settings) -> tuple[list[Item], list[str]]:
    """Return the plain questions under the new keys, and a warning for each unreadable set."""
    plain = [(side, s) for side in (old, new) for s in side.snapshots if s.header.gate == PLAIN]
    items = [item for side, s in plain for item in side.items(s.header.items).values()]
    # A baseline holds no question, and a run only the columns of its own slices.
    columns = set(settings.slices) - {"topic"}
    whole = items and all(any(item.column(name) for item in items) for name in columns)
    sources = () if whole else (s.header.items_source for side, s in plain if side is new)
    from_sets = not items
    offline, warnings = settings.model_copy(update={"offline": True}), []
    for source in dict.fromkeys(filter(None, sources)):
        try:
            loaded = offline.load_items(from_root(source, settings.root)).items
            tags = {item.hash: item.tags for item in loaded}
            items = [replace(item, tags=tags.get(item.hash, item.tags)) for item in items]
            items += loaded if from_sets else ()
        except MedrelError:
            warnings.append(
                f"Warning: {source} cannot be read, so no slice or must_pass item is compared."
            )
    return with_recorded_keys(new.snapshots, items), warnings


def _find(name: str, settings: Settings) -> Archive:
    if found := find_archive(name, settings):
        return found
    raise UsageError(
        f"{name!r} is no run in {settings.report_dir}, no baseline in fixtures/baselines, "
        "and no folder that holds either."
    )
