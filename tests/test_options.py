"""The options, which every pytest run of a project declares."""

import sys

import pytest

from medrel_checks.options import OPTIONS
from medrel_checks.run.settings import Settings


def test_each_option_has_a_setting_of_its_kind():
    for key, details in OPTIONS.items():
        is_flag = details.get("action") == "store_true"
        assert is_flag == (Settings.model_fields[key].annotation is bool), key


@pytest.mark.e2e
def test_declaring_them_imports_nothing_heavy(project):
    project.write("medrel.toml", "")
    project.write(
        "test_light.py",
        "import sys\n"
        "def test_it(pytestconfig):\n"
        "    assert pytestconfig.getoption('--items') is None\n"
        "    assert not {'numpy', 'pydantic', 'medrel_checks.gates'} & set(sys.modules)\n",
    )
    run = project.run(sys.executable, "-m", "pytest")
    assert run.code == 0, run.output
