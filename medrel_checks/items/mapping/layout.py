"""A file's layout, and its rows as records whose cells are read by role."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, Literal, TypeVar

from medrel_checks.items.export import is_export
from medrel_checks.items.faults import Fault, Place, report
from medrel_checks.items.headings import USUAL, Columns
from medrel_checks.items.mapping.cells import tag_text
from medrel_checks.items.mapping.options import Options
from medrel_checks.items.maxima import MAX_COLUMNS, check_count
from medrel_checks.items.rows import MEMBER_NAME, BadFile, Row, among, quoted
from medrel_checks.items.settings import SetSettings

MAPPING = 'columns = { question = "...", options = ["...", "..."], answer = "..." }'

_NO_OPTIONS = Options()

T = TypeVar("T")
Rows = Sequence[Row[object]]


class Layout:
    """Which columns play each role. `columns.layout_of` fills it in."""

    def __init__(self, rows: Rows, settings: SetSettings) -> None:
        self.rows, self.settings, self.stated = rows, settings, settings.stated_columns()
        self.names = column_names(rows)
        self.is_export = is_export(self.names) or all(is_export(row.cells) for row in rows)
        self.kind: Literal["questions", "scenarios", "transcripts"] = "questions"
        self.columns: Columns = {}
        """The columns of each role in the settings, and of `distractors`: wrong options alone."""
        stated = [name for names in self.stated.values() for name in names]
        if missing := [name for name in stated if name not in self.names]:
            listed = listing(self.names)
            raise BadFile(f"there is no column {quoted(missing[0])}; it has {listed}.", MAPPING)
        self.unused = [name for name in self.names if name not in stated]

    def usual(self, role: str) -> list[str]:
        """The unused columns that have a usual heading of the role, the likeliest first."""
        return among(USUAL[role], self.unused)

    def take(self, role: str, found: list[str] | None = None) -> list[str]:
        """Give the role its columns: those in the settings, those found, or the likeliest."""
        columns = self.stated.get(role, self.usual(role)[:1] if found is None else found)
        if columns:
            self.columns[role] = columns
            self.unused = [name for name in self.unused if name not in columns]
        return columns

    def column(self, role: str) -> str:
        """The role's first column, or "" if it has none."""
        return self.columns[role][0] if role in self.columns else ""

    def filled(self, name: str) -> list[object]:
        return filled_cells(self.rows, name)

    @cached_property
    def tag_headings(self) -> dict[str, str]:
        """The heading, as written, of each column that gives a tag."""
        # Users name a slice by its heading, even where that column serves as the topic or the id.
        renamed = {self.column(role) for role in ("id", "topic")} - {"id", "topic", ""}
        wanted = {*self.unused, *renamed} - {MEMBER_NAME}
        found: dict[str, str] = {}
        for headings in {id(row.headings): row.headings for row in self.rows}.values():
            for name in filter(wanted.__contains__, headings):
                found.setdefault(name, " ".join(tag_text(headings[name]).split()) or name)
        return found


@dataclass
class Record:
    """An item under construction: its row or rows, and what has been read from them so far."""

    layout: Layout
    rows: Rows
    place: Place
    number: int
    """Its index, counting those left out too, so that mending a row changes no other's id."""
    cells: dict[str, object]
    """Its cells by column name. `grouping.merge_rows` merges those of several rows."""
    question: str = ""
    options: Options = _NO_OPTIONS
    fields: dict[str, Any] = field(default_factory=dict)
    """The item's other fields."""
    unsent: frozenset[str] = frozenset()
    """The roles of the logged turns that were left out."""

    def cell(self, role: str) -> object:
        names = self.layout.columns.get(role)
        return self.cells.get(names[0]) if names else None

    def all_cells(self, role: str) -> list[object]:
        return [self.cells.get(name) for name in self.layout.columns.get(role, ())]

    @property
    def is_export(self) -> bool:
        return is_export(self.cells)

    @property
    def needs_answer(self) -> bool:
        """Whether it must have a right answer. A scenario must only with options or a key."""
        if self.layout.kind == "questions" or self.options.texts:
            return True
        return any(cell not in (None, "") for cell in self.all_cells("answer"))


def map_records(
    records: Iterable[Record], step: Callable[[Record], T], faults: list[Fault] | None = None
) -> list[T]:
    """Apply `step` to every record. The bad ones join `faults`, or else are reported at once."""
    results = []
    found = [] if faults is None else faults
    for record in records:
        try:
            results.append(step(record))
        except BadFile as fault:
            found.append((record.place, fault.with_traceback(None)))
    if faults is None:
        report(found)
    return results


def column_names(rows: Rows) -> list[str]:
    names = list(dict.fromkeys(chain.from_iterable(row.cells for row in rows)))
    check_count(len(names), MAX_COLUMNS, "different columns")
    return names


def filled_cells(rows: Rows, name: str) -> list[object]:
    """The cells of a column that are not empty."""
    return [cell for row in rows if (cell := row.cells.get(name)) not in (None, "")]


def listing(names: Sequence[str]) -> str:
    return ", ".join(quoted(name) for name in names[:30] if name != MEMBER_NAME) or "none"
