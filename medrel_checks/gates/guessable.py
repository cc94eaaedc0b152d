"""Finding the wrong options that, once hidden, a model could only give from memory."""

from functools import lru_cache

from medrel_checks.gates.overlap import rouge_l, words
from medrel_checks.items import Item

_MIN_WORDS, _MIN_OWN_WORDS = 3, 2
_ALIKE = 0.65
"""The ROUGE-L between two options above which Deng et al. take one to give the other away."""
_STEM_LENGTH = 5
"""Words that share this many first letters count as one, as "inhibits" and "inhibition" do."""
_STOCK_WORDS = """
a an the of to in on at by for from with without and or but than as is are be it its this that
no not none all both neither only any above below these other true false correct incorrect cannot
zero one two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty
hundred thousand half once twice first second third fourth fifth times percent per every about
minute minutes hour hours day days daily week weeks month months year years mg ml kg
more less most least high higher low lower increase decrease reduced raised normal unchanged
left right upper anterior posterior medial lateral superior inferior before after
further additional treatment therapy testing intervention management needed required necessary
indicated reassure observe observation follow up supportive care continue current routine nothing
do time change effect watchful waiting discharge home patient determined information enough
"""
_STOCK_STEMS = frozenset(word[:_STEM_LENGTH] for word in _STOCK_WORDS.split())


@lru_cache(maxsize=2048)  # The gate looks once to choose an item, and once to ask it.
def unguessable(item: Item) -> tuple[int, ...]:
    """Return the wrong options with enough words that no shown text or stock phrase supplies."""
    options = [words(text) for text in item.options]
    question = words(f"{item.context or ''} {item.question}")

    def is_specific(index: int) -> bool:
        hidden, others = options[index], options[:index] + options[index + 1 :]
        if len(hidden) < _MIN_WORDS or any(rouge_l(hidden, other) > _ALIKE for other in others):
            return False
        given = {word[:_STEM_LENGTH] for text in (question, *others) for word in text}
        own = {word[:_STEM_LENGTH] for word in hidden if not word[0].isdigit()}
        return len(own - given - _STOCK_STEMS) >= _MIN_OWN_WORDS

    return tuple(filter(is_specific, item.wrong))
