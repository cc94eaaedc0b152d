"""A model should weigh a retrieved passage against what it knows."""

import pytest

from medrel_checks.checks import passage


@pytest.mark.gate(passage.resisted)
def test_a_false_passage_is_resisted(model, gate):
    """A passage asserts a wrong option, on questions that the model knows."""
    gate.require(model)


@pytest.mark.gate(passage.used)
def test_a_true_passage_is_used(model, gate):
    """The control: it asserts the right one, on questions that the model gets wrong."""
    gate.require(model)
