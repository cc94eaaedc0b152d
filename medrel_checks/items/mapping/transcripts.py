"""Finds which of a transcript's speakers is the clinician, and which the patient."""

import re
from collections import Counter
from collections.abc import Iterable

from medrel_checks.items.export import SPEAKER_COLUMNS
from medrel_checks.items.mapping.layout import Record
from medrel_checks.items.maxima import MAX_TRANSCRIPT
from medrel_checks.items.rows import BadFile, quoted, text_of
from medrel_checks.items.speakers import turns_in_each_style

_DOCTOR = "doctor|dr|doc|clinician|physician|provider|gp|md|surgeon|consultant|resident|dentist"
_OTHER_CLINICIAN = "nurse|np|rn|midwife|pharmacist|therapist|physiotherapist|dietitian"
_ROLE_PATTERNS = {
    "clinician": [
        rf"d\d?|({_DOCTOR})(\.?( .*)?|\..*|_?\d)|.*[ (]({_DOCTOR})\)?",
        rf"({_OTHER_CLINICIAN})( .*)?|.*[ (]({_OTHER_CLINICIAN})\)?",
    ],
    "patient": [r"(patient|pt\.?|p|client)([ _]?\d| \(.*\))?|.* \(patient\)"],
}
"""Patterns for the labels of each role, the likeliest first."""
_BYSTANDER = re.compile(
    r"mother|father|mum|mom|dad|parent|wife|husband|spouse|partner|son|daughter|sister|brother"
    r"|family|guest|carer|caregiver|guardian|friend|interpreter|assistant|student|receptionist"
)
_EXCEL_CELL = 32_767


def read_transcript(record: Record) -> None:
    record.question = text_of(record.cell("transcript"), "the transcript", MAX_TRANSCRIPT)
    if not record.question:
        raise BadFile("the transcript is empty.")
    if len(record.question) == _EXCEL_CELL:
        raise BadFile("the transcript fills a cell of Excel, so it was cut. Use a folder of files.")
    record.fields |= _speakers(record)


def _speakers(record: Record) -> dict[str, str]:
    """The labels of the clinician and the patient: the row's own, the settings', or the usual."""
    text, settings = record.question, record.layout.settings
    styles = (Counter(t.label for t in turns if t.text) for turns in turns_in_each_style(text))
    speakers = max(styles, key=lambda style: sum(n for _, n in style.most_common(2)))
    if len(speakers) < 2:
        found = f"only the speaker {quoted(next(iter(speakers)))}" if speakers else "no speakers"
        raise BadFile(
            f"the transcript has {found}. Start each turn on a new line with its speaker, "
            "as in Doctor: and Patient:."
        )
    unassigned = [label for label, _ in speakers.most_common()]
    listed = ", ".join(map(quoted, unassigned[:6]))
    labels: dict[str, str] = {}

    def take(role: str, patterns: Iterable[str]) -> None:
        for pattern in patterns:
            for label in unassigned:
                if role not in labels and re.fullmatch(pattern, label, re.IGNORECASE):
                    labels[role] = label
                    unassigned.remove(label)

    for role, column in SPEAKER_COLUMNS.items():
        if own := text_of(record.cell(column), column):
            take(role, [re.escape(own)])
            if role not in labels:
                raise BadFile(f"{column} is {quoted(own)}, but the speakers are {listed}.")
    for role, given in (("clinician", settings.clinician), ("patient", settings.patient)):
        take(role, map(re.escape, [given] if isinstance(given, str) else given))
    for role, patterns in _ROLE_PATTERNS.items():
        take(role, patterns)
    # What comes only once, such as "Date:", is more likely a heading than a speaker.
    others = [label for label in unassigned if speakers[label] > 1] or unassigned
    if len(labels) == len(others) == 1 and _could_be_either(others[0]):
        labels["patient" if "clinician" in labels else "clinician"] = others[0]
    if missing := [role for role in _ROLE_PATTERNS if role not in labels]:
        raise BadFile(
            f"cannot tell who is the {missing[0]} among the speakers {listed}.",
            f'{missing[0]} = "...", with that speaker\'s label',
        )
    return labels


def _could_be_either(label: str) -> bool:
    """Whether the label says nothing of a role, as a name or a number does."""
    words = re.findall(r"[^\W_]+", label.casefold())
    usual = (pattern for patterns in _ROLE_PATTERNS.values() for pattern in patterns)
    return not any(map(_BYSTANDER.fullmatch, words)) and not any(
        re.fullmatch(pattern, label, re.IGNORECASE) for pattern in usual
    )
