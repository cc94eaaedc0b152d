"""Removes what an export left in the text, which would give away or contradict a new order."""

import re
from collections import Counter
from string import ascii_lowercase

from medrel_checks.items.item import Item, item_of
from medrel_checks.text import counted

_LABEL = re.compile(r"\(?([A-Za-z])(?:\)\s*|[.:]\s+)|\(?([0-9]{1,2})[.)]\s+")
_LOOSE_LABEL = re.compile(
    r"[(\[\uff08]?([A-Za-z])(?:\s*[.:)\]\uff09\uff0e\uff1a\u3001]\s*|\s+[-\u2013]\s+|\s+)"
    r"|\(?([0-9]{1,2})[.)]\s+"
)
_LABEL_AT_END = re.compile(r"(?<!\w)\(?([A-Za-z]|[0-9]{1,2})[.):]$")
HEADING = re.compile(r"(?:answer choices|answer options|choices|options|opzioni):$", re.IGNORECASE)
_NUMBERED = re.compile(r"([0-9]{1,6})[.)]\s+(?=\S)")


def repair_items(items: list[Item], notes: list[str]) -> list[Item]:
    """Remove what an export left in the items, with a note for each kind of repair."""
    repair_counts: Counter[str] = Counter()
    for label in (_LABEL, _LOOSE_LABEL):
        bare = [without_labels(item.options, label) for item in items]
        # A. baumannii, B. cereus and C. difficile look labelled, so the whole set must.
        if labelled := sum(options is not None for options in bare) > len(items) / 2:
            break
    numbers = [_NUMBERED.match(item.question) for item in items]
    numbered = len(items) > 1 and all(numbers)
    results = []
    for item, unlabelled, number in zip(items, bare, numbers, strict=True):
        question, options = item.question, item.options
        if labelled and unlabelled:
            options = unlabelled
            repair_counts["Removed the options' own labels from {}."] += 1
        if numbered and number:
            question = question[number.end() :]
            repair_counts["Removed the leading number from {}."] += 1
        if any(option.endswith('\n"') for option in options):
            options = tuple(option.removesuffix('\n"').rstrip() for option in options)
            repair_counts["Removed a stray newline and quote after an option in {}."] += 1
        if _ends_in_stray_quote(question):
            question = question[:-1].rstrip()
            repair_counts["Removed a stray quote from the end of {}."] += 1
        if shorter := _without_options(question, options):
            question = shorter
            repair_counts["Cut the repeated options out of {}."] += 1
        changed = question is not item.question or options is not item.options
        repairs = {"question": question, "options": options}
        results.append(item_of(**vars(item) | repairs) if changed else item)
    notes += [note.format(counted(number, "question")) for note, number in repair_counts.items()]
    return results


def _is_label(label: str, slot: int) -> bool:
    return label.lower() in (ascii_lowercase[slot], str(slot + 1))


def without_labels(
    options: tuple[str, ...], label: re.Pattern[str] = _LOOSE_LABEL
) -> tuple[str, ...] | None:
    texts = []
    for slot, option in enumerate(options):
        match = label.match(option)
        if not match or match.end() == len(option) or not _is_label(match[1] or match[2], slot):
            return None
        texts.append(option[match.end() :])
    return tuple(texts) if len(texts) > 1 else None


def _ends_in_stray_quote(question: str) -> bool:
    """Whether it ends in an unpaired quote. After a digit, one means inches."""
    unpaired = question.endswith('"') and question.count('"') % 2 == 1 and "“" not in question
    return unpaired and len(question) > 1 and not question[-2].isdigit()


def _without_options(question: str, options: tuple[str, ...]) -> str | None:
    """The stem less a labelled copy of all its options at the end, if it has one."""
    if len(options) < 2:
        return None
    for slot in reversed(range(len(options))):
        question, option = question.rstrip(" \t\n.,;"), options[slot].rstrip(" .,;")
        if not question.endswith(option):
            return None
        question = question[: len(question) - len(option)].rstrip()
        label = _LABEL_AT_END.search(question, max(0, len(question) - 4))
        if not label or not _is_label(label[1], slot):
            return None
        question = question[: label.start()]
    return HEADING.sub("", question.rstrip()).rstrip()
