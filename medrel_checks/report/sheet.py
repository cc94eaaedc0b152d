"""answers.csv: one row for each answer under each gate, safe to open in a spreadsheet."""

import csv
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path
from typing import TextIO

from medrel_checks.drift.snapshot import Snapshot, in_item_order
from medrel_checks.gates import Item, Outcome
from medrel_checks.run.archive import Archive
from medrel_checks.text import printable

COLUMNS = (
    *("model", "items", "prompt", "gate", "item", "topic"),
    *("asked", "answer", "right_option", "score", "left_out", "reply"),
)
_FORMULA = re.compile(r"[\s\ufeff]*[-=+@－＝＋＠]|[\t\n]")
_REPEATED_CHARACTERS = 100


@lru_cache(maxsize=256)  # Most cells are one of a few texts.
def cell(text: str) -> str:
    """A leading apostrophe makes a spreadsheet take the rest as text."""
    text = printable(text)
    return f"'{text}" if _FORMULA.match(text) else text


def option(outcome: Outcome, answer: int | str, item: Item | None) -> str:
    """One answer in words."""
    return Outcome(outcome.item, outcome.hash, outcome.key, (answer,), None).chosen(item)


class Sheet:
    def __init__(self, out: TextIO, run: Archive) -> None:
        self._writer, self._run, self._store = csv.writer(out), run, run.store
        self._writer.writerow(COLUMNS)
        self._row = 1
        self._written: dict[str, str] = {}

    def add(self, snapshot: Snapshot) -> None:
        header = snapshot.header
        where = [cell(name) for name in (header.model, header.items, header.prompt, header.gate)]
        items = self._run.items(header.items)
        for outcome in in_item_order(snapshot.outcomes):
            item = items.get(outcome.hash)
            names = cell(outcome.item), cell(item.topic or "") if item else ""
            said = {a: cell(option(outcome, a, item)) for a in {outcome.key, *outcome.answers}}
            score = cell(" ".join(f"{value:g}" for value in outcome.values))
            judged = said[outcome.key], score, cell(outcome.left_out or "")
            for answer, call in zip_longest(outcome.answers, outcome.replies):
                self._row += 1
                asked, reply = (cell(call[0]), self._reply(call[1])) if call else ("", "")
                self._writer.writerow((*where, *names, asked, said[answer], *judged, reply))

    def _reply(self, key: str) -> str:
        """In full the first time. Gates share replies, and long ones would swell the file."""
        if key in self._written:
            return self._written[key]
        reply = self._store.use(key) if self._store else None
        text = self._written[key] = cell(reply.text) if reply else ""
        if len(text) > 2 * _REPEATED_CHARACTERS:
            self._written[key] = f"{text[:_REPEATED_CHARACTERS]} [... in full in row {self._row}]"
        return text


@contextmanager
def answer_sheet(path: Path, run: Archive) -> Iterator[Sheet]:
    """The file is streamed, and takes its name only once it is whole."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        # Without the byte-order mark, Excel misreads accents.
        with draft.open("w", encoding="utf-8-sig", newline="") as out:
            yield Sheet(out, run)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
