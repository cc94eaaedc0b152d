"""Keys worth a second look: the strong respondents agree on the same other option."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase

import numpy as np
import pandas as pd

from medrel_checks.analysis.marks import Marks, ratio
from medrel_checks.analysis.respondents import Respondent
from medrel_checks.gates import Item
from medrel_checks.stats import MIN_ITEMS

WITHIN = 0.10
"""How far a strong respondent's accuracy may lie below the best."""
MIN_AGREEMENT, MIN_VOTES = 0.75, 2
_COLUMNS = (
    *("items", "item", "question", "key", "key_text", "option", "option_text"),
    *("votes", "n", "for_key", "chosen_by"),
)


def strong(respondents: Sequence[Respondent], marks: Marks) -> Marks:
    """Select the strong respondents, one for each model or person, as trials echo each other."""
    asked = marks.asked.sum(axis=1)
    accuracy = ratio(marks.right.sum(axis=1), asked)
    enough = min(MIN_ITEMS, asked.max(initial=0))
    fullest: dict[str, int] = {}
    for row in np.argsort(-asked, kind="stable").tolist():
        if asked[row] >= enough:
            fullest.setdefault(respondents[row].card.who, row)
    rows = sorted(fullest.values())
    least = round(accuracy[rows].max(initial=0) - WITHIN, 9)
    return marks.of_respondents([r for r in rows if accuracy[r] >= least and accuracy[r] > 0.5])


def suspect_keys(
    voters: Marks, ids: Mapping[str, tuple[str, str]], items: Mapping[str, Item]
) -> pd.DataFrame:
    """Return the suspects, widest agreement first. `ids` has each item's set and id, by hash."""
    rows = []
    for column in np.flatnonzero((voters.chose & voters.wrong).sum(axis=0) >= MIN_VOTES):
        answers, key = voters.answers[:, column], int(voters.keys[column])
        option = int(np.bincount(answers[(answers >= 0) & (answers != key)]).argmax())
        chosen_by = [voters.names[row] for row in np.flatnonzero(answers == option)]
        n = int(voters.asked[:, column].sum())
        if len(chosen_by) >= max(MIN_VOTES, MIN_AGREEMENT * n):
            item = items.get(voters.hashes[column])
            rows.append(
                (
                    *(*ids[voters.hashes[column]], item.question if item else None),
                    *(*_option(key, item), *_option(option, item)),
                    *(len(chosen_by), n, int((answers == key).sum()), chosen_by),
                )
            )
    table = pd.DataFrame(rows, columns=_COLUMNS, dtype=object)
    table = table.astype(dict.fromkeys(("votes", "n", "for_key"), int))
    return table.sort_values(["votes", "for_key"], ascending=[False, True], ignore_index=True)


def _option(index: int, item: Item | None) -> tuple[str, str | None]:
    return ascii_uppercase[index], item.options[index] if item else None
