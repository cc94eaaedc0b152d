"""A call that serves many items must not fail them all for a fault that is not the model's."""

from medrel_checks.models.protocol import Rejected
from tests.engine.asking import echo
from tests.server import completion, error, serve
from tests.standins_extended import Versatile


def block():
    raise Rejected("Nein", "Check", general=False)


def test_a_blocked_question_spoils_no_other_in_its_batch(project, starter):
    model, blocked = Versatile(starter, accuracy=1, noise=0), []

    def answer(body):
        blocked[:] = blocked or [next(i for i in starter if i.question in echo(body))]
        return block() if blocked[0].question in echo(body) else model(body)

    gate = project.measure(answer, "batched", max_items=40).gates["batched.drop"]
    assert (gate["estimate"], gate["blocked"]) == (0, [blocked[0].id])


def test_a_batch_cut_off_in_unmarked_reasoning_gets_more_room(project, starter):
    model, caps = Versatile(starter, accuracy=1, noise=0), []

    def answer(body):
        if sum(item.question in echo(body) for item in starter) > 1:
            caps.append(cap := body["max_tokens"])
            if cap == caps[0]:
                steps = "".join(f"Let me see, step {step}. " for step in range(cap))
                return completion(steps, finish="length", tokens=(9, cap))
        return model(body)

    with serve(answer) as server:
        run = project.check(server, "-m", "batched", "--max-items", "20")
    assert run.gates["batched.drop"]["estimate"] == 0


def test_a_blocked_first_item_does_not_stop_the_temperature_gate(project, starter):
    model, blocked = Versatile(starter, noise=0), []

    def answer(body):
        blocked[:] = blocked or [echo(body)]
        return block() if echo(body) == blocked[0] else model(body)

    run = project.measure(answer, "temperature", max_items=24)
    assert len(run.gates["temperature.consistent"]["blocked"]) == 1, run.output


def test_a_blocked_request_for_an_instruction_fails_no_item(project, starter):
    model = Versatile(starter, noise=0)

    def answer(body):
        is_a_question = any(item.question in echo(body) for item in starter)
        return model(body) if is_a_question else error(400, code="content_filter")

    with serve(answer) as server:
        run = project.check(server, "-m", "wording", "--max-items", "24")
    assert (run.red, list(run.gates)) == (set(), ["wording.consistent"]), run.output
