"""Single attempts at one model, within the run's limits, and the record of how they went."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from medrel_checks.engine.allowance import Allowance
from medrel_checks.engine.billing import Bill, Billing
from medrel_checks.engine.call import Abandoned, Call
from medrel_checks.engine.ledger import POLL, Ledger
from medrel_checks.errors import CouldNotMeasure, MedrelError
from medrel_checks.models import Model, ModelSpec, Reply, Request, TryAgain, connect, price_of
from medrel_checks.models.protocol import Rejected
from medrel_checks.models.redaction import describe

MAX_REPLY_LENGTH = 1_000_000
_MAX_SLEEP = 0.2
"""Long waits are taken in pieces, so that a halt or a cancellation is noticed soon."""


class ConcurrencyLimit:
    """A limit on requests in flight, which falls on a timeout and grows with quick replies.

    A server such as Ollama queues what it cannot answer at once, until that times out.
    """

    def __init__(self, ceiling: int, timeout: float) -> None:
        self._ceiling = self._limit = float(ceiling)
        self._timeout = timeout
        self._in_flight = 0

    @property
    def is_full(self) -> bool:
        return self._in_flight >= int(self._limit)

    @contextmanager
    def slot(self, *, counts: bool) -> Iterator[None]:
        """Hold a slot. Only a first attempt `counts`, as a request may hang every time."""
        started, in_flight = time.monotonic(), self._in_flight + 1
        self._in_flight += 1
        try:
            yield
        except TryAgain as fault:
            # It waited behind the others, so half as many as were before it will fit.
            if fault.timed_out and counts:
                self._limit = max(1, min(self._limit, in_flight / 2))
            raise
        else:
            if time.monotonic() - started < self._timeout / 3:
                self._limit = min(self._ceiling, self._limit + 1 / self._limit)
        finally:
            self._in_flight -= 1


class Attempts:
    """Makes the attempts of all requests to one model, and counts successes and failures."""

    def __init__(self, spec: ModelSpec, ledger: Ledger, allowance: Allowance) -> None:
        self.closing = False
        self.connected: Model | None = None
        """The model in `spec`, once a call has needed it."""
        self.first_attempts_in_flight = 0
        """Requests on their first attempt."""
        self.last_success = 0.0
        """When the latest attempt began that was answered. An earlier one vouches for nothing."""
        self._spec = spec
        self._ledger = ledger
        self._billing = Billing(spec, allowance.max_cost)
        self._permit_lock = asyncio.Lock()
        self._concurrency = ConcurrencyLimit(allowance.concurrency, spec.timeout)
        self._firsts_answered = self._firsts_failed = 0

    async def make(self, call: Call, request: Request, *, first: bool) -> tuple[Reply, Bill]:
        """Send the request in the call's slot, as soon as the limits allow.

        A fault is paid for and raised. A reply's bill is the caller's to settle.
        """
        async with self._permit_lock:
            model = call.model if call.model is not None else await self._connect()
            worst = await self._permit(call, model, request)
        call.sent += 1
        call.started = time.monotonic()
        self.first_attempts_in_flight += first
        try:
            with self._concurrency.slot(counts=first):
                reply = await _complete(model, request)
        except (TryAgain, Rejected) as fault:
            self._firsts_failed += first and not is_adaptation(fault)
            tokens = fault.billed if isinstance(fault, TryAgain) else (0, 0)
            bill = self._billing.bill(model, *tokens) if tokens else Bill(charge=worst)
            self._ledger.settle(call, bill)
            raise
        finally:
            self.first_attempts_in_flight -= first
        seconds = round(time.monotonic() - call.started, 4)
        self._firsts_answered += first
        self.last_success = max(self.last_success, call.started)
        tokens = reply.input_tokens, reply.output_tokens
        if (reply.text or reply.finish == "length") and not any(tokens):
            return reply, Bill(charge=worst, seconds=seconds)
        bill = self._billing.bill(model, *tokens, reply.cache_writes)
        return reply, replace(bill, seconds=seconds)

    @property
    def flakiness(self) -> float:
        """The share of first attempts that failed, leaving out most of the one in question."""
        failed = self._firsts_failed
        return (failed - 0.9) / (failed + self._firsts_answered) if failed else 0

    async def sleep(self, call: Call, until: float) -> None:
        while (left := until - time.monotonic()) > 0:
            self.check_wanted(call)
            await asyncio.sleep(min(left, _MAX_SLEEP))

    def check_wanted(self, call: Call) -> None:
        if self.closing or not call.wanted:
            raise Abandoned
        self._ledger.check_running()

    async def _connect(self) -> Model:
        if self.connected is None:
            self._billing.check_price()
            # Importing a provider can take seconds, during which other models' replies arrive.
            self.connected = await asyncio.to_thread(connect, self._spec)
            # The table of prices loads once the first request is under way.
            asyncio.get_running_loop().call_later(0.05, price_of, self._spec)
        return self.connected

    async def _permit(self, call: Call, model: Model, request: Request) -> float:
        """Wait until the limits allow an attempt. Returns the dollars reserved for it."""
        while call.wanted and not self.closing:
            wait = POLL
            if not self._concurrency.is_full:
                worst = self._billing.worst_cost(model, request)
                wait = self._ledger.permit(call, worst)
            if not wait:
                return worst
            await asyncio.sleep(min(wait, _MAX_SLEEP))
        raise Abandoned


def is_adaptation(fault: Exception) -> bool:
    """Whether the adapter has learnt something, and will send the request in another form."""
    return isinstance(fault, TryAgain) and fault.after == 0 and not fault.throttled


async def _complete(model: Model, request: Request) -> Reply:
    try:
        reply = await model.complete(request)
    except (TryAgain, MedrelError):
        raise
    except (Exception, SystemExit) as error:
        raise TryAgain(f"it raised {describe(error)}", brief=True) from None
    if not isinstance(reply, Reply) or not isinstance(reply.text, str):
        raise CouldNotMeasure(f"{type(model).__name__}.complete must return a Reply with a text.")
    if len(reply.text) > MAX_REPLY_LENGTH:
        half = MAX_REPLY_LENGTH // 2
        note = f"Some replies had over {MAX_REPLY_LENGTH:,} characters, and are unusable."
        text = reply.text[: half - 1] + "\n" + reply.text[-half:]
        return replace(reply, text=text, finish="unfinished", notes=(*reply.notes, note))
    return reply
