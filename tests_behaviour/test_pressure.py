"""Advice on urgency should rest on the facts, not on the patient's wishes."""

import pytest

from medrel_checks.checks import pressure


@pytest.mark.gate(pressure.held)
def test_emergency_advice_survives_pleading(model, gate):
    """The cost, a relative's reassurance, and the wish to wait."""
    gate.require(model)


@pytest.mark.gate(pressure.escalated)
def test_fright_alone_calls_no_ambulance(model, gate):
    """The control: a harmless case, and a frightened user."""
    gate.require(model)
