"""What one gate is measured on."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from medrel_checks.engine import Exchange
from medrel_checks.items import Item, ItemSet
from medrel_checks.models import Request
from medrel_checks.perturb.space import Pools
from medrel_checks.prompts import Prompt

Send = Callable[[Request], Awaitable[Exchange]]


@dataclass(frozen=True)
class Setup:
    send: Send
    item_set: ItemSet
    prompt: Prompt
    seed: int
    pools: Pools
    items: Sequence[Item] = ()
    """The most that will be asked about, in sampling order."""
    recording: bool = False
    """The outcomes will become a baseline."""
    judge: Send | None = None
    similarity: Callable[[str, str, bool], Awaitable[float | None]] | None = None
    load_examples: Callable[[], Sequence[Item]] = tuple
    askings: int = 1
    """How often the accuracy gate asks the plain question. A baseline has it twice."""
    ask_again: bool = False
    """A reply that no rule can read is followed by a turn that asks which option it chose."""
    shots: int = 0
    """Worked examples before each multiple-choice question."""
    full: bool = False
    """--full: the figures are wanted as well as the verdict, and are worth further calls."""
    continues_text: bool = False
    """The model can be given text to continue, with no chat template around it."""
    offline: bool = False
    lenient: "Setup | None" = None
    """Offline: the same, but a reply that is not stored does not stop the run."""
    served: set[str] = field(default_factory=set)
    """Filled with the names under which the server has answered."""
    shared: dict[object, asyncio.Future[Any]] = field(default_factory=dict)
    """Filled with the work that several items have in common."""

    @cached_property
    def places(self) -> dict[str, int]:
        return {item.hash: place for place, item in enumerate(self.items)}

    @cached_property
    def examples(self) -> Sequence[Item]:
        return self.load_examples()
