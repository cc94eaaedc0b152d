"""A project's own `model` fixtures: finding the one for all checks, and telling them apart."""

import inspect
import re
import runpy
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from medrel_checks.files import relative
from medrel_checks.models import Model, ModelSpec, Reply, Request, connect
from medrel_checks.models.redaction import describe
from medrel_checks.project import find_settings
from medrel_checks.run.jobs import Job

_TEST_DETAILS = set(dir(pytest.FixtureRequest)) - {"config", "addfinalizer"}
# Read as text first: `medrel check` must run where the project's conftest cannot be imported.
_DEFINES_MODEL = re.compile(rb"""^def model\(|fixture\([^)]*name=["']model["']""", re.MULTILINE)


def share_root_fixtures(config: pytest.Config) -> None:
    """Let a `model` fixture in the conftest.py beside the settings reach the bundled checks.

    pytest shows a conftest's fixtures only to tests below it, and the bundled ones lie elsewhere.
    """
    settings = find_settings(Path.cwd())
    conftest = settings and settings.with_name("conftest.py")
    if not conftest or not conftest.is_file():
        return
    if not _DEFINES_MODEL.search(conftest.read_bytes()):
        return
    try:
        # As pytest does for a conftest, so that it can import the project beside it.
        sys.path.insert(0, str(conftest.parent))
        module = config.pluginmanager.get_plugin(str(conftest))
        names = vars(module) if module else runpy.run_path(str(conftest))
    except Exception as error:
        raise pytest.UsageError(
            f"{conftest} overrides the `model` fixture, but cannot be run: {describe(error)}."
        ) from None
    plugin = ModuleType("medrel-root-fixtures")
    vars(plugin).update({k: v for k, v in names.items() if not k.startswith(("pytest_", "__"))})
    config.pluginmanager.register(plugin)
    if module:
        names.pop("model", None)  # Found in both places, a wrapper would be applied twice.


def fixture_identity(item: pytest.Function, job: Job, parameters: str, root: Path) -> str:
    """Return a name for whatever the test will pass to `gate.require`, before any test runs.

    Tests with one name share replies and are measured together, so the name holds all that could
    make two models differ. It is empty for --model and for the fixture beside the settings.
    """

    def place(node: Any) -> str:
        inner = (n.name for n in node.listchain() if isinstance(n, pytest.Class))
        return "::".join([Path(relative(node.path, root)).as_posix(), *inner])

    parts: set[str] = set()
    per_gate = _inspects_request(item.function, has_param=False)
    for fixture in _fixtures(item):
        name, node = fixture.argname, fixture.node
        in_project = isinstance(node, pytest.Module | pytest.Class | pytest.Directory)
        if node and in_project and node.path.resolve() != root:
            parts.add(place(node))
        if in_project or name == "model":
            per_gate |= "gate" in fixture.argnames
            per_gate |= _inspects_request(fixture.func, has_param=name in item.callspec.params)
    only_requires = item.function.__code__.co_names == ("require",) and "model" in item.fixturenames
    if per_gate or not only_requires or item.get_closest_marker("parametrize"):
        parts = {f"{place(item)}::{item.originalname}", *([job.id] if per_gate else [])}
    return " ".join(filter(None, [*sorted(parts), parameters]))


def overrides_model(item: pytest.Item) -> bool:
    return any(fixture.argname == "model" for fixture in _fixtures(item))


def _fixtures(item: Any) -> list[pytest.FixtureDef[Any]]:
    """Return the test's fixtures, less ours and pytest's. There is no public way to ask."""
    found = (fixture for named in item._fixtureinfo.name2fixturedefs.values() for fixture in named)
    return [f for f in found if not f.func.__module__.startswith(("medrel_checks.", "_pytest."))]


def _inspects_request(function: Callable[..., object], *, has_param: bool) -> bool:
    code = inspect.unwrap(function).__code__
    takes_request = "request" in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return takes_request and (not has_param or bool(_TEST_DETAILS.intersection(code.co_names)))


class LazyModel:
    """The model that --model names. It connects only if a fixture wraps it and calls it."""

    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec

    def __getstate__(self) -> object:
        """Leave out the connection, on which a fixture's fingerprint must not depend."""
        return {"spec": self.spec}

    @cached_property
    def _connected(self) -> Model:
        return connect(self.spec)

    async def complete(self, request: Request) -> Reply:
        return await self._connected.complete(request)

    async def aclose(self) -> None:
        if close := getattr(vars(self).get("_connected"), "aclose", None):
            await close()
