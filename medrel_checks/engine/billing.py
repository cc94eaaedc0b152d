"""What one attempt may cost at most, and what it did cost."""

from dataclasses import dataclass
from functools import cached_property

from medrel_checks.errors import CouldNotMeasure
from medrel_checks.models import Model, ModelSpec, Price, Request, most_tokens, price_of


@dataclass(frozen=True)
class Bill:
    """The tokens, dollars and seconds that one attempt took."""

    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    charge: float = 0.0
    """What counts against the budget: the cost, or the worst case if the server did not say."""
    seconds: float | None = None


class Billing:
    """The prices of one model's attempts. Its adapter may add a `surcharge`."""

    def __init__(self, spec: ModelSpec, max_cost: float | None) -> None:
        self._spec = spec
        self._max_cost = max_cost

    def check_price(self) -> None:
        """Raise if the run has a limit on its cost, and the model has no price."""
        if self._max_cost is not None and self._spec.hosted and not self._price:
            raise CouldNotMeasure(
                f"--max-cost cannot hold, as model {self._spec.name!r} has no known price. "
                "Set input_price and output_price in its settings."
            )

    def worst_cost(self, model: Model, request: Request) -> float:
        if self._max_cost is None:
            return 0.0
        input_tokens, output_tokens = most_tokens(self._spec, request)
        # An adapter that knows the cap it will send spares the budget a guess at reasoning room.
        if max_output_tokens := getattr(model, "max_output_tokens", None):
            output_tokens = max_output_tokens(request)
        return self.bill(model, input_tokens, output_tokens, cache_writes=input_tokens).charge

    def bill(self, model: Model, tokens_in: int, tokens_out: int, cache_writes: int = 0) -> Bill:
        price, surcharge = self._price, getattr(model, "surcharge", 1.0)
        cost = price.cost(tokens_in, tokens_out, cache_writes) * surcharge if price else None
        return Bill(int(tokens_in), int(tokens_out), cost, cost or 0.0)

    @cached_property
    def _price(self) -> Price | None:
        return price_of(self._spec)
