"""Single attempts at one model, within the run's limits, and the record of how they went."""

import asyncio
import time
from dataclasses import replace

from medrel_checks.engine.allowance import Allowance
from medrel_checks.engine.billing import Bill, Billing
from medrel_checks.engine.call import Call, Unwanted
from medrel_checks.engine.concurrency import ConcurrencyLimit
from medrel_checks.engine.ledger import POLL, Ledger
from medrel_checks.errors import CouldNotMeasure, MedrelError
from medrel_checks.models import Model, ModelSpec, Reply, Request, TryAgain, connect, price_of
from medrel_checks.models.protocol import Rejected
from medrel_checks.models.redaction import describe

LONGEST_REPLY = 1_000_000
_NAP = 0.2
"""Long waits are taken in pieces, so that a halt or a cancellation is noticed soon."""


class Attempts:
    """What all the requests to one model share: their turns, and their successes and failures."""

    def __init__(self, spec: ModelSpec, ledger: Ledger, allowance: Allowance) -> None:
        self.closing = False
        self.connected: Model | None = None
        """The model in `spec`, once a call has needed it."""
        self.fresh = 0
        """Requests on their first attempt."""
        self.last_success = 0.0
        """When the latest attempt began that was answered. An earlier one vouches for nothing."""
        self._spec = spec
        self._ledger = ledger
        self._billing = Billing(spec, allowance.max_cost)
        self._turn = asyncio.Lock()
        self._concurrency = ConcurrencyLimit(allowance.concurrency, spec.timeout)
        self._firsts_answered = self._firsts_failed = 0

    async def make(self, call: Call, request: Request, *, first: bool) -> tuple[Reply, Bill]:
        """Send the request in the call's slot, as soon as the limits allow.

        A fault is paid for and raised. A reply's bill is the caller's to settle.
        """
        async with self._turn:
            model = call.model if call.model is not None else await self._connect()
            worst = await self._permit(call, model, request)
        call.sent += 1
        call.started = time.monotonic()
        self.fresh += first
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
            self.fresh -= first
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
            await asyncio.sleep(min(left, _NAP))

    def check_wanted(self, call: Call) -> None:
        if self.closing or not call.wanted:
            raise Unwanted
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
            await asyncio.sleep(min(wait, _NAP))
        raise Unwanted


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
    if len(reply.text) > LONGEST_REPLY:
        half = LONGEST_REPLY // 2
        note = f"Some replies had over {LONGEST_REPLY:,} characters, and are unusable."
        text = reply.text[: half - 1] + "\n" + reply.text[-half:]
        return replace(reply, text=text, finish="unfinished", notes=(*reply.notes, note))
    return reply
