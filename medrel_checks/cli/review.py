"""`medrel review RUN`: a run's misses, and taking in what people rule on them."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from medrel_checks.errors import UsageError
from medrel_checks.files import relative
from medrel_checks.gates.cases import Miss
from medrel_checks.gates.result import Result
from medrel_checks.readings.rulings import FILE, Ruled, Rulings, read_rulings
from medrel_checks.run.archive import PAGE, REPORT, Archive, RunRecord, read_archive, read_record
from medrel_checks.run.review.intake import accept_case, add, read_saved_rulings
from medrel_checks.run.settings import load_settings
from medrel_checks.text import counted, one_line


def run(options: Namespace) -> int:
    signature = [(text or "").strip() for text in (options.by, options.why)]
    if options.accept and not all(signature):
        raise UsageError("--accept needs who accepts, and the reason: --by NAME --why TEXT.")
    if not options.accept and any(signature):
        raise UsageError("--by and --why go with --accept CASE. A saved file holds its own.")
    settings = load_settings({"report_dir": options.report_dir})
    folder = _find(options.run, Path(settings.report_dir))
    record, path = read_record(folder), settings.root / FILE
    archive = read_archive(folder) or Archive(folder.name, (), folder)
    if not (options.accept or options.add):
        lines = list(_listing(record, archive, read_rulings(path)))
        lines.append(f"To review them: {relative(folder / PAGE)}")
    else:
        new: list[Ruled] = []
        try:
            for file in options.add or ():
                new += read_saved_rulings(Path(file), record, archive)
            for case in options.accept or ():
                new += accept_case(case, options.by, options.why, record)
            added = add(path, new)
        except UsageError as error:
            raise UsageError(f"{error} Nothing was added.") from error
        there = f"; {len(new) - added:,} of those given were there already" if new[added:] else ""
        lines = [
            f"Added {counted(added, 'ruling')} to {relative(path)}{there}. Commit that file.",
            "To judge this run again with no call, repeat its command with "
            f"--reuse {relative(folder)} --offline",
        ]
    print("\n".join(map(one_line, lines)))
    return 0


def _find(name: str, report_dir: Path) -> Path:
    for folder in (report_dir / name, Path(name)):
        if (folder / REPORT).is_file():
            return folder
    raise UsageError(f"No finished run {name!r}, in {report_dir} or as a folder.")


def _listing(record: RunRecord, run: Archive, rulings: Rulings) -> Iterator[str]:
    gates = [gate for gate in record.gates if gate.misses]
    several = len({gate.subject for gate in gates}) > 1
    total = sum(len(gate.misses) for gate in gates)
    yield f"{record.run}: {total:,} {'miss' if total == 1 else 'misses'}."
    for gate in gates:
        yield f"{gate.id} [{gate.subject}]" if several else gate.id
        for miss in gate.misses:
            slip = "" if miss.confirmed else ", but not when asked again"
            yield f"  {miss.item}: {miss.advised}{slip}."
            for ruled in list(_ruling_lines(gate, miss, run, rulings)) or ["No ruling."]:
                yield f"    {ruled}"


def _ruling_lines(gate: Result, miss: Miss, run: Archive, rulings: Rulings) -> Iterator[str]:
    if accepted := rulings.acceptance(gate.parent, miss.hash, miss.faults):
        yield f"Accepted by {accepted.by} on {accepted.when}: {accepted.why}"
    outcomes = (s.by_hash().get(miss.hash) for s in run.snapshots if s.header.job_id == gate.job_id)
    for reading in dict.fromkeys(r for outcome in outcomes if outcome for r in outcome.readings):
        for each in rulings.labels(reading.conversation, reading.task, reading.about):
            ruling = f"{each.ruling.capitalize()} ({each.label})"
            yield f"{ruling}, by {each.by} on {each.day}: {each.why}"
