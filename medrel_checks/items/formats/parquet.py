"""Parquet, whose columns keep their types, lists included."""

from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from medrel_checks.items.maxima import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS
from medrel_checks.items.rows import BadFile, Row, column_name, headings_of

_TOO_LARGE = (
    f"the table is too large; the limit is {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns, "
    f"{MAX_CELLS:,} values and {MAX_BYTES >> 20} MiB unpacked."
)


def parquet_rows(data: bytes) -> list[Row[object]]:
    rows: list[Row[object]] = []
    size = 0
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        _check_stated_size(file.metadata)
        # Small batches, since a dictionary lets a few bytes stand for many long strings.
        for batch in file.iter_batches(batch_size=256, use_threads=False):
            size += batch.nbytes
            if size > MAX_BYTES:
                raise BadFile(_TOO_LARGE)
            for record in batch.to_pylist():
                cells = {column_name(name): _plain(value) for name, value in record.items()}
                rows.append(Row(len(rows) + 1, cells, headings_of(tuple(record))))
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise BadFile(
            f"the Parquet file is damaged ({type(error).__name__}). Export it again."
        ) from None
    return rows


def _check_stated_size(metadata: Any) -> None:
    if metadata.num_rows > MAX_ROWS or metadata.num_columns > MAX_COLUMNS:
        raise BadFile(_TOO_LARGE)
    chunks = [
        metadata.row_group(group).column(column)
        for group in range(metadata.num_row_groups)
        for column in range(metadata.num_columns)
    ]
    size = sum(chunk.total_uncompressed_size for chunk in chunks)
    if size > MAX_BYTES or sum(chunk.num_values for chunk in chunks) > MAX_CELLS:
        raise BadFile(_TOO_LARGE)


def _plain(value: object) -> object:
    if isinstance(value, list) and value and isinstance(value[0], tuple):
        return dict(value)  # Arrow hands a map over as pairs.
    if isinstance(value, float) and value != value:
        return None
    return value
