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
    """Returned by a probe for an item that, as its replies show, does not count."""

    reason: str


WRONG_ANYWAY = LeftOut("wrong on the plain question")

Score = float | Sequence[float] | LeftOut
Probe = Callable[[Any, Ask], Awaitable[Score]]
"""It takes the kind of item that its gate's `unsuited` lets through."""
Details = Callable[[Outcomes, ItemSet], Iterable[Figure | str]]


@dataclass(frozen=True, kw_only=True)
class Gate:
    """One number that a check measures, and the limit that it is held to."""

    id: str
    """`check.name`; the part before the dot is the pytest marker."""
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
    """Why an item cannot be asked about, or None if it can."""
    vet: Callable[[ItemSet], None] = lambda item_set: None
    """Raises `UsageError` for a fault in a set that it is selected for, before any call."""
    own_items: str | None = None
    """A bundled set to use unless a chosen set mostly suits the gate."""
    beside_yours: bool = True
    """It uses `own_items` even where a chosen set has scenarios, if none of them suits it."""
    apps: Literal["too", "only", "if_named", "never"] = "too"
    """Whether it tests apps. With `if_named`, it asks one only a team's scenarios until named."""
    needs_judge: bool = False
    """Every score rests on the judge, so it sits its exam before the model is paid for."""
    scenarios: bool = False
    """It is a case gate: every case is asked, and one that is missed twice turns it red."""
    by_rate: Callable[[ItemSet], bool] = lambda item_set: False
    """Where a case gate is held to its limit instead, but for its `must_pass` cases."""
    skip_if_few: bool = False
    """It is skipped, and not red, where the model's replies leave too few items to score."""
    is_accuracy: bool = False
    """An unusable reply counts as not right, instead of leaving its item unscored.

    In a case gate it is always a miss.
    """
    limit_on: Callable[[ItemSet], float] | None = None
    """The default limit's value, where it depends on the question set."""
    drift_limit: float = 0.05
    details: Details = lambda outcomes, item_set: ()
    """Further figures and notes for the report, from the scored items."""
    doubt: Callable[[Outcomes], str | None] = lambda outcomes: None
    """Why good scores prove nothing here, if so: it turns a pass into `inconclusive`."""
    breaks: Callable[[Answer, Answer], bool] | None = None
    """Given the plain answer and a perturbed one. With it, a failure's example is shrunk."""
    revision: int = 1
    """Raise it when the probe asks or scores otherwise, which must not pass for drift."""
    entries: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """Prompt entries and judge rubrics that the check brings. A prompt file can reword them."""

    def __post_init__(self) -> None:
        if name := getattr(self.statistic, "name", None):
            STATISTICS.setdefault(name, self.statistic)

    @property
    def check(self) -> str:
        return self.id.partition(".")[0]

    @property
    def takes_naming(self) -> bool:
        """It is about long replies, which cost more than those to exam questions."""
        return self.tier not in ("core", "extended")
