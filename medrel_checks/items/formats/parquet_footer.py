"""The sizes that a Parquet file states in its footer, which arro3 does not show.

The footer is a struct in Thrift's compact protocol. Fields go by their numbers in parquet.thrift.
"""

from dataclasses import dataclass
from io import BytesIO
from typing import Any

_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _MAP, _STRUCT = range(1, 13)
_LONG_LIST = 15


@dataclass(frozen=True)
class Stated:
    rows: int
    columns: int
    values: int
    unpacked_bytes: int


def stated_size(data: bytes) -> Stated:
    """Read the sizes from the footer, or raise ValueError if it cannot be read."""
    length = int.from_bytes(data[-8:-4], "little")
    try:
        footer = _struct(BytesIO(data[-8 - length : -8]))
        schema, rows, groups = footer[2], footer[3], footer[4]
        chunks = [column[3] for group in groups for column in group[1]]
        return Stated(
            rows=abs(rows),
            columns=sum(not element.get(5) for element in schema),
            values=sum(abs(chunk[5]) for chunk in chunks),
            unpacked_bytes=sum(abs(chunk[6]) for chunk in chunks),
        )
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError("not a Parquet footer") from error


def _struct(stream: BytesIO) -> dict[int, Any]:
    fields, number = {}, 0
    while head := stream.read(1)[0]:
        step, kind = divmod(head, 16)
        number = number + step if step else _signed(stream)
        fields[number] = kind == _TRUE if kind in (_TRUE, _FALSE) else _value(stream, kind)
    return fields


def _value(stream: BytesIO, kind: int) -> object:
    if kind in (_TRUE, _FALSE, _BYTE):
        return stream.read(1)[0]
    if kind in (_I16, _I32, _I64):
        return _signed(stream)
    if kind == _DOUBLE:
        return stream.read(8)[7]
    if kind == _BINARY:
        return stream.read(_unsigned(stream))
    if kind in (_LIST, _SET):
        count, of = divmod(stream.read(1)[0], 16)
        count = _unsigned(stream) if count == _LONG_LIST else count
        return [_value(stream, of) for _ in range(count)]
    if kind == _STRUCT:
        return _struct(stream)
    raise ValueError("a type that no Parquet footer has")


def _unsigned(stream: BytesIO) -> int:
    number = 0
    for shift in range(0, 70, 7):
        more, bits = divmod(stream.read(1)[0], 128)
        number |= bits << shift
        if not more:
            return number
    raise ValueError("a number of over 64 bits")


def _signed(stream: BytesIO) -> int:
    half, is_negative = divmod(_unsigned(stream), 2)
    return -half - 1 if is_negative else half
