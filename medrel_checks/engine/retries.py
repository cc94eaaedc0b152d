"""How long to wait after a fault, and when to stop trying."""

import random
from dataclasses import dataclass

from medrel_checks.errors import CouldNotMeasure
from medrel_checks.models import TryAgain

MAX_WAIT = 300.0
"""A server that asks for more than this, and more than the run's patience, is not waited for."""
BRIEF_PATIENCE = 3.0
"""Seconds of patience for what is more likely a mistake than an outage."""

_STRIKES, _MAX_STRIKES, _BAD_LUCK = 5, 15, 1e-7

_jitter = random.Random()  # Not the global generator, which tests and Hypothesis seed.


@dataclass
class Retries:
    """The retry state of one request. Times are `time.monotonic`."""

    model: str
    patience: float
    count: int = 0
    since: float = 0.0
    strikes: int = 0
    """Attempts that failed just after another request had been answered."""

    def wait(self, fault: TryAgain, started: float, now: float) -> float:
        """Count a fault of the attempt that began at `started`, and return the seconds to wait."""
        if not self.count:
            # A slow failure is not yet a lasting one, but time spent on connecting is.
            self.since = started if fault.unreachable else now
        longest = max(0.05, min(5.0, self.patience / 8))
        backoff = min(longest, 0.04 * 1.6 ** min(self.count, 20)) * _jitter.uniform(0.5, 1)
        self.count += 1
        asked = fault.after or 0.0
        if asked > max(MAX_WAIT, self.patience):
            raise CouldNotMeasure(
                f"Model {self.model!r} is not available for another {asked:,.0f} s: {fault}."
            )
        return max(asked, backoff)

    def is_request_at_fault(self, fault: Exception, now: float, flakiness: float) -> bool:
        """Whether the fault is this request's. `flakiness` is the share of others that fail."""
        if getattr(fault, "throttled", False):
            return self.strikes >= _MAX_STRIKES and now - self.since >= self.patience
        least = _STRIKES if isinstance(fault, TryAgain) else 2
        by_chance = flakiness**self.strikes > _BAD_LUCK and self.strikes < _MAX_STRIKES
        return self.strikes >= least and not by_chance

    def check(self, fault: TryAgain, now: float, answered: float | None, optional: bool) -> None:
        """Raise if it is time to give up. `answered` is when the server last answered anyone."""
        lasted = now - self.since
        doubted = fault.brief or optional or (answered is None and not fault.throttled)
        # Counts as well as times, so that a few unlucky slow attempts never end a run.
        mistake = doubted and lasted >= min(BRIEF_PATIENCE, self.patience)
        mistake = mistake and (fault.unreachable or self.count >= 8)
        outage = now - max(self.since, answered or 0.0) >= self.patience and self.count >= 3
        if not (mistake or outage):
            return
        if fault.brief:
            fix = "Mend that first"
        elif answered is None:
            fix = "Check the endpoint, and that the server is running"
        else:
            fix = "Try again later"
        raise CouldNotMeasure(
            f"Gave up on model {self.model!r} after {lasted:.0f} s: {fault}. {fix}."
        )
