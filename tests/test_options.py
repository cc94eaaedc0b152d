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


@pytest.mark.e2e
def test_what_a_red_run_imports_late_is_not_rewritten_by_pytest(project):
    project.write("medrel.toml", "")
    project.write("first.py", "def answer(prompt):\n    return 'A'\n")
    project.write(
        "conftest.py",
        "import sys\n"
        "def pytest_unconfigure():\n"
        "    for name in ('hypothesis.core', 'medrel_checks.report.terminal'):\n"
        "        print('loaded by', type(sys.modules[name].__loader__).__name__)\n",
    )
    options = ["--model", "py:first:answer", "-m", "reorder", "--max-items", "30"]
    run = project.run(sys.executable, "-m", "pytest", *options)
    assert (run.code, run.output.count("loaded by SourceFileLoader")) == (1, 2), run.output
