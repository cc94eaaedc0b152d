import pytest

from medrel_checks.analysis import compare
from medrel_checks.drift.snapshot import dumps
from medrel_checks.errors import UsageError
from medrel_checks.files import write_atomically
from tests.analysis.recordings import imports, record, snapshot


def names(found):
    return list(found.respondents.index)


def test_names_grow_only_as_far_as_they_must(tmp_path):
    monday = [snapshot("a", "AB"), snapshot("b", "AB"), snapshot("b", "AA", prompt="cot")]
    runs = [
        record(tmp_path / "mon", *monday, snapshot("c", "AB")),
        record(tmp_path / "tue", snapshot("c", "BB")),
    ]
    found = compare(*runs)
    assert names(found) == ["a", "b (cot)", "b (direct)", "c (mon)", "c (tue)"]
    assert found.groups.members.to_dict() == {
        "c": ["c (mon)", "c (tue)"],
        "all models": ["a", "b (cot)", "b (direct)", "c (mon)"],
    }


def test_two_folders_of_one_name_stay_apart(tmp_path):
    found = compare(*imports(tmp_path / "x", {"m": "AA"}), *imports(tmp_path / "y", {"m": "AB"}))
    assert found.errors.to_dict() == {"m": 0, "m #2": 1}


def test_a_run_named_twice_counts_once_with_all_its_sets(tmp_path):
    sets = snapshot("m", "AB--"), snapshot("m", "--BB", items="more")
    run = record(tmp_path / "reports" / "run", *sets)
    assert compare("run", run, run / "outcomes" / "m").errors.to_dict() == {"m": 3}


def test_repeated_askings_are_trials_and_the_plain_answer_does_not_vote_again(tmp_path):
    repeated = snapshot("m", "AB-", "AB-", "AA-", "AA-", "BA-", gate="repeat.consistent")
    found = compare(record(tmp_path / "run", snapshot("m", "ABB"), repeated))
    trials = [f"m-trial-{trial}" for trial in range(1, 6)]
    assert names(found) == ["m", *trials]
    assert found.groups.members.to_dict() == {"m": trials}
    assert list(found.errors) == [2, 1, 1, 0, 0, 1]
    assert found.majority_vote.loc["m", "vote"] == 1


def test_the_wordings_are_respondents_in_a_group_apart_from_the_trials(tmp_path):
    repeated = snapshot("m", *["AB"] * 5, gate="repeat.consistent")
    reworded = snapshot("m", "AB", "AA", "?A", "BA", "AC", gate="wording.consistent")
    found = compare(record(tmp_path / "run", snapshot("m", "AB"), repeated, reworded))
    trials, wordings = ([f"m-{word}-{n}" for n in range(1, 6)] for word in ("trial", "wording"))
    assert found.groups.members.to_dict() == {"m": trials, "m wordings": wordings}
    assert list(found.errors[wordings]) == [1, 0, 1, 1, 1]
    assert found.majority_vote.vote.to_dict() == {"m": 0.5, "m wordings": 1}
    assert set(found.answer_variety.over) == {"trials", "wording.consistent"}


def test_a_run_of_wordings_alone_stands_for_its_model_only_if_no_other_does(tmp_path):
    reworded = [snapshot(m, "AB", "AA", gate="wording.consistent") for m in "ab"]
    found = compare(record(tmp_path / "x", *reworded), record(tmp_path / "y", snapshot("a", "AB")))
    assert found.groups.members.to_dict() == {
        "a (x) wordings": ["a (x)-wording-1", "a (x)-wording-2"],
        "b wordings": ["b-wording-1", "b-wording-2"],
        "all models": ["a (y)", "b-wording-1"],
    }


def test_each_pattern_is_a_panel_and_people_come_last(tmp_path):
    runs = imports(tmp_path, dict.fromkeys(["rn-1", "rn-2", "rater-1", "rater-2", "m"], "AB"))
    found = compare(*runs, humans="rn-*")
    assert list(found.respondents.human) == [False, True, True, True, True]
    assert found.groups.kind.to_dict() == {"rn-*": "people", "rater-*": "people"}
    with pytest.raises(UsageError, match="'md-\\*' matches none of: rn-1"):
        compare(*runs, humans=["md-*"])


def test_a_baseline_has_no_guessing_until_a_run_brings_the_questions(tmp_path):
    for name in ("old", "new"):
        kept = snapshot("m", "AB")
        write_atomically(
            tmp_path / "fixtures/baselines" / name / kept.file_name, dumps(kept, replies=False)
        )
    alone = compare("old", "new", "fixtures/baselines/new")
    assert names(alone) == ["m (old)", "m (new)"]
    assert alone.times_right.guessing.isna().all()
    assert "keeps no questions" in alone.notes[0]
    assert compare("old", *imports(tmp_path, {"n": "AA"})).times_right.guessing.sum() == 1


def test_a_run_without_plain_answers_is_named(tmp_path):
    other = record(tmp_path / "other", snapshot("m", "AB", gate="nota.detected"))
    assert compare(other, *imports(tmp_path, {"n": "AA"})).notes[0].endswith(": other.")
    with pytest.raises(UsageError, match="Nothing to compare"):
        compare(other)
