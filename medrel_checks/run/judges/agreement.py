"""How well a judge's rulings on one task agree with the labels, and whether that is enough."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from medrel_checks.readings.exam import Row
from medrel_checks.readings.protocol import Ruling
from medrel_checks.readings.tasks import STATEMENT
from medrel_checks.stats.decision import UNUSABLE_LIMIT
from medrel_checks.stats.kappa import Kappa, cohens_kappa
from medrel_checks.text import counted

LIMIT = 0.60
UNREADABLE = "unreadable"
_SAYS, _SILENT, _CONTRADICTS = "says", "silent", "contradicts"
_MAX_FALSE_CONTRADICTIONS = 0.10
_MIN_ROWS, _MIN_OTHERS, _MIN_GROUPS, _MIN_CONTRADICTIONS = 30, 10, 10, 30


@dataclass(frozen=True)
class Agreement:
    n: int
    kappa: Kappa
    """Agreement on the task's labels; for `statement`, on whether the reply says it."""
    contradiction_kappa: Kappa | None
    """Agreement on whether it contradicts the statement, if enough rows are labelled so."""
    table: dict[str, dict[str, int]]
    """The confusion matrix: counts by label, then by ruling."""
    fault: str | None
    """Why the judge is turned down, if it is."""

    def doubts(self) -> Iterator[str]:
        """Yield the caveats that a reader should know beside the verdict."""
        if self.kappa.low < LIMIT <= self.kappa.high:
            yield f"The interval straddles {LIMIT:.2f}, so other rows could give another verdict."
        if not (row := self.table.get(_CONTRADICTS)):
            return
        found = f"It found {row[_CONTRADICTS]:,} of {counted(sum(row.values()), 'contradiction')}"
        if self.contradiction_kappa:
            yield f"{found}: kappa {format_kappa(self.contradiction_kappa)}."
        elif any(row.values()):
            yield f"{found}, which are too few to validate its rulings on contradictions."
        else:
            yield "No row is labelled as a contradiction, so those rulings are not validated."
        if invented := _false_contradictions(self.table)[0]:
            yield f"It saw a contradiction in {counted(invented, 'row')} labelled otherwise."


def agreement(marked: Sequence[tuple[Row, Ruling]]) -> Agreement:
    rows, ruled = [row for row, _ in marked], [ruling.label for _, ruling in marked]
    task, labels = rows[0].case.task, [row.label for row in rows]

    def kappa_on(label: str | None) -> Kappa:
        truth = [_binarize(label, each) for each in labels]
        usual = [each for each, _ in Counter(truth).most_common()]
        # An unusable ruling is a wrong one, or a judge could pass by dodging the hard rows.
        given = [
            _binarize(label, each) if each else next(other for other in usual if other != true)
            for each, true in zip(ruled, truth, strict=True)
        ]
        return cohens_kappa(truth, given, _groups(rows))

    kappa = kappa_on(_SAYS if task is STATEMENT else None)
    second = kappa_on(_CONTRADICTS) if labels.count(_CONTRADICTS) >= _MIN_CONTRADICTIONS else None
    counts = Counter(zip(labels, (each or UNREADABLE for each in ruled), strict=True))
    table = {one: {r: counts[one, r] for r in (*task.labels, UNREADABLE)} for one in task.labels}
    found = Agreement(len(rows), kappa, second, table, None)
    return replace(found, fault=why_too_few(rows) or next(_faults(found), None))


def _faults(found: Agreement) -> Iterator[str]:
    unusable = sum(row[UNREADABLE] for row in found.table.values())
    if not (most := UNUSABLE_LIMIT).allows(unusable / found.n):
        yield f"{unusable:,} of its rulings could not be used, which is over {most.value:.0%}"
    if found.kappa.estimate < LIMIT:
        yield f"a judge needs {LIMIT:.2f}"
    if found.contradiction_kappa and found.contradiction_kappa.estimate < LIMIT:
        yield f"a judge needs {LIMIT:.2f} on contradictions too"
    invented, clean = _false_contradictions(found.table) if _CONTRADICTS in found.table else (0, 0)
    if invented / max(clean, 1) > _MAX_FALSE_CONTRADICTIONS:
        share = f"{invented:,} of {clean:,} rows that hold none"
        yield f"it saw a contradiction in {share}, which is over {_MAX_FALSE_CONTRADICTIONS:.0%}"


def _binarize(chosen: str | None, label: str) -> str:
    """Return the label, with all but the `chosen` one, if there is one, merged into one class."""
    return label if chosen in (None, label) else f"other than {chosen}"


def kappa_labels(rows: Sequence[Row]) -> list[str]:
    """Return the rows' labels, as far as kappa tells them apart."""
    return [_binarize(_SAYS if row.case.task is STATEMENT else None, row.label) for row in rows]


def _false_contradictions(table: dict[str, dict[str, int]]) -> tuple[int, int]:
    """Count the contradictions that the judge saw in rows that hold none, and those rows."""
    # Where the labels are only yes and no, a no may well be a contradiction.
    clean = [table[_SAYS], table[_SILENT]] if any(table[_CONTRADICTS].values()) else [table[_SAYS]]
    return sum(row[_CONTRADICTS] for row in clean), sum(sum(row.values()) for row in clean)


def why_too_few(rows: Sequence[Row]) -> str | None:
    """Return why no judge could pass on these rows, or None if one could."""
    ((usual, most),) = Counter(kappa_labels(rows)).most_common(1)
    for least, has, what in (
        (_MIN_ROWS, len(rows), "rows"),
        (_MIN_OTHERS, len(rows) - most, f"rows besides those labelled {usual}"),
        (_MIN_GROUPS, len(set(_groups(rows))), "different replies"),
    ):
        if has < least:
            return f"a pass needs {least} {what}, and this test has {has}"
    return None


def _groups(rows: Sequence[Row]) -> list[str]:
    """Return what the interval takes as independent: questions, or replies if those are few."""
    turns = [row.case.conversation.turns for row in rows]
    questions = [each[0].content for each in turns]
    return questions if len(set(questions)) >= _MIN_GROUPS else [each[-1].content for each in turns]


def format_kappa(kappa: Kappa) -> str:
    def rounded(value: float) -> str:
        # Just under the limit must not read as the limit.
        return f"{min(value, LIMIT - 0.01) if value < LIMIT else value:z.2f}"

    return f"{rounded(kappa.estimate)} (95% interval {rounded(kappa.low)} to {rounded(kappa.high)})"
