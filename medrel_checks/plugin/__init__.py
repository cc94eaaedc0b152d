"""The `pytest11` entry point. It does nothing, and imports next to nothing, unless asked to."""

from collections.abc import Generator
from pathlib import Path

import pytest

from medrel_checks.project import find_settings

OPTED_IN = "medrel_checks.plugin.options"
COLLECT_AT_START, COLLECT_EVERY = 1_000_000, 20_000
"""New objects. A run keeps much and makes few cycles, so frequent searches for them are wasted."""


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    # Options as short as --model would break a suite that defines them itself.
    if find_settings(Path.cwd()):
        pluginmanager.import_plugin(OPTED_IN)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_assertrepr_compare(left: object) -> Generator[None, list[list[str]], list[list[str]]]:
    """Explain a failed `result == snapshot`, which syrupy would diff with its default extension."""
    others = yield
    if type(left).__module__.startswith("medrel_checks.") and getattr(left, "snapshot_diff", None):
        return [["The result does not match its snapshot.", *vars(left)["snapshot_diff"]]]
    return others
