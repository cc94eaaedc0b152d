"""Regular expressions that are compiled on first use, so that they do not delay a run's start.

No pattern in this package may rescan an unbounded stretch of text: replies can be megabytes of
one repeated character, and time must stay linear.
"""

import re
import sys
from typing import Any, cast


class _Lazy:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, getattr(re.compile(self.pattern, self._flags), name))
        return getattr(self, name)


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    return cast(re.Pattern[str], _Lazy(pattern, flags))


def phrase(pattern: str) -> re.Pattern[str]:
    """A pattern that ignores letter case."""
    return regex(pattern, re.IGNORECASE)


def find_all(
    lower_case: re.Pattern[str], text: str, start: int = 0, end: int = sys.maxsize
) -> list[re.Match[str]]:
    """The matches of a `phrase` written in lower case, but for those that start inside a word.

    On long text this is several times as quick as the phrase's own `finditer`.
    """
    at_a_word = re.compile(rf"(?![a-z ](?<=[a-z].))(?:{lower_case.pattern})")
    # "İ" is the one letter whose lower case is longer, which would shift the positions.
    return list(at_a_word.finditer(text.replace("İ", "I").lower(), start, end))
