"""From `gate` markers to pytest items: one for each gate, model, question set and prompt."""

import re
from collections import Counter
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path

import pytest

from medrel_checks import bundled
from medrel_checks.errors import UsageError
from medrel_checks.gates import Gate
from medrel_checks.gates.ids import JobId
from medrel_checks.markers import MARKERS
from medrel_checks.plugin.overrides import fixture_identity
from medrel_checks.plugin.xdist import packed
from medrel_checks.registry import check_paths, known_gates, no_check_error, project_gates
from medrel_checks.run.jobs import Job, jobs_of, rank
from medrel_checks.run.owed import Owed, find_owed
from medrel_checks.run.plan import Plan
from medrel_checks.run.scope import select_jobs
from medrel_checks.run.selection import Narrowing, for_recording
from medrel_checks.run.verify import check_markers, verify
from medrel_checks.text import inert

JOB = pytest.StashKey[Job]()
OWED = pytest.StashKey[Owed]()
NOT_IMPORTED = "cannot be imported, so it was not searched for checks"

_NARROWING = {"keyword": "-k", "deselect": "--deselect", "lf": "--lf", "stepwise": "--sw"}
_MAY_DEFINE_A_CHECK = re.compile(rb"\bgate\b|medrel|import\s+\*|import\b.*\b[tT]est_?\w")


class Collection:
    def __init__(self, config: pytest.Config, plan: Plan, *, by_command: bool) -> None:
        """Point pytest at the bundled checks and the project's, unless the user named paths."""
        self._plan, self._root = plan, plan.settings.root.resolve()
        self._gates = list(known_gates().values())
        self._markers = set(MARKERS)
        # A clone's own suite serves, though an installed copy of the package may have another.
        in_checkout = (self._root / "medrel_checks" / "bundled.py").is_file()
        self._suite = self._root / bundled.SUITE.name if in_checkout else bundled.SUITE
        if not in_checkout:  # Under an editable install, the clone's fixture is not this project's.
            config.pluginmanager.set_blocked(str(bundled.ROOT / "conftest.py"))
        self._paths_named = config.args_source == pytest.Config.ArgsSource.ARGS
        self._listed = [] if self._paths_named else check_paths(plan.settings.checks)
        if not self._paths_named:
            project_args = [] if by_command or in_checkout else config.args
            config.args = [*project_args, *map(str, [*self._listed, self._suite])]

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        """Skip a test file that fails to import if it shows no sign of a check: only checks run."""
        report = yield
        if report.failed and isinstance(collector, pytest.Module):
            path = collector.path
            wanted = collector.session.isinitpath(path) or self._is_listed(path)
            if not wanted and not _MAY_DEFINE_A_CHECK.search(path.read_bytes()):
                report.outcome, report.longrepr = "skipped", (str(path), 0, NOT_IMPORTED)
        return report

    def _is_listed(self, path: Path) -> bool:
        return any(path.resolve().is_relative_to(listed) for listed in self._listed)

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        gates = [gate for mark in metafunc.definition.iter_markers("gate") for gate in mark.args]
        if not gates:
            return
        if "gate" not in metafunc.fixturenames or not all(isinstance(g, Gate) for g in gates):
            pytest.fail(
                f"{metafunc.definition.name}: the `gate` marker takes Gate objects, "
                "and the test must take the `gate` fixture.",
                pytrace=False,
            )
        self._gates += gates
        jobs = [job for gate in gates for job in jobs_of(gate, self._plan)]
        for marker in {name for job in jobs for name in job.markers} - self._markers:
            metafunc.config.addinivalue_line("markers", f"{marker}: a medrel check")
            self._markers.add(marker)
        cases = [
            pytest.param(
                replace(job, own_snapshot="snapshot" in metafunc.fixturenames and not job.drift),
                id=_test_id(job),
                marks=[getattr(pytest.mark, name) for name in job.markers],
            )
            for job in jobs
        ]
        metafunc.parametrize("gate", cases, indirect=True)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None]:
        checks = self._checks(items)
        if others := [item for item in items if JOB not in item.stash]:
            config.hook.pytest_deselected(items=others)
        items[:] = checks
        if self._plan.recording:
            config.option.markexpr = for_recording(config.option.markexpr)
        yield  # pytest applies -m and -k here.
        try:
            expression = config.option.markexpr
            chosen = set(select_jobs([item.stash[JOB] for item in items], expression, self._plan))
            if dropped := [item for item in items if item.stash[JOB] not in chosen]:
                config.hook.pytest_deselected(items=dropped)
            items[:] = [item for item in items if item.stash[JOB] in chosen]
            if not session.testsfailed:  # Else a file that did not import is the real cause.
                self._verify(config, checks, items)
                offered, selected = ([i.stash[JOB] for i in group] for group in (checks, items))
                owed = find_owed(self._plan, offered, selected, self._narrowing(config))
                config.stash[OWED] = owed
                if hasattr(config, "workeroutput"):
                    config.workeroutput["medrel_owed"] = packed(owed)
        except UsageError as error:
            if not hasattr(config, "workeroutput"):
                raise pytest.UsageError(inert(str(error))) from None
            # Raised in a worker, it would be shown as a crash.
            config.workeroutput["medrel_usage_error"] = str(error)
            items.clear()

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Unregister syrupy, whose summary would only warn that its clean-up is off."""
        if session.config.pluginmanager.has_plugin("syrupy"):
            session.config.pluginmanager.unregister(name="syrupy")

    def _checks(self, items: list[pytest.Item]) -> list[pytest.Item]:
        """Return the tests that are checks. A project's test of a gate replaces the bundled one."""
        jobs: dict[pytest.Item, Job] = {}
        for item in items:
            job = item.callspec.params.get("gate") if hasattr(item, "callspec") else None
            if isinstance(job, Job) and isinstance(item, pytest.Function):
                others = item.callspec.id.replace(_test_id(job), "").strip("-")
                jobs[item] = replace(job, fixture=fixture_identity(item, job, others, self._root))
        own = {job.job_id for item, job in jobs.items() if not self._is_bundled(item)}
        kept = {
            i: job for i, job in jobs.items() if job.job_id not in own or not self._is_bundled(i)
        }
        fixtures = Counter(job_id for job_id, _ in {(j.job_id, j.fixture) for j in kept.values()})
        for item, job in kept.items():
            several = job.fixture and fixtures[job.job_id] > 1
            item.stash[JOB] = replace(job, model=f"{job.model}[{job.fixture}]") if several else job
        return sorted(kept, key=lambda item: rank(kept[item]))

    def _narrowing(self, config: pytest.Config) -> Narrowing:
        others = list(config.args) if self._paths_named else []
        for name, flag in _NARROWING.items():
            if value := config.getoption(name, None):
                others.append(f"{flag} {value!r}" if isinstance(value, str) else flag)
        return Narrowing(config.option.markexpr, tuple(others))

    def _is_bundled(self, item: pytest.Item) -> bool:
        return item.path.parent in (self._suite, bundled.SUITE)

    def _verify(
        self, config: pytest.Config, checks: list[pytest.Item], selected: list[pytest.Item]
    ) -> None:
        for listed in self._listed:
            if not any(item.path.resolve().is_relative_to(listed) for item in checks):
                raise no_check_error(listed)
        if self._paths_named:  # The settings may hold limits for the checks that are left out.
            self._gates += project_gates(self._plan.settings.checks).values()
        markers = (re.split("[:(]", line)[0].strip() for line in config.getini("markers"))
        check_markers(config.option.markexpr, markers)
        jobs = [item.stash[JOB] for item in selected]
        verify(self._plan, jobs, self._gates)
        # Whether tests of several files have several models shows only once they run.
        functions = (item.nodeid.partition("[")[0] for item in selected)
        tests = {(f, j.id, j.items, j.prompt) for f, j in zip(functions, jobs, strict=True)}
        if self._plan.recording and len(tests) < len(selected):
            raise UsageError("A baseline records one model: choose one of the `params` with -k.")


def _test_id(job: JobId) -> str:
    """Return a job's test id, in ASCII as pytest would make it."""
    return "-".join(job.names.values()).encode("ascii", "backslashreplace").decode()
