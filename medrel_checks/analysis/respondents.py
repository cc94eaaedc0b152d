"""Who answered: the respondents behind the scorecards, and the groups that they form."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from medrel_checks.analysis.scorecards import REPEATED, REWORDED, Scorecard, numbered
from medrel_checks.errors import UsageError
from medrel_checks.gates.ids import PLAIN

_RATERS = "rater-*"


class Respondent(NamedTuple):
    name: str
    card: Scorecard
    gate: str
    """The gate that its answers come from."""
    answers: dict[str, int | str]
    """By item hash: an option's index, or a kind of unusable reply."""
    people: tuple[str, ...]
    """The `--humans` patterns that its name matches; none for a model."""


class Group(NamedTuple):
    name: str
    kind: Literal["trials", "wordings", "people", "models"]
    members: list[int]
    """Indexes into the list of respondents."""


def respondents_of(cards: Sequence[Scorecard], humans: Sequence[str]) -> list[Respondent]:
    """Return the respondents: models first, then people, and otherwise in the order given."""
    found = [one for card in cards for one in _respondents_in(card, (_RATERS, *humans))]
    names = numbered([one.name for one in found])
    for pattern in humans:
        if not any(pattern in one.people for one in found):
            raise UsageError(f"--humans {pattern!r} matches none of: {', '.join(names)}.")
    named = (one._replace(name=name) for one, name in zip(found, names, strict=True))
    return sorted(named, key=lambda one: bool(one.people))


def _respondents_in(card: Scorecard, patterns: Sequence[str]) -> Iterator[Respondent]:
    def matches(pattern: str) -> bool:
        return any(name == pattern or fnmatchcase(name, pattern) for name in (card.model, card.who))

    people = tuple(filter(matches, dict.fromkeys(patterns)))
    for gate, word in ((PLAIN, ""), (REPEATED, "trial"), (REWORDED, "wording")):
        outcomes = card.outcomes.get(gate, {}).values()
        askings = max((len(outcome.answers) for outcome in outcomes), default=0)
        for place in range(askings if word else min(askings, 1)):
            name = f"{card.name}-{word}-{place + 1}" if word else card.name
            answers = {o.hash: o.answers[place] for o in outcomes if place < len(o.answers)}
            yield Respondent(name, card, gate, answers, people)


def groups_of(respondents: Sequence[Respondent]) -> list[Group]:
    """Return the groups of two or more: a model's trials or wordings, a panel, all models."""
    trials, wordings, people = defaultdict(list), defaultdict(list), defaultdict(list)
    first: dict[tuple[str, str], int] = {}
    # A wording stands for its model only where nothing else can.
    for place, one in sorted(enumerate(respondents), key=lambda pair: pair[1].gate == REWORDED):
        model = one.card.who, one.card.prompt
        if one.gate == REWORDED:
            wordings[one.card.name].append(place)
        # The plain answer is the reply that trial 1 holds too, and must not vote twice.
        elif one.gate == REPEATED or REPEATED not in one.card.outcomes:
            trials[model].append(place)
        if first.setdefault(model, place) == place:
            for pattern in one.people:
                people[pattern].append(place)
    prompts = Counter(who for who, _ in trials)
    groups = [
        *(
            Group(f"{who} ({prompt})" if prompts[who] > 1 else who, "trials", members)
            for (who, prompt), members in trials.items()
        ),
        *(Group(f"{name} wordings", "wordings", members) for name, members in wordings.items()),
        *(Group(pattern, "people", members) for pattern, members in people.items()),
        Group("all models", "models", [n for n in first.values() if not respondents[n].people]),
    ]
    groups = [group for group in groups if len(group.members) > 1]
    names = numbered([group.name for group in groups])
    return [group._replace(name=name) for name, group in zip(names, groups, strict=True)]
