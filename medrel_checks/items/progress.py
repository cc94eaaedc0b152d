"""Shows progress on standard error while a very large set is read."""

import sys
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

EVERY = 25_000

T = TypeVar("T")


def with_progress(rows: Iterable[T], doing: str) -> Iterator[T]:
    total = f" of {len(rows):,}" if isinstance(rows, Sized) else ""
    for done, row in enumerate(rows, 1):
        if done % EVERY == 0:
            print(f"medrel: {doing}, {done:,}{total}", file=sys.stderr, flush=True)
        yield row
