"""One gate's outcomes as text: a header line, then one line an item in a stable order.

Baselines and a run's `outcomes/` share this format, so either can be compared with either.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from pydantic import TypeAdapter

from medrel_checks.errors import UsageError
from medrel_checks.files import check_format, file_name
from medrel_checks.gates import Outcome
from medrel_checks.gates.result import JobId
from medrel_checks.stats import UNUSABLE_LIMIT, Direction

FORMAT = 1
ENDING = "snap.jsonl"


@dataclass(frozen=True, kw_only=True)
class Header:
    """No date, so that recording an unchanged model again leaves no diff."""

    format: int = FORMAT
    gate: str
    model: str
    served_models: tuple[str, ...] = ()
    items: str
    items_source: str | None = None
    """What --items takes; None for a set that the gate brought along itself."""
    prompt: str
    prompt_source: str | None = None
    seed: int = 0
    statistic: str
    good: Direction
    drift_limit: float
    revision: int = 1
    """The gate's, when this was measured."""
    reader: int | None = None
    judge: str | None = None
    templates: dict[str, str] = field(default_factory=dict)
    pools: dict[str, Any] = field(default_factory=dict)

    @property
    def job_id(self) -> JobId:
        return JobId(id=self.gate, model=self.model, items=self.items, prompt=self.prompt)


_HEADER, _OUTCOME = TypeAdapter(Header), TypeAdapter(Outcome)


@dataclass(frozen=True)
class Snapshot:
    header: Header
    outcomes: tuple[Outcome, ...]

    @property
    def file_name(self) -> str:
        parts = (self.header.gate, self.header.items, self.header.prompt)
        return "@".join(map(file_name, parts)) + f".{ENDING}"

    @property
    def usable(self) -> bool:
        """Whether it can stand for a model: against silence, any candidate looks good."""
        shares = [outcome.unusable for outcome in self.outcomes]
        return bool(shares) and UNUSABLE_LIMIT.allows(fmean(shares))

    def by_hash(self) -> dict[str, Outcome]:
        return {outcome.hash: outcome for outcome in self.outcomes}


def dumps(snapshot: Snapshot, *, replies: bool) -> str:
    """With `replies`, each line also points into the run's store."""
    lines = [asdict(snapshot.header)]
    for outcome in in_item_order(snapshot.outcomes):
        line = {
            name: getattr(outcome, name) for name in ("item", "hash", "key", "answers", "score")
        }
        optional = ("left_out", "noted", "replies") if replies else ("left_out", "noted")
        lines.append(line | {name: value for name in optional if (value := getattr(outcome, name))})
    return "".join(json.dumps(line) + "\n" for line in lines)


def loads(text: str, path: Path | str) -> list[Snapshot]:
    """Each header line starts a snapshot. A baseline's files hold one each."""
    parts: list[tuple[Header, list[Outcome]]] = []
    number = 1
    try:
        for number, line in enumerate(text.removeprefix("\ufeff").split("\n"), 1):  # noqa: B007
            if not line.strip():
                continue
            fields = json.loads(line)
            if not parts or "format" in fields:
                check_format(fields["format"], FORMAT, path)
                parts.append((_HEADER.validate_python(fields), []))
            else:
                parts[-1][1].append(_OUTCOME.validate_python(fields))
        widths = [{len(o.score) for o in outcomes if o.score is not None} for _, outcomes in parts]
        if max(map(len, widths)) > 1 or len({header.job_id for header, _ in parts}) < len(parts):
            raise ValueError("not a snapshot")
    except (ValueError, LookupError, TypeError) as error:
        raise UsageError(
            f"{path} is damaged at line {number}, perhaps by a merge. "
            "Restore it, or delete it and record it again."
        ) from error
    return [Snapshot(header, tuple(outcomes)) for header, outcomes in parts]


def in_item_order(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """Item 9 before item 10."""

    def place(outcome: Outcome) -> tuple[str, str]:
        return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(12), outcome.item), outcome.hash

    return sorted(outcomes, key=place)
