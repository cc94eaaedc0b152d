"""How a request reaches a provider: one file for each kind of API. They load on use."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from medrel_checks.models.faults import ApiError
from medrel_checks.models.http import Http
from medrel_checks.models.protocol import Reply

Messages = Sequence[Mapping[str, str]]


class Transport(ABC):
    """One provider's API, built from a `ModelSpec`. It never retries, and decides nothing."""

    http: Http
    key_env: str
    """Where the credentials come from, for messages."""
    secrets: list[str]
    notes: tuple[str, ...] = ()
    """What the report should say of the server."""
    surcharge = 1.0
    """The multiple of its price that the server has been seen to charge."""

    @abstractmethod
    async def send(self, messages: Messages, parameters: Mapping[str, Any]) -> Reply | ApiError:
        """One request, in the terms of chat completions. A failed connection is `TryAgain`."""

    @abstractmethod
    async def model_names(self) -> list[str]:
        """Those that the server lists; none if it does not say."""

    async def aclose(self) -> None:
        await self.http.aclose()
