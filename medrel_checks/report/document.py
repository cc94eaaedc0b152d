"""The blocks that a report is made of, whether it becomes terminal text, Markdown or a page.

Blocks hold raw text. Each renderer escapes all of it, so nothing else has to.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

Tone = Literal["", "good", "bad", "unsure", "quiet", "missing"]


class Text(NamedTuple):
    """A paragraph, an entry of a list, or a cell."""

    text: str = ""
    tone: Tone = ""
    indent: int = 0
    """The nesting depth below the preceding paragraph."""
    bullet: bool = False
    label: str = ""
    """A lead-in, such as "Next", that is shown before the text."""
    note: str = ""
    """Small print under a cell."""


class Heading(NamedTuple):
    text: str
    tone: Tone = ""
    subtitle: str = ""


class Row(NamedTuple):
    cells: Sequence[Text]
    group: str = ""
    """The heading that consecutive rows share."""


def row(*cells: str | Text, tone: Tone = "", group: str = "") -> Row:
    return Row([cell if isinstance(cell, Text) else Text(cell, tone) for cell in cells], group)


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Row]
    left: Sequence[int] = (0,)
    """The indexes of the left-aligned columns. The others are aligned to the right."""
    title: str = ""
    legend: str = ""
    footer: str = ""
    indent: int = 0
    splits: bool = False
    """Whether a narrow terminal shows the table in parts, each with the first column."""


Block = Text | Heading | Table
