"""From what a probe does and gives to its item's outcome."""

import asyncio

import pytest

from medrel_checks import Ask, Gate, ItemSet, Question, Reply, UsageError, at_least
from medrel_checks.engine import Exchange
from medrel_checks.gates.outcome import UNUSABLE
from medrel_checks.gates.sample import probe
from medrel_checks.gates.setup import Setup
from medrel_checks.models import ModelSpec
from medrel_checks.prompts import load_prompt
from medrel_checks.readings import Judge, JudgeProfile
from tests import judges

ITEM = Question("q1", "Which?", ("this", "that"), 0)


def outcome_of(own, label="other"):
    async def send(request):
        body = {"messages": [message._asdict() for message in request.messages]}
        text = judges.knowing(lambda case: label)(body) if request.judging else "I will not."
        return Exchange("key", "m", request, Reply(text))

    judge = Judge(JudgeProfile(ModelSpec(name="m", model="m"), True), send, None, 0)
    prompt = load_prompt("direct").for_check("own", {"tone": ["How is `reply`?", "So", "Not so"]})
    setup = Setup(send, judge, ItemSet("set", "set", (ITEM,), "set"), prompt, 0, None, [ITEM])
    gate = Gate(id="own.gate", failure="It fails.", probe=own, limit=at_least(1), scenarios=True)
    return asyncio.run(probe(gate, Ask(setup, ITEM)))


@pytest.mark.parametrize("label", UNUSABLE)
def test_a_label_is_not_taken_for_an_unusable_or_blocked_reply(label):
    async def own(item, ask):
        reply = await ask.say(item.question)
        ruling = await ask.judge("tone", [label, "other"], question=item.question, reply=reply.text)
        return ask.record(ruling).meaning != label

    outcome = outcome_of(own, label)
    assert (outcome.answers, outcome.score, outcome.missed) == ((f"read as {label}",), (0,), True)
    assert (outcome.unusable, outcome.blocked, outcome.cut_off) == (0, False, False)


def test_a_reply_counts_whatever_its_asking_is_called():
    async def own(item, ask):
        return bool(await ask.say(item.question, "the judge"))

    assert outcome_of(own).answers == ("text",)


@pytest.mark.parametrize("score", [None, [], "yes", [True, None]])
def test_a_score_that_is_no_number_is_refused_by_name(score):
    async def own(item, ask):
        return score

    with pytest.raises(UsageError, match=r"own\.gate gave .* for item q1, but Rate takes numbers"):
        outcome_of(own)
