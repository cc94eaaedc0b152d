"""The renderers of blocks, on their own."""

import re
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from medrel_checks.report.document import Heading, Table, Text, row
from medrel_checks.report.terminal import rendered

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
cells = st.lists(st.text("abc -", max_size=60), min_size=3, max_size=3)


@seeded
@given(st.lists(cells, min_size=1, max_size=4), st.integers(10, 120))
def test_a_table_fits_the_width_and_loses_no_letter(rows, width):
    table = Table(["x", "y", "z"], [row(*each) for each in rows], indent=1)
    text = rendered([table], width=width, colour=False)
    assert max(map(len, text.splitlines())) <= width
    assert Counter(re.findall("[abc]", text)) == Counter(re.findall("[abc]", str(rows)))


def test_a_sentence_is_wrapped_before_an_id_is_broken():
    table = Table(["gate", "limit"], [row("drift.nota.false_alarm", "at most 5 points")], (0, 1))
    assert rendered([table], width=33, colour=False).splitlines()[1:] == [
        "drift.nota.false_alarm  at most 5",
        "                        points",
    ]


def test_wide_characters_keep_the_columns_in_line():
    table = Table(["topic", "n"], [row("心臓病学", "7"), row("renal", "12")])
    assert rendered([table], width=80, colour=False).splitlines() == [
        "topic      n",
        "心臓病学   7",
        "renal     12",
    ]


def test_colour_is_the_only_escape_and_text_starts_no_line():
    odd = "[red]a\x1b[2J\nPASSED"
    table = Table([odd, odd], [row(odd, Text(odd, note=odd), group=odd)], title=odd, footer=odd)
    blocks = [Heading(odd, "bad", odd), Text(odd, "good", label=odd), table]
    plain, coloured = (rendered(blocks, width=160, colour=colour) for colour in (False, True))
    assert "\x1b" not in plain
    assert "\nPASSED" not in plain
    assert coloured.startswith("\x1b[1;31m[red]")
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured) == plain
