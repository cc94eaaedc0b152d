"""Everything that a gate is measured with: the model, the judge, the items and the settings."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

from medrel_checks.engine import Exchange
from medrel_checks.items import Item, ItemSet, Question
from medrel_checks.models import ModelSpec, Reply, Request
from medrel_checks.perturb.space import Pools
from medrel_checks.prompts import Prompt
from medrel_checks.readings import Judge
from medrel_checks.readings.rulings import Acceptance


class Send(Protocol):
    def __call__(self, request: Request, /, *, optional: bool = False) -> Awaitable[Exchange]:
        """Get a reply. The failure of an `optional` request does not stop the run."""


@dataclass(frozen=True)
class Setup:
    send: Send
    judge: Judge
    item_set: ItemSet
    prompt: Prompt
    seed: int
    pools: Pools
    items: Sequence[Item] = ()
    """All the items that may be asked about, in sampling order."""
    recording: bool = False
    """Whether the outcomes will become a baseline."""
    similarity: Callable[[str, str, bool], Awaitable[float | None]] | None = None
    load_examples: Callable[[], Sequence[Question]] = tuple
    askings: int = 1
    """How often the accuracy gate asks the plain question. A baseline has it twice."""
    ask_again: bool = False
    """Whether a reply that no rule can read is followed by a turn that asks what it chose."""
    advise_within: int = 3
    """How many replies may pass before a scenario gets its advice."""
    shots: int = 0
    """The number of worked examples before each multiple-choice question."""
    full: bool = False
    """Whether the run is --full, in which figures beside the verdict are worth further calls."""
    continues_text: bool = False
    """Whether the model can be given text to continue, with no chat template around it."""
    offline: bool = False
    model: ModelSpec = field(default_factory=lambda: ModelSpec(name="model", model="model"))
    reads_actions: bool = False
    """Whether the gate reads tool calls or a declared level, so a reply may end in a tool call."""
    acceptance: Callable[[str, Sequence[str]], Acceptance | None] = lambda item, faults: None
    """Returns the ruling that covers a miss, given the item's hash and the faults."""
    served: set[str] = field(default_factory=set)
    """Collects the names under which the server has answered."""
    replies: dict[str, Reply] = field(default_factory=dict)
    """Collects the free-text replies, by request id."""
    shared: dict[object, asyncio.Future[Any]] = field(default_factory=dict)
    """Collects the work that several items have in common."""

    def with_replicate(self, replicate: int) -> "Setup":
        """Return a copy with another replicate number, so that no stored reply is reused."""

        def send(request: Request, /, *, optional: bool = False) -> Awaitable[Exchange]:
            again = replace(request, replicate=request.replicate + replicate)
            return self.send(again, optional=optional)

        return replace(self, send=send)

    @cached_property
    def places(self) -> dict[str, int]:
        return {item.hash: place for place, item in enumerate(self.items)}

    @cached_property
    def examples(self) -> Sequence[Question]:
        return self.load_examples()
