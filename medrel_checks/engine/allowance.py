"""A run's limits on concurrency, rate, calls and cost. `Settings` has checked each number."""

from dataclasses import dataclass, replace

from medrel_checks.errors import UsageError


@dataclass(frozen=True)
class Allowance:
    concurrency: int = 16
    rpm: float | None = None
    max_calls: int | None = None
    """Every request sent counts, retries too."""
    max_cost: float | None = None
    """US dollars."""
    patience: float = 60.0
    """Seconds for which a fault is retried."""

    def share(self, index: int, of: int) -> "Allowance":
        """Return the limits of host `index` (from 0) among `of` hosts that share no store."""
        if of > self.concurrency:
            raise UsageError(
                f"--concurrency {self.concurrency} cannot be shared by {of} hosts. "
                f"Raise it to at least {of}."
            )
        if of == 1:
            return self

        def count(whole: int) -> int:
            return whole // of + (index < whole % of)

        def amount(whole: float | None) -> float | None:
            # Rounded down, so that the parts cannot add up to a hair over the whole.
            return whole and whole / of * (1 - 1e-12)

        return replace(
            self,
            concurrency=count(self.concurrency),
            rpm=amount(self.rpm),
            max_calls=self.max_calls and count(self.max_calls),
            max_cost=amount(self.max_cost),
        )
