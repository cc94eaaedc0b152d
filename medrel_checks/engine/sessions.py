"""Sending messages to an app, whose sessions must each be one unbroken conversation.

A follow-up is sent at most once, and only to a session that this run opened and that stands at
exactly that point. Otherwise its conversation starts again, under the next attempt number.
"""

import time
from dataclasses import replace
from uuid import uuid4

from medrel_checks.engine.billing import Bill
from medrel_checks.engine.call import Call, StartAgain
from medrel_checks.engine.retries import Retries
from medrel_checks.engine.sender import Sender
from medrel_checks.models import Reply, TryAgain
from medrel_checks.models.protocol import Rejected

MAX_FAILURES = 10
"""Of one message in a row, after which the fault is taken to be that message's own."""


class AppSender(Sender):
    """The sender for an app, which acts on what it gets, so nothing is sent only to try it."""

    _FAILED = "Some messages to the app failed"

    async def _send(self, call: Call) -> Reply:
        follows = call.request.follows
        session = self._ledger.take_session(follows) if follows else ""
        if follows and not session:
            raise StartAgain
        try:
            return await self._deliver(call, session)
        except BaseException:
            if call.sent:
                self._ledger.count_lost_message()
            raise

    async def _deliver(self, call: Call, session: str) -> Reply:
        retries = Retries(call.spec.name, self._patience)
        while True:
            request = replace(call.request, session=session or str(uuid4()))
            try:
                reply, bill = await self._attempts.make(call, request, first=not retries.count)
            except (TryAgain, Rejected) as fault:
                if await self._back_off(call, fault, retries):
                    continue
                reply, bill = self._failed(fault), Bill()
            return self._keep(call, replace(reply, session=request.session), bill)

    async def _back_off(self, call: Call, fault: TryAgain | Rejected, retries: Retries) -> bool:
        """Wait after a fault, or raise. True if the message is to be tried in a new session."""
        name, now = call.spec.name, time.monotonic()
        answered = self._ledger.answered(name)
        if isinstance(fault, Rejected):
            if answered is None:
                raise fault
            return False
        wait = retries.wait(fault, call.started, now)
        if fault.throttled:
            self._ledger.throttle(name, wait)
        retries.check(fault, now, answered, call.optional)
        await self._attempts.sleep(call, now + wait)
        others_succeed = (answered or 0.0) > retries.since
        retries.strikes += not (fault.throttled or fault.unreachable)
        return not (call.request.follows or (others_succeed and retries.strikes >= MAX_FAILURES))
