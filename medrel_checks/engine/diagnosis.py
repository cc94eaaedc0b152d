"""Telling a request's own fault from the server's, by how other requests fare."""

import asyncio
import time

from medrel_checks.engine.attempts import Attempts, is_adaptation
from medrel_checks.engine.call import Call, Requeue
from medrel_checks.engine.ledger import POLL, Ledger
from medrel_checks.engine.retries import Retries
from medrel_checks.models import TryAgain
from medrel_checks.models.protocol import Rejected

_FAULTS_BEFORE_PROBE = 3
"""After this many passing faults in a row, it is asked whether others fail too."""
_MAX_FIRST_REQUESTS = 12
"""More than the askings of one item, which may all be blocked."""
_MAX_ADAPTATIONS = 20


class FaultDiagnosis:
    """Decides after each fault of one model whether to wait, to try another request, or to stop."""

    def __init__(self, ledger: Ledger, attempts: Attempts) -> None:
        self._ledger = ledger
        self._attempts = attempts
        self._probe_lock = asyncio.Lock()
        self._probe_failed = 0.0
        self._busy_since: float | None = None
        """When a server that has never answered first said that it was busy."""
        self._requeued = 0

    async def back_off(self, call: Call, fault: TryAgain | Rejected, retries: Retries) -> bool:
        """Wait for the next attempt, or raise. True if another request was answered meanwhile."""
        name, now = call.spec.name, time.monotonic()
        answered = self._ledger.answered(name)
        if isinstance(fault, Rejected):
            retries.count += 1
            if not (fault.general and answered is None):
                if await self._others_succeed(call, now):
                    return True
                self._requeue_if_untested(call, answered)
            raise fault
        wait = retries.wait(fault, call.started, now)
        if is_adaptation(fault) and retries.count <= _MAX_ADAPTATIONS:
            return False
        if fault.throttled:
            self._ledger.throttle(name, wait)
            if answered is None:
                # The first requests take turns, and share the patience.
                retries.since = self._busy_since = self._busy_since or retries.since
                in_time = now - retries.since < retries.patience
                if retries.count == _FAULTS_BEFORE_PROBE and (in_time or not self._requeued):
                    await self._attempts.sleep(call, now + wait)
                    self._requeue_if_untested(call, answered)
            # Only this late, since a server that is really busy should get no extra request.
            if now - retries.since >= retries.patience and retries.count >= _FAULTS_BEFORE_PROBE:
                await self._attempts.sleep(call, now + wait)
                if await self._others_succeed(call, now):
                    return True
        elif not fault.unreachable and retries.count >= _FAULTS_BEFORE_PROBE:
            if await self._others_succeed(call, now):
                await self._attempts.sleep(call, now + wait)
                return True
            self._requeue_if_untested(call, answered)
        retries.check(fault, now, answered, call.optional)
        await self._attempts.sleep(call, now + wait)
        return self._attempts.last_success >= now

    def _requeue_if_untested(self, call: Call, answered: float | None) -> None:
        # A filtered or cut-off reply is an answer, but leaves no request to try the server with.
        untried = answered is None or self._ledger.answered_request(call.spec.name) is None
        if untried and not call.requeued and self._requeued < _MAX_FIRST_REQUESTS:
            call.requeued = True
            self._requeued += 1
            raise Requeue

    async def _others_succeed(self, call: Call, since: float) -> bool:
        """Whether others are answered. If none is under way, an answered one is sent again."""
        tries = 0
        async with self._probe_lock:
            while self._attempts.last_success < since:
                self._attempts.check_wanted(call)
                if self._attempts.first_attempts_in_flight:
                    await asyncio.sleep(POLL)
                    continue
                known = self._ledger.answered_request(call.spec.name)
                if known is None or self._probe_failed > since:
                    return False
                try:
                    _, bill = await self._attempts.make(call, known, first=False)
                except (TryAgain, Rejected) as fault:
                    tries += 1
                    if not is_adaptation(fault) or tries > _MAX_ADAPTATIONS:
                        self._probe_failed = time.monotonic()
                        return False
                else:
                    self._ledger.settle(call, bill, answered=True)
        return True
