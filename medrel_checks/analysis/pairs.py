"""Two respondents at a time, always on the items that both were asked."""

from itertools import combinations

import numpy as np
import pandas as pd

from medrel_checks.analysis.marks import Counts, Flags, Marks, ratio
from medrel_checks.gates.figures import ALPHA
from medrel_checks.stats import Rate, mcnemar
from medrel_checks.stats.values import Floats


def matrices(marks: Marks) -> dict[str, pd.DataFrame]:
    """Return the a-by-b tables. Overlap divides by b's errors, as in Yim et al., equation 1."""
    common = count_both(marks.asked, marks.asked)
    errors = count_both(marks.asked, marks.wrong)
    shared = count_both(marks.wrong, marks.wrong)
    exact = _count_same(marks, marks.chose & marks.wrong)
    tables = {
        "common_items": common,
        "errors_on_common": errors,
        "shared_errors": shared,
        "exact_shared_errors": exact,
        "error_overlap": ratio(shared, errors),
        "exact_error_overlap": ratio(exact, errors),
        "agreement": ratio(_count_same(marks, marks.chose), common),
        "correlation": correlation(marks),
    }
    a, b = pd.Index(marks.names, name="a"), pd.Index(marks.names, name="b")
    return {name: pd.DataFrame(table, a, b) for name, table in tables.items()}


def count_both(rows: Flags, columns: Flags) -> Counts:
    return np.asarray(rows.astype(float) @ columns.T.astype(float), dtype=np.int64)


def _count_same(marks: Marks, among: Flags) -> Counts:
    counts = [((marks.answers == row) & among).sum(axis=1) for row in marks.answers]
    return np.array(counts, dtype=np.int64).reshape(len(counts), len(counts))


def correlation(marks: Marks) -> Floats:
    """Return Pearson's correlation of right answers; NaN where one of the two never varies."""
    n = count_both(marks.asked, marks.asked).astype(float)
    right = count_both(marks.right, marks.asked).astype(float)
    variance = right * (n - right)
    covariance = n * count_both(marks.right, marks.right) - right * right.T
    return ratio(covariance, np.sqrt(variance * variance.T))


def mcnemar_tests(marks: Marks) -> pd.DataFrame:
    """Test each pair that has items in common. `difference` is a's accuracy minus b's."""
    rows = []
    for a, b in combinations(range(len(marks.names)), 2):
        common = marks.asked[a] & marks.asked[b]
        if common.any():
            first, second = marks.right[a, common], marks.right[b, common]
            only = int((first & ~second).sum()), int((second & ~first).sum())
            gap = Rate().change(second.reshape(-1, 1), first.reshape(-1, 1), ALPHA)
            names = marks.names[a], marks.names[b]
            rows.append((*names, gap.n, *only, gap.estimate, gap.low, gap.high, mcnemar(*only)))
    columns = ["a", "b", "n", "only_a_right", "only_b_right", "difference", "low", "high", "p"]
    table = pd.DataFrame(rows, columns=columns)
    return table.assign(p_holm=_holm(table["p"].to_numpy(dtype=float)))


def _holm(p: Floats) -> Floats:
    """Adjust p-values by Holm's method, as among hundreds of pairs some differ by chance."""
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1.0)
