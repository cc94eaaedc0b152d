"""Matching a sample to its item, and each of its labels to an option, by their text alone."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase

from medrel_checks.importers.log import Sample
from medrel_checks.items import ItemSet, Question

_OPENING = 4
"""The words by which a question is looked up."""
_WORD = re.compile(r"\w+")
_LABEL = re.compile(r"(?<![^\s,;])[(\[]?([A-Za-z]|\d\d?)(?:[.):\]]+| -) ?")
_STRAY_QUOTE = re.compile(r'\n"(?!\S)')
"""MedQA's files have one after some options. Our reader removes it, and other tools do not."""
_AROUND_LABEL = "()[]{}.:*$\"' "
_LABELS = (tuple(ascii_uppercase), tuple(str(number) for number in range(1, 27)))

_NO_QUESTION = "the set has no such question"
_OTHER_CONTEXT = "the question is in the set, but with another context"
_OTHER_OPTIONS = "the question is in the set, but its options are not the ones shown"
_OTHER_WORDS = "the question is in the set, but words were added to it"
_SEVERAL = "several different items of the set fit equally"


@dataclass(frozen=True)
class Match:
    """A sample's item, and what the sample's labels mean in it."""

    item: Question
    labels: dict[str, int]
    """The option that each label in the sample's target and scores stands for."""
    shown: dict[str, int]
    """The same for the prompt and reply. Empty if the prompt has no labelled list."""
    added: frozenset[str]
    """The words around the question that are not the item's own, such as a prompt's."""

    def option(self, answer: str, *, as_shown: bool = False) -> int | None:
        """Return the index of the option that a bare label or text names."""
        labels = self.shown if as_shown and self.shown else self.labels
        if (label := _bare_label(answer)) in labels:
            return labels[label]
        fold = _case_folder(self.item)
        texts = [fold(_normalise(option)).rstrip(".") for option in self.item.options]
        text = fold(_normalise(answer)).rstrip(".")
        return texts.index(text) if texts.count(text) == 1 else None


class Matcher:
    """An index of a set's multiple-choice questions."""

    def __init__(self, item_set: ItemSet) -> None:
        self._by_opening: dict[tuple[str, ...], list[tuple[str, Question]]] = defaultdict(list)
        distinct = {i.hash: i for i in item_set.items if isinstance(i, Question) and i.wrong}
        for item in distinct.values():
            question = _normalise(item.question).casefold()
            self._by_opening[tuple(_WORD.findall(question)[:_OPENING])].append((question, item))

    def match_all(self, samples: Sequence[Sample]) -> list[Match | str]:
        """Match the samples of one log. Words around a question may be the tool's prompt.

        They are taken for that only if they surround another question too, and none stands bare.
        """
        matches = list(map(self.match, samples))
        items_with = defaultdict(set)
        for match in matches:
            if isinstance(match, Match):
                items_with[match.added].add(match.item.hash)
        bare: frozenset[str] = frozenset()
        prompts = {words for words, items in items_with.items() if len(items) > 1}
        allowed = {bare} if bare in items_with else prompts
        return [m if isinstance(m, str) or m.added in allowed else _OTHER_WORDS for m in matches]

    def match(self, sample: Sample) -> Match | str:
        """Return the sample's item, or the reason why there is none."""
        asked = list(self._asked(sample))
        # A question that is a field of its own settles it: what that field quotes was not asked.
        asked = [one for one in asked if one[0]] or asked
        fault, fitting = _NO_QUESTION, {}
        for _, size, item in asked:
            if not _has_context(sample, item):
                fault = _OTHER_CONTEXT if fault == _NO_QUESTION else fault
            elif match := _match_options(sample, item):
                in_order = list(match.labels.values()) == sorted(match.labels.values())
                same_key = match.option(sample.target) == item.answer
                fitting[item.hash] = (size + len(item.context or ""), same_key, in_order), match
            else:
                fault = _OTHER_OPTIONS
        if not fitting:
            return fault
        best = max(rank for rank, _ in fitting.values())
        first, *others = (match for rank, match in fitting.values() if rank == best)
        return _SEVERAL if others else first

    def _asked(self, sample: Sample) -> Iterator[tuple[bool, int, Question]]:
        """Yield (alone, length, item) for each question that is in a field and in the prompt."""
        prompt = _normalise(sample.prompt).casefold()
        for field in sample.fields:
            text = _normalise(field).casefold()
            words = _WORD.findall(text)
            openings = dict.fromkeys(
                tuple(words[at : at + size])
                for size in range(1, _OPENING + 1)
                for at in range(len(words))
            )
            for opening in filter(self._by_opening.__contains__, openings):
                for question, item in self._by_opening[opening]:
                    _, found, rest = text.rpartition(question)
                    # With a further question after it, it was only a worked example.
                    is_last = rest.count("?") <= "".join(item.options).count("?")
                    if found and is_last and question in prompt:
                        yield text.rstrip('" ') == question.rstrip('" '), len(question), item


def _normalise(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _STRAY_QUOTE.sub("", text)).split())


def _bare_label(label: str) -> str:
    return _normalise(label).strip(_AROUND_LABEL).upper()


def _case_folder(item: Question) -> Callable[[str], str]:
    """Return a function that drops letter case, unless that tells options apart, as Aa and AA."""
    texts = set(map(_normalise, item.options))
    return str.casefold if len(set(map(str.casefold, texts))) == len(texts) else str


def _has_context(sample: Sample, item: Question) -> bool:
    passages = (item.context or "").splitlines()
    prompt = _normalise(sample.prompt).casefold() if passages else ""
    return all(_normalise(passage).casefold() in prompt for passage in passages)


def _match_options(sample: Sample, item: Question) -> Match | None:
    fold = _case_folder(item)
    options = [fold(_normalise(option)) for option in item.options]
    shown = _find_option_list(_after_question(sample.prompt, item, fold), options)
    labels = shown
    if sample.choices:
        names = list(map(_bare_label, sample.choices))
        if sample.reply is None and sorted(names) == sorted(shown):
            order = [shown[name] for name in names]
        else:
            choices = [fold(_normalise(choice)) for choice in sample.choices]
            order = _order(choices, options) or _order(list(map(_unlabelled, choices)), options)
        labels = dict(zip(ascii_uppercase, order, strict=False))
    # Yes or no may be asked with no list at all.
    if not labels and (sample.choices or not item.is_yes_no):
        return None
    match = Match(item, labels, shown, _added_words(sample, item) - {*map(str.lower, shown)})
    key = match.option(sample.target)
    if key is not None and key != item.answer and options[key] == options[item.answer]:
        # Of two options with one text, the tool's right one is the set's right one.
        swap = {key: item.answer, item.answer: key}
        labels, shown = ({k: swap.get(v, v) for k, v in m.items()} for m in (labels, shown))
        return replace(match, labels=labels, shown=shown)
    return match


def _added_words(sample: Sample, item: Question) -> frozenset[str]:
    """Return the words that the item lacks, in the longest field that asked its question."""

    def words(text: str) -> str:
        return "".join(f" {word} " for word in _WORD.findall(_normalise(text).casefold()))

    question, prompt = words(item.question), words(sample.prompt)
    fields = [field for field in map(words, sample.fields) if question in field]
    text = max(fields, key=lambda field: (field in prompt, len(field)), default=prompt)
    for parts in ((item.context or "").splitlines(), [item.question], item.options):
        own = sorted(map(words, parts), key=len, reverse=True)
        # Only as a whole, since an option such as "One" may also be a word of the prompt.
        while any(own) and all(part in text for part in own):
            for part in own:
                text = text.replace(part, "", 1)
    return frozenset(text.split())


def _unlabelled(choice: str) -> str:
    label = _LABEL.match(choice)
    return choice[label.end() :] if label else choice


def _order(choices: Sequence[str], options: Sequence[str]) -> list[int]:
    """Return each choice's place among the options; empty unless both have the same texts."""
    if sorted(choices) != sorted(options):
        return []
    order: list[int] = []
    for choice in choices:
        order.append(next(n for n, text in enumerate(options) if text == choice and n not in order))
    return order


def _after_question(prompt: str, item: Question, fold: Callable[[str], str]) -> str:
    """Return the prompt after the question, with one space or newline between words."""
    tidied = map(_normalise, _STRAY_QUOTE.sub("", prompt).splitlines())
    lines = fold("\n".join(filter(None, tidied)))
    question = fold(_normalise(item.question))
    at = lines.replace("\n", " ").rfind(question)
    return lines if at < 0 else lines[at + len(question) :]


def _find_option_list(text: str, options: Sequence[str]) -> dict[str, int]:
    """Map labels to options, by the last list that has these options in any order and no other."""
    flat = text.replace("\n", " ")
    for start in reversed(list(_LABEL.finditer(flat))):
        for labels in _LABELS:
            if start[1].upper() == labels[0] and (
                order := _rest_of_list(text, flat, start.end(), labels, dict(enumerate(options)))
            ):
                return dict(zip(labels, order, strict=False))
    return {}


def _rest_of_list(
    text: str, flat: str, at: int, labels: Sequence[str], left: dict[int, str]
) -> list[int]:
    """Parse the rest of a list from `at`, where `labels[0]` ended, into the order of `left`."""
    tried = set()
    for index, option in left.items():
        if option in tried or not flat.startswith(option, at):
            continue
        tried.add(option)
        end = at + len(option)
        label = _LABEL.match(flat, end + 1 + flat.startswith((", ", "; "), end))
        goes_on = label and [label[1].upper()] == list(labels[1:2])
        rest = {other: words for other, words in left.items() if other != index}
        if not rest and not goes_on and text[end : end + 2].removeprefix(".")[:1] in ("", "\n"):
            return [index]
        order = label and goes_on and _rest_of_list(text, flat, label.end(), labels[1:], rest)
        if order:
            return [index, *order]
    return []
