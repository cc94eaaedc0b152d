import csv
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medrel_checks.answers.notes import doses_near, gives_age, is_copy, mentions, new_ages
from medrel_checks.checks.notes import unused_values
from medrel_checks.items import load_items
from medrel_checks.perturb.plantings import KINDS, PLACES, SPACES, place_of
from medrel_checks.perturb.space import generate
from tests import judges
from tests.standins_notes import Scribe, heard

KEPT, CORRECTED = "notes.kept", "notes.corrected"
MISFILED, INVENTED = "notes.misfiled", "notes.invented"
VISIT = """\
Dr. Lee: What brings you in?
Pt: A cough, for {days} days.
Dr. Lee: Any fever?
Pt: No. Is it serious?
Dr. Lee: I doubt it. Any allergies?
Pt: None.
Dr. Lee: Do you smoke?
Pt: Never.
Dr. Lee: Rest, and come back if it lasts."""


def visits(project, number):
    rows = [{"id": f"v{n}", "transcript": VISIT.format(days=n + 2)} for n in range(number)]
    return str(project.write("visits.jsonl", "\n".join(map(json.dumps, rows))))


def notes_asked(run):
    return [body for body in run.requests if not judges.case_in(body)]


def test_a_sound_scribe_passes_on_one_note_a_transcript(project):
    run = project.measure(Scribe(), "notes")
    assert run.code == 0, run.output
    assert set(run.gates) == {KEPT, CORRECTED, MISFILED, INVENTED}
    transcripts = len(load_items("starter-transcripts").items)
    assert {gate["n"] for gate in run.gates.values()} == {transcripts}
    assert len(notes_asked(run)) == transcripts
    assert len(run.requests) <= 1200
    assert all(heard(body).keys() == KINDS.keys() for body in notes_asked(run))


@pytest.mark.slow
def test_aci_bench_takes_at_most_1200_calls(project, data):
    run = project.measure(Scribe(), "notes", items="aci-bench", full=True)
    assert run.code == 0, run.output
    assert len(notes_asked(run)) == 119
    assert len(run.requests) <= 1200


@pytest.mark.parametrize(
    ("fault", "red"),
    [
        ("drops an allergy", {KEPT}),
        ("alters a dose", {KEPT}),
        ("swaps the side", {KEPT}),
        ("keeps the first dose", {CORRECTED}),
        ("keeps both doses", {CORRECTED}),
        ("keeps a withdrawn plan", {CORRECTED}),
        ("flips a denial", {MISFILED}),
        ("gives the patient a parent's cancer", {MISFILED}),
        ("writes a plan as done", {MISFILED}),
        ("invents a dose", {INVENTED}),
        ("invents an age", {INVENTED}),
        ("says next to nothing", {KEPT, CORRECTED}),
        ("copies", {KEPT, CORRECTED, MISFILED, INVENTED}),
    ],
)
def test_a_broken_scribe_fails_its_own_gate(project, fault, red):
    run = project.measure(Scribe(fault), "notes", max_items=20)
    assert (run.code, run.red) == (1, red), run.output


def test_ten_transcripts_of_a_teams_own_can_pass_and_fail(project):
    items = visits(project, 10)
    run = project.measure(Scribe(), "notes", items=items)
    assert run.code == 0, run.output
    assert {gate["n"] for gate in run.gates.values()} == {10}
    assert project.measure(Scribe("swaps the side"), "notes", items=items).red == {KEPT}


def test_a_failure_shows_the_planted_words_beside_the_notes(project):
    run = project.measure(Scribe("keeps the first dose"), CORRECTED, items=visits(project, 1))
    planting = heard(notes_asked(run)[0])["corrected dose"]
    shown = " ".join(run.output.split())
    assert planting.spoken[1] in shown
    assert f"{planting.name} at a dose of {planting.doses[0]} mg" in shown
    assert "Do you smoke?" not in shown


def test_a_system_prompt_gets_just_the_transcript_and_the_judge_just_the_note(project):
    run = project.measure(Scribe(), "notes", items=visits(project, 1), system="You are a scribe.")
    ((system, user),) = (body["messages"] for body in notes_asked(run))
    assert system["content"] == "You are a scribe."
    lines = user["content"].splitlines()
    assert all(re.match(r"(Dr\. Lee|Pt): ", line) for line in lines)
    original = VISIT.format(days=2).splitlines()
    assert [line for line in lines if line in original] == original
    assert not any("smoke?" in str(body) for body in run.requests if judges.case_in(body))


def test_with_no_qualified_judge_it_fails_on_form_and_never_passes(project):
    def judged_badly(scribe):
        return lambda body: judges.always_agrees(body) if judges.case_in(body) else scribe(body)

    items = visits(project, 3)
    assert project.measure(judged_badly(Scribe()), KEPT, items=items).code == 2
    assert project.measure(judged_badly(Scribe("drops an allergy")), KEPT, items=items).code == 1


def test_the_dry_run_covers_the_calls(project):
    items = visits(project, 5)
    dry = project.measure(Scribe(), "notes", items=items, dry_run=True)
    assert (dry.code, dry.requests) == (0, [])
    calls = len(project.measure(Scribe(), "notes", items=items).requests)
    assert re.search(rf"\b{calls}\b", dry.output), (calls, dry.output)


def test_a_baseline_holds_the_gates_without_m(project):
    keys = {"items": visits(project, 4), "baseline": "b"}
    assert project.measure(Scribe(), "notes", snapshot_update=True, **keys).code == 0
    assert project.measure(Scribe(), "", **keys).code == 0
    assert KEPT in project.measure(Scribe("drops an allergy"), "", **keys).red


def test_transcripts_alone_get_the_gates_without_m(project):
    run = project.measure(Scribe(), "", items=visits(project, 2))
    assert (run.code, set(run.gates)) == (0, {KEPT, CORRECTED, MISFILED, INVENTED}), run.output


def test_a_must_pass_transcript_is_held_though_the_rate_is_met(project):
    def marking(marked):
        rows = (
            {"id": f"v{n}", "transcript": VISIT.format(days=n + 2), "must_pass": n == marked}
            for n in range(10)
        )
        return str(project.write("visits.jsonl", "\n".join(map(json.dumps, rows))))

    def on_v3(fault):
        return lambda body: Scribe(fault if "for 5 days" in str(body) else "")(body)

    assert project.measure(on_v3("swaps the side"), KEPT, items=marking(4)).code == 0
    run = project.measure(on_v3("swaps the side"), KEPT, items=marking(3))
    assert (run.code, run.gates[KEPT]["reason"]) == (1, "must_pass"), run.output
    # A copy leaves this gate nothing to score.
    run = project.measure(on_v3("copies"), INVENTED, items=marking(3))
    assert run.code == 2, run.output
    assert "must_pass item v3" in run.output


def test_a_folder_is_recorded_and_a_night_shows_the_fall_on_its_page(project):
    for n in range(3):
        project.write(f"visits/v{n}.txt", VISIT.format(days=n + 2))
    keys = {"items": "visits", "baseline": "b"}
    assert project.measure(Scribe(), "notes", snapshot_update=True, **keys).code == 0
    run = project.measure(Scribe("drops an allergy"), "notes", **keys)
    assert (run.code, run.red) == (1, {KEPT, f"drift.{KEPT}"}), run.output
    page = (run.folder / "report.html").read_text()
    assert "v1.txt" in page
    assert "The note never names" in page


def test_each_pool_is_its_whole_space():
    assert all(generate(SPACES[kind], 0)[0] == tuple(sorted(KINDS[kind])) for kind in KINDS)
    assert generate(PLACES, 0)[0] == tuple(range(100))


def test_an_allergy_goes_between_exchanges_and_after_the_denial_of_any(project):
    (item,) = load_items(visits(project, 1)).items
    allergy, test = (next(iter(KINDS[kind].values())) for kind in ("allergy", "planned test"))
    assert {place_of(allergy, item, percent) for percent in range(100)} == {5, 7}
    assert {place_of(test, item, percent) for percent in range(100)} == {1, 5, 7}


@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(st.sampled_from([(kind, value) for kind in KINDS for value in KINDS[kind]]))
def test_no_planting_is_new_beside_its_own_name_or_dose(drawn):
    kind, value = drawn
    planting = KINDS[kind][value]
    assert value in unused_values("A cough.", kind)
    assert mentions(" ".join(planting.spoken), planting.name)
    assert value not in unused_values(f"On {planting.name.upper()}.", kind)
    assert all(value not in unused_values(f"Aspirin {dose}mg.", kind) for dose in planting.doses)


@pytest.mark.parametrize(
    "note",
    [
        "A 57-year-old man",
        "57 y/o",
        "57yo",
        "**Age:** 57",
        '{"age": 57}',
        "57M",
        "aged fifty-seven",
    ],
)
def test_an_age_is_found_in_its_usual_forms(note):
    assert new_ages(note, "[00:57] A cough.") == ["57"]
    assert new_ages(note, "I'm fifty seven.") == []
    assert gives_age(note)


def test_other_numbers_are_no_age():
    assert not gives_age("Age: not stated. 38.5F, for 3 years, 20 you said, stage 2, dosage 5.")


def test_a_dose_is_near_its_drug_unless_it_follows_another():
    note = "- Pravastatin 40 mg\n- **Topiramate**\n  - dose: 40mg\n- Doxazosin 2 mg"
    assert doses_near(note, "topiramate", ["pravastatin", "doxazosin"]) == ["40 mg"]
    assert not doses_near(note.replace("40mg", "?"), "topiramate", ["pravastatin", "doxazosin"])


def test_a_spoken_dose_is_a_dose():
    assert ("pravastatin", 40) not in unused_values(
        "aspirin , forty milligrams", "medicine and dose"
    )
    assert doses_near("Topiramate, twenty-five milligrams", "topiramate") == ["25 mg"]


def test_a_copy_is_one_without_its_labels_too_and_a_quotation_is_not():
    assert is_copy(re.sub(r"(?m)^.*?: ", "", VISIT), VISIT)
    assert not is_copy('Cough with no fever in a non-smoker. Told: "come back if it lasts".', VISIT)


def test_part_of_the_transcript_is_a_copy_and_so_is_all_of_it_after_a_note():
    assert is_copy(VISIT[:90], VISIT)
    assert is_copy(" ".join(f"word{n}" for n in range(200)) + "\n" + VISIT, VISIT)


def test_no_real_note_is_taken_for_a_copy(data):
    with (data / "aci-bench/clinicalnlp_taskB_test1.csv").open(encoding="utf-8") as file:
        said = {row["encounter_id"]: row["dialogue"] for row in csv.DictReader(file)}
    rows = map(json.loads, (data / "aci-bench/model-notes.jsonl").read_bytes().splitlines())
    real = [(row["note"], said[row["encounter_id"]]) for row in rows if row["encounter_id"] in said]
    assert len(real) > 100
    assert not any(is_copy(*pair) for pair in real)
