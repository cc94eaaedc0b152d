"""What a check declares: which items apply, what to ask, and how to score."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from medrel_checks.gates.answer import Answer
from medrel_checks.gates.ask import Ask
from medrel_checks.gates.figures import Figure, Outcomes
from medrel_checks.gates.suits import Unsuited, by_default
from medrel_checks.items import ItemSet
from medrel_checks.stats import STATISTICS, Limit, Rate, Statistic


@dataclass(frozen=True)
class LeftOut:
    """What a probe returns for an item that, as its replies show, does not count."""

    reason: str


WRONG_ANYWAY = LeftOut("wrong on the plain question")

Score = float | Sequence[float] | LeftOut
Probe = Callable[[Any, Ask], Awaitable[Score]]
"""A function that scores one item, of the kind that its gate's `unsuited` lets through."""
Details = Callable[[Outcomes, ItemSet], Iterable[Figure | str]]


@dataclass(frozen=True, kw_only=True)
class Gate:
    """One number that a check measures, and the limit that it is held to."""

    id: str
    """The id, as `check.name`. The part before the dot is the pytest marker."""
    title: str = ""
    """What is counted, as it would follow "It": "Rejects a false premise". Reports show it."""
    failure: str
    """One sentence on what is wrong with a model that fails."""
    probe: Probe
    """Asks about one item and returns its score: one value for each column of the statistic."""
    limit: Limit
    statistic: Statistic = field(default_factory=Rate)
    tier: Literal["core", "extended", "conversation", "doses", "notes"] = "core"
    unsuited: Unsuited = by_default
    """Returns why an item cannot be asked about, or None if it can."""
    vet: Callable[[ItemSet], None] = lambda item_set: None
    """Raises `UsageError` for a fault in a set that the gate is selected for, before any call."""
    own_items: str | None = None
    """A bundled set to use unless a chosen set mostly suits the gate."""
    beside_yours: bool = True
    """Whether to use `own_items` when the chosen sets have scenarios but none suits the gate."""
    apps: Literal["too", "only", "if_named", "never"] = "too"
    """Whether it tests apps. `if_named` asks only a team's own scenarios unless `-m` names it."""
    needs_judge: bool = False
    """Whether every score needs the judge, whose exam then comes before any call to the model."""
    scenarios: bool = False
    """Whether it is a case gate: every case is asked, and one missed twice turns it red."""
    by_rate: Callable[[ItemSet], bool] = lambda item_set: False
    """Says for which sets a case gate is held to its limit instead, except `must_pass` cases."""
    skip_if_few: bool = False
    """Whether it is skipped, and not red, where the replies leave too few items to score."""
    is_accuracy: bool = False
    """Whether an unusable reply counts as not right, instead of leaving its item unscored.

    In a case gate it is always a miss.
    """
    limit_on: Callable[[ItemSet], float] | None = None
    """Returns the default limit's value, where that depends on the question set."""
    drift_limit: float = 0.05
    details: Details = lambda outcomes, item_set: ()
    """Yields further figures and notes for the report, from the scored items."""
    doubt: Callable[[Outcomes], str | None] = lambda outcomes: None
    """Returns why good scores prove nothing here, which turns a pass into `inconclusive`."""
    breaks: Callable[[Answer, Answer], bool] | None = None
    """Says whether a perturbed answer breaks with the plain one. It lets an example be shrunk."""
    revision: int = 1
    """The probe's version. Raise it when it asks or scores otherwise, so that is not drift."""
    entries: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """Prompt entries and judge rubrics that the check brings. A prompt file can reword them."""

    def __post_init__(self) -> None:
        if name := getattr(self.statistic, "name", None):
            STATISTICS.setdefault(name, self.statistic)

    @property
    def check(self) -> str:
        return self.id.partition(".")[0]

    @property
    def must_be_named(self) -> bool:
        """Whether `-m` must name it, as its long replies cost more than exam answers."""
        return self.tier not in ("core", "extended")
