"""Several answers to each item: a model's trials, a panel of people, or the models together.

Each table's function takes the marks of one group, on the items that two or more were asked.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd
from scipy import special

from medrel_checks.analysis.marks import NOT_ASKED, Counts, Marks, encode, rate, ratio
from medrel_checks.analysis.pairs import correlation, count_both
from medrel_checks.analysis.respondents import Group
from medrel_checks.analysis.scorecards import VARIED, Scorecard
from medrel_checks.stats import MIN_ITEMS

Row = tuple[object, ...]
_SPREAD = ("n", "same_items", "mean", "sd", "min", "max", "mean_correlation", "pairs")
_TIMES_RIGHT = ("answers", "times_right", "n", "items", "share", "guessing")
_VOTE = ("n", "ties", "alone", "vote", "low", "high", "gain")
_VARIETY = ("different", "n", "left_out", "items", "share", "accuracy", "low", "high")


def tables(
    groups: Sequence[Group], marks: Marks, cards: Sequence[Scorecard]
) -> dict[str, pd.DataFrame]:
    own = ((group, marks.of_respondents(group.members)) for group in groups)
    shared = ((group, part.on_items(part.asked.sum(axis=0) > 1)) for group, part in own)
    panels = [(group, part) for group, part in shared if len(part.keys)]

    def table(rows: Callable[[Marks], Iterator[Row]], columns: Sequence[str]) -> pd.DataFrame:
        every = [(group.name, *row) for group, part in panels for row in rows(part)]
        return pd.DataFrame(every, columns=["group", *columns])

    spread = table(_spread, _SPREAD).set_index("group")
    spread.insert(0, "kind", [group.kind for group, _ in panels])
    spread.insert(1, "members", pd.Series({g.name: list(part.names) for g, part in panels}))
    variety = [
        (group.name, group.kind, *row)
        for group, part in panels
        if group.kind != "wordings"  # Counted below, under their gate.
        for row in _variety(part.answers, part.keys)
    ]
    variety += [(card.name, *row) for card in cards for row in _variety_in_gates(card)]
    return {
        "groups": spread,
        "times_right": table(_times_right, _TIMES_RIGHT),
        "majority_vote": table(_majority_vote, _VOTE).set_index("group"),
        "answer_variety": pd.DataFrame(variety, columns=["group", "over", *_VARIETY]),
    }


def _spread(marks: Marks) -> Iterator[Row]:
    """Yield the spread of the members' scores, and the correlation of their right answers."""
    # A score or a correlation from a handful of items would swamp the others with its noise.
    pairs = np.triu(count_both(marks.asked, marks.asked), 1)
    enough = min(MIN_ITEMS, pairs.max())
    shared = np.asarray(marks.asked.all(axis=0))
    same_items = bool(shared.sum() >= enough)
    scored = marks.on_items(shared) if same_items else marks
    asked = scored.asked.sum(axis=1)
    scores = ratio(scored.right.sum(axis=1), asked)[asked >= enough]
    alike = correlation(marks)[pairs >= enough]
    alike = alike[~np.isnan(alike)]
    yield (
        *(len(scored.keys), same_items),
        *(scores.mean(), scores.std(ddof=1), scores.min(), scores.max()),
        *(alike.mean() if len(alike) else np.nan, len(alike)),
    )


def _times_right(marks: Marks) -> Iterator[Row]:
    """Yield how many items were right 0, 1, 2... times, apart for each number of answers."""
    answers, right = marks.asked.sum(axis=0), marks.right.sum(axis=0)
    for total in np.unique(answers).tolist():
        these = answers == total
        luck = 1 / marks.options[these]
        for times in range(total + 1):
            items = int((right[these] == times).sum())
            guessing = special.comb(total, times) * luck**times * (1 - luck) ** (total - times)
            yield total, times, len(luck), items, items / len(luck), guessing.mean()


def _majority_vote(marks: Marks) -> Iterator[Row]:
    """Yield the vote's accuracy. A tie earns what a random draw would earn on average."""
    votes = _votes(marks.answers)
    most = votes.max(axis=0)
    tied = (votes == most).sum(axis=0)
    wins = (marks.right.sum(axis=0) == most) & (most > 0)
    alone = (marks.right.sum(axis=0) / marks.asked.sum(axis=0)).mean()
    vote, low, high = rate(wins / tied)
    yield len(most), int(((tied > 1) & (most > 0)).sum()), alone, vote, low, high, vote - alone


def _variety(answers: Counts, keys: Counts) -> Iterator[Row]:
    """Yield accuracy by how many different options an item drew, if every reply was usable."""
    asked = (answers != NOT_ASKED).sum(axis=0)
    usable = (answers >= 0).sum(axis=0) == asked
    different = np.minimum((_votes(answers) > 0).sum(axis=0), 3)
    accuracy = (answers == keys).sum(axis=0) / asked
    n = int(usable.sum())
    for number, label in enumerate(("1", "2", "3+"), 1):
        these = accuracy[usable & (different == number)]
        yield label, n, len(keys) - n, len(these), float(ratio(len(these), n)), *rate(these)


def _variety_in_gates(card: Scorecard) -> Iterator[Row]:
    for gate in VARIED:
        if outcomes := card.outcomes.get(gate, {}).values():
            askings = zip_longest(*(outcome.answers for outcome in outcomes))
            answers = np.array([[encode(answer) for answer in asking] for asking in askings])
            keys = np.array([outcome.key for outcome in outcomes])
            yield from ((gate, *row) for row in _variety(answers, keys))


def _votes(answers: Counts) -> Counts:
    """Count the votes, options by items. An unusable reply is no vote."""
    options = range(max(int(answers.max()), 0) + 1)
    return np.array([(answers == option).sum(axis=0) for option in options])
