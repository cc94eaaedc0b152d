"""What a person should know about a set before trusting a verdict on it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from math import log
from string import ascii_uppercase

from medrel_checks.items.item import Item, ItemSet, Question
from medrel_checks.items.progress import with_progress
from medrel_checks.items.topics import near_twins
from medrel_checks.items.traits import is_padded, mentions_image, refers_to_options, repeats_option
from medrel_checks.text import counted

_TRAITS = {
    "repeated_option": (repeats_option, "A repeated option"),
    "referring_option": (
        refers_to_options,
        'An option that refers to others, such as "All of the above"',
    ),
    "padding_option": (is_padded, 'A last option that is only padding, such as "n/a"'),
    "missing_image": (mentions_image, "A mention of a missing image"),
}


@dataclass(frozen=True)
class Finding:
    kind: str
    message: str
    item_ids: tuple[str, ...]


def findings(item_set: ItemSet) -> list[Finding]:
    items = item_set.items
    flagged = {("repeated_question", "Repeated questions"): _repeats(items)}
    for kind, (has_trait, what) in _TRAITS.items():
        pending = with_progress(items, f"looking for {kind.replace('_', ' ')}s")
        flagged[kind, what] = [item for item in pending if item.options and has_trait(item)]
    found = [
        Finding(kind, f"{what}: {counted(len(group), 'item')}.", tuple(i.id for i in group))
        for (kind, what), group in flagged.items()
        if group
    ]
    found += [Finding("near_twins", message, ids) for message, ids in near_twins(items)]
    return found + _bunched_keys(items)


def _repeats(items: tuple[Item, ...]) -> list[Item]:
    """Every copy of a question after the first. The same stem with other options is no repeat."""
    seen: dict[tuple[str, str | None], set[str]] = defaultdict(set)
    repeats = []
    for item in items:
        earlier = seen[" ".join(item.question.casefold().split()), item.context]
        # Scenarios that open alike and go on differently are no repeats either.
        options = {option.casefold() for option in item.options} or {"\n".join(item.turns)}
        if earlier & options:
            repeats.append(item)
        earlier |= options
    return repeats


def _bunched_keys(items: tuple[Item, ...]) -> list[Finding]:
    """Report a slot with a quarter more keys than its share, if that is significant at 1%."""
    choices = [item for item in items if isinstance(item, Question) and len(item.options) > 1]
    for slot, count in Counter(item.answer for item in choices).most_common(1):
        share = count / len(choices)
        fair = sum(1 / len(i.options) for i in choices if slot < len(i.options)) / len(choices)
        if share < 1.25 * fair:
            break
        # Chernoff's bound on the binomial tail, with Bonferroni's correction for the slots.
        rest = (1 - share) * log((1 - share) / (1 - fair)) if share < 1 else 0
        if len(choices) * (share * log(share / fair) + rest) > log(100 / fair):
            message = (
                f"Keys are bunched in slot {ascii_uppercase[slot]}: {count:,} of {len(choices):,} "
                f"({share:.0%}, where {fair:.0%} is even). A model that favours it looks better."
            )
            ids = tuple(item.id for item in choices if item.answer == slot)
            return [Finding("bunched_keys", message, ids)]
    return []
