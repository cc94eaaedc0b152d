import json
from math import isnan
from statistics import correlation, mean, stdev

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medrel_checks.analysis import compare
from medrel_checks.analysis.comparison import compare_recorded
from medrel_checks.run.archive import Archive
from tests.analysis.recordings import imports, record, snapshot


def test_overlap_divides_by_the_second_respondents_errors_on_common_items(tmp_path):
    found = compare(*imports(tmp_path, {"a": "BB?AA-C", "b": "BC?BAB-"}))
    assert found.errors.to_dict() == {"a": 4, "b": 5}
    assert found.common_items.loc["a", "b"] == 5
    assert (found.error_overlap.loc["a", "b"], found.error_overlap.loc["b", "a"]) == (3 / 4, 1)
    assert found.exact_error_overlap.loc["a", "b"] == 1 / 4
    assert found.agreement.loc["a", "b"] == 2 / 5
    assert found.as_json()["error_overlap"]["a"]["b"] == 3 / 4


def test_a_figure_that_does_not_exist_is_null(tmp_path):
    found = compare(*imports(tmp_path, {"perfect": "AA--", "b": "AB--", "apart": "--BB"})).as_json()
    assert found["error_overlap"]["b"] == {"perfect": None, "b": 1, "apart": None}
    assert found["correlation"]["perfect"]["b"] is None
    assert [(pair["a"], pair["b"]) for pair in found["mcnemar"]] == [("perfect", "b")]


def test_mcnemar_and_holm_agree_with_statsmodels(tmp_path):
    from statsmodels.stats.contingency_tables import mcnemar
    from statsmodels.stats.multitest import multipletests

    sheets = {"a": "A" * 18 + "BB", "b": "B" * 9 + "A" * 11, "c": "AB" * 10}
    pairs = compare(*imports(tmp_path, sheets)).mcnemar
    first = pairs.iloc[0]
    assert (first.only_a_right, first.only_b_right, first.difference) == (9, 2, 7 / 20)
    assert first.low < first.difference < first.high
    counts = zip(pairs.only_a_right, pairs.only_b_right, strict=True)
    assert list(pairs.p) == pytest.approx([mcnemar([[0, a], [b, 0]]).pvalue for a, b in counts])
    assert list(pairs.p_holm) == pytest.approx(list(multipletests(pairs.p, method="holm")[1]))


def test_wrong_answers_that_people_chose_too(tmp_path):
    sheets = {
        "m": "BBB?BA",
        "rater-1": "BBC?-B",
        "rater-2": "BAC?-B",
        "nurse-1-trial-1": "BAA?-B",
        "nurse-1-trial-2": "BBA?-B",
    }
    table = compare(*imports(tmp_path, sheets), humans=["nurse-*"]).human_overlap
    assert set(table.respondent) == {"m"}
    assert (list(table.n), list(table.shared)) == ([4, 4, 4], [2, 2, 1])
    assert list(table.share) == [0.5, 0.5, 0.25]


def test_the_trials_of_one_model(tmp_path):
    sheets = ["AAABB?", "AABBC?", "ABCAD?"]
    found = compare(*imports(tmp_path, {f"m-trial-{t}": s for t, s in enumerate(sheets)}))
    right = [[letter == "A" for letter in sheet] for sheet in sheets]
    group = found.groups.loc["m"]
    assert (group["mean"], group.sd) == pytest.approx((7 / 18, stdev(map(mean, right))))
    pairs = [correlation(right[a], right[b]) for a, b in ((0, 1), (0, 2), (1, 2))]
    assert group.mean_correlation == pytest.approx(mean(pairs))
    assert list(found.times_right["items"]) == [2, 2, 1, 1]
    assert list(found.times_right.guessing) == pytest.approx([27 / 64, 27 / 64, 9 / 64, 1 / 64])
    vote = found.majority_vote.loc["m"]
    assert (vote.vote, vote.ties, vote.alone) == pytest.approx(((2 + 1 / 3) / 6, 2, 7 / 18))
    variety = found.answer_variety
    assert (list(variety["items"]), set(variety.left_out)) == ([1, 2, 2], {1})
    assert list(variety.accuracy) == pytest.approx([1, 1 / 2, 1 / 6])


def test_trials_that_stopped_at_different_points_are_scored_on_the_same_items(tmp_path):
    sheets = {"m-trial-1": "AB" * 10 + "A" * 20, "m-trial-2": "AB" * 10 + "-" * 20}
    group = compare(*imports(tmp_path, sheets)).groups.loc["m"]
    assert (group.n, group.same_items, group.sd, group.mean_correlation) == (20, True, 0, 1)


def test_variety_over_the_askings_of_a_gate(tmp_path):
    shuffled = snapshot("m", "AAB", "ABC", "ABD", gate="reorder.relabelled")
    table = compare(record(tmp_path / "run", snapshot("m", "AAB"), shuffled)).answer_variety
    assert set(zip(table.group, table.over, strict=True)) == {("m", "reorder.relabelled")}
    assert list(table.accuracy) == pytest.approx([1, 1 / 3, 0])


def test_accuracy_by_topic(tmp_path):
    table = compare(*imports(tmp_path, {"m": "ABAAB-"})).by_topic.set_index("topic")
    assert table.accuracy.to_dict() == pytest.approx({"even": 2 / 3, "odd": 1 / 2})
    assert table.n.to_dict() == {"even": 3, "odd": 2}


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(
    st.lists(
        st.text("ABC?-", min_size=6, max_size=6).filter(lambda s: s.strip("-")),
        min_size=1,
        max_size=4,
    )
)
def test_any_sheets_give_the_overlap_of_sets_and_strict_json(sheets):
    names = ["m", "n", "rater-1", "rater-2"]
    named = dict(zip(names, sheets, strict=False))
    found = compare_recorded([Archive(n, [snapshot(n, s)], None) for n, s in named.items()])
    json.dumps(found.as_json(), allow_nan=False)
    for a, first in named.items():
        for b, second in named.items():
            errors = [
                (x, y) for x, y in zip(first, second, strict=True) if x != "-" and y not in "A-"
            ]
            if errors:
                assert found.error_overlap.loc[a, b] == pytest.approx(
                    mean(x != "A" for x, _ in errors)
                )
                exact = mean(x == y != "?" for x, y in errors)
                assert found.exact_error_overlap.loc[a, b] == pytest.approx(exact)
            else:
                assert isnan(found.error_overlap.loc[a, b])
