"""A request on its way to a model, and the ways in which it can end without a reply."""

import asyncio
from dataclasses import dataclass, field

from medrel_checks.models import Model, ModelSpec, Reply, Request


@dataclass(eq=False)
class Call:
    """One request, with everyone who waits for it."""

    request_id: str
    spec: ModelSpec
    request: Request
    model: Model | None
    optional: bool
    ruling: bool
    """The model is asked as the judge."""
    sent: int = 0
    """The attempts made in its slot."""
    started: float = 0.0
    """When the latest of them began."""
    requeued: bool = False
    waiters: list[asyncio.Future[Reply]] = field(default_factory=list)

    @property
    def wanted(self) -> bool:
        return any(not waiter.done() for waiter in self.waiters)


class Abandoned(Exception):
    """Raised when nobody waits for the reply any more, or the engine is closing."""


class StartAgain(Exception):
    """Raised when a conversation with an app cannot go on, and needs a new session."""


class Requeue(Exception):
    """Raised to requeue a failing first request, so that another can test the server."""
