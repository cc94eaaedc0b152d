"""Keeps the columns that play no role, as text under their headings."""

from collections.abc import Iterator, Mapping, Sequence

from medrel_checks.items.mapping.columns import Layout
from medrel_checks.items.mapping.options import literal
from medrel_checks.items.rows import MEMBER_NAME, BadFile, Mangled, Row, text_of

NESTED = "tags"


class Tagger:
    """Rows with the same tags share one mapping, so that a large set costs little more."""

    def __init__(self, rows: Sequence[Row[object]], layout: Layout) -> None:
        # Users name a slice by its heading, even where that column serves as the topic or the id.
        renamed = {layout.roles[r] for r in ("id", "topic") if layout.roles.get(r, r) != r}
        wanted = {*layout.unused, *renamed} - {MEMBER_NAME}
        self._headings: dict[str, str] = {}
        for headings in {id(row.headings): row.headings for row in rows}.values():
            for name, heading in headings.items():
                if name in wanted and name not in self._headings:
                    self._headings[name] = self._distinct(
                        " ".join(tag_text(heading).split()) or name
                    )
        self._texts: dict[str, str] = {}
        self._mappings: dict[tuple[str, ...], dict[str, str]] = {}
        self.kept: set[str] = set()
        """The columns that have given a tag."""

    def tags(self, cells: Mapping[str, object]) -> Mapping[str, str]:
        found: dict[str, str] = {}
        for name, heading, value in self._values(cells):
            if heading and heading not in found and (text := tag_text(value)):
                found[heading] = self._texts.setdefault(text, text)
                self.kept.add(name)
        return self._mappings.setdefault((*found, *found.values()), found)

    def _values(self, cells: Mapping[str, object]) -> Iterator[tuple[str, str, object]]:
        inner = nested(cells) if NESTED in self._headings else None
        for name, heading in self._headings.items():
            if name != NESTED or inner is None:
                yield name, heading, cells.get(name)
        for key, value in (inner or {}).items():
            text = tag_text(key)
            yield NESTED, self._texts.setdefault(text, text), value

    def _distinct(self, heading: str) -> str:
        taken, found, number = set(self._headings.values()), heading, 1
        while found in taken:
            number += 1
            found = f"{heading} ({number})"
        return found


def nested(cells: Mapping[str, object]) -> dict[object, object] | None:
    """The object in the column `tags`, which a table spells as text."""
    value = cells.get(NESTED)
    value = literal(value) if isinstance(value, str) else value
    return value if isinstance(value, dict) else None


def agreed(copies: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """The tags on which a question's rows do not differ. The others are about a row, not it."""
    first = {heading: text for tags in copies for heading, text in tags.items()}
    return {h: text for h, text in first.items() if all(t.get(h, text) == text for t in copies)}


def tag_text(value: object) -> str:
    """Empty for what is no single value: a column that no gate asks must not stop a load."""
    if isinstance(value, Mangled):
        return value.saved
    if isinstance(value, bool):
        return str(value).lower()
    try:
        return "" if isinstance(value, list | dict) else text_of(value, "a tag")
    except BadFile:
        return ""
