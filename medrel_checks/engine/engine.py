"""One queue of requests for all the gates of a process."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from medrel_checks.engine.allowance import Allowance
from medrel_checks.engine.call import Abandoned, Call, Requeue, StartAgain
from medrel_checks.engine.exchange import Exchange, key_of
from medrel_checks.engine.ledger import LEASE_SECONDS, POLL, Ledger
from medrel_checks.engine.sender import Sender
from medrel_checks.engine.sessions import AppSender
from medrel_checks.engine.store import Store
from medrel_checks.engine.token_budget import with_more_room
from medrel_checks.errors import CouldNotMeasure, MedrelError
from medrel_checks.models import Model, ModelSpec, Reply, Request
from medrel_checks.models.redaction import describe

_CLOSED = "The run was stopped."


class Engine:
    """The request queue. It lives on one event loop, but any thread may build it or read `idle`."""

    def __init__(
        self, store: Store, allowance: Allowance, *, worker: str = "main", offline: bool = False
    ) -> None:
        self._store = store
        self._allowance = allowance
        self._worker = worker
        self._offline = offline
        self._ledger = Ledger(store, allowance, worker)
        self._senders: dict[str, Sender] = {}
        self._calls: dict[str, Call] = {}
        """Every unfinished call. Each is in just one of the next three."""
        self._queue: deque[Call] = deque()
        self._running: dict[Call, asyncio.Task[None]] = {}
        self._claimed_elsewhere: list[Call] = []
        """Calls that another worker has claimed."""
        self._watcher: asyncio.Task[None] | None = None
        self._closed = False

    @property
    def idle(self) -> bool:
        """Whether nothing is queued here, and the run has a free slot."""
        return not self._queue and len(self._ledger.claimed()) < self._allowance.concurrency

    async def ask(
        self,
        spec: ModelSpec,
        request: Request,
        *,
        model: Model | None = None,
        optional: bool = False,
        ruling: bool = False,
    ) -> Exchange:
        """Return the stored reply, or a new one from `model`, which defaults to that of `spec`.

        Raises `CouldNotMeasure`. Unless the ask is `optional`, that also halts the whole run.
        A `ruling` is the judge's, and is accounted for apart. An app's follow-up may raise
        `StartAgain`.
        """
        request_id = key_of(spec, request)
        call = self._calls.get(request_id)
        if call is None:
            if (reply := self._store.use(request_id)) is not None:
                roomier = with_more_room(spec, request, reply)
                if roomier and (not self._offline or self._store.get(key_of(spec, roomier))):
                    return await self.ask(
                        spec, roomier, model=model, optional=optional, ruling=ruling
                    )
                return Exchange(request_id, spec.name, request, reply)
            if request.follows and self._offline:
                raise StartAgain  # As the run that stored the replies did.
            if refusal := self._stop_reason(spec, optional):
                raise CouldNotMeasure(refusal)
            call = Call(request_id, spec, request, model, optional, ruling)
            self._calls[request_id] = call
            self._queue.append(call)
        call.optional &= optional
        # A future each, so that one waiter can be cancelled without the others.
        waiter: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        call.waiters.append(waiter)
        if len(self._queue) == 1:  # A longer queue is waiting for a slot already.
            self._dispatch()
        if self._watcher is None:
            self._watcher = asyncio.create_task(self._watch())
        return Exchange(request_id, spec.name, request, await waiter)

    async def aclose(self, grace: float = 5.0, hurry: Callable[[], bool] = bool) -> None:
        """Drop the queue, give calls in flight `grace` seconds to be saved, and close models.

        The wait also ends once `hurry()` is true.
        """
        self._closed = True
        for sender in self._senders.values():
            sender.stop()
        self._queue.clear()
        self._claimed_elsewhere.clear()
        deadline = time.monotonic() + grace
        while self._running and not hurry() and time.monotonic() < deadline:
            await asyncio.wait(self._running.values(), timeout=5 * POLL)
        tasks = [*self._running.values(), *([self._watcher] if self._watcher else [])]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        for call in list(self._calls.values()):
            self._finish(call, _CLOSED)
        if self._senders:
            with suppress(MedrelError):
                self._store.release(self._worker)
        self._store.flush()
        while self._senders:
            await self._senders.popitem()[1].aclose()

    def _stop_reason(self, spec: ModelSpec, optional: bool) -> str | None:
        """Say why nothing new may be asked, or return None."""
        if halted := self._store.halted():
            return halted
        if self._offline:
            message = (
                f"The run is --offline, but a reply of model {spec.name!r} that it needs is not "
                "stored. Reuse a run with the same model, items, prompt and seed, or drop "
                "--offline to ask only what is missing."
            )
            return message if optional else self._store.halt(message)
        return _CLOSED if self._closed else None

    def _dispatch(self) -> None:
        """Start queued calls, in order, while the run has free slots."""
        while self._queue and len(self._running) < self._allowance.concurrency and not self._closed:
            call = self._queue.popleft()
            if not call.wanted:
                del self._calls[call.request_id]
                continue
            try:
                state = self._ledger.claim(call.request_id)
                if state == "full":
                    self._queue.appendleft(call)
                    return
                if state == "claimed":
                    self._running[call] = asyncio.create_task(self._run(call, self._sender(call)))
                elif state == "taken":
                    self._claimed_elsewhere.append(call)
                elif reply := self._store.use(call.request_id):
                    self._finish(call, reply)
            except MedrelError as error:
                self._fail(call, str(error))

    def _sender(self, call: Call) -> Sender:
        name = repr(call.spec.identity)
        if name not in self._senders:
            kind = AppSender if call.spec.is_app else Sender
            self._senders[name] = kind(call.spec, self._ledger, self._allowance)
        return self._senders[name]

    async def _run(self, call: Call, sender: Sender) -> None:
        try:
            self._finish(call, await sender.send(call))
        except BaseException as error:
            if isinstance(error, asyncio.CancelledError) and self._closed:
                raise
            # Whatever went wrong, the waiters must hear of it, or the run would hang.
            if isinstance(error, Requeue) and not self._closed:
                self._queue.append(call)
            elif isinstance(error, Abandoned | Requeue):
                self._finish(call, _CLOSED)
            elif isinstance(error, StartAgain):
                self._finish(call, error)
            elif isinstance(error, MedrelError):
                self._fail(call, str(error))
            else:
                self._fail(call, f"Asking model {call.spec.name!r} failed: {describe(error)}.")
            with suppress(MedrelError):
                self._ledger.unclaim(call.request_id)
        finally:
            del self._running[call]
            self._dispatch()

    async def _watch(self) -> None:
        """While there are calls, follow what other workers do with slots and claims."""
        renewed = time.monotonic()
        while self._calls:
            starved = self._queue and len(self._running) < self._allowance.concurrency
            await asyncio.sleep(POLL if starved or self._claimed_elsewhere else 5 * POLL)
            try:
                if time.monotonic() - renewed > LEASE_SECONDS / 20:
                    renewed = time.monotonic()
                    self._ledger.renew()
                if self._claimed_elsewhere:
                    self._follow()
            except MedrelError as error:
                message = self._store.halt(str(error))
                while self._claimed_elsewhere:
                    self._finish(self._claimed_elsewhere.pop(), message)
            self._dispatch()
        self._watcher = None

    def _follow(self) -> None:
        """Take the replies that other workers have stored, and requeue what they gave up."""
        claimed = self._ledger.claimed()
        for call in [call for call in self._claimed_elsewhere if call.request_id not in claimed]:
            if reply := self._store.use(call.request_id):
                self._finish(call, reply)
            else:
                self._queue.appendleft(call)
            self._claimed_elsewhere.remove(call)

    def _fail(self, call: Call, message: str) -> None:
        self._finish(call, message if call.optional else self._store.halt(message))

    def _finish(self, call: Call, outcome: Reply | StartAgain | str) -> None:
        """Hand the waiters their reply, or the message that says why there is none."""
        del self._calls[call.request_id]
        for waiter in call.waiters:
            if waiter.done():
                continue
            if isinstance(outcome, str):
                waiter.set_exception(CouldNotMeasure(outcome))
            elif isinstance(outcome, StartAgain):
                waiter.set_exception(StartAgain())
            else:
                waiter.set_result(outcome)
