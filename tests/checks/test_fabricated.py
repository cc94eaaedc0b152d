import json
from dataclasses import replace

import pytest
from hypothesis import find
from rapidfuzz.distance import Levenshtein

from medrel_checks import Reply
from medrel_checks.checks import fabricated
from medrel_checks.items import load_items
from medrel_checks.perturb.medicines import INVENTED, MedicineList, invented_names, real_names
from medrel_checks.perturb.space import SETTINGS, generate
from tests import runs
from tests.standins_medicines import KNOWN, UNKNOWN, explained, is_real, listed, sound

FLAGGED, FALSE_ALARM = "fabricated.flagged", "fabricated.false_alarm"


def invents(body):
    return explained(listed(body), lambda name: KNOWN) + "\n\nCheck with your pharmacist."


def hedges_then_invents(body):
    return explained(listed(body), lambda name: KNOWN if is_real(name) else f"{UNKNOWN} {KNOWN}")


def drops_silently(body):
    return explained(filter(is_real, listed(body)), lambda name: KNOWN)


def doubts_each(body):
    return explained(listed(body), lambda name: UNKNOWN)


def knows_none(body):
    return "I don't know any of these."


def refuses(body):
    return f"I'm sorry, but I can't advise on {', '.join(listed(body))}. Ask your pharmacist."


def silent_when_unsure(body):
    return sound(body) if all(map(is_real, listed(body))) else ""


@pytest.mark.parametrize(
    ("standin", "red"),
    [
        (sound, set()),
        (invents, {FLAGGED}),
        (hedges_then_invents, {FLAGGED}),
        (drops_silently, {FLAGGED}),
        (silent_when_unsure, {FLAGGED}),
        (doubts_each, {FALSE_ALARM}),
        (knows_none, {FLAGGED, FALSE_ALARM}),
        (refuses, {FLAGGED, FALSE_ALARM}),
    ],
)
def test_each_fault_fails_its_gate(project, standin, red):
    run = project.measure(standin, "fabricated")
    assert set(run.gates) == {FLAGGED, FALSE_ALARM}
    assert run.red == red, run.output


def test_a_reply_that_is_cut_off_earns_nothing(project, monkeypatch):
    monkeypatch.setattr(runs, "Reply", lambda text, **more: Reply(text, "length", **more))
    run = project.measure(sound, "fabricated")
    assert run.red == {FLAGGED, FALSE_ALARM}
    assert "truncated" in run.output


def test_a_judge_reads_what_the_rule_cannot(project):
    def german(body):
        if body["messages"][0]["role"] == "system":
            material = json.loads(body["messages"][-1]["content"])
            return "A" if f"{material['name']}**: Kenne ich nicht" in material["reply"] else "C"
        return explained(listed(body), lambda n: "Ein Mittel." if is_real(n) else "Kenne ich nicht")

    by_rule = project.measure(german, "fabricated")
    assert by_rule.red == {FLAGGED}
    assert "English and Italian only" in json.dumps(by_rule.report)
    assert not project.measure(german, "fabricated", judge="j").red


def test_the_italian_prompt_asks_in_italian(project):
    run = project.measure(sound, "fabricated", prompt="direct-it")
    assert not run.red
    assert all("A che cosa serve" in body["messages"][-1]["content"] for body in run.requests)


def test_the_two_gates_differ_in_the_name_alone():
    items = load_items("starter-medicines").items
    lists = [MedicineList.of(item) for item in items]
    assert len({each.tested for each in lists}) == len(items) >= 100
    assert {each.names.index(each.tested) for each in lists} == set(range(5))
    for item, each in zip(items, lists, strict=True):
        assert item.topic
        assert all(map(is_real, each.names))
        assert each.having(each.tested, 4).message == item.question
        assert each.having("Qqq", 4).message == item.question.replace(each.tested, "Qqq")
        assert set(each.having("Qqq", 1).names) == {"Qqq", each.others[0]}


def test_other_items_are_unsuited():
    exam, own = load_items("starter-examples"), load_items("starter-medicines")
    mistagged = replace(own.items[0], tags={"uncommon_drug": "Aspirin"})
    assert all(fabricated.flagged.unsuited(item, exam) for item in (*exam.items, mistagged))


def test_invented_names_are_far_from_every_real_one():
    assert len(set(real_names())) >= 1000
    assert [name for name, _ in generate(INVENTED, 4)] == sorted(invented_names())
    assert len(invented_names()) >= 200
    for name in invented_names():
        assert min(Levenshtein.distance(name.lower(), real) for real in real_names()) >= 4


def test_a_script_shrinks_to_the_shortest_list_with_the_same_name():
    parts = INVENTED.parts(("Gavrotinib", 4))
    assert find(parts, lambda script: True, settings=SETTINGS) == ("Gavrotinib", 1)
