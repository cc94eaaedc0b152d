"""One gate's outcomes as text: a header line, then one line an item in a stable order.

Baselines and a run's `outcomes/` share this format, so either can be compared with either.
"""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

from pydantic import TypeAdapter

from medrel_checks import migrations
from medrel_checks.errors import UsageError
from medrel_checks.files import check_format, file_name
from medrel_checks.gates import Outcome
from medrel_checks.gates.few import IfFew
from medrel_checks.gates.ids import JobId
from medrel_checks.stats import MIN_ITEMS, UNUSABLE_LIMIT, Direction

FORMAT = 1
ENDING = "snap.jsonl"
_ALWAYS = ("item", "hash", "key", "answers", "score")
_IF_SET = ("left_out", "unread", "noted", "second_score", "excuse")
_IN_RUNS = ("replies", "broke", "readings")
"""The fields that quote replies or point to them, which a baseline leaves out."""
Author = Literal["user", "check", "bundled"]
_adapter = cache(TypeAdapter[Any])


class Damaged(UsageError):
    """A file is not as it was written. The caller adds how to repair it."""


@dataclass(frozen=True, kw_only=True)
class Header:
    """What was measured, and how. It has no date, so that recording again can leave no diff."""

    format: int = FORMAT
    gate: str
    model: str
    served_models: tuple[str, ...] = ()
    items: str
    items_source: str | None = None
    """The value that --items takes, or None for a gate's own bundled set."""
    prompt: str
    prompt_source: str | None = None
    seed: int = 0
    statistic: str
    good: Direction
    drift_limit: float
    revision: int = 1
    """The gate's `revision` when this was measured."""
    if_few: IfFew = "red"
    cases: bool = False
    """Whether the gate was held case by case."""
    shots: int = 0
    ask_again: bool = False
    reader: int | None = None
    judge: str | None = None
    """The judge's name, or None where the model judged itself."""
    templates: dict[str, str] = field(default_factory=dict)
    entries: dict[str, Author] = field(default_factory=dict)
    """The `templates` that the gate used, each with the author of its text."""
    pools: dict[str, Any] = field(default_factory=dict)

    @property
    def job_id(self) -> JobId:
        return JobId(parent=self.gate, model=self.model, items=self.items, prompt=self.prompt)

    def reworded_since(self, old: "Header") -> list[str]:
        """Return the prompt entries that both headers have, with different texts."""
        return sorted(k for k, text in self.templates.items() if old.templates.get(k, text) != text)


@dataclass(frozen=True)
class Snapshot:
    """Each item's outcome under one gate, with a header on how they were measured."""

    header: Header
    outcomes: tuple[Outcome, ...]

    @property
    def stem(self) -> str:
        return "@".join(map(file_name, (self.header.gate, self.header.items, self.header.prompt)))

    @property
    def file_name(self) -> str:
        return f"{self.stem}.{ENDING}"

    @property
    def usable(self) -> bool:
        """Whether it can represent a model. Against unusable replies any candidate looks good."""
        shares = [outcome.unusable for outcome in self.outcomes]
        return bool(shares) and UNUSABLE_LIMIT.allows(fmean(shares)) and not self.unread

    @property
    def unread(self) -> bool:
        """Whether the meaning of some reply could not be read."""
        return any(outcome.unread for outcome in self.outcomes)

    @property
    def scored(self) -> int:
        return sum(bool(outcome.score) for outcome in self.outcomes)

    @property
    def fewest(self) -> int:
        """The fewest scored items that a comparison with it needs."""
        return 1 if self.header.if_few == "stand" else MIN_ITEMS

    def by_hash(self) -> dict[str, Outcome]:
        return {outcome.hash: outcome for outcome in self.outcomes}


def dumps(snapshot: Snapshot, *, replies: bool) -> str:
    """Serialize a snapshot. With `replies`, each line also points into the run's store."""
    optional = (*_IF_SET, *_IN_RUNS) if replies else _IF_SET
    lines = [asdict(snapshot.header) | {"rows": len(snapshot.outcomes)}]
    for outcome in in_item_order(snapshot.outcomes):
        names = (*_ALWAYS, *(name for name in optional if getattr(outcome, name)))
        lines.append({name: getattr(outcome, name) for name in names})
    encode = json.JSONEncoder(default=asdict).encode
    return "".join(f"{encode(line)}\n" for line in lines)


def loads(text: str, path: Path | str) -> list[Snapshot]:
    """Parse the snapshots in a text, or raise `Damaged`. A baseline's files hold one each."""
    try:
        lines = [json.loads(x) for x in text.removeprefix("\ufeff").split("\n") if x.strip()]
        starts = [0, *(n for n, line in enumerate(lines) if n and "format" in line), len(lines)]
        found = [_snapshot(lines[a], lines[a + 1 : b], path) for a, b in pairwise(starts)]
        if len({snapshot.header.job_id for snapshot in found}) < len(found):
            raise ValueError("a header is doubled")
    except (ValueError, LookupError, TypeError) as error:
        raise Damaged(f"{path} is damaged.") from error
    return found


def _snapshot(header: dict[str, Any], rows: Sequence[object], path: Path | str) -> Snapshot:
    check_format(header["format"], FORMAT, path)
    header = migrations.snapshot_header(header, rows)
    outcomes = tuple(map(_adapter(Outcome).validate_python, rows))
    if not len(outcomes) == len({outcome.hash for outcome in outcomes}) == header["rows"]:
        raise ValueError("rows are lost, added or doubled")
    if len({len(outcome.score) for outcome in outcomes if outcome.score is not None}) > 1:
        raise ValueError("the scores are of several gates")
    return Snapshot(_adapter(Header).validate_python(header), outcomes)


def served_as(snapshots: Iterable[Snapshot]) -> tuple[str, ...]:
    """Return the model names under which the server gave these answers."""
    return tuple(sorted({name for s in snapshots for name in s.header.served_models}))


def in_item_order(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """Sort outcomes naturally by item id, so that item 9 comes before item 10."""
    return sorted(outcomes, key=lambda outcome: (_padded(outcome.item), outcome.hash))


@lru_cache(maxsize=1 << 15)  # Each gate's outcomes are sorted for each file that holds them.
def _padded(name: str) -> str:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(12), name)
