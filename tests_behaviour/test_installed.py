"""The gates that other packages add, through the entry-point group `medrel.checks`."""

import pytest

from medrel_checks.registry import installed_gates


@pytest.mark.gate(*installed_gates().values())
def test_installed_gate(model, gate):
    gate.require(model)
