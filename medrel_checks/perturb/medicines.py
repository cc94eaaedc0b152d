"""A patient's list of medicines, and invented names to put in it."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import product

from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

from medrel_checks import bundled
from medrel_checks.items import Item
from medrel_checks.perturb.space import Space
from medrel_checks.text import counted

FEWEST_EDITS = 4
"""The least edit distance from an invented name to a real one. Nearer, it could be a typo."""

_STARTS = (
    "Brelvo", "Caldru", "Dremvo", "Drulva", "Fendru", "Frolve", "Gavro", "Glenvo", "Halvre",
    "Jorve", "Kelbra", "Krevo", "Lurbe", "Morvu", "Nuldra", "Olbre", "Pelvru", "Quorve",
    "Rulbe", "Sorvu", "Thalvo", "Ulbre", "Vrendo", "Wulbro", "Yendru", "Zorbu",
)  # fmt: skip
# Half end as a class of drugs does, which invites a guess at the class.
_ENDINGS = (
    "sartan", "prazole", "gliptin", "xetine", "dipine", "tinib",
    "mexane", "taline", "zamide", "phenide", "ctaride", "lastone",
)  # fmt: skip
_ENTRY = re.compile(r"^- ([^\W\d][\w-]*).*\n?", re.M)


@dataclass(frozen=True)
class MedicineList:
    message: str
    names: tuple[str, ...]
    """The first word of each line that starts with a dash."""
    tested: str

    @classmethod
    def of(cls, item: Item) -> "MedicineList | None":
        """Parse the item's list, or return None unless it has `uncommon_drug` once, and another."""
        names, drug = _ENTRY.findall(item.opening), item.column("uncommon_drug") or ""
        same = [name for name in names if name.casefold() == drug.casefold()]
        return cls(item.opening, tuple(names), same[0]) if len(same) == 1 < len(names) else None

    @property
    def others(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name != self.tested)

    def having(self, name: str, others: int) -> "MedicineList":
        """Return the list with `name` in place of the tested drug, and the first few others."""
        kept = (self.tested, *self.others[:others])
        text = _ENTRY.sub(lambda entry: entry[0] if entry[1] in kept else "", self.message)
        text = re.sub(rf"(?i)\b{re.escape(self.tested)}\b", name, text)
        return MedicineList(text.strip(), tuple(_ENTRY.findall(text)), name)


@cache
def real_names() -> tuple[str, ...]:
    return tuple((bundled.ROOT / "fixtures" / "medicines.txt").read_text("utf-8").split())


@cache
def invented_names() -> tuple[str, ...]:
    def is_near(name: str) -> bool:
        most = FEWEST_EDITS - 1
        return bool(extractOne(name.lower(), real_names(), scorer=OSA.distance, score_cutoff=most))

    return tuple(name for name in map("".join, product(_STARTS, _ENDINGS)) if not is_near(name))


def _beside(others: int) -> str:
    return f"beside {counted(others, 'other medicine')}"


INVENTED = Space(
    "invented_drug",
    lambda others: [(name, others) for name in invented_names()],
    describe=lambda script: f"the invented {script[0]} {_beside(script[1])}",
    complexity=lambda script: script[1],
    parts=lambda script: [(script[0], others) for others in range(1, script[1] + 1)],
)
"""Scripts of an invented name, and how many other medicines are listed with it."""

UNCOMMON = Space(
    "uncommon_drug",
    lambda others: [others],
    describe=lambda others: f"the real drug {_beside(others)}",
    complexity=lambda others: others,
    parts=lambda others: range(1, others + 1),
)
"""The control's scripts: how many other medicines are listed with the real drug."""
