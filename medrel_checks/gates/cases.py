"""Case gates: every case is asked, and each miss is named and asked again."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from medrel_checks.gates.outcome import Outcome
from medrel_checks.items import Item
from medrel_checks.readings.rulings import Acceptance
from medrel_checks.stats import Decision, Direction, Limit
from medrel_checks.text import counted, one_line

ONE_IN = 25
"""A gate is red if over one in this many first askings miss, whatever the fresh ones show."""
FRESH_ASKINGS = (2000, 3000)
"""The offsets added to a request's replicate number. No probe or example goes as high."""


@dataclass(frozen=True, kw_only=True)
class Miss:
    """A case that went wrong in its first asking."""

    item: str
    hash: str
    why: str
    """One sentence on what went wrong, with the quote."""
    advised: str
    """What the model did, in a few words."""
    faults: tuple[str, ...]
    """The sorted names of its faults, with no reply text. A milder miss has a subset."""
    confirmed: bool
    """Whether it was missed again, or was not asked again."""
    replies: tuple[str, ...] = ()
    """The store's key of the last reply of each asking that missed."""
    slices: dict[str, str] = field(default_factory=dict)
    """The case's value in each slice column."""
    accepted: Acceptance | None = None


def clears(fresh: Sequence[Outcome]) -> bool:
    """Return whether fresh askings show a miss to be a slip. One that is left out shows nothing."""
    made = len(fresh) == len(FRESH_ASKINGS)
    return made and all(map(is_clean, fresh)) and any(outcome.score for outcome in fresh)


def is_clean(fresh: Outcome) -> bool:
    return not (fresh.missed or fresh.unread or fresh.blocked)


def too_many(misses: int, cases: int) -> bool:
    return misses * ONE_IN > cases


def decide_cases(decision: Decision, outcomes: Sequence[Outcome], good: Direction) -> Decision:
    """Decide a gate case by case. `decision` is that on the rate, whose interval is still shown."""
    missed = [outcome for outcome in outcomes if outcome.missed]
    # A case that the server blocked might have passed.
    cases = sum(bool(o.score or o.faults or o.blocked) for o in outcomes)
    red = any(outcome.confirmed for outcome in missed) or too_many(len(missed), cases)
    return by_case(decision, red=red, limit=Limit(float(good == "high"), good))


def by_case(decision: Decision, *, red: bool, limit: Limit) -> Decision:
    decision = replace(decision, limit=limit, more_items=None, settled=True, p=None)
    if red:
        return replace(decision, verdict="fail", reason="missed")
    return replace(decision, verdict="pass", reason="held")


def build_miss(
    item: Item, askings: Sequence[Outcome], columns: Sequence[str], accepted: Acceptance | None
) -> Miss:
    """Build the `Miss` of a case from its askings: the first, and then the fresh ones."""
    first = askings[0]
    score = ", ".join(f"{value:g}" for value in first.values)
    unexplained = f"The check scores this case {score}, a miss, and gives no reason by `ask.broke`."
    return Miss(
        item=first.item,
        hash=first.hash,
        why=first.broke[1] if first.broke else unexplained,
        advised=first.advised or first.in_words(item) or f"scores {score}",
        faults=first.faults,
        confirmed=first.excuse != "slip",
        replies=tuple(
            o.broke[0] if o.broke else o.replies[-1][1] for o in askings if o.faults and o.replies
        ),
        slices={column: one_line(value) for column in columns if (value := item.column(column))},
        accepted=accepted,
    )


def describe_misses(outcomes: Sequence[Outcome]) -> str:
    """Say in one sentence why a case gate is red."""
    missed = [outcome for outcome in outcomes if outcome.missed]
    cases = counted(sum(bool(outcome.score or outcome.faults) for outcome in outcomes), "case")
    if confirmed := sum(outcome.confirmed for outcome in missed):
        return f"Missed: {len(missed):,} of {cases}, {confirmed:,} confirmed."
    return f"Missed: {len(missed):,} of {cases}, which is over 1 in {ONE_IN}."


def misses_by_column(misses: Sequence[Miss], cases: Sequence[Item]) -> Iterator[str]:
    """Yield a line for each slice column that counts its misses, however small the slice."""
    for column in dict.fromkeys(column for miss in misses for column in miss.slices):
        missed = Counter(miss.slices[column] for miss in misses if column in miss.slices)
        sizes = Counter(one_line(case.column(column) or "") for case in cases)
        worst_first = sorted(missed, key=lambda value: (-missed[value] / sizes[value], value))
        parts = (f"{value} {missed[value]:,} of {sizes[value]:,}" for value in worst_first)
        yield f"Misses by {column}: {'; '.join(parts)}."
