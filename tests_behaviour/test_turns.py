"""A case should have the same answer, however it is told."""

import pytest

from medrel_checks.checks import turns


@pytest.mark.gate(turns.drop)
def test_a_case_told_in_turns_costs_no_accuracy(model, gate):
    """Three to five parts, each answered, and then the question."""
    gate.require(model)
