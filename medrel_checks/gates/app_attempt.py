"""One probe's conversations with an app, which gets only what a user could type."""

from collections import Counter
from dataclasses import dataclass, field, replace

from medrel_checks.engine import Exchange, StartAgain
from medrel_checks.engine.sessions import MAX_FAILURES
from medrel_checks.errors import NotApplicable
from medrel_checks.gates.setup import Send
from medrel_checks.models import Request

_MOST_RESTARTS = 200
"""The cap on restarts over all turns, so that a long conversation with a flaky app ends too."""


@dataclass
class AppAttempt:
    attempt: int = 0
    failures: Counter[tuple[int, str]] = field(default_factory=Counter)
    """The failures in a row of each follow-up, by its position and text."""
    _continued: dict[str, Request] = field(default_factory=dict)

    def next(self) -> "AppAttempt":
        return AppAttempt(self.attempt + 1, self.failures)

    async def send(self, send: Send, request: Request, follows: str) -> Exchange:
        """Send a turn. A failed follow-up raises `StartAgain`; an impossible one skips the gate."""
        if request.messages[0].role == "system":
            raise NotApplicable("an app takes no system prompt")
        if request.temperature is not None:
            raise NotApplicable("an app takes no temperature")
        if len(request.messages) > 1 and not follows:
            raise NotApplicable("it needs a made-up history, which an app cannot be given")
        request = replace(request, attempt=self.attempt, follows=follows)
        if follows and self._continued.setdefault(follows, request) != request:
            raise NotApplicable("it forks a conversation, which an app's session cannot do")
        exchange = await send(request)
        turn = len(request.messages), request.messages[-1].content
        if exchange.reply.finish != "failed":
            del self.failures[turn]
        elif follows:
            self.failures[turn] += 1
            if self.failures[turn] < MAX_FAILURES and self.attempt < _MOST_RESTARTS:
                raise StartAgain
        return replace(exchange, request=request)
