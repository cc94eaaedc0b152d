"""How many requests a server can answer within the timeout, where it queues them as Ollama does."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from medrel_checks.models import TryAgain


class ConcurrencyLimit:
    """A limit on requests in flight, which falls on a timeout and grows with quick replies."""

    def __init__(self, most: int, timeout: float) -> None:
        self._ceiling = self._most = float(most)
        self._timeout = timeout
        self._in_flight = 0

    @property
    def is_full(self) -> bool:
        return self._in_flight >= int(self._most)

    @contextmanager
    def slot(self, *, counts: bool) -> Iterator[None]:
        """Hold a slot. Only a first attempt `counts`, as a request may hang every time."""
        started, among = time.monotonic(), self._in_flight + 1
        self._in_flight += 1
        try:
            yield
        except TryAgain as fault:
            # It waited behind the others, so half as many as were before it will fit.
            if fault.timed_out and counts:
                self._most = max(1, min(self._most, among / 2))
            raise
        else:
            if time.monotonic() - started < self._timeout / 3:
                self._most = min(self._ceiling, self._most + 1 / self._most)
        finally:
            self._in_flight -= 1
