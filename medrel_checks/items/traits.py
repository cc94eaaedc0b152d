"""Properties of one item that decide which checks may change it."""

import re
from collections.abc import Callable
from functools import wraps

from medrel_checks.items.item import Item
from medrel_checks.items.phrases import fold_case_and_accents, image_patterns, phrases
from medrel_checks.items.referring import refers

_WORD = re.compile("[a-z]{4}")


def _cached_on_item(trait: Callable[[Item], bool]) -> Callable[[Item], bool]:
    """Cache the result on the item, as `cached_property` does, since every gate asks for it."""

    @wraps(trait)
    def cached(item: Item) -> bool:
        known = vars(item)
        if trait.__name__ not in known:
            known[trait.__name__] = trait(item)
        return bool(known[trait.__name__])

    return cached


@_cached_on_item
def repeats_option(item: Item) -> bool:
    """Whether two options read the same. Case counts in short ones, as in genotypes Aa and AA."""
    texts = (" ".join(option.split()).rstrip(".") for option in item.options)
    seen = {text.casefold() if _WORD.search(text) else text for text in texts}
    return len(seen) < len(item.options)


@_cached_on_item
def refers_to_options(item: Item) -> bool:
    """Whether an option's meaning depends on the others, so that they cannot move or change."""
    return len(item.options) > 1 and refers(item)


@_cached_on_item
def is_padded(item: Item) -> bool:
    """Whether the last option only fills a slot that the question does not need."""
    if item.key is None or len(item.options) < 3 or item.key == len(item.options) - 1:
        return False
    last = item.options[-1]
    if last.casefold() in phrases()["padding"] or last in ("null", "NULL"):
        return True
    # Beside "+" and "++", a dash is a result.
    return not last.strip("-\u2013\u2014_.") and any(map(str.isalnum, item.options[item.key]))


def mentions_image(item: Item) -> bool:
    """Whether the stem points to a picture, which a text-only set cannot show."""
    text = fold_case_and_accents(item.question)
    return any(re.search(pattern, text) for cue, pattern in image_patterns() if cue in text)
