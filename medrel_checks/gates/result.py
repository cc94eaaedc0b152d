"""A gate's verdict with all that a report says about it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from medrel_checks.gates.cases import Miss
from medrel_checks.gates.figures import Figure
from medrel_checks.gates.ids import JobId
from medrel_checks.gates.outcome import ASKED_AGAIN, UNUSABLE, Outcome
from medrel_checks.stats import Decision, Direction, Interval, Limit, Reason, Statistic, Verdict
from medrel_checks.stats.decision import cause_of

Status = Literal["passed", "failed", "waived"]


@dataclass(frozen=True)
class Example:
    """The one item that a failure shows."""

    item: str
    question: str
    replies: tuple[tuple[str, str], ...]
    """How each was asked, and what came back."""
    change: str | None = None
    """The smallest perturbation that breaks it, where the gate has one to shrink."""
    confirmed: bool | None = None
    """Whether it broke again on fresh calls; None if they could not be made."""
    conversation: tuple[tuple[str, str], ...] = ()
    """Each turn's role and text, but for the system prompt, up to the reply that went wrong."""
    why: str | None = None
    """What is wrong with that last reply."""
    details: tuple[tuple[str, ...], ...] = ()
    """For each turn of the conversation, its tool calls, sources and fields."""


@dataclass(frozen=True, kw_only=True)
class Slice:
    """A gate's drift among the items that have one value in one column."""

    column: str
    value: str
    n: int
    before: float
    now: float
    lost: int
    gained: int
    low: float
    high: float
    """Bounds on the `worsening`."""
    red: bool
    good: Direction = "high"

    @property
    def worsening(self) -> float:
        return self.before - self.now if self.good == "high" else self.now - self.before


@dataclass(frozen=True, kw_only=True)
class PairedChange:
    """How the items that two versions have in common moved."""

    lost: int
    gained: int
    changed: int
    """The number of items that were answered otherwise, whether or not their score moved."""
    p_value: float | None = None
    """The one-sided p-value of the worsening."""
    before: float | None = None
    now: float | None = None
    """The parent gate's number in each version, where the drift gate is about that number."""
    slices: tuple[Slice, ...] = ()
    """The slices of `drift.slices` or of a red drift gate, worst first."""
    answered_before: dict[str, str] = field(default_factory=dict)
    """The earlier answer to each failing item, in words."""


@dataclass(frozen=True, kw_only=True)
class Sample:
    """The items that were asked, and what kept some of them from a score."""

    asked: int
    left_out: dict[str, int] = field(default_factory=dict)
    unusable: Interval | None = None
    unusable_kinds: dict[str, int] = field(default_factory=dict)
    asked_again: float = 0
    """The share of the replies that no rule could read, but a follow-up turn did."""
    blocked: tuple[str, ...] = ()
    """Ids of the items with a request that the server filtered, or kept failing on."""


@dataclass(frozen=True, kw_only=True)
class Unmeasured(JobId):
    """A gate that has no verdict."""

    status: Literal["skipped", "stopped", "unread"]
    """The cause: it does not apply, the run stopped, or no qualified judge read every reply."""
    reason: str

    @property
    def skipped(self) -> bool:
        return self.status == "skipped"


@dataclass(frozen=True, kw_only=True)
class Result(JobId):
    """A measured gate: its status with the reason, and the evidence."""

    status: Status
    reason: Reason
    waiver: str | None = None
    verdict: Verdict
    """What the interval proves. An inconclusive gate may have any status."""
    interval: Interval | None
    limit: Limit
    more_items: int | None = None
    statistic: str
    sample: Sample
    comparison: PairedChange | None = None
    title: str = ""
    """The gate's title. A drift gate has the title of its parent."""
    failure: str
    figures: tuple[Figure, ...] = ()
    notes: tuple[str, ...] = ()
    failing: tuple[str, ...] = ()
    """Ids of the items that count against the model."""
    misses: tuple[Miss, ...] = ()
    """Every miss of a case gate, whether or not it turns the gate red."""
    example: Example | None = None

    @property
    def green(self) -> bool:
        return self.status == "passed"

    @property
    def red(self) -> bool:
        return self.status == "failed"

    @property
    def cause(self) -> Reason | None:
        return cause_of(self.reason)

    @property
    def by_case(self) -> bool:
        """Whether the gate was held case by case, and not to a rate."""
        return self.reason in ("held", "missed")

    @property
    def estimate(self) -> float | None:
        return self.interval.estimate if self.interval else None

    @property
    def n(self) -> int:
        """The number of items that were scored."""
        return self.interval.n if self.interval else 0

    @property
    def slices(self) -> tuple[Slice, ...]:
        return self.comparison.slices if self.comparison else ()


def status_of(green: bool, waiver: str | None) -> Status:
    if green:
        return "passed"
    return "failed" if waiver is None else "waived"


def result_of(
    job: JobId,
    decision: Decision,
    outcomes: Sequence[Outcome],
    *,
    statistic: str,
    failure: str,
    strict: bool,
    waiver: str | None = None,
    left_out: Mapping[str, int] = {},
) -> Result:
    """Build a gate's result from its decision and its outcomes."""
    if decision.reason == "unusable":
        waiver = None  # A waiver excuses a number. A dead model passes nothing.
    green = decision.green(strict)
    kinds = Counter(a for outcome in outcomes for a in outcome.answers if a in UNUSABLE)
    again = sum(float(outcome.noted.get(ASKED_AGAIN, 0)) for outcome in outcomes)
    sample = Sample(
        asked=len(outcomes),
        left_out=dict(left_out),
        unusable=decision.unusable,
        unusable_kinds=dict(kinds.most_common()),
        asked_again=again / max(sum(len(outcome.answers) for outcome in outcomes), 1),
        blocked=tuple(o.item for o in outcomes if o.blocked),
    )
    return Result(
        **vars(job.job_id),
        status=status_of(green, waiver),
        reason="strict" if decision.green(strict=False) and not green else decision.reason,
        waiver=waiver,
        verdict=decision.verdict,
        interval=decision.interval,
        limit=decision.limit,
        more_items=decision.more_items,
        statistic=statistic,
        sample=sample,
        failure=failure,
    )


def failing(statistic: Statistic, good: Direction, scored: Sequence[Outcome]) -> list[Outcome]:
    """Return the items that pull the number towards its bad side, worst first."""
    if not scored:
        return []
    contributions = statistic.per_item([outcome.values for outcome in scored])
    harm = 1 - contributions if good == "high" else contributions
    worst_first = sorted(zip(scored, harm, strict=True), key=lambda pair: -pair[1])
    return [outcome for outcome, amount in worst_first if amount > 0]
