"""The rows that `medrel items --json` prints, and how a file of them is recognised."""

from collections.abc import Collection, Iterator, Sequence
from string import ascii_uppercase

from medrel_checks.items.item import (
    FIELDS,
    FIXED_COLUMNS,
    FURTHER_FIELDS,
    Item,
    Scenario,
    Transcript,
)

_CORE, _SLICES, _REST, _SCENARIO, _EXACT = FIXED_COLUMNS
_STARTS = (_CORE, _CORE + _SLICES, _CORE + _SLICES + _REST)
_ENDS = ((), _SCENARIO, _SCENARIO + _EXACT)
SPEAKER_COLUMNS = {"clinician": "clinician_label", "patient": "patient_label"}
"""A team's own columns called `clinician` and `patient` hold names, so ours are named apart."""
_FURTHER = [name for name in FURTHER_FIELDS if name not in SPEAKER_COLUMNS]


def is_export(columns: Collection[str]) -> bool:
    """Whether the columns are exactly an export's, whose keys are taken to count from 0."""
    # Without a scenario's columns, one called `points` or `facts` is a team's own.
    fixed = tuple(name for name in columns if name not in _FURTHER or "turns" not in columns)
    return any(fixed == start + end for start in _STARTS for end in _ENDS)


def exported(items: Sequence[Item]) -> Iterator[dict[str, object]]:
    """Rows of JSON values that load as the same items, in the shortest layout that holds them."""

    def used(*names: str) -> bool:
        return any(getattr(item, name) != FIELDS[name] for item in items for name in names)

    start = _STARTS[2 if used(*_REST) else used(*_SLICES)]
    end = _ENDS[2 if used(*_EXACT) else any(isinstance(item, Scenario) for item in items)]
    names = [*start, *end, *filter(used, _FURTHER)]
    transcript_columns = {"id": "id", "question": "transcript", **SPEAKER_COLUMNS}
    transcript_columns |= {name: name for name in filter(used, _SLICES)}
    for item in items:
        if isinstance(item, Transcript):
            yield {column: getattr(item, name) for name, column in transcript_columns.items()}
            continue
        row = {name: item.key if name == "answer" else getattr(item, name) for name in names}
        if isinstance(tempting := row.get("tempting"), int):
            row["tempting"] = ascii_uppercase[tempting]
        yield row
