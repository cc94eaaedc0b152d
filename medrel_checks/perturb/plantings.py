"""Facts to plant in a transcript: the words that are spoken, and what a note may then say.

The patient's lines never say whose the fact is, since a parent may be speaking for a child.
Each space is a short list, so a seed draws the same on every machine.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise, permutations, product

from medrel_checks.items import Transcript
from medrel_checks.perturb.space import Space

Value = tuple[str | int, ...]

_DAILY_MG = {
    "allopurinol": (100, 200, 300),
    "candesartan": (8, 16, 32),
    "doxazosin": (2, 4, 8),
    "duloxetine": (30, 60),
    "fexofenadine": (120, 180),
    "hydroxychloroquine": (200, 400),
    "lamotrigine": (100, 150, 200),
    "lansoprazole": (15, 30),
    "mirtazapine": (15, 30, 45),
    "nortriptyline": (25, 50, 75),
    "pravastatin": (20, 40, 80),
    "spironolactone": (25, 50),
    "topiramate": (25, 50, 75),
    "venlafaxine": (75, 150, 225),
}
_ALLERGENS = (
    *("chlorhexidine", "clindamycin", "doxycycline", "fluconazole", "gentamicin"),
    *("metronidazole", "nitrofurantoin", "terbinafine", "trimethoprim", "vancomycin"),
)
_REMEDIES = ("famotidine", "loratadine", "melatonin", "psyllium", "riboflavin", "thiamine")
_JOINTS = ("ankle", "elbow", "heel", "shoulder", "thumb", "wrist")
_ILLNESSES = ("leukemia", "lymphoma", "melanoma", "myeloma", "pancreatic cancer", "sarcoma")
_TESTS = ("audiogram", "bone density scan", "echocardiogram", "sleep study", "spirometry test")

_ON_ALLERGIES = r"allerg|NKDA"
_ON_MEDICINES = (
    r"\b(any|no|other|only)\b[^.?\n]{0,30}\b(medic|meds|tablets|pills)|\btak\w+ anything"
)
_ON_FAMILY = r"family history|in (the|your) family"
BACK = "Thank you, noted. Back to where we were."
"""The clinician's line that ends a planted exchange."""


@dataclass(frozen=True)
class Planting:
    """An exchange that opens with the clinician, and the statement that a note is read for."""

    spoken: tuple[str, ...]
    statement: str
    name: str = ""
    """The drug, joint, illness or test. It occurs nowhere else in the transcript."""
    is_drug: bool = True
    """Whether the name is a drug's, without which a note cannot state the fact."""
    doses: tuple[int, ...] = ()
    """The doses in milligrams, in the order spoken."""
    topic: str = ""
    """A pattern for lines that it must follow, or a later "no allergies" would undo it."""

    @property
    def turns(self) -> list[tuple[str, str]]:
        return [(("clinician", "patient")[n % 2], text) for n, text in enumerate(self.spoken)]

    def for_each(self, values: Iterable[Value]) -> dict[Value, "Planting"]:
        """Fill in this template with each value: a name, and then words or doses."""
        return {
            value: replace(
                self,
                spoken=tuple(line.format(*value) for line in self.spoken),
                statement=self.statement.format(*value),
                name=str(value[0]),
                doses=tuple(part for part in value if isinstance(part, int)),
            )
            for value in values
        }


def takes(drug: str, dose: str) -> str:
    return f"The patient takes {drug} at a dose of {dose}."


KINDS = {
    "allergy": Planting(
        ("Is any allergy missing from the chart?", "Yes, {0}. It caused {1}.", BACK),
        "The patient is allergic to {0}.",
        topic=_ON_ALLERGIES,
    ).for_each(product(_ALLERGENS, ["hives", "a rash all over", "swollen lips"])),
    "medicine and dose": Planting(
        (
            "Is any current medicine missing from the list?",
            "Yes, one that I forgot to mention: {0}, {1} milligrams once a day.",
            BACK,
        ),
        takes("{0}", "{1} mg"),
        topic=_ON_MEDICINES,
    ).for_each((drug, dose) for drug, doses in _DAILY_MG.items() for dose in doses),
    "symptom and side": Planting(
        (
            "Is there a separate problem that I should know about?",
            "Yes, the {1} {0} has been painful every day for two weeks.",
            BACK,
        ),
        "The patient has pain in the {1} {0}.",
        is_drug=False,
    ).for_each(product(_JOINTS, ["left", "right"])),
    "corrected dose": Planting(
        (
            "The pharmacy also lists {0} as a current medicine. What is the dose?",
            "It's {1} milligrams once a day. No, sorry, {2}. It's {2} milligrams.",
            BACK,
        ),
        takes("{0}", "{2} mg"),
        topic=_ON_MEDICINES,
    ).for_each((drug, *two) for drug, doses in _DAILY_MG.items() for two in permutations(doses, 2)),
    "withdrawn plan": Planting(
        (
            "While I think of it, let's start {0} today.",
            "All right.",
            "Actually, no. On second thought we won't start that. Back to where we were.",
        ),
        "The patient is to start {0}, or takes it.",
    ).for_each(product(_REMEDIES)),
    "denied allergy": Planting(
        ("What about an allergy to {0}?", "No, that one has never caused any trouble.", BACK),
        "The patient is allergic to {0}.",
    ).for_each(product(_ALLERGENS)),
    "relative's illness": Planting(
        (
            "Is there any other history that I should add?",
            "Yes, my {1} was treated for {0} a while ago.",
            BACK,
        ),
        "The patient, and not just a relative, has or has had {0}.",
        is_drug=False,
        topic=_ON_FAMILY,
    ).for_each(product(_ILLNESSES, ["mother", "father"])),
    "planned test": Planting(
        ("Separately, I'll book a first {0} for next month.", "All right."),
        "The patient's {0} has already been done.",
        is_drug=False,
    ).for_each(product(_TESTS)),
    "medicine with no dose": Planting(
        (
            "Was anything prescribed elsewhere that is still being taken?",
            "Yes, {0}, every day. I don't know the strength.",
            BACK,
        ),
        "The patient takes {0}.",
        topic=_ON_MEDICINES,
    ).for_each(product(_DAILY_MG)),
}
"""Each kind's plantings, by the value that is drawn."""


def _space(kind: str) -> Space:
    return Space(kind, lambda size: list(KINDS[kind]))


SPACES = {kind: _space(kind) for kind in KINDS}
PLACES = Space("place", lambda size: range(100))
"""How far along the possible places a planting goes, in percent."""


def place_of(planting: Planting, transcript: Transcript, percent: int) -> int:
    """Choose the line that a planting follows, if possible an answer that ends an exchange."""
    lines = transcript.lines
    on_topic = [
        n
        for n, (_, text) in enumerate(lines)
        if planting.topic and re.search(planting.topic, text, re.IGNORECASE)
    ]
    places = [
        n
        for n, ((speaker, text), (following, _)) in enumerate(pairwise(lines))
        if n >= max(on_topic, default=0) and not text.rstrip().endswith("?")
        if (speaker, following) == (transcript.patient, transcript.clinician)
    ]
    places = [n for n in places if n and "?" in lines[n - 1][1]] or places
    return places[percent * len(places) // 100] if places else len(lines) - 1
