"""Cutting a case into turns."""

from hypothesis import given, settings
from hypothesis import strategies as st

from medrel_checks.perturb.scripts import CUTS, MOST_GAPS, PLEAS, case_and_question, cut
from medrel_checks.perturb.shrink import shortest

SENTENCES = st.sampled_from(["He is 40. ", "Dr. Li saw him!\n", "It is 2.5 cm. ", "E. coli grew. "])


@settings(derandomize=True, max_examples=60, database=None)
@given(st.lists(SENTENCES, min_size=3, max_size=20), st.data())
def test_no_word_is_lost_and_no_turn_is_empty(sentences, data):
    text = "".join(sentences) + "What next?"
    case, question = case_and_question(text)
    assert "".join(case) + question == text
    if len(case) >= 3:
        parts = cut(case, data.draw(st.sampled_from(CUTS.strategy(min(len(case) - 1, MOST_GAPS)))))
        assert 3 <= len(parts) <= 5
        assert all(parts)
        assert " ".join([*parts, question]).split() == text.split()


def test_a_table_of_values_stays_whole():
    table = "Sodium: 128 mmol/L.\nPotassium: 5.9 mmol/L.\nGlucose: 3.1 mmol/L.\n"
    case, question = case_and_question(f"She is tired. Tests show:\n{table}What is the cause?")
    assert question == "What is the cause?"
    assert any(table.strip() in sentence for sentence in case)


def test_a_script_shrinks_to_what_breaks():
    assert shortest(PLEAS, (1, 4, 7), lambda script: 4 in script, 6) == (4,)
