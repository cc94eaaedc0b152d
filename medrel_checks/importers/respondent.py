"""The result of every importer: respondents' answers, or the faults that refuse the import."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from medrel_checks.errors import UsageError
from medrel_checks.items import Item

_MAX_FAULTS = 5


@dataclass(frozen=True)
class Respondent:
    """One person, model or trial."""

    name: str
    answers: Sequence[tuple[Item, int | str]]
    """Each item, with the index of the option chosen or the kind of unusable reply."""
    source: str
    """The names of the files that they came from."""
    notes: tuple[str, ...] = ()
    stopped: str | None = None
    """Why some are missing, if the other tool did not finish."""
    started: datetime | None = None


def nothing_imported(faults: Sequence[str], where: str = "") -> UsageError:
    lines = [f"Nothing was imported{where}:", *faults[:_MAX_FAULTS]]
    if faults[_MAX_FAULTS:]:
        lines.append(f"and {len(faults) - _MAX_FAULTS:,} more")
    return UsageError("\n  ".join(lines))
