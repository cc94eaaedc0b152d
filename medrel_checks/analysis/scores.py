"""One respondent at a time: its accuracy, by topic too, and whether people err as it does."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from medrel_checks.analysis.marks import Marks, rate
from medrel_checks.analysis.respondents import Respondent

_AT_LEAST = (1, 2, 3)


def scores(respondents: Sequence[Respondent], marks: Marks) -> pd.DataFrame:
    rows = [
        (
            *(r.card.model, r.card.prompt, r.card.archive.name, bool(r.people)),
            *(int(flags[row].sum()) for flags in (marks.asked, marks.wrong)),
            int((marks.asked[row] & ~marks.chose[row]).sum()),
            *rate(marks.right[row, marks.asked[row]]),
        )
        for row, r in enumerate(respondents)
    ]
    who, counts = ["model", "prompt", "run", "human"], ["n", "errors", "unusable"]
    index = pd.Index(marks.names, name="respondent")
    return pd.DataFrame(rows, index, [*who, *counts, "accuracy", "low", "high"])


def by_topic(marks: Marks) -> pd.DataFrame:
    rows = []
    for topic in sorted(set(marks.topics.tolist()) - {""}):
        part = marks.on_items(marks.topics == topic)
        for name, right, asked in zip(part.names, part.right, part.asked, strict=True):
            if asked.any():
                rows.append((name, topic, int(asked.sum()), *rate(right[asked])))
    return pd.DataFrame(rows, columns=["respondent", "topic", "n", "accuracy", "low", "high"])


def human_overlap(respondents: Sequence[Respondent], marks: Marks) -> pd.DataFrame:
    """Count how many of a model's wrong answers people chose too, on the items they answered."""
    people = defaultdict(list)
    for row, respondent in enumerate(respondents):
        if respondent.people:
            people[respondent.card.who].append(row)
    rated = marks.asked[[row for rows in people.values() for row in rows]].any(axis=0)
    table = []
    for row, respondent in enumerate(respondents):
        if respondent.people or not (marks.asked[row] & rated).any():
            continue
        same = marks.chose & (marks.answers == marks.answers[row])
        # A person who sat several trials is still one person.
        company = np.sum([same[rows].any(axis=0) for rows in people.values()], axis=0)
        errors = company[marks.wrong[row] & rated]
        for least in _AT_LEAST:
            shared = errors >= least
            table.append((respondent.name, least, len(errors), int(shared.sum()), *rate(shared)))
    columns = ["respondent", "at_least", "n", "shared", "share", "low", "high"]
    return pd.DataFrame(table, columns=columns)
