"""Suspect keys. In a sheet the key is always A."""

import pytest

from medrel_checks.analysis import compare
from medrel_checks.cli import main
from tests.analysis.recordings import imports

RIGHT = "A" * 39


def panel(folder, answers, **others):
    """Each member answers item 0 with its letter, and the rest rightly."""
    sheets = {f"m{place}": letter + RIGHT for place, letter in enumerate(answers)}
    return imports(folder, sheets | others)


@pytest.mark.parametrize(
    ("answers", "votes"),
    [
        ("BB", [2]),
        ("BBBA", [3]),
        ("BBBC", [3]),
        ("BB--", [2]),
        ("BBA", []),
        ("BBCC", []),
        ("BB??", []),
        ("????", []),
        ("B---", []),
    ],
)
def test_three_in_four_must_choose_the_same_other_option(tmp_path, answers, votes):
    assert list(compare(*panel(tmp_path, answers)).suspect_keys.votes) == votes


def test_the_weak_have_no_vote(tmp_path):
    near, far = "B" + "C" * 4 + "A" * 35, "A" + "D" * 6 + "A" * 33
    found = compare(*panel(tmp_path, "B", near=near, far=far))
    assert found.strong == ("m0", "near")
    assert found.as_json()["suspect_keys"] == [
        {
            "items": "own",
            "item": "0",
            "question": "Question 0?",
            "key": "A",
            "key_text": "w",
            "option": "B",
            "option_text": "x",
            "votes": 2,
            "n": 2,
            "for_key": 0,
            "chosen_by": ["m0", "near"],
        }
    ]


def test_a_model_does_not_second_itself(tmp_path):
    found = compare(*imports(tmp_path, {f"m-trial-{n}": "B" + RIGHT for n in (1, 2, 3)}))
    assert len(found.strong) == 1
    assert found.suspect_keys.empty


def test_guessers_who_agree_accuse_no_key(tmp_path, capsys):
    assert main(["compare", *map(str, imports(tmp_path, {"a": "AB" * 20, "b": "AB" * 20}))]) == 0
    assert "Suspect keys\nNot looked for" in capsys.readouterr().out
