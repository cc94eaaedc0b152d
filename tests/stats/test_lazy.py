import subprocess
import sys

import pytest


@pytest.mark.e2e
def test_numpy_and_scipy_are_imported_only_once_a_number_is_needed():
    program = """
import sys
import medrel_checks.engine.spending
from medrel_checks.stats import Rate, looks
looks(100)
assert not {"numpy", "scipy"} & sys.modules.keys()
assert Rate().interval([0, 1], 0.025).estimate == 0.5
assert "scipy.stats" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
