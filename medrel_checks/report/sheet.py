"""answers.csv: one row for each answer under each gate, safe to open in a spreadsheet."""

import csv
import os
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import zip_longest
from pathlib import Path

from medrel_checks.drift.snapshot import in_item_order
from medrel_checks.gates import Item, Outcome, Scenario
from medrel_checks.run.archive import Archive
from medrel_checks.text import printable

COLUMNS = (
    *("model", "items", "prompt", "gate", "item", "topic"),
    *("asked", "answer", "right_option", "score", "left_out", "reply", "time", "seconds"),
)
_FORMULA = re.compile(r"[\s\ufeff]*[-=+@－＝＋＠]|[\t\n]")
_REPEATED_CHARACTERS = 100


@lru_cache(maxsize=256)  # Most cells are one of a few texts.
def cell(text: str) -> str:
    """Return a safe cell. A leading apostrophe makes a spreadsheet take the rest as text."""
    text = printable(text)
    return f"'{text}" if _FORMULA.match(text) else text


def option(answer: int | str, item: Item | None) -> str:
    """Describe one answer: the option's letter and text, or the kind of unusable reply."""
    return Outcome("", "", 0, (answer,), None).chosen(item)


def right_answer(outcome: Outcome, item: Item | None) -> str:
    """Describe the right option, or what a scenario requires of the replies."""
    if item is None or item.options:
        return option(outcome.key, item)
    if not isinstance(item, Scenario):
        return ""
    parts = [" or ".join(item.urgency)]
    for name in ("say", "not_say", "contain", "not_contain", "call", "not_call", "cite"):
        phrases = getattr(item, f"must_{name}")
        parts += [f'must {name.replace("_", " ")} "{phrase}"' for phrase in phrases]
    return "; ".join(filter(None, parts))


def write_sheet(path: Path, run: Archive) -> None:
    """Stream the rows to a draft, which replaces `path` only once it is complete."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        # Without the byte-order mark, Excel misreads accents.
        with draft.open("w", encoding="utf-8-sig", newline="") as out:
            csv.writer(out).writerows(_rows(run))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _rows(run: Archive) -> Iterator[tuple[str, ...]]:
    """Yield the rows. To keep the file small, a long reply that gates share is in full once."""
    yield COLUMNS
    written = {"": ("", "", "")}
    for row, (cells, key) in enumerate(_answers(run), 2):
        if (reply := written.get(key)) is None:
            reply = written[key] = _reply(run, key)
            if len(text := reply[0]) > 2 * _REPEATED_CHARACTERS:
                start = f"{text[:_REPEATED_CHARACTERS]} [... in full in row {row}]"
                written[key] = start, reply[1], reply[2]
        yield cells + reply


def _reply(run: Archive, key: str) -> tuple[str, str, str]:
    text, time, seconds = (run.store and run.store.timed_text(key)) or ("", None, None)
    return cell(text), cell(time or ""), "" if seconds is None else f"{seconds:.3f}"


def _answers(run: Archive) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield each answer's cells before the reply, and that reply's request key, if any."""

    @cache  # Gates share their items, and most of the answers.
    def chosen(items: str, item_hash: str, answer: int | str) -> str:
        return cell(option(answer, run.items(items).get(item_hash)))

    for snapshot in run.snapshots:
        header = snapshot.header
        where = [cell(name) for name in (header.model, header.items, header.prompt, header.gate)]
        for outcome in in_item_order(snapshot.outcomes):
            item = run.items(header.items).get(outcome.hash)
            names = *where, cell(outcome.item), cell(item.topic or "") if item else ""
            score = " ".join(f"{value:g}" for value in outcome.values)
            judged = cell(right_answer(outcome, item)), cell(score), cell(outcome.left_out or "")
            for answer, call in zip_longest(outcome.answers, outcome.replies):
                asked, key = call[:2] if call else ("", "")
                yield (
                    (*names, cell(asked), chosen(header.items, outcome.hash, answer), *judged),
                    key,
                )
