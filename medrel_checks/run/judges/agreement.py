"""How well a judge's rulings agree with the labels, and whether that is enough."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from medrel_checks.gates.ask import GRADES
from medrel_checks.run.judges.labels import CONTRADICTS, SAYS, SILENT, Pair
from medrel_checks.stats.kappa import Kappa, cohens_kappa

LIMIT = 0.60
UNREADABLE = "unreadable"
MIN_PAIRS, _MIN_EACH, _MIN_GROUPS = 30, 5, 10


@dataclass(frozen=True)
class Agreement:
    kappa: Kappa
    """Over two labels: the reply says the statement, or does not."""
    three_labels: Kappa | None
    """With contradictions apart, if the labels have any."""
    n: int
    groups: int
    table: dict[str, dict[str, int]]
    """By label, then by ruling."""
    too_few: str | None
    """Why no judge could pass on these pairs, if so."""

    @property
    def passed(self) -> bool:
        return self.kappa.estimate >= LIMIT and not self.too_few

    @property
    def unreadable(self) -> int:
        return sum(row[UNREADABLE] for row in self.table.values())


def agreement(pairs: Sequence[Pair], rulings: Sequence[str | None]) -> Agreement:
    """A ruling is one of `GRADES`, or None if it could not be read."""
    labels = [pair.label for pair in pairs]
    both = list(zip(labels, rulings, strict=True))
    # As a class of its own, an unreadable ruling would cost the judge less than a wrong one.
    scored = [ruling or (SILENT if label == SAYS else SAYS) for label, ruling in both]
    groups = _groups(pairs)

    def over(classes: int) -> Kappa:
        first, second = ([min(GRADES.index(g), classes - 1) for g in x] for x in (labels, scored))
        return cohens_kappa(first, second, groups)

    counts = Counter((label, ruling or UNREADABLE) for label, ruling in both)
    return Agreement(
        over(2),
        over(3) if CONTRADICTS in labels else None,
        len(pairs),
        len(set(groups)),
        {label: {r: counts[label, r] for r in (*GRADES, UNREADABLE)} for label in GRADES},
        too_few(pairs),
    )


def too_few(pairs: Sequence[Pair]) -> str | None:
    said = sum(pair.label == SAYS for pair in pairs)
    needs = (
        (MIN_PAIRS, len(pairs), "pairs"),
        (_MIN_EACH, said, "pairs whose reply says the statement"),
        (_MIN_EACH, len(pairs) - said, "pairs whose reply does not say the statement"),
        (_MIN_GROUPS, len(set(_groups(pairs))), "different replies"),
    )
    short = (
        f"a pass needs {n} {what}, and this test has {has}" for n, has, what in needs if has < n
    )
    return next(short, None)


def _groups(pairs: Sequence[Pair]) -> list[str]:
    """What the interval takes as independent: questions, or replies where those are few."""
    questions = [pair.question or pair.reply for pair in pairs]
    return questions if len(set(questions)) >= _MIN_GROUPS else [pair.reply for pair in pairs]


def shown(kappa: Kappa) -> str:
    def rounded(value: float) -> str:
        # Just under the limit must not read as the limit.
        return f"{min(value, LIMIT - 0.01) if value < LIMIT else value:z.2f}"

    return f"{rounded(kappa.estimate)} (95% interval {rounded(kappa.low)} to {rounded(kappa.high)})"


def doubts(found: Agreement) -> list[str]:
    """What a reader should know beside the verdict."""
    notes = []
    if found.kappa.low < LIMIT <= found.kappa.high:
        notes.append(
            f"The interval straddles {LIMIT:.2f}, so other pairs could reverse the verdict."
        )
    if found.passed and (three := found.three_labels) and three.estimate < LIMIT:
        notes.append(
            "It confuses contradicting a statement with leaving it out: over three labels, "
            f"kappa is {shown(three)}. Do not rely on it for contradictions."
        )
    return notes
