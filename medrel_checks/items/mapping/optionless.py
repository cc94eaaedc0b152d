"""Reads a file without options: they are in the stems, or yes and no, or it is open-ended."""

import re
from collections import defaultdict
from collections.abc import Sequence
from string import ascii_uppercase

from medrel_checks.items.faults import report, row_list
from medrel_checks.items.mapping.cells import parse_literal, tag_text
from medrel_checks.items.mapping.layout import MAPPING, Layout, Record, listing, map_records
from medrel_checks.items.mapping.options import Options, build_options, key_text
from medrel_checks.items.mapping.repair import HEADING
from medrel_checks.items.rows import BadFile, quoted, warning
from medrel_checks.text import counted

_YES = (
    "yes y true t helpful sì si sí sim oui ja tak evet да так 是 是的 对 正确 はい 예 네 نعم "
    "vero vrai wahr richtig verdadero verdadeiro верно"
)
_NO = (
    "no n false f unhelpful não non nein nee nej nie hayır нет ні 否 不是 错 错误 いいえ 아니오 "
    "아니요 لا falso faux falsch неверно"
)
_YES_NO = {**dict.fromkeys(_YES.split(), 0), **dict.fromkeys(_NO.split(), 1), "maybe": 2}
_LABEL = r"[(\[\uff08]?([A-Za-z])(?:[)\]\uff09\uff0e\u3001]|[.:](?=\s))"
_IN_STEM = (
    rf"\n[ \t]*{_LABEL}",
    rf"(?<=[\s?\uff1f\u3002]){_LABEL}",
    r"\n[ \t]*([A-Z])(?:\.| +-? *)",
)
_OPTION_REFERENCE = (
    r"(?s)(?i:(?:option|choice|(?:the )?(?:correct )?answer(?: is)?)[ _:]*)?[(\[]?"
    r"(?:\w[.)\]]?|[A-J](?:[,;/& ]+[A-J])+|[A-Ja-j]\s?[.):\]]\s.+)"
)
_BETWEEN_OPTIONS = re.compile(r"\n\s*[-*\u2022]|[\n|;]|(?<!\S)\(?\w[.)]\s")
_OPEN_ENDED_HINT = 'columns = { options = "" }'
_MAX_CLASSES = 10


def take_options_from_stems(records: list[Record], layout: Layout, notes: list[str]) -> None:
    """Take lettered options from the ends of the stems, if most stems have them."""
    if layout.stated.get("options") == [] or "answer" not in layout.columns:
        return
    if any(record.options.texts for record in records):
        return
    found = [(r, *split) for r in records if r.needs_answer and (split := _split_stem(r.question))]
    questions = counted(len(found), "question")
    if len(found) > len(records) / 2:
        for record, stem, options in found:
            record.question, record.options = stem, options
        if sum(_answer_is_long(record) for record, _, _ in found) > len(found) / 2:
            raise BadFile(
                "lettered options seem to stand inside the questions, but the answers name none of "
                "them. Correct the answers, or say that the set is open-ended.",
                _OPEN_ENDED_HINT,
            )
        notes.append(f"Took the options out of the text of {questions}.")
    elif found:
        places = row_list([record.place for record, _, _ in found])
        doubt = f"options seem to stand inside {questions} of a set that has none otherwise"
        notes.append(warning(f"{doubt}: {places}."))


def _answer_is_long(record: Record) -> bool:
    """Whether it says more than any option, as the answer to parts (a) and (b) would."""
    longest = max(map(len, record.options.texts))
    return len(tag_text(record.cell("answer"))) > longest + len("The correct answer is (A).")


def _split_stem(question: str) -> tuple[str, Options] | None:
    """The stem, and the lettered options that it ends in."""
    text = re.sub(r"(?i)\n\s*answer:$", "", question)
    for pattern in _IN_STEM:
        parts = re.split(pattern, text)
        letters = "".join(parts[1::2]).upper()
        start = letters.rfind("A")
        if 0 <= start < len(letters) - 1 and ascii_uppercase.startswith(letters[start:]):
            texts = [part.strip(" \t\n;,") for part in parts[2 * start + 2 :: 2]]
            first = list(re.finditer(pattern, text))[start]
            stem = HEADING.sub("", text[: first.start()].rstrip()).rstrip()
            # A line after the last option could belong to it or to the question.
            if stem and all(texts) and "\n" not in texts[-1]:
                return stem, build_options(texts)
    return None


def answers_without_options(
    records: Sequence[Record], layout: Layout, notes: list[str]
) -> list[tuple[Options, int]]:
    keys = map_records(records, lambda record: key_text(record.cell("answer"), required=True))
    if layout.stated.get("options") != []:
        slots = [_YES_NO.get(key.casefold().rstrip(".\u3002")) for key in keys]
        if slots.count(None) < len(keys) / 2:
            rows = zip(records, keys, slots, strict=True)
            bad = [(record.place, quoted(key)) for record, key, slot in rows if slot is None]
            report([(place, BadFile(f"the answer {key} is not yes or no.")) for place, key in bad])
            options = Options(("Yes", "No", "Maybe") if 2 in slots else ("Yes", "No"))
            listed = ", ".join(options.texts)
            notes.append(f"The answers are yes or no, so the options are {listed}.")
            return [(options, slot) for slot in slots if slot is not None]
        _refuse_missing_options(records, keys, layout)
    notes.append("There are no options, so the questions are open-ended.")
    return [(Options((key,)), 0) for key in keys]


def _refuse_missing_options(records: Sequence[Record], keys: list[str], layout: Layout) -> None:
    """Refuse a set whose answers look chosen from options that were not found."""
    pointing = [k for k, record in zip(keys, records, strict=True) if _points_elsewhere(k, record)]
    if len(pointing) > len(keys) / 2 or _has_numbered_options(records, layout):
        raise BadFile(
            f"answers such as {quoted((pointing or keys)[0])} seem to choose an option, but no "
            f"options were found in a column or at the end of the question (unused columns: "
            f'{listing(layout.unused)}). Name them, or give options = "" if there are none.',
            MAPPING,
        )
    classes = list(dict.fromkeys(key.casefold() for key in keys))
    if 1 < len(classes) <= _MAX_CLASSES and len(keys) >= 3 * len(classes) - 2:
        raise BadFile(
            f"the answers take only {len(classes)} values ({', '.join(map(quoted, classes))}), so "
            "the questions look like a choice among them. List these in a column `options`, or "
            "say that the set is open-ended.",
            _OPEN_ENDED_HINT,
        )


def _has_numbered_options(records: Sequence[Record], layout: Layout) -> bool:
    """Whether columns such as foil1, foil2 and foil3 differ within most rows, as raters' do not."""
    runs = defaultdict(list)
    for name in layout.unused:
        runs[re.sub(r"(_?\d\d?|_[a-j])$", "", name)].append(name)
    return any(
        sum(len({tag_text(r.cells.get(name)) for name in run} - {""}) > 2 for r in records)
        > len(records) / 2
        for run in runs.values()
        if len(run) > 2
    )


def _points_elsewhere(key: str, record: Record) -> bool:
    """Whether a key looks like a choice among options under names that we do not know."""
    if re.fullmatch(_OPTION_REFERENCE, key):
        return True
    places = [record.question, *(record.cells.get(name) for name in record.layout.unused)]
    return key.casefold().rstrip(".") in _candidate_options(places)


def _candidate_options(value: object) -> list[str]:
    if isinstance(value, str):
        value = parse_literal(value) or value
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        return [part for member in inner for part in _candidate_options(member)]
    text = str(value).casefold()
    return [part.strip(" \t,").rstrip(".") for part in (text, *_BETWEEN_OPTIONS.split(text))]
