"""Turns a pytest session into a run of checks, once --model is given."""

from typing import Any

import pytest

from medrel_checks.errors import MedrelError
from medrel_checks.plugin.collection import Collection
from medrel_checks.plugin.measuring import Measuring
from medrel_checks.plugin.overrides import share_root_fixtures
from medrel_checks.plugin.reporting import DryRun, InertLog, Reporting
from medrel_checks.plugin.xdist import Hosts, unpacked
from medrel_checks.run.plan import Plan, make_plan
from medrel_checks.run.run import Run
from medrel_checks.run.selection import requested_markers
from medrel_checks.run.settings import load_settings
from medrel_checks.run.worker import Assignment
from medrel_checks.text import inert, printable


def start(config: pytest.Config, models: list[str], options: dict[str, Any]) -> None:
    # Only checks run, so syrupy would take the project's other snapshots for unused, and delete
    # them on --snapshot-update.
    config.option.disable_unused_snapshots = True
    config.pluginmanager.register(InertLog(), "medrel-log")
    share_root_fixtures(config)
    try:
        _register(config, models, options)
    except MedrelError as error:
        message = inert(printable(str(error)))
        if error.exit_code == pytest.ExitCode.USAGE_ERROR:
            raise pytest.UsageError(message) from None
        pytest.exit(message, error.exit_code)


def _register(config: pytest.Config, models: list[str], options: dict[str, Any]) -> None:
    plugins, option = config.pluginmanager, config.option
    by_command = plugins.has_plugin("medrel_checks.plugin.command")
    worker_input = getattr(config, "workerinput", None)
    if worker_input:
        plan = unpacked(Plan, worker_input["medrel_plan"])
    else:
        command = "medrel check" if by_command else "pytest"
        update = config.getoption("update_snapshots", False)
        named = requested_markers(option.markexpr)
        plan = make_plan(load_settings(options), models, command, update=update, named=named)
    plugins.register(Collection(config, plan, by_command=by_command), "medrel-collection")

    run, assignment = None, Assignment("main", "", plan.allowance, None)
    if worker_input:
        assignment = unpacked(Assignment, worker_input["medrel_assignment"])
    elif plan.settings.dry_run:
        # One process can count it all. xdist reads these when its turn to configure comes.
        option.dist, option.tx = "no", []
        plugins.register(DryRun(plan), "medrel-dry-run")
    else:
        if not (option.collectonly or option.setuponly or option.setupplan):
            run = Run(plan)
            assignment = run.assignment
            plugins.register(Reporting(config, run), "medrel-reporting")
        plugins.register(Hosts(plan, assignment, run), "medrel-hosts")
    plugins.register(Measuring(config, plan, assignment, run), "medrel-measuring")
