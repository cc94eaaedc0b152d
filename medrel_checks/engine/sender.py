"""The retry loop: sending claimed requests to one model until each has a reply to store."""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace

from medrel_checks.engine.allowance import Allowance
from medrel_checks.engine.attempts import Attempts
from medrel_checks.engine.billing import Bill
from medrel_checks.engine.call import Call
from medrel_checks.engine.diagnosis import FaultDiagnosis
from medrel_checks.engine.ledger import Ledger
from medrel_checks.engine.retries import Retries
from medrel_checks.engine.token_budget import TokenBudget, with_cap_notes
from medrel_checks.models import ModelSpec, Reply, TryAgain
from medrel_checks.models.parts import without_secrets
from medrel_checks.models.protocol import Rejected
from medrel_checks.models.redaction import masked, parameter_secrets


class Sender:
    _FAILED = "Some requests kept failing while others succeeded"

    def __init__(self, spec: ModelSpec, ledger: Ledger, allowance: Allowance) -> None:
        self._ledger = ledger
        self._patience = allowance.patience
        self._attempts = Attempts(spec, ledger, allowance)
        self._diagnosis = FaultDiagnosis(ledger, self._attempts)
        self._answered = False
        self._first_request_lock = asyncio.Lock()
        self._whole_budget, self._short_budget = TokenBudget(spec), TokenBudget(spec)
        """Apart, so that long advice does not lengthen the replies of which a start will do."""
        self._secrets = list(parameter_secrets(spec.parameters))
        self._failure: str | None = None

    async def send(self, call: Call) -> Reply:
        """Get the call's reply, store it and return it."""
        # The first request goes alone, so that the others gain from what the adapter learns.
        async with self._first_request_lock:
            if not self._answered:
                self._attempts.check_wanted(call)
                reply = await self._send(call)
                self._answered = True
                return reply
        return await self._send(call)

    def stop(self) -> None:
        """Start no further attempt."""
        self._attempts.closing = True

    async def aclose(self) -> None:
        if close := getattr(self._attempts.connected, "aclose", None):
            with suppress(Exception):  # The replies are saved, so nothing is lost.
                await close()

    async def _send(self, call: Call) -> Reply:
        budget = self._short_budget if call.request.is_answered else self._whole_budget
        request = budget.with_initial_cap(call.request)
        retries = Retries(call.spec.name, self._patience)
        others_answered = False
        while True:
            try:
                reply, bill = await self._attempts.make(call, request, first=not retries.count)
            except (TryAgain, Rejected) as fault:
                retries.strikes += others_answered
                if retries.is_request_at_fault(fault, time.monotonic(), self._attempts.flakiness):
                    return self._keep(call, self._failed(fault), Bill())
                others_answered = await self._diagnosis.back_off(call, fault, retries)
                continue
            if not (larger := budget.raise_cap(call.request, request, reply)):
                return self._keep(call, with_cap_notes(call.request, request, reply), bill)
            self._ledger.settle(call, bill, answered=True)
            request = larger

    def _keep(self, call: Call, reply: Reply, bill: Bill) -> Reply:
        reply = replace(without_secrets(reply, self._secrets), sent=masked(reply.sent))
        self._ledger.keep(call, reply, bill)
        return reply

    def _failed(self, fault: TryAgain | Rejected) -> Reply:
        """Make a failed reply. It gives the run's first cause, as each may quote its request."""
        self._failure = self._failure or fault.cause
        return Reply("", "failed", notes=(f"{self._FAILED}: {self._failure}.",))
