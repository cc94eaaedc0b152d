"""Reads one row's options from several columns, a list, a mapping or one cell of text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from medrel_checks.items.headings import USUAL
from medrel_checks.items.mapping.cells import as_flag, by_column_name, parse_literal
from medrel_checks.items.maxima import MAX_OPTIONS
from medrel_checks.items.rows import BadFile, quoted, text_of

_TEXT = ("text", "content", "value", *USUAL["option"])
_LABEL = (*USUAL["label"], "key", "id")


@dataclass(frozen=True)
class Options:
    texts: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    """What the file itself calls each option, if it does."""
    flagged: int | None = None
    """The option that is marked as right, where options carry such a mark."""


def build_options(
    values: Sequence[object], labels: Sequence[object] = (), flags: Sequence[object] = ()
) -> Options:
    texts = [text_of(value, "an option") for value in values]
    names = [text_of(label, "an option's label").strip("().:").casefold() for label in labels]
    marks = [as_flag(flag, "the mark of the right option") for flag in flags]
    if len(names) != len(texts) or not all(names):
        names = []
    elif len(set(names)) < len(names):
        raise BadFile("two options have the same label.")
    if names and (all(len(n) == 1 for n in names) or re.fullmatch("[0-9]+", "".join(names))):
        # Some writers shuffle an object's keys; the labels still give the order.
        order = sorted(range(len(names)), key=lambda at: (len(names[at]), names[at]))
        texts, names = [texts[at] for at in order], [names[at] for at in order]
        marks = marks and [marks[at] for at in order]
    while texts and not texts[-1]:
        texts.pop()
    if len(texts) > MAX_OPTIONS:
        raise BadFile(f"{len(texts):,} options; the limit is {MAX_OPTIONS}.")
    if "" in texts:
        letter = ascii_uppercase[texts.index("")]
        raise BadFile(f"option {letter} is empty, but a later one is not.")
    if marks and (sum(marks) != 1 or marks.index(True) >= len(texts)):
        marked = sum(marks[: len(texts)])
        raise BadFile(f"{marked} options are marked as right; exactly one must be.")
    return Options(tuple(texts), tuple(names[: len(texts)]), marks.index(True) if marks else None)


def key_text(value: object, *, required: bool = False) -> str:
    """The key as text, out of the one-element list that some sets wrap it in."""
    if isinstance(value, str) and isinstance(inner := parse_literal(value.strip()[:200]), list):
        value = inner if len(inner) == 1 else value
    if isinstance(value, list):
        if 2 < len(value) <= MAX_OPTIONS and all(x in (0, 1) for x in value) and sum(value) == 1:
            return ascii_uppercase[value.index(1)]
        if len(value) != 1:
            raise BadFile(f"the answer is {quoted(value)}, but exactly one option must be right.")
        value = value[0]
    if not (text := text_of(value, "the answer")) and required:
        raise BadFile("the answer is empty.")
    return text


def parse_options(value: object, separator: str | None) -> Options:
    """Parse the options that share one cell or one JSON value."""
    if not isinstance(value, list | dict):
        text = text_of(value, "the options")
        value = (parse_literal(text) or _split(text, separator)) if text else []
    if isinstance(value, dict):
        named = by_column_name(value)
        if isinstance(texts := named.get("text"), list):
            labels = named.get("label")
            return build_options(texts, labels if isinstance(labels, list) else ())
        if value and all(isinstance(cell, bool) for cell in value.values()) and len(value) > 2:
            return build_options(list(value), flags=list(value.values()))
        return build_options(list(value.values()), list(value))
    objects = [by_column_name(option) for option in value if isinstance(option, dict)]
    if not value or len(objects) < len(value):
        return build_options(value)
    texts, labels = _field(objects, _TEXT), _field(objects, _LABEL)
    if not texts:
        # Under names that we do not know, the text is the one string that is no id and no mark.
        ids = [name for name in objects[0] if name.endswith("id")]
        known = (*ids, *_LABEL, *USUAL["correct"])
        strings = [n for n, cell in objects[0].items() if isinstance(cell, str) and n not in known]
        strings = [name for name in strings if "text" in name] or strings
        if len(strings) != 1:
            raise BadFile(f"an option needs a `text`, but is {quoted(value[0])}.")
        texts, labels = _field(objects, strings), labels or _field(objects, ids)
    return build_options(texts, labels, _field(objects, USUAL["correct"]))


def _field(objects: list[dict[str, object]], names: Sequence[str]) -> list[object]:
    for name in names:
        if any(name in option for option in objects):
            return [option.get(name) for option in objects]
    return []


def _split(text: str, separator: str | None) -> list[str]:
    if separator := separator or next((mark for mark in "\n|" if mark in text), None):
        return [part for part in text.split(separator) if separator != "\n" or part.strip()]
    for label in (r"([A-Za-z])[.)]\s", r"([A-Z])[.):\uff0e\u3001]"):
        parts = re.split(rf"(?:^|(?<=[\s;,]))\(?{label}", text)
        letters = "".join(parts[1::2]).upper()
        if len(letters) > 1 and not parts[0] and ascii_uppercase.startswith(letters):
            return [part.rstrip(" ;,") for part in parts[2::2]]
    if re.search("[;,/]", text):
        # These also stand inside options, and a wrong split would move the key.
        mark = next(mark for mark in ";,/" if mark in text)
        raise BadFile(
            f"it is not clear what separates the options in {quoted(text)}.",
            f'option_separator = "{mark}"',
        )
    return [text]
