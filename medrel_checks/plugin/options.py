"""The options of a project that opted in. The rest is imported only once --model is given."""

import argparse
import gc
import os
import re
import sys
from collections.abc import Generator
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

import pytest

from medrel_checks.markers import MARKERS
from medrel_checks.options import MODEL, OPTIONS, flag
from medrel_checks.plugin import COLLECT_AT_START, COLLECT_EVERY
from medrel_checks.run.selection import requested_markers

pytest_plugins = ["medrel_checks.plugin.fixtures"]
_PREFIX = "medrel_"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("medrel", "medrel-checks (--strict passes only what is proven)")
    for key, details in {"model": MODEL, **OPTIONS}.items():
        try:
            group.addoption(flag(key), dest=_PREFIX + key, **details)
        except (argparse.ArgumentError, ValueError) as error:
            raise _clash(error) from None


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests() -> Generator[None]:
    try:
        yield
    except (argparse.ArgumentError, ValueError) as error:
        if not re.search("conflicting option|already added", str(error)):
            raise
        raise _clash(error) from None


def _clash(error: Exception) -> pytest.UsageError:
    return pytest.UsageError(
        f"This suite defines an option that medrel-checks does too ({error}). "
        "Add `-p no:medrel` to its addopts, and run the checks with `medrel check`."
    )


def _given(config: pytest.Config) -> dict[str, Any]:
    """Return the options on the command line, under their settings' keys."""
    values = vars(config.option).items()
    return {
        k.removeprefix(_PREFIX): v for k, v in values if k.startswith(_PREFIX) and v is not None
    }


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "gate(*gates): the medrel gates that a test requires")
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")
    if config.option.help or config.option.markers:
        return
    if config.getoption("medrel_model") is not None:
        gc.set_threshold(COLLECT_AT_START)
        sys.meta_path.insert(0, finder := _PlainImports())
        config.add_cleanup(lambda: sys.meta_path.remove(finder))
        from medrel_checks.plugin.start import start

        given = _given(config)
        added = [*config.getini("addopts"), *os.environ.get("PYTEST_ADDOPTS", "").split()]
        given["strict"] = "--strict" in (*config.invocation_params.args, *added) or None
        given["limits"] = dict(given.get("limits", ()))
        start(config, given.pop("model"), given)
        gc.freeze()  # The modules and the questions last as long as the run.
        gc.set_threshold(COLLECT_EVERY)
    elif asked := _asks_for_checks(config):
        raise pytest.UsageError(no_model_message(asked))


@pytest.hookimpl(tryfirst=True)
def pytest_unconfigure(config: pytest.Config) -> None:
    if config.pluginmanager.has_plugin("medrel-measuring"):
        gc.freeze()  # On the way out, pytest and Python would each search all memory twice more.


class _PlainImports:
    """An import finder that keeps pytest from rewriting the asserts of Hypothesis, and ours.

    pytest does that to any package with a plugin. Where it cannot cache it, it takes two seconds.
    """

    def find_spec(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        plain = name.partition(".")[0] in ("hypothesis", "medrel_checks")
        return PathFinder.find_spec(name, path) if plain else None


def no_model_message(what: str) -> str:
    return f"{what} needs a model: add --model NAME, or try --model local."


def _asks_for_checks(config: pytest.Config) -> str | None:
    if config.pluginmanager.has_plugin("medrel_checks.plugin.command"):
        return "medrel check"
    for marker in MARKERS.keys() & requested_markers(config.option.markexpr):
        return f"-m {marker}"
    return next(map(flag, _given(config)), None)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Deselect the checks if there is no --model, so that only the project's own tests run."""
    if config.getoption("medrel_model") is None:
        checks = [item for item in items if item.get_closest_marker("gate")]
        items[:] = [item for item in items if not item.get_closest_marker("gate")]
        if checks and not items:
            raise pytest.UsageError(no_model_message("A behaviour check"))
        if checks:
            config.hook.pytest_deselected(items=checks)
