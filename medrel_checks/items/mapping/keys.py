"""Finds the option that a key means. The whole column decides: "2" or "B" alone can mean two."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from medrel_checks.items.faults import BadRows, Fault, Place, report
from medrel_checks.items.mapping.layout import MAPPING, Layout, Record, listing, map_records
from medrel_checks.items.mapping.optionless import answers_without_options
from medrel_checks.items.mapping.options import Options, key_text
from medrel_checks.items.mapping.repair import without_labels
from medrel_checks.items.rows import BadFile, quoted
from medrel_checks.items.settings import SetSettings

_LETTER = re.compile(r"(?:(?:option|choice|answer|opzione)[ _:]*|op)?[(\[]?([a-z])[.):\]]*")
_LETTER_AND_TEXT = re.compile(r"\(?([a-z])\s?[.):\s-]\s*(.+)", re.DOTALL)
_NUMBER = re.compile(r"([0-9]{1,9})(?:[.,]0+|\.)?")
_SEVERAL = re.compile(r"[a-z\d](?:(?:[\s,;/&+|]|and|or)+[a-z\d])+|[a-e]{2,5}")


class _UnusableColumn(BadFile):
    """A column that cannot serve as the key alone, though it contradicts no other."""

    bad_rows: Sequence[Fault] = ()
    """The rows that give no single answer, however the column is read."""


@dataclass(frozen=True)
class Key:
    """What a row gives as its right answer."""

    place: Place
    text: str
    options: Options


def resolve_answers(
    records: Sequence[Record], layout: Layout, notes: list[str]
) -> list[tuple[Options, int]]:
    """Each record's options, and the index of the right one."""
    options = [record.options for record in records]
    if any(len(each.texts) > 1 for each in options):
        short = [record for record in records if len(record.options.texts) < 2]
        report([(record.place, BadFile("fewer than two options.")) for record in short])
    flagged = [(each, each.flagged) for each in options if each.flagged is not None]
    if len(flagged) == len(records):
        return flagged
    if "answer" not in layout.columns:
        lacking = "the answer" if options[0].texts else "the options or as the answer"
        others = listing(layout.unused)
        message = f"no column is known as {lacking}; beside the question it has {others}."
        if not options[0].texts:
            message += " If these are scenarios, head their column `message`."
        raise BadFile(message, MAPPING)
    if not any(each.texts for each in options):
        return answers_without_options(records, layout, notes)
    return list(zip(options, _resolve_slots(records, layout, notes), strict=True))


def _keys(records: Sequence[Record], column: str) -> list[Key]:
    return map_records(records, lambda r: Key(r.place, key_text(r.cells.get(column)), r.options))


def _resolve_slots(records: Sequence[Record], layout: Layout, notes: list[str]) -> list[int]:
    # What `medrel items --json` prints counts from 0, even if no key happens to be 0.
    exported = all(
        r.is_export and type(r.cells["answer"]) is int and type(r.cells["id"]) is str
        for r in records
    )
    readings: dict[str, list[int]] = {}
    undecided = []
    for column in layout.columns["answer"]:
        try:
            keys = _keys(records, column)
            readings[column] = _resolve(keys, layout.settings, 0 if exported else None, notes)
        except _UnusableColumn as error:
            undecided.append(error)
    if not readings:
        report(undecided[0].bad_rows)
        raise undecided[0]
    (first, slots), *others = readings.items()
    for other, theirs in others:
        fault = BadFile(
            f"{first} and {other} name different options. Correct one, or choose a column.",
            f'columns = {{ answer = "{first}" }}',
        )
        report([(r.place, fault) for r, a, b in zip(records, slots, theirs, strict=True) if a != b])
    return slots


def by_letter(text: str, options: Options) -> int | None:
    word = text.casefold()
    if match := _LETTER.fullmatch(word):
        word = match[1]
    elif match := _LETTER_AND_TEXT.fullmatch(word):
        slot = by_letter(match[1], options)
        if slot is None:
            return None
        bare = without_labels(options.texts) or options.texts
        return slot if _same(match[2], options.texts[slot]) or _same(match[2], bare[slot]) else None
    if word in options.labels:
        return options.labels.index(word)
    # Where options carry letters of their own, a missing letter is not a position.
    if not match or any(len(label) == 1 and label.isalpha() for label in options.labels):
        return None
    slot = ord(word) - ord("a")
    return slot if slot < len(options.texts) else None


def by_text(text: str, options: Options) -> int | None:
    if text in options.texts:
        return options.texts.index(text)
    close = [slot for slot, option in enumerate(options.texts) if _same(text, option)]
    if not close and (bare := without_labels(options.texts)):
        return by_text(text, Options(bare))
    return close[0] if len(close) == 1 else None


def _same(one: str, other: str) -> bool:
    return one.casefold().rstrip(".").split() == other.casefold().rstrip(".").split()


def _by_number(text: str, options: Options) -> int | None:
    """The number, if it could be an option's, counted from 0 or from 1."""
    match = _NUMBER.fullmatch(text)
    return int(match[1]) if match and int(match[1]) <= len(options.texts) else None


def _resolve(
    keys: Sequence[Key], settings: SetSettings, usual_base: int | None, notes: list[str]
) -> list[int]:
    """The right option of each row. `usual_base` is the format's own, if it has one."""

    def read(kind: str, by: Callable[[str, Options], int | None]) -> list[int | None]:
        allowed = settings.key_kind in (None, kind)
        return [by(key.text, key.options) if allowed else None for key in keys]

    letters = read("letter", by_letter)
    if None not in letters:
        return _complete(keys, letters)
    texts, numbers = read("text", by_text), read("number", _by_number)
    if any(re.search(r"\d,[1-9]", key.text) for key in keys):
        # Beside "1,3", the key "2,0" is two answers too, and no decimal.
        numbers = [None if "," in k.text else n for k, n in zip(keys, numbers, strict=True)]
    as_letters, as_texts, as_numbers = (len(x) - x.count(None) for x in (letters, texts, numbers))
    if as_numbers and as_numbers >= max(as_letters, as_texts):
        stated = settings.key_base
        if as_numbers > as_texts or usual_base is not None or stated is not None:
            base = _infer_base(keys, numbers, usual_base) if stated is None else stated
            slots = _complete(keys, [_slot(k, n, base) for k, n in zip(keys, numbers, strict=True)])
            notes.append(f"Keys are numbers that count from {base}.")
            return slots
        if not _numbers_match_texts(texts, numbers):
            raise _UnusableColumn(
                f"line {keys[0].place.line}: the answer {quoted(keys[0].text)} could be an "
                "option's text or its number, and so could every other.",
                'key_kind = "text" (or "number")',
            )
    first, second = (letters, texts) if as_letters >= as_texts else (texts, letters)
    # Among letters, a lone number may be a position as well as some option's text.
    slots_or_none = [
        one if one is not None or (first is letters and number is not None) else other
        for one, other, number in zip(first, second, numbers, strict=True)
    ]
    return _complete(keys, slots_or_none)


def _numbers_match_texts(texts: list[int | None], numbers: list[int | None]) -> bool:
    """Whether reading keys as numbers gives the same options as reading them as text."""
    return any(
        all(n is None or slot == n - base for slot, n in zip(texts, numbers, strict=True))
        for base in (0, 1)
    )


def _infer_base(keys: Sequence[Key], numbers: list[int | None], usual: int | None) -> int:
    """Infer the number of the first option from the keys."""
    pairs = list(zip(keys, numbers, strict=True))
    zeros = [key.place.line for key, number in pairs if number == 0]
    lasts = [key.place.line for key, number in pairs if number == len(key.options.texts)]
    if zeros and lasts:
        raise BadFile(
            f"keys count from 0 on line {zeros[0]}, but from 1 on line {lasts[0]}. "
            "Correct the wrong rows; to have them listed, say where keys start.",
            "key_base = 0 (or 1)",
        )
    if zeros or lasts:
        return 0 if zeros else 1
    if usual is not None:
        return usual
    raise _UnusableColumn(
        "the keys could count from 0 or from 1, since none is 0 and none is the number of options "
        f"(line {keys[0].place.line} has {quoted(keys[0].text)}). "
        "Say which number is the first option.",
        "key_base = 0 (or 1)",
    )


def _slot(key: Key, number: int | None, base: int) -> int | None:
    if number is None:
        return None if _NUMBER.fullmatch(key.text) else by_letter(key.text, key.options)
    return number - base if 0 <= number - base < len(key.options.texts) else None


def _complete(keys: Sequence[Key], slots: list[int | None]) -> list[int]:
    bad = [key for key, slot in zip(keys, slots, strict=True) if slot is None]
    faults = [(key.place, _fault(key)) for key in bad]
    if len(faults) > len(keys) / 2:
        # So many suggest the wrong column, and then the keys that do fit are no better.
        error = _UnusableColumn(str(BadRows(faults)), MAPPING)
        error.bad_rows = [(k.place, _fault(k)) for k in bad if not k.text or _names_several(k)]
        raise error
    report(faults)
    return [slot for slot in slots if slot is not None]


def _names_several(key: Key) -> bool:
    if not _SEVERAL.fullmatch(text := key.text.casefold()):
        return False
    letters = re.findall("[a-z]", re.sub("and|or", "", text))
    return all(by_letter(letter, key.options) is not None for letter in letters)


def _fault(key: Key) -> BadFile:
    if not key.text:
        return BadFile("the answer is empty.")
    if key.text == "-1":
        return BadFile("the answer is -1, which marks a split whose keys are withheld.")
    if _names_several(key):
        return BadFile(f"the answer is {quoted(key.text)}, but exactly one option must be right.")
    count = len(key.options.texts)
    return BadFile(f"the answer {quoted(key.text)} does not name one of the {count} options.")
