"""How a request reaches a provider: one file for each kind of API. They load on use."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from medrel_checks.models.wire import Complaint, Completion


class Transport(Protocol):
    """Built from a `ModelSpec`, without sending anything. It never retries, and decides nothing."""

    shown: str
    """The server's address, fit to show."""
    key_env: str
    """Where the credentials come from, for messages."""
    secrets: list[str]

    async def send(
        self, messages: Sequence[Mapping[str, str]], parameters: Mapping[str, Any]
    ) -> Completion | Complaint:
        """One request, in the terms of chat completions. A failed connection is `TryAgain`."""
        ...

    async def model_names(self) -> list[str]:
        """Those that the server lists; none if it does not say."""
        ...

    async def aclose(self) -> None: ...
