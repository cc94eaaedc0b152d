"""Parquet, whose columns keep their types, lists included."""

import pickle
import sys
from collections.abc import Iterator
from io import BufferedReader
from subprocess import DEVNULL, PIPE, Popen
from typing import cast

from medrel_checks.items.formats import parquet_worker
from medrel_checks.items.formats.parquet_footer import stated_size
from medrel_checks.items.maxima import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS
from medrel_checks.items.rows import BadFile, Row, column_name, headings_of

_TOO_LARGE = (
    f"the table is too large; the limit is {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns, "
    f"{MAX_CELLS:,} values and {MAX_BYTES >> 20} MiB unpacked."
)
_DAMAGED = "the Parquet file is damaged. Export it again."


def parquet_rows(data: bytes) -> list[Row[object]]:
    try:
        stated = stated_size(data)
        if stated.rows > MAX_ROWS or stated.columns > MAX_COLUMNS:
            raise BadFile(_TOO_LARGE)
        if stated.unpacked_bytes > MAX_BYTES or stated.values > MAX_CELLS:
            raise BadFile(_TOO_LARGE)
        return list(_decode_in_worker(data))
    except (OSError, ValueError, EOFError, pickle.UnpicklingError):
        raise BadFile(_DAMAGED) from None


def _decode_in_worker(data: bytes) -> Iterator[Row[object]]:
    size = count = 0
    command = [sys.executable, "-P", parquet_worker.__file__]
    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL) as worker:
        assert worker.stdin
        batches = cast(BufferedReader, worker.stdout)
        try:
            worker.stdin.write(data)
            worker.stdin.close()
            while batches.peek():
                size += pickle.load(batches)
                if size > MAX_BYTES or count > MAX_ROWS:
                    raise BadFile(_TOO_LARGE)
                for record in pickle.load(batches):
                    count += 1
                    cells = {column_name(name): _plain(value) for name, value in record.items()}
                    yield Row(count, cells, headings_of(tuple(record)))
            if worker.wait():
                raise BadFile(_DAMAGED)
        finally:
            worker.kill()


def _plain(value: object) -> object:
    if isinstance(value, list) and value and isinstance(value[0], tuple):
        return dict(value)  # Arrow hands a map over as pairs.
    if isinstance(value, float) and value != value:
        return None
    return value
