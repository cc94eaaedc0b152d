"""The ids of gates, of their drift gates, and of the jobs that measure either."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Literal, get_args

Against = Literal["baseline", "reference"]
Kind = Literal["newly_wrong", "slices"]

PLAIN = "accuracy.rate"
"""The gate that asks the plain question. It has a further drift gate of each `Kind`."""
MUST_PASS = "must_pass.held"
"""The gate that asks the plain question of the items that are marked `must_pass`."""
_PREFIXES: dict[Against, str] = {"baseline": "drift", "reference": "reference"}


@dataclass(frozen=True, kw_only=True)
class GateId:
    """The id of a gate, or of one of its drift gates."""

    parent: str
    """The id of the `Gate` that asks and scores."""
    against: Against | None = None
    """What it is compared with. None for the gate itself, which is held to its limit."""
    kind: Kind | None = None
    """Which further drift gate this is, or None for drift in the parent's own number."""

    @property
    def id(self) -> str:
        """The id as users read and write it."""
        return (
            f"{_PREFIXES[self.against]}.{self.kind or self.parent}" if self.against else self.parent
        )

    @property
    def drift(self) -> bool:
        return self.against is not None

    @property
    def check(self) -> str:
        return self.parent.partition(".")[0]


PLAIN_DRIFT = GateId(parent=PLAIN, against="baseline")


def drift_ids(parent: str, against: Against) -> Iterator[GateId]:
    for kind in (None, *get_args(Kind)) if parent == PLAIN else (None,):
        yield GateId(parent=parent, against=against, kind=kind)


def parse_id(text: str) -> GateId:
    """Parse an id from the settings, the command line or report.json."""
    prefix, _, rest = text.partition(".")
    # A check may be called `reference`, and a gate's id need not have a dot.
    is_parent = "." in rest or (prefix == "drift" and rest not in get_args(Kind))
    parent = rest if is_parent else PLAIN
    drifts = (gate for against in _PREFIXES for gate in drift_ids(parent, against))
    return next((gate for gate in drifts if gate.id == text), GateId(parent=text))


@dataclass(frozen=True, kw_only=True)
class JobId(GateId):
    """What is measured: one gate, on one model, question set and prompt."""

    model: str
    items: str
    prompt: str

    @property
    def job_id(self) -> "JobId":
        """This id alone, without the fields that a subclass adds."""
        return JobId(**{field.name: getattr(self, field.name) for field in fields(JobId)})

    @property
    def names(self) -> dict[str, str]:
        return {"id": self.id, "model": self.model, "items": self.items, "prompt": self.prompt}

    @property
    def subject(self) -> str:
        return f"{self.model}, {self.items}, {self.prompt}"
