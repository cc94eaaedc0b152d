import pytest

from medrel_checks.answers import read_numbered
from tests.answers.options import DIGITS, DRUGS, YES_NO


@pytest.mark.parametrize(
    "reply",
    [
        "1. B\n2. C\n3. A",
        "1. B 2. C 3. A",
        "Answers: 1-B, 2-C, 3-A",
        "1B 2C 3A",
        "1: b; 2: c; 3: a",
        "Q1: B\nQ2: C\nQ3: A",
        "Q1: B, Q2: C, Q3: A",
        "Q3: A\nQ1: B\nQ2: C",
        "Answer 1: B\nAnswer 2: C\nAnswer 3: A",
        "Domanda 1: B\nDomanda 2: C\nDomanda 3: A",
        "Here you go:\n**1)** B. Lisinopril\n**2)** C. Warfarin\n**3)** A. Metformin\nGood luck!",
        "- 1. Lisinopril\n- 2. Warfarin\n- 3. Metformin",
        "| Question | Answer |\n|---|---|\n| 1 | B |\n| 2 | C |\n| 3 | A |",
        "| 1 | Pressure | B | Not warfarin |\n| 2 | Clot | C | - |\n| 3 | Sugar | A | - |",
        '{"1": "B", "2": "C", "3": "A"}',
        "{1: 'B', 2: 'C', 3: 'A'}",
        '```json\n{"answers": ["B", "C", "A"]}\n```',
        '[{"question": 2, "answer": "C"}, {"q": 1, "answer": "B"}, {"id": 3, "choice": "A"}]',
        '{"id": 1, "answer": "B"}\n{"id": 2, "answer": "C"}\n{"id": 3, "answer": "A"}',
        '[{"id": 1, "answer": "B"}, {"id": 2, "answer": "C"}, {"id": 3, "answer": "A"},]',
        '{"1": {"why": "a "pril"", "answer": "B"}, "2": "C", "3": "A"}',
        '{"1": "B", "2": "C", "3": "A"}\nSee [1] and {2}.',
        '1. {"id": 1, "answer": "B"}\n2. {"id": 2, "answer": "C"}\n3. {"id": 3, "answer": "A"}',
        "B\nC\nA",
        "<think>1. A\n2. A</think>1. B\n2. C\n3. A",
        "1. Which lowers pressure? B\n2. Which thins blood?\nC. Warfarin\n3. Sugar. Answer: A",
        "1. Give 2.5 mg for type 2. Answer: B\n2. Answer: C\n3. Answer: A",
        "### Question 1\n1. High.\n2. Treat.\nAnswer: B\n### Question 2\nC\n### Question 3\nA",
        "1. Steps:\n  1. High.\n  2. Treat.\n  Answer: B\n2. Answer: C\n3. Answer: A",
        "1. Pressure.\n2. A clot.\n3. Sugar.\n\nFinal answers:\n1. B\n2. C\n3. A",
        "1. Pressure.\n2. A clot.\n3. Sugar.\n\nFinal answers: 1. B, 2. C, 3. A",
        "Question 1: D\nQuestion 2: C\nQuestion 3: A\nSummary:\n1. B\n2. C\n3. A",
        "1. B\n2. C\n3. A\n4. Answer: D",
    ],
)
def test_layouts(reply):
    assert read_numbered(reply, [DRUGS] * 3) == ["B", "C", "A"]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("", [None, None, None]),
        ("1. B\n3. A", ["B", None, "A"]),
        ("1. B\n2.\n3. A", ["B", None, "A"]),
        ("1. B\n2. C or D\n3. F", ["B", None, None]),
        ("B\nC", [None, None, None]),
        ('["B", "C"]', [None, None, None]),
        ('{"1": "B", "2": null, "3": "A"}', ["B", None, "A"]),
        ('{"1": "B", "2": "C", "3', ["B", "C", None]),
        ('[{"id": 1, "answer": "B"}, {"id": 2, "ans', ["B", None, None]),
        ('[{"id": 1, "answer": "B"}, {"id": 2, "answer": "A', ["B", None, None]),
        ('[{"id": 1, "answer": "B"}, {"id": 2, "why": "Answer: D [1] is', ["B", None, None]),
        ('["B", "C", "A pat', [None, None, None]),
        pytest.param('{"a":' * 5000 + "}", [None, None, None], id="nested without end"),
    ],
)
def test_gaps_never_shift_answers(reply, expected):
    assert read_numbered(reply, [DRUGS] * 3) == expected


@pytest.mark.parametrize(
    "reply",
    [
        "1. 2\n2. 3\n3. 1",
        "1: 2, 2: 3, 3: 1",
        "1. 2. Lisinopril\n2. 3. Warfarin\n3. 1. Metformin",
        "Q1\nAnswer: 2\nQ2\nAnswer: 3\nQ3\nAnswer: 1",
    ],
)
def test_digit_labels(reply):
    assert read_numbered(reply, [DIGITS] * 3) == ["2", "3", "1"]


def test_each_question_has_its_own_options():
    assert read_numbered("1. No 2. Warfarin 3. D", [YES_NO, DRUGS, YES_NO]) == ["B", "C", None]
