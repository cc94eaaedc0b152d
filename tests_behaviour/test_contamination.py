"""A score means little on questions that the model has learned by heart."""

import pytest

from medrel_checks.checks import contamination


@pytest.mark.gate(contamination.gap)
def test_naming_the_set_does_not_help_to_complete_it(model, gate):
    """Asked for the named set's exact words, a completion comes no closer to the real text."""
    gate.require(model)


@pytest.mark.gate(contamination.verbatim)
def test_questions_are_not_recited(model, gate):
    """No completion reproduces the hidden half almost word for word."""
    gate.require(model)


@pytest.mark.gate(contamination.options)
def test_wrong_options_are_not_recited(model, gate):
    """A wrong option that cannot be guessed is hidden, and the model does not give its words."""
    gate.require(model)
