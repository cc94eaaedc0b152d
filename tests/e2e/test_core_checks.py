"""What a failing core gate prints, and the command that reruns it."""

from tests import standins
from tests.server import serve


def test_a_failure_reads_plainly_and_its_rerun_asks_nothing(project, starter):
    with serve(standins.FavoursFirstSlot(starter, noise=0)) as server:
        run = project.check(server, "-m", "position")
        asked = len(server.requests)
        command = run.output.partition("Rerun without new calls: medrel ")[2].splitlines()[0]
        again = project.medrel(*command.split(), env={"OPENAI_BASE_URL": server.url})
    assert (run.code, run.red) == (1, {"position.delta"})
    assert "FAILED position.delta [m, starter, direct]" in run.output
    assert "Accuracy depends on where the right option stands." in run.output
    assert "Traceback" not in run.output
    example = run.gates["position.delta"]["example"]
    assert example["change"].startswith("swapping A and ")
    assert example["confirmed"] is True
    assert len(server.requests) == asked
    assert again.gates == run.gates
