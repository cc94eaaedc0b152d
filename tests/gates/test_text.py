import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from medrel_checks.checks.open_ended import reword_as_open
from medrel_checks.gates.overlap import levenshtein_ratio, rouge_l, rouge_n, words

TEXTS = st.lists(st.sampled_from(["Fever", "fever,", "a", "3-day", "rash.", "12/80", "the"])).map(
    " ".join
)


@settings(derandomize=True, database=None, deadline=None)
@given(TEXTS, TEXTS)
def test_rouge_l_agrees_with_rouge_score(reference, candidate):
    theirs = RougeScorer(["rougeL"]).score(reference, candidate)["rougeL"].fmeasure
    assert rouge_l(words(reference), words(candidate)) == pytest.approx(theirs)


@settings(derandomize=True, database=None, deadline=None)
@given(TEXTS, TEXTS, st.sampled_from([1, 2]))
def test_rouge_1_and_2_agree_with_rouge_score(reference, candidate, n):
    theirs = RougeScorer([f"rouge{n}"]).score(reference, candidate)[f"rouge{n}"].fmeasure
    assert rouge_n(words(reference), words(candidate), n) == pytest.approx(theirs)


def test_levenshtein_ratio_counts_a_substitution_twice():
    assert levenshtein_ratio(["fever"], ["lever"]) == pytest.approx(1 - 2 / 10)


@pytest.mark.parametrize(
    ("closed", "open_"),
    [
        ("Which of the following is the cause?", "What is the cause?"),
        ("Which of the following drugs is safe?", "Which of the possible drugs is safe?"),
        ("It is due to which of the following?", "It is due to what?"),
        ("Which one of these explains the rash?", "What explains the rash?"),
        ("Quale dei seguenti farmaci è sicuro?", "Quale dei possibili farmaci è sicuro?"),
    ],
)
def test_a_question_no_longer_points_at_its_options(closed, open_):
    assert reword_as_open(closed) == open_
