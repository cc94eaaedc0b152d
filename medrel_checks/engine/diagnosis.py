"""Whether a fault is the request's own or the server's, told by how other requests fare."""

import asyncio
import time

from medrel_checks.engine.attempts import Attempts, is_adaptation
from medrel_checks.engine.call import Call, StandAside
from medrel_checks.engine.ledger import POLL, Ledger
from medrel_checks.engine.retries import Retries
from medrel_checks.models import TryAgain
from medrel_checks.models.protocol import Rejected

_DOUBT = 3
"""After this many passing faults in a row, it is asked whether others fail too."""
_MOST_FIRST_REQUESTS = 12
"""More than the askings of one item, which may all be blocked."""
_MOST_ADAPTATIONS = 20


class FaultDiagnosis:
    """Decides after each fault of one model whether to wait, to try another request, or to stop."""

    def __init__(self, ledger: Ledger, attempts: Attempts) -> None:
        self._ledger = ledger
        self._attempts = attempts
        self._control = asyncio.Lock()
        self._control_failed = 0.0
        self._busy_since: float | None = None
        """When a server that has never answered first said that it was busy."""
        self._stood_aside = 0

    async def back_off(self, call: Call, fault: TryAgain | Rejected, retries: Retries) -> bool:
        """Wait for the next attempt, or raise. True if another request was answered meanwhile."""
        name, now = call.spec.name, time.monotonic()
        answered = self._ledger.answered(name)
        if isinstance(fault, Rejected):
            retries.count += 1
            if not (fault.general and answered is None):
                if await self._others_succeed(call, now):
                    return True
                self._stand_aside(call, answered)
            raise fault
        wait = retries.wait(fault, call.started, now)
        if is_adaptation(fault) and retries.count <= _MOST_ADAPTATIONS:
            return False
        if fault.throttled:
            self._ledger.throttle(name, wait)
            if answered is None:
                # The first requests take turns, and share the patience.
                retries.since = self._busy_since = self._busy_since or retries.since
                in_time = now - retries.since < retries.patience
                if retries.count == _DOUBT and (in_time or not self._stood_aside):
                    await self._attempts.sleep(call, now + wait)
                    self._stand_aside(call, answered)
            # Only this late, since a server that is really busy should get no extra request.
            if now - retries.since >= retries.patience and retries.count >= _DOUBT:
                await self._attempts.sleep(call, now + wait)
                if await self._others_succeed(call, now):
                    return True
        elif not fault.unreachable and retries.count >= _DOUBT:
            if await self._others_succeed(call, now):
                await self._attempts.sleep(call, now + wait)
                return True
            self._stand_aside(call, answered)
        retries.check(fault, now, answered, call.optional)
        await self._attempts.sleep(call, now + wait)
        return self._attempts.last_success >= now

    def _stand_aside(self, call: Call, answered: float | None) -> None:
        # A filtered or cut-off reply is an answer, but leaves no request to try the server with.
        untried = answered is None or self._ledger.answered_request(call.spec.name) is None
        if untried and not call.stood_aside and self._stood_aside < _MOST_FIRST_REQUESTS:
            call.stood_aside = True
            self._stood_aside += 1
            raise StandAside

    async def _others_succeed(self, call: Call, since: float) -> bool:
        """Whether others are answered. If none is under way, an answered one is sent again."""
        tries = 0
        async with self._control:
            while self._attempts.last_success < since:
                self._attempts.check_wanted(call)
                if self._attempts.fresh:
                    await asyncio.sleep(POLL)
                    continue
                known = self._ledger.answered_request(call.spec.name)
                if known is None or self._control_failed > since:
                    return False
                try:
                    _, bill = await self._attempts.make(call, known, first=False)
                except (TryAgain, Rejected) as fault:
                    tries += 1
                    if not is_adaptation(fault) or tries > _MOST_ADAPTATIONS:
                        self._control_failed = time.monotonic()
                        return False
                else:
                    self._ledger.settle(call, bill, answered=True)
        return True
