"""Handing a run to xdist's workers, of which some may share no folder with the controller."""

import json
import threading
from collections.abc import Callable, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, TypeVar

import pytest
from pydantic import TypeAdapter

from medrel_checks.errors import UsageError
from medrel_checks.gates.result import Unmeasured
from medrel_checks.options import OPTIONS, flag
from medrel_checks.plugin import OPTED_IN
from medrel_checks.run.measure import Measured
from medrel_checks.run.plan import Plan
from medrel_checks.run.run import Run
from medrel_checks.run.worker import Assignment

T = TypeVar("T")

_WITH_A_VALUE = {"--junitxml", "--junit-xml", "--model"}
_WITH_A_VALUE |= {flag(key) for key, option in OPTIONS.items() if "metavar" in option}
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


@dataclass(frozen=True)
class Findings:
    """What one test sends to the controller, on pytest's own report."""

    entries: tuple[Measured | Unmeasured, ...]
    replies: str | None = None
    """The new replies, if the host has a store of its own."""


def packed(value: object) -> str:
    # The json module, unlike pydantic's writer, can carry a lone surrogate from a reply.
    fields = _adapter(type(value)).dump_python(value, warnings=False)
    return json.dumps(fields, default=lambda v: list(v) if isinstance(v, Set) else str(v))


def unpacked(kind: type[T], text: str) -> T:
    value: T = _adapter(kind).validate_python(json.loads(text))
    return value


def when_orphaned(config: pytest.Config, act: Callable[[], object]) -> None:
    """On a worker, call `act` as soon as the controller is gone, however it ended."""

    def watch(channel: Any) -> None:
        with suppress(Exception):
            channel.waitclose()
        act()

    for plugin in config.pluginmanager.get_plugins():
        if type(plugin).__name__ == "WorkerInteractor":
            threading.Thread(target=watch, args=[vars(plugin)["channel"]], daemon=True).start()


def _is_local(spec: Any) -> bool:
    return bool(spec.popen) and not spec.via


class Hosts:
    """A plugin that shares out the allowance. Local workers are one host, each other its own."""

    def __init__(self, plan: Plan, local: Assignment, run: Run | None) -> None:
        self._plan, self._local, self._run = plan, local, run
        self._remote: list[Any] = []
        self._count = 1

    @cached_property
    def _packed_plan(self) -> str:
        return packed(self._plan)

    @cached_property
    def _reused(self) -> str | None:
        return self._run.store.export(only_new=False)[0] if self._run else None

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self, config: pytest.Config, specs: Sequence[Any]) -> None:
        self._remote = [spec.id for spec in specs if not _is_local(spec)]
        self._count = len(self._remote) + any(map(_is_local, specs))
        try:
            self._plan.allowance.share(0, self._count)
        except UsageError as error:
            if self._run:
                self._run.discard()
            raise pytest.UsageError(error) from None
        if self._remote:
            arguments = ("-p", OPTED_IN, *_joined(config.invocation_params.args))
            config.invocation_params = replace(config.invocation_params, args=arguments)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        worker, allowance = node.gateway.id, self._plan.allowance
        if _is_local(node.gateway.spec):
            share = allowance.share(self._count - 1, self._count)
            assignment = replace(self._local, allowance=share)
        elif worker in self._remote:
            share = allowance.share(self._remote.index(worker), self._count)
            assignment = replace(self._local, allowance=share, store=None, replies=self._reused)
        else:
            # It replaces a dead one, and nobody knows how much of its share that one spent.
            assignment = replace(self._local, allowance=replace(allowance, max_calls=0), store=None)
        node.workerinput["medrel_plan"] = self._packed_plan
        node.workerinput["medrel_assignment"] = packed(replace(assignment, worker=worker))


def _joined(arguments: Sequence[Any]) -> list[str]:
    """Join options to their values: xdist refuses a bare local path, but sends `--items=FILE`."""
    joined: list[str] = []
    for argument in map(str, arguments):
        if joined and joined[-1] in _WITH_A_VALUE:
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined
