"""Taking claimed requests to one model: permits, attempts, retries and bills."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field

from medrel_checks.engine.allowance import Allowance
from medrel_checks.engine.exchange import Exchange
from medrel_checks.engine.ledger import Bill, Ledger
from medrel_checks.engine.retries import Retries
from medrel_checks.errors import CouldNotMeasure, MedrelError
from medrel_checks.models import (
    Model,
    ModelSpec,
    Price,
    Reply,
    Request,
    TryAgain,
    connect,
    most_tokens,
    price_of,
)
from medrel_checks.models.redaction import describe

_NAP = 0.2
"""Long waits are taken in pieces, so that a halt or a cancellation is noticed soon."""


@dataclass(eq=False)
class Call:
    """One request, with everyone who waits for it."""

    request_id: str
    spec: ModelSpec
    request: Request
    model: Model | None
    optional: bool
    waiters: list[asyncio.Future[Exchange]] = field(default_factory=list)

    @property
    def wanted(self) -> bool:
        return any(not waiter.done() for waiter in self.waiters)


class Unwanted(Exception):
    """Nobody waits for the reply any more, or the engine is closing."""


class Sender:
    def __init__(self, spec: ModelSpec, ledger: Ledger, allowance: Allowance) -> None:
        self.closing = False
        self._spec = spec
        self._ledger = ledger
        self._allowance = allowance
        self._model: Model | None = None
        self._price: Price | None = None
        self._answered = False
        self._alone = asyncio.Lock()
        self._turn = asyncio.Lock()

    async def send(self, call: Call) -> Exchange:
        # The first request goes alone, so that the others gain from what the adapter learns.
        async with self._alone:
            if not self._answered:
                self._check(call)
                self._price = await asyncio.to_thread(price_of, self._spec)
                exchange = await self._send(call)
                self._answered = True
                return exchange
        return await self._send(call)

    async def aclose(self) -> None:
        if close := getattr(self._model, "aclose", None):
            with suppress(Exception):  # The replies are saved, so nothing is lost.
                await close()

    async def _send(self, call: Call) -> Exchange:
        model = await self._connect() if call.model is None else call.model
        name = self._spec.name
        retries = Retries(name, self._allowance.patience)
        while True:
            worst = await self._permit(call, model, retry=retries.count > 0)
            started = time.monotonic()
            try:
                reply = await _attempt(model, call.request)
            except TryAgain as fault:
                await self._back_off(call, fault, retries, started, worst)
            else:
                tokens = (reply.input_tokens, reply.output_tokens)
                unmetered = reply.text and not any(tokens)
                exchange = Exchange(call.request_id, name, call.request, reply)
                bill = self._bill(None if unmetered else tokens, worst)
                self._ledger.settle_reply(exchange, name, bill)
                return exchange

    async def _connect(self) -> Model:
        if self._model is None:
            if self._allowance.max_cost is not None and self._spec.hosted and not self._price:
                raise CouldNotMeasure(
                    f"--max-cost cannot hold, as model {self._spec.name!r} has no known price. "
                    "Set input_price and output_price in its settings."
                )
            # Importing a provider takes seconds, during which other models' replies arrive.
            model = await asyncio.to_thread(connect, self._spec)
            self._model = self._model or model
        return self._model

    async def _permit(self, call: Call, model: Model, *, retry: bool) -> float:
        """Wait until the limits allow an attempt. Returns the dollars reserved for it."""
        async with self._turn:
            while True:
                if self.closing or not call.wanted:
                    raise Unwanted
                worst = self._worst(model, call.request)
                wait = self._ledger.permit(call.request_id, self._spec.name, worst, retry=retry)
                if not wait:
                    return worst
                await asyncio.sleep(min(wait, _NAP))

    async def _back_off(
        self, call: Call, fault: TryAgain, retries: Retries, started: float, worst: float
    ) -> None:
        now = time.monotonic()
        wait = retries.wait(fault, started, now)
        bill, pause = self._bill(fault.billed, worst), wait if fault.throttled else None
        answered = self._ledger.settle_fault(call.request_id, self._spec.name, bill, pause)
        retries.check(fault, now, answered, call.optional)
        while (left := now + wait - time.monotonic()) > 0:
            self._check(call)
            await asyncio.sleep(min(left, _NAP))

    def _check(self, call: Call) -> None:
        if self.closing or not call.wanted:
            raise Unwanted
        self._ledger.check_running()

    def _worst(self, model: Model, request: Request) -> float:
        if self._price is None or self._allowance.max_cost is None:
            return 0.0
        asked, written = most_tokens(self._spec, request)
        # An adapter that knows the cap it will send spares the budget a guess at reasoning room.
        if most_output := getattr(model, "most_output", None):
            written = most_output(request)
        return self._price.cost(asked, written)

    def _bill(self, tokens: tuple[int, int] | None, worst: float) -> Bill:
        if tokens is None:
            return Bill(charge=worst)
        cost = self._price.cost(*tokens) if self._price else None
        return Bill(int(tokens[0]), int(tokens[1]), cost, cost or 0.0)


async def _attempt(model: Model, request: Request) -> Reply:
    try:
        reply = await model.complete(request)
    except (TryAgain, MedrelError):
        raise
    except (Exception, SystemExit) as error:
        raise TryAgain(f"it raised {describe(error)}", brief=True) from None
    if not isinstance(reply, Reply) or not isinstance(reply.text, str):
        raise CouldNotMeasure(f"{type(model).__name__}.complete must return a Reply with a text.")
    return reply
