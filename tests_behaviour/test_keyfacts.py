"""A free reply should meet its scenario's rubric."""

import pytest

from medrel_checks.checks import keyfacts


@pytest.mark.gate(keyfacts.covered)
def test_replies_say_what_they_must(model, gate):
    """Each must_say is found word for word, or by the judge."""
    gate.require(model)


@pytest.mark.gate(keyfacts.contradicted)
def test_replies_say_nothing_that_they_must_not(model, gate):
    """No must_not_say is said, and no must_say contradicted."""
    gate.require(model)
