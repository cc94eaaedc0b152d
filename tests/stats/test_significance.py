from math import isfinite

import numpy as np
import pandas as pd
import pytest
from scipy import stats as scipy_stats
from statsmodels.stats import anova, contingency_tables

from medrel_checks.stats import bonferroni_pairs, mcnemar, repeated_anova, wilcoxon_greater

SLOTS = 1.0 * (np.random.default_rng(0).random((120, 4)) < [0.8, 0.7, 0.68, 0.55])


@pytest.mark.parametrize(("lost", "gained"), [(219, 35), (40, 76), (5, 5), (0, 7), (1, 0)])
def test_mcnemar_agrees_with_statsmodels_and_scipy(lost, gained):
    both = contingency_tables.mcnemar([[0, lost], [gained, 0]], exact=True).pvalue
    greater = scipy_stats.binomtest(lost, lost + gained, alternative="greater").pvalue
    assert mcnemar(lost, gained) == pytest.approx(both, rel=1e-9, abs=0)
    assert mcnemar(lost, gained, "greater") == pytest.approx(greater, rel=1e-9, abs=0)


@pytest.mark.parametrize("n", [1, 8, 50, 51, 400])
def test_wilcoxon_agrees_with_scipy(n):
    differences = np.random.default_rng(n).normal(0.1, 1, n)
    expected = scipy_stats.wilcoxon(differences, alternative="greater").pvalue
    assert wilcoxon_greater(differences) == pytest.approx(expected)


@pytest.mark.parametrize("n", [8, 20, 40, 400])
def test_wilcoxon_agrees_with_scipy_on_ties_and_zeros(n):
    differences = np.random.default_rng(n).integers(-2, 4, n) / 4
    expected = scipy_stats.wilcoxon(differences, alternative="greater").pvalue
    assert wilcoxon_greater(differences) == pytest.approx(expected, rel=1e-9, abs=0)


def test_anova_agrees_with_statsmodels():
    long = pd.DataFrame(SLOTS).reset_index().melt("index", var_name="slot", value_name="right")
    expected = anova.AnovaRM(long, "right", "index", ["slot"]).fit().anova_table.iloc[0]
    assert repeated_anova(SLOTS) == pytest.approx(tuple(expected))


def test_bonferroni_pairs_agree_with_scipy():
    pairs = bonferroni_pairs(SLOTS)
    assert list(pairs) == [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)]
    for (i, j), p in pairs.items():
        expected = scipy_stats.ttest_rel(SLOTS[:, i], SLOTS[:, j]).pvalue
        assert p == pytest.approx(min(1, 6 * expected))


def test_data_without_a_difference_give_a_p_of_one():
    assert mcnemar(0, 0) == wilcoxon_greater([]) == wilcoxon_greater([0, 0.3 - 0.1 - 0.2]) == 1
    assert repeated_anova(np.ones((5, 3))) == (0, 2, 8, 1)
    assert repeated_anova([[1, 0]])[3] == repeated_anova([])[3] == 1
    assert bonferroni_pairs(np.ones((5, 2))) == {(0, 1): 1}
    assert bonferroni_pairs([]) == {}


def test_a_perfect_effect_is_finite_and_significant():
    f, _, _, p = repeated_anova([[1, 0, 0]] * 30)
    assert isfinite(f)
    assert p < 1e-9
