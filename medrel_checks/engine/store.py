"""A run's replies, saved as they arrive and shared by the workers of one host."""

import json
import os
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from medrel_checks.engine.database import Database
from medrel_checks.engine.exchange import Exchange, load_reply, load_request
from medrel_checks.errors import MedrelError
from medrel_checks.models import Reply

_ROW = "key, model, request, reply, origin"
_WHOLE_ROW = f"{_ROW}, time, seconds, cost, ruling"
_TOTALS = "store, calls, retries, reused, input_tokens, output_tokens, cost, sent"
INSERT_REPLY = f"INSERT OR IGNORE INTO replies ({_WHOLE_ROW}, state) VALUES (?{', ?' * 9})"
_ROWS_AFTER = f"SELECT id, {_WHOLE_ROW} FROM replies WHERE id > ?"
_INSERT_META = "INSERT OR IGNORE INTO meta VALUES (?, ?)"
_MARK_REUSED = "UPDATE replies SET state = 'reused' WHERE key = ? AND state = 'adopted'"
NOT_REUSED = ("failed", "unfinished")
"""The ends of a reply that a mended server may not repeat."""


@dataclass(frozen=True)
class Usage:
    calls: int = 0
    """Replies obtained in this run."""
    retries: int = 0
    """Requests that were sent again."""
    reused: int = 0
    """Replies of another run that this one has used."""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """US dollars, over the models that have a price; None if no such model was called."""


class Store:
    def __init__(self, path: str | os.PathLike[str], *, read_only: bool = False) -> None:
        self.path = Path(path)
        self.database = Database(self.path, read_only=read_only)
        self._read_only = read_only
        self._reused: deque[str] = deque()
        self._halted: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def get(self, request_id: str) -> Exchange | None:
        for _, model, request, *reply in self._select(_ROW, request_id):
            return Exchange(request_id, model, load_request(request), load_reply(*reply))
        return None

    def use(self, request_id: str) -> Reply | None:
        """Return the stored reply, and count it as reused if another run paid for it."""
        for reply, origin, state in self._select("reply, origin, state", request_id):
            if state == "adopted" and not self._read_only:
                self._reused.append(request_id)
                if len(self._reused) >= 256:  # A write for each would slow an offline run.
                    self.flush()
            return load_reply(reply, origin)
        return None

    def timed_text(self, request_id: str) -> tuple[str, str | None, float | None] | None:
        """Return a reply's text, its time of arrival and its latency, if those were kept."""
        for reply, time, seconds in self._select("reply, time, seconds", request_id):
            return json.loads(reply)[0], time, seconds
        return None

    def provenance(self) -> dict[str, dict[str, list[Any]]]:
        """Return each model's distinct `served_models`, `parameters` as sent, and `notes`."""
        found: dict[str, dict[str, list[Any]]] = {}
        query = "SELECT DISTINCT model, origin FROM replies ORDER BY model, origin"
        for model, origin in self.database.read(query):
            served, sent, notes = json.loads(origin)
            seen = {"served_models": [served], "parameters": [sent], "notes": notes}
            for field, values in seen.items():
                known = found.setdefault(model, {}).setdefault(field, [])
                known += [value for value in values if value and value not in known]
        return found

    def served_models(self) -> dict[str, set[str]]:
        """Return each model's served names, on the replies that this run obtained or used."""
        self.flush()
        found: dict[str, set[str]] = {}
        query = "SELECT DISTINCT model, origin FROM replies WHERE state != 'adopted'"
        for model, origin in self.database.read(query):
            if served := json.loads(origin)[0]:
                found.setdefault(model, set()).add(served)
        return found

    def usage(self) -> Usage:
        self.flush()
        query = (
            "SELECT sum(calls), sum(retries), sum(reused), sum(input_tokens), "
            "sum(output_tokens), sum(cost) FROM totals"
        )
        return Usage(*self.database.read(query)[0])

    def remember(self, name: str, value: Any) -> Any:
        """Keep a JSON value unless the name has one already, and return the one kept."""
        if self._read_only:  # A dry run keeps nothing.
            known = self.recall(name)
            return value if known is None else known
        with self.database.write() as connection:
            connection.execute(_INSERT_META, (name, json.dumps(value)))
        return self.recall(name)

    def recall(self, name: str) -> Any:
        rows = self.database.read("SELECT value FROM meta WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else None

    def identify(self, fingerprints: Mapping[str, str]) -> None:
        """Record each model's fingerprint by its name. A run that adopts replies gets these too."""
        rows = [(f"model/{name}", json.dumps(value)) for name, value in fingerprints.items()]
        with self.database.write() as connection:
            connection.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", rows)

    def differs(self, model: str, fingerprint: str) -> bool:
        """Whether the replies under this name may be another model's."""
        if known := self.recall(f"model/{model}"):
            return bool(known != fingerprint)
        return bool(self.database.read("SELECT 1 FROM replies WHERE model = ? LIMIT 1", model))

    def adopt(self, other_path: str | os.PathLike[str], *, offline: bool = False) -> None:
        """Copy another run's replies and meta. They do not count as this run's calls.

        A failed or unfinished one is left to be asked again, unless the run is `offline`.
        """
        with Store(other_path, read_only=True) as other, self.database.write() as mine:
            left = () if offline else NOT_REUSED
            rows = (row for row in other._rows() if load_reply(*row[3:5]).finish not in left)
            mine.executemany(INSERT_REPLY, ((*row, "adopted") for row in rows))
            mine.executemany(_INSERT_META, other.database.read("SELECT * FROM meta"))

    def export(self, only_new: bool, after: int = 0) -> tuple[str, int]:
        """Return text for `merge` on another host, and the `after` for only later replies."""
        self.flush()
        query = f"{_ROWS_AFTER} AND (state = 'new' OR ?) ORDER BY id"
        rows = self.database.read(query, after, not only_new)
        exported = {
            "replies": [row[1:] for row in rows],
            "reused": self.database.read("SELECT key FROM replies WHERE state = 'reused'"),
            "meta": self.database.read("SELECT * FROM meta"),
            "totals": self.database.read(f"SELECT {_TOTALS} FROM totals WHERE id = 1")[0],
        }
        return json.dumps(exported), rows[-1][0] if rows else after

    def merge(self, json_text: str, *, paid: bool) -> None:
        """Merge an export. With `paid`, its usage joins this run's once, however often merged."""
        exported = json.loads(json_text)
        state = "new" if paid else "adopted"
        with self.database.write() as connection:
            connection.executemany(INSERT_REPLY, ((*row, state) for row in exported["replies"]))
            connection.executemany(_INSERT_META, exported["meta"])
            if paid:
                connection.executemany(_MARK_REUSED, exported["reused"])
                # Totals only grow, so the largest are the latest, in whatever order they arrive.
                connection.execute(
                    f"INSERT INTO totals ({_TOTALS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?) "
                    f"ON CONFLICT (store) DO UPDATE SET ({_TOTALS}) = (?, ?, ?, ?, ?, ?, ?, ?) "
                    "WHERE excluded.sent + excluded.calls + excluded.reused "
                    "> sent + calls + reused",
                    exported["totals"] * 2,
                )

    def release(self, worker: str) -> None:
        """Drop a dead worker's claims, so that others ask its questions and use its slots."""
        with self.database.write() as connection:
            # Whatever it had in flight may be billed, so that stays counted against the budget.
            connection.execute(
                "UPDATE totals SET spent = spent + "
                "(SELECT total(reserved) FROM claims WHERE worker = ?) WHERE id = 1",
                (worker,),
            )
            connection.execute("DELETE FROM claims WHERE worker = ?", (worker,))

    def halt(self, message: str) -> str:
        """Stop all workers from asking. The first message stays, and is returned."""
        message = message.encode(errors="replace").decode()
        # On a full disk, the message at least holds for this process.
        with suppress(MedrelError), self.database.write() as connection:
            query = "UPDATE totals SET halted = coalesce(halted, ?) WHERE id = 1"
            connection.execute(query, (message,))
        self._halted = self.halted() or message
        return self._halted

    def halted(self) -> str | None:
        if self._halted is None:
            with suppress(MedrelError):
                self._halted = self.database.read("SELECT halted FROM totals WHERE id = 1")[0][0]
        return self._halted

    def flush(self) -> None:
        """Let other processes see which replies were reused. No verdict depends on it."""
        if self._reused:
            with suppress(MedrelError), self.database.write() as connection:
                keys = [(self._reused.popleft(),) for _ in range(len(self._reused))]
                count = connection.executemany(_MARK_REUSED, keys).rowcount
                connection.execute("UPDATE totals SET reused = reused + ? WHERE id = 1", (count,))

    def close(self) -> None:
        self.flush()
        self.database.close()

    def _select(self, columns: str, request_id: str) -> list[Any]:
        return self.database.read(f"SELECT {columns} FROM replies WHERE key = ?", request_id)

    def _rows(self) -> Iterator[list[Any]]:
        query = f"{_ROWS_AFTER} ORDER BY id LIMIT 1000"
        after = 0
        while rows := self.database.read(query, after):
            after = rows[-1][0]
            yield from (row[1:] for row in rows)
