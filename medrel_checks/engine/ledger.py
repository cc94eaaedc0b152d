"""The slots, rate limits and budget of a run, kept in the store to hold across workers.

A request is first *claimed*, which takes one of the run's slots until it is done with. Each
attempt then needs a *permit*, and is *settled* when it ends. Times are `time.monotonic`, which
all processes of a host share.
"""

import sqlite3
import time
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Literal

from medrel_checks.engine.allowance import Allowance
from medrel_checks.engine.billing import Bill
from medrel_checks.engine.call import Call
from medrel_checks.engine.exchange import dump_reply, dump_request, load_reply, load_request
from medrel_checks.engine.store import INSERT_REPLY, Store
from medrel_checks.errors import CouldNotMeasure, MedrelError
from medrel_checks.models import Reply, Request

POLL = 0.01
"""Seconds between looks at something that another worker may change."""
LEASE_SECONDS = 60.0
"""A worker that has not renewed its claims for this long is taken for dead."""

# A refusal narrows the number of requests in flight, and an answer widens it. The two balance
# when about a fifth are refused, so stray 429s cost little while a real limit is followed.
_NARROW, _WIDEN, _STEP = 0.8, 1.05, 0.1
_REFUSALS_TO_PAUSE = 4


class Ledger:
    def __init__(self, store: Store, allowance: Allowance, worker: str) -> None:
        self._store = store
        self._database = store.database
        self._allowance = allowance
        self._worker = worker

    def claim(self, request_id: str) -> Literal["claimed", "stored", "taken", "full"]:
        with self._database.write() as connection:
            stored, taken, busy = connection.execute(
                "SELECT EXISTS (SELECT 1 FROM replies WHERE key = ?1), "
                "EXISTS (SELECT 1 FROM claims WHERE key = ?1), (SELECT count(*) FROM claims)",
                (request_id,),
            ).fetchone()
            if stored or taken:
                return "stored" if stored else "taken"
            self.check_running()
            if busy >= self._allowance.concurrency:
                return "full"
            connection.execute(
                "INSERT INTO claims (key, worker, seen) VALUES (?, ?, ?)",
                (request_id, self._worker, time.monotonic()),
            )
            return "claimed"

    def claimed(self) -> set[str]:
        return {request_id for (request_id,) in self._database.read("SELECT key FROM claims")}

    def unclaim(self, request_id: str) -> None:
        with self._database.write() as connection:
            connection.execute(
                "DELETE FROM claims WHERE key = ? AND worker = ?", (request_id, self._worker)
            )
            # Claimed anew, it would still be the one to try the server, and all would wait for it.
            query = "UPDATE servers SET first_key = '' WHERE first_key = ?"
            connection.execute(query, (request_id,))

    def renew(self) -> None:
        """Show that this worker lives, and free the claims of any that does not."""
        now = time.monotonic()
        with self._database.write() as connection:
            connection.execute("UPDATE claims SET seen = ? WHERE worker = ?", (now, self._worker))
        query = "SELECT DISTINCT worker FROM claims WHERE abs(seen - ?) > ?"
        for (worker,) in self._database.read(query, now, LEASE_SECONDS):
            self._store.release(worker)

    def check_running(self) -> None:
        if message := self._store.halted():
            raise CouldNotMeasure(message)

    def permit(self, call: Call, worst: float) -> float:
        """Reserve `worst` dollars and return 0 if the attempt may go now; else seconds to wait."""
        allowance, server, request_id = self._allowance, call.spec.name, call.request_id
        with self._database.write() as connection:
            self.check_running()
            now = time.monotonic()
            sent, spent, next_start, reserved, in_flight = connection.execute(
                "SELECT sent, spent, next_start, (SELECT total(reserved) FROM claims), "
                "(SELECT count(reserved) FROM claims WHERE server = ?) FROM totals WHERE id = 1",
                (server,),
            ).fetchone()
            if allowance.max_calls is not None and sent >= allowance.max_calls:
                raise _budget_error(f"{allowance.max_calls:,} calls", "--max-calls")
            if allowance.max_cost is not None and spent + reserved + worst > allowance.max_cost:
                if reserved:
                    return POLL  # Calls in flight will mostly cost less than their worst case.
                raise _budget_error(f"${allowance.max_cost:g}", "--max-cost")
            width, paused_until = self._server_limit(connection, server, request_id)
            if (wait := max(next_start, paused_until) - now) > 0:
                return float(wait)
            if in_flight >= width:
                return POLL
            connection.execute(
                "UPDATE claims SET server = ?, reserved = ? WHERE key = ?",
                (server, worst, request_id),
            )
            connection.execute(
                "UPDATE totals SET sent = sent + 1, retries = retries + ?, next_start = ? "
                "WHERE id = 1",
                (call.sent > 0, now + 60 / allowance.rpm if allowance.rpm else 0),
            )
            return 0.0

    def _server_limit(
        self, connection: sqlite3.Connection, server: str, request_id: str
    ) -> tuple[int, float]:
        """Return how many requests the server may have in flight, and the end of its pause."""
        query = "SELECT answered, width, paused_until, first_key FROM servers WHERE name = ?"
        row = connection.execute(query, (server,)).fetchone()
        if row and row[0] is not None:
            return int(row[1]), row[2]
        # Until the server has answered, one request tries it for the whole run.
        if row and row[3] != request_id and row[3] in self.claimed():
            return 0, 0.0
        connection.execute(
            "INSERT INTO servers (name, first_key) VALUES (?1, ?2) "
            "ON CONFLICT (name) DO UPDATE SET first_key = ?2",
            (server, request_id),
        )
        return 1, 0.0

    def keep(self, call: Call, reply: Reply, bill: Bill) -> None:
        """Save the reply and free its slot, as one step that a kill cannot split."""
        row = (call.request_id, call.spec.name, dump_request(call.request), *dump_reply(reply))
        arrived = datetime.now(UTC).isoformat(timespec="milliseconds")
        facts = arrived, bill.seconds, bill.cost, call.ruling, "new"
        with self._database.write() as connection:
            connection.execute(INSERT_REPLY, (*row, *facts))
            connection.execute("DELETE FROM claims WHERE key = ?", (call.request_id,))
            if reply.finish != "failed":
                self._note_answer(connection, call.spec.name)
            _pay(connection, bill, calls=1)

    def settle(self, call: Call, bill: Bill, *, answered: bool = False) -> None:
        """Pay for an attempt that gave no reply to keep. The call keeps its slot."""
        with self._database.write() as connection:
            query = "UPDATE claims SET reserved = NULL WHERE key = ?"
            connection.execute(query, (call.request_id,))
            if answered:
                self._note_answer(connection, call.spec.name)
            _pay(connection, bill, calls=0)

    def count_lost_message(self) -> None:
        """Count a message that an app was sent, though no reply to it is kept."""
        with suppress(MedrelError), self._database.write() as connection:
            _pay(connection, Bill(), calls=1)

    def take_session(self, request_id: str) -> str:
        """Claim this run's session that ends at that request's reply. Only one caller gets it."""
        query = "SELECT reply, origin FROM replies WHERE key = ? AND state = 'new'"
        with self._database.write() as connection:
            if not (row := connection.execute(query, (request_id,)).fetchone()):
                return ""
            session = load_reply(*row).session
            mark = "INSERT OR IGNORE INTO meta VALUES (?, 'true')"
            first = connection.execute(mark, (f"continued/{session}/{request_id}",)).rowcount
            return session if first else ""

    def _note_answer(self, connection: sqlite3.Connection, server: str) -> None:
        connection.execute(
            "UPDATE servers SET answered = ?1, refusals = 0, "
            "width = min(?2, coalesce(width * ?3 + ?4, ?2)) WHERE name = ?5",
            (time.monotonic(), self._allowance.concurrency, _WIDEN, _STEP, server),
        )

    def answered(self, server: str) -> float | None:
        """Return when the server last answered any worker."""
        rows = self._database.read("SELECT answered FROM servers WHERE name = ?", server)
        return rows[0][0] if rows else None

    def answered_request(self, server: str) -> Request | None:
        """Return a request that the model answered, in this run or in the one that it reuses."""
        query = (
            "SELECT request, ruling, reply, origin FROM replies WHERE model = ? "
            "ORDER BY id DESC LIMIT 50"
        )
        for request, ruling, *reply in self._database.read(query, server):
            if load_reply(*reply).text:
                return replace(load_request(request), judging=bool(ruling))
        return None

    def throttle(self, server: str, pause: float) -> None:
        """Lower the server's concurrency. Several refusals in a row `pause` all workers."""
        with self._database.write() as connection:
            connection.execute(
                "UPDATE servers SET width = max(1, width * ?), refusals = refusals + 1, "
                "paused_until = max(paused_until, (refusals + 1 >= ?) * ?) "
                "WHERE name = ? AND answered IS NOT NULL",
                (_NARROW, _REFUSALS_TO_PAUSE, time.monotonic() + pause, server),
            )


def _pay(connection: sqlite3.Connection, bill: Bill, *, calls: int) -> None:
    connection.execute(
        "UPDATE totals SET calls = calls + ?1, input_tokens = input_tokens + ?2, "
        "output_tokens = output_tokens + ?3, cost = coalesce(cost + ?4, cost, ?4), "
        "spent = spent + ?5 WHERE id = 1",
        (calls, bill.input_tokens, bill.output_tokens, bill.cost, bill.charge),
    )


def _budget_error(budget: str, option: str) -> CouldNotMeasure:
    return CouldNotMeasure(f"The budget of {budget} ({option}) does not cover another call.")
