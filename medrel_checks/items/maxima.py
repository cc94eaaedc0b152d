"""Limits on a file's size: far above real sets, low enough to refuse a bomb quickly.

Two bytes of a file can become a hundred in memory, so the readers count a text's marks before they
parse it. The counts take in marks inside the questions' own text too, of which a file within
`MAX_BYTES` has far fewer than the limits.
"""

from medrel_checks.items.rows import BadFile

MAX_BYTES = 256 * 2**20
"""A file's size on disk, and again once unpacked."""
MAX_EXPANSION = 200
"""How many times its own size a workbook may unpack to. Real ones stay under 30."""
MAX_ITEMS = 250_000
MAX_ROWS = 1_048_576
MAX_COLUMNS = 1_000
MAX_CELLS = 20_000_000
MAX_TRANSCRIPT = 500_000
"""Two hours of talk, with time stamps, take about half of this."""
MAX_OPTIONS = 26
MAX_DEPTH = 20
MAX_NESTED = 5_000_000
"""Objects, lists or XML elements in a file: twenty for each question."""
MAX_LINES = 16_000_000
MAX_LINE = 8_000_000
"""Characters in one line of a CSV file."""


def check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise BadFile(f"the file has {count:,} {what}; the limit is {limit:,}.")


def check_size(size: int, what: str) -> None:
    if size > MAX_BYTES:
        raise BadFile(f"{what} {size / 2**20:,.0f} MiB; the limit is {MAX_BYTES >> 20} MiB.")
