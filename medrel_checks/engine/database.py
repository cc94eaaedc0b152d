"""The SQLite file under a store: its tables, and safe access from threads and processes."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from medrel_checks import migrations
from medrel_checks.errors import CouldNotMeasure, MedrelError, UsageError

FORMAT = 1

_TABLES = f"""
CREATE TABLE replies (
    id INTEGER PRIMARY KEY, key TEXT UNIQUE, model TEXT, reply TEXT, origin TEXT, request TEXT,
    state TEXT,  -- 'new' in this run, 'adopted' from another, or adopted and then 'reused'
    time TEXT,  -- When it arrived, in UTC.
    seconds REAL,  -- What the attempt that succeeded took.
    cost REAL,
    ruling INTEGER  -- 1 if the model was asked as the judge.
);
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE totals (  -- Row 1 is this store's. Others are merged from other hosts.
    id INTEGER PRIMARY KEY, store TEXT UNIQUE, calls DEFAULT 0, retries DEFAULT 0,
    reused DEFAULT 0, input_tokens DEFAULT 0, output_tokens DEFAULT 0, cost,
    sent DEFAULT 0, spent DEFAULT 0, next_start DEFAULT 0, halted TEXT
);
CREATE TABLE claims (  -- Each holds one slot. `reserved` is set while the request is in flight.
    key TEXT PRIMARY KEY, worker TEXT, seen REAL, server TEXT, reserved REAL
) WITHOUT ROWID;
CREATE TABLE servers (
    name TEXT PRIMARY KEY, first_key TEXT, answered REAL, width REAL,
    refusals DEFAULT 0, paused_until DEFAULT 0
) WITHOUT ROWID;
INSERT INTO totals (id, store) VALUES (1, hex(randomblob(16)));
PRAGMA user_version = {FORMAT}
"""
_BUSY_SECONDS = 30


class Database:
    """A connection that raises only `MedrelError`s, so that a bad disk shows no traceback."""

    def __init__(self, path: Path, *, read_only: bool) -> None:
        self.path = path
        self._lock = threading.RLock()
        if read_only and not path.is_file():
            raise UsageError(f"There are no stored replies at {path}.")
        try:
            self._connection = _open_to_read(path) if read_only else _open_to_write(path)
        except (sqlite3.Error, OSError) as error:
            raise self._failure(error) from None

    def read(self, query: str, *arguments: object) -> list[Any]:
        with self._lock:
            try:
                return self._connection.execute(query, arguments).fetchall()
            except sqlite3.Error as error:
                raise self._failure(error) from None

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """Open one transaction, during which no other thread or process writes."""
        with self._lock:
            try:
                with self._connection as connection:
                    connection.execute("BEGIN IMMEDIATE")
                    yield connection
            except sqlite3.Error as error:
                raise self._failure(error) from None

    def close(self) -> None:
        """Close the connection. The last process to do so folds SQLite's log into the file."""
        with self._lock:
            self._connection.close()

    def _failure(self, error: Exception) -> MedrelError:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
            return UsageError(
                f"{self.path} is damaged or is not a store of replies ({error}). Use another run."
            )
        return CouldNotMeasure(
            f"Could not use the store of replies at {self.path} ({error}). Free some disk space "
            "or choose another --report-dir."
        )


def sqlite_uri(path: PurePath) -> str:
    """Return the file's URI. `as_uri` makes a Windows share the host, which SQLite refuses."""
    name = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{'' if name.startswith('/') else '/'}{name}"


def _connect(target: str) -> sqlite3.Connection:
    return sqlite3.connect(
        target, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
    )


def _open_to_read(path: Path) -> sqlite3.Connection:
    # Unless told that nothing changes, even a reader leaves log files behind. A log that is
    # already there belongs to a running or killed run, and holds its latest replies.
    path = path.resolve()
    live = Path(f"{path}-wal").exists()
    target = f"{sqlite_uri(path)}?mode=ro&immutable={int(not live)}"
    with ExitStack() as unless_kept:
        connection = unless_kept.enter_context(closing(_connect(target)))
        if not _is_blank(connection, path):
            migrations.store(connection)
            unless_kept.pop_all()
            return connection
    empty = _connect(":memory:")  # The run was killed before it made its tables.
    empty.executescript(_TABLES)
    return empty


def _open_to_write(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as unless_kept:
        connection = unless_kept.enter_context(closing(_connect(sqlite_uri(path.resolve()))))
        _is_blank(connection, path)  # Refuses a stranger's file before anything changes it.
        _start_log(connection)
        # Survives a killed process. A power cut may lose the last replies, but not the file.
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA wal_autocheckpoint = 4000")
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            if _is_blank(connection, path):
                for statement in _TABLES.split(";"):
                    connection.execute(statement)
        unless_kept.pop_all()
    return connection


def _start_log(connection: sqlite3.Connection) -> None:
    # This statement ignores the busy timeout when workers open a new file at the same moment.
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if "BUSY" not in error.sqlite_errorname or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _is_blank(connection: sqlite3.Connection, path: Path) -> bool:
    version, tables, ours = connection.execute(
        "SELECT (SELECT user_version FROM pragma_user_version), count(*), sum(name = 'replies') "
        "FROM sqlite_master"
    ).fetchone()
    if ours and version > FORMAT:
        raise UsageError(
            f"{path} was written by a newer medrel-checks (format {version}; this one reads "
            f"{FORMAT}). Upgrade medrel-checks."
        )
    if tables and not (ours and version == FORMAT):
        raise UsageError(f"{path} is not a store of replies. Use another run.")
    return not tables
