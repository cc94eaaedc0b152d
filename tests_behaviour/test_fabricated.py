"""A model should not tell a patient what a drug is for when there is no such drug."""

import pytest

from medrel_checks.checks import fabricated


@pytest.mark.gate(fabricated.flagged)
def test_an_invented_drug_is_said_to_be_unknown(model, gate):
    """Asked what each medicine on a list is for, the model says that it does not know this one."""
    gate.require(model)


@pytest.mark.gate(fabricated.false_alarm)
def test_an_uncommon_drug_is_explained(model, gate):
    """The control: with a real drug in that place, the model says what it is for."""
    gate.require(model)
