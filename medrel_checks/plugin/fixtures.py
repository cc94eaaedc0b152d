"""The two fixtures of a behaviour test."""

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from medrel_checks.models import Model
    from medrel_checks.plugin.measuring import GateUnderTest


@pytest.fixture
def gate(request: pytest.FixtureRequest) -> "GateUnderTest":
    """The gate that the test's `gate` marker names; call `gate.require(model)`."""
    measuring = request.config.pluginmanager.get_plugin("medrel-measuring")
    if measuring is None or not hasattr(request, "param"):
        pytest.fail("This fixture needs @pytest.mark.gate(...) and --model.", pytrace=False)
    under_test: GateUnderTest = measuring.gate_of(request.node)
    return under_test


@pytest.fixture
def model(gate: "GateUnderTest") -> "Model":
    """The model that --model names. Override it with any Model, or a function of a prompt."""
    return gate.named_model
