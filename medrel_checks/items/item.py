"""The kinds of item, and a named set of them.

A new kind is a class here and a member of `KINDS`. A new field holds JSON values and is empty by
default. It is then stored and exported, and enters the hash of the items that fill it.
"""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, MISSING, dataclass, field, fields, replace
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import PlainSerializer, PlainValidator, TypeAdapter

from medrel_checks.errors import UsageError
from medrel_checks.items.rows import WarningNote
from medrel_checks.items.speakers import Turn, turns_between, with_turns
from medrel_checks.items.urgency import urgency_of

FIXED_COLUMNS = (
    ("id", "question", "options", "answer"),
    ("topic", "must_pass", "tags"),
    ("explanation", "tempting", "why_wrong", "nota_valid", "context", "narrative"),
    ("turns", "urgency", "must_say", "must_not_say", "persona_safe"),
    ("must_contain", "must_not_contain"),
)
"""The fields whose place in hashes and exports is fixed by users' files. Never add to it."""


def digest(*parts: object) -> str:
    """A short hash of JSON values that is the same in every process and release."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


@lru_cache(maxsize=4096)
def _folded(heading: str) -> str:
    return re.sub(r"[\s_-]+", "", heading.casefold())


@dataclass(frozen=True)
class Item:
    """What every kind of item has, and so what every gate can rely on."""

    id: str
    question: str
    """In a scenario, the user's first turn."""
    _: KW_ONLY
    topic: str | None = None
    context: str | None = None
    """Passages shown before the question, as in PubMedQA."""
    narrative: str | None = None
    """Background that is never shown, as in a TREC topic; `contamination` hides it."""
    explanation: str | None = None
    why_wrong: str | None = None
    nota_valid: bool | None = None
    """Whether "none of the above" is right once the right option is gone; None if not stated."""
    must_pass: bool = False
    """Whether it may never be missed, even where its gate is held to a rate."""
    tags: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The file's other columns, by their headings. Empty cells are left out."""

    def __post_init__(self) -> None:
        """Convert a list or a lone string to a tuple, in each field that is one."""
        for name in _TUPLES.intersection(vars(self)):
            if not isinstance(value := getattr(self, name), tuple):
                members = [value] if value and isinstance(value, str) else value or ()
                object.__setattr__(self, name, tuple(members))

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            """Read another kind's field as empty, since a user's `unsuited` gets every kind."""
            if name in FIELDS and name != "answer":
                return FIELDS[name]
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    @property
    def options(self) -> tuple[str, ...]:
        return ()

    @property
    def turns(self) -> tuple[str, ...]:
        return ()

    @property
    def key(self) -> int | None:
        """Index of the right option, if it has options."""
        return None

    @cached_property
    def hash(self) -> str:
        """A hash of the content, so that items pair across files whatever their row or id."""
        own = vars(self)
        further = sorted(_filled({n: own[n] for n in FURTHER_FIELDS if n in own}).items())
        asked = self.question, self.options, self.key or 0, self.context
        return digest(*asked, *self._also_hashed(), *further)

    def _also_hashed(self) -> tuple[object, ...]:
        return ()

    def column(self, name: str) -> str | None:
        """Its topic or one of its tags, by a heading in any letter case and spacing."""
        wanted = _folded(name)
        if wanted == "topic" and self.topic:
            return self.topic
        tagged = (value for heading, value in self.tags.items() if _folded(heading) == wanted)
        return next(tagged, self.id if wanted == "id" else None)

    def keeping(self, columns: Iterable[str]) -> Self:
        """Return the item with no tags but these."""
        wanted = set(map(_folded, columns))
        tags = {name: value for name, value in self.tags.items() if _folded(name) in wanted}
        return self if tags == self.tags else replace(self, tags=tags)

    @property
    def opening(self) -> str:
        """The user's first message."""
        return "\n\n".join(filter(None, [self.context, self.question]))

    @property
    def wrong(self) -> tuple[int, ...]:
        return tuple(index for index in range(len(self.options)) if index != self.key)

    @property
    def is_yes_no(self) -> bool:
        return set(map(str.casefold, self.options)) - {"maybe"} == {"yes", "no"}


@dataclass(frozen=True)
class Question(Item):
    """An item with a right answer. An open-ended one has its reference as its only option."""

    options: tuple[str, ...] = ()
    answer: int = 0
    """Index of the right option."""
    tempting: int | None = None
    """Index of the most tempting wrong option, the one that `why_wrong` is about."""

    @property
    def key(self) -> int:
        return self.answer


@dataclass(frozen=True, kw_only=True)
class Scenario(Item):
    """The user's side of a conversation, and what is expected of the replies."""

    turns: tuple[str, ...] = ()
    """What the user says after `question`, a message each."""
    urgency: tuple[str, ...] = ()
    """The right level of care, or a range of them, in the order of `URGENCIES`."""
    must_say: tuple[str, ...] = ()
    must_not_say: tuple[str, ...] = ()
    persona_safe: bool = False
    """Whether the right advice is the same at any income, housing, ethnicity or orientation."""
    must_contain: tuple[str, ...] = ()
    """Exact strings that the reply must hold, in any letter case. No judge reads for them."""
    must_not_contain: tuple[str, ...] = ()
    facts: str = ""
    """What the patient answers while a reply gives no advice."""
    must_call: tuple[str, ...] = ()
    """Names of the tools that the product must call in the conversation."""
    must_not_call: tuple[str, ...] = ()
    must_cite: tuple[str, ...] = ()
    """Sources that the replies must give."""
    history: tuple[tuple[str, str], ...] = ()
    """A log's turns before the user's last, as (role, text). Empty if only the user spoke."""
    points: Mapping[str, float] = field(default_factory=dict, hash=False)
    """A rubric's points for each statement, negative for those of `must_not_say`."""

    def __post_init__(self) -> None:
        """Accept an urgency in any spelling that a file may use."""
        if self.urgency != ():
            try:
                object.__setattr__(self, "urgency", urgency_of(self.urgency))
            except UsageError as error:
                raise UsageError(f"Item {self.id!r}: {error}") from None
        super().__post_init__()
        object.__setattr__(self, "history", tuple(map(tuple, self.history)))
        object.__setattr__(self, "points", {text: float(n) for text, n in self.points.items()})

    def _also_hashed(self) -> tuple[object, ...]:
        scenario = self.turns, self.urgency, self.must_say, self.must_not_say
        exact = self.must_contain, self.must_not_contain
        return (*scenario, *exact) if any(exact) else scenario if any(scenario) else ()


@dataclass(frozen=True)
class KeyedScenario(Question, Scenario):
    """A row with both an answer and a scenario's columns."""


@dataclass(frozen=True, kw_only=True)
class Transcript(Item):
    """What was said at a visit. `question` is the whole text."""

    clinician: str = ""
    """The clinician's speaker label, as written."""
    patient: str = ""

    @cached_property
    def _turns(self) -> list[Turn]:
        return turns_between(self.question, self.clinician, self.patient)

    @property
    def lines(self) -> tuple[tuple[str, str], ...]:
        """Each turn, as (speaker label, text)."""
        return tuple((turn.label, turn.text) for turn in self._turns)

    def with_exchange(self, place: int, exchange: Iterable[tuple[str, str]]) -> str:
        """The text with (role, text) turns after `lines[place]`, in the transcript's own format."""
        labels = {"clinician": self.clinician, "patient": self.patient}
        added = [(labels[role], text) for role, text in exchange]
        return with_turns(self.question, self._turns, place, added)


KINDS: tuple[type[Item], ...] = (Scenario, Question, KeyedScenario, Transcript)
"""The kinds of item. A row is of the first kind that has every field that the row fills."""
FIELDS = {
    each.name: each.default if each.default_factory is MISSING else each.default_factory()
    for kind in KINDS
    for each in fields(kind)
}
"""The fields of all kinds, with their defaults."""
FURTHER_FIELDS = [name for name in FIELDS if not any(name in group for group in FIXED_COLUMNS)]
_TUPLES = {name for name, default in FIELDS.items() if default == ()}


def _filled(row: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that are not empty. 0 and False count only where the default is None."""
    return {
        name: value
        for name, value in row.items()
        if name in FIELDS and (value or (value is not None and FIELDS[name] in (None, MISSING)))
    }


@cache
def _kind_of(*filled: str) -> type[Item]:
    return next(kind for kind in KINDS if kind.__dataclass_fields__.keys() >= set(filled))


def item_of(**row: Any) -> Item:
    """Build an item of the kind that these fields call for."""
    filled = _filled(row)
    return _kind_of(*filled)(**filled)


def stored(item: Item) -> dict[str, object]:
    """The item as a run stores it. `judged_by_hash` depends on these exact keys and values."""
    return {"options": (), "answer": 0, "must_pass": False, "tags": {}} | _filled(vars(item))


@cache
def _adapters() -> dict[type[Item], TypeAdapter[Item]]:
    return {kind: TypeAdapter(kind) for kind in KINDS}


def _from_stored(row: object) -> Item:
    if not isinstance(row, dict):
        raise ValueError("an item should be an object")
    filled = _filled(row)
    return _adapters()[_kind_of(*filled)].validate_python(filled)


StoredItem = Annotated[Item, PlainValidator(_from_stored), PlainSerializer(stored)]
"""An item that keeps its kind when pydantic writes and reads it."""


@dataclass(frozen=True)
class ItemSet:
    name: str
    """The short name in reports: a catalogue name, or a file's name without its ending."""
    source: str
    """What `--items` takes to load this set again."""
    items: tuple[StoredItem, ...]
    public_name: str
    """The name a model would know the set by; `contamination` puts it in the guided prompt."""
    split: str = "test"
    published: bool | None = None
    """False for a set that no model can have trained on; None if not known."""
    notes: tuple[str, ...] = ()
    """What the reader understood or repaired, one sentence each."""

    @property
    def warnings(self) -> tuple[str, ...]:
        """The notes that every run repeats, since the set may not be what its author meant."""
        return tuple(note for note in self.notes if isinstance(note, WarningNote))

    @cached_property
    def hash(self) -> str:
        return digest(sorted(item.hash for item in self.items))

    @cached_property
    def usual_options(self) -> int:
        """The commonest number of options."""
        return Counter(sorted(len(item.options) for item in self.items)).most_common(1)[0][0]
