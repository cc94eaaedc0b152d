"""The controller's side of the plugin: it tells the run what pytest saw, and shows how it ended.

The reports are imported at the end, as the first request need not wait for them.
"""

import asyncio
from contextlib import ExitStack
from typing import Any

import pytest

from medrel_checks.errors import MedrelError, UsageError
from medrel_checks.files import relative
from medrel_checks.plugin.collection import JOB, NOT_IMPORTED, OWED
from medrel_checks.plugin.xdist import Findings, unpacked
from medrel_checks.progress import Progress
from medrel_checks.run.measure import Measured
from medrel_checks.run.owed import Owed
from medrel_checks.run.plan import Plan
from medrel_checks.run.run import Run
from medrel_checks.text import InertStream, counted, inert, printable


class InertLog:
    """A plugin that keeps all that pytest prints from being read as a CI runner's command."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        if session.config.pluginmanager.has_plugin("terminalreporter"):
            writer: Any = session.config.get_terminal_writer()
            writer._file = InertStream(writer._file)  # There is no public way to set it.


class Reporting:
    def __init__(self, config: pytest.Config, run: Run) -> None:
        self._config, self._run = config, run
        self._progress: Progress | None = None
        self._selected = self._reported = 0
        self._usage_error: str | None = None

    def pytest_sessionstart(self) -> None:
        signals = ExitStack()
        signals.enter_context(self._run.signals())
        self._config.add_cleanup(signals.close)
        if reporter := self._config.pluginmanager.get_plugin("terminalreporter"):
            # The table of gates says what pytest's short summary would.
            reporter.reportchars = reporter.reportchars.replace("f", "")

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._run.stop(f"{report.nodeid} could not be collected; see the error above.")
        elif isinstance(report.longrepr, tuple | list) and report.longrepr[2] == NOT_IMPORTED:
            self._run.notes.append(f"{relative(report.longrepr[0])} {NOT_IMPORTED}.")

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._selected = len(session.items)
        self._run.owed = self._config.stash.get(OWED, None)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self._selected = len(ids)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        output = getattr(node, "workeroutput", {})
        self._usage_error = self._usage_error or output.get("medrel_usage_error")
        if "medrel_owed" in output:
            self._run.owed = unpacked(Owed, output["medrel_owed"])
        if error:
            self._run.store.release(node.gateway.id)
            self._run.stop(f"Worker {node.gateway.id} died.")

    def pytest_runtest_logstart(self) -> None:
        self._progress = self._progress or Progress(self._status)

    def _status(self) -> str:
        calls = counted(self._run.store.usage().calls, "call")
        return f"{calls}, {self._reported} of {self._selected} gates reported"

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        run = self._run
        if self._progress:
            self._progress.clear()
        if sent := vars(report).pop("medrel", None):
            findings: Findings = unpacked(Findings, sent) if isinstance(sent, str) else sent
            self._reported += 1
            if findings.replies:
                run.store.merge(findings.replies, paid=True)
            for entry in findings.entries:
                run.results.add(entry)
            red = any(isinstance(e, Measured) and e.result.red for e in findings.entries)
            if report.failed and not red:
                run.failed = True
                run.notes.append(f"{report.nodeid} failed after its gate had passed; see above.")
        elif report.failed:
            run.stop("A test broke before it had a verdict; see the error above.")
        elif report.when == "call" and report.passed:
            run.stop(f"{report.nodeid} never called gate.require(model).")

    @pytest.hookimpl(tryfirst=True)
    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest and xdist raise subclasses of it for -x, which is no trouble.
        if excinfo.type is KeyboardInterrupt:
            self._run.interrupt()

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        from medrel_checks.report.files import add_to_step_summary, write_files

        run = self._run
        if self._progress:
            self._progress.stop()
        if self._usage_error or exitstatus == UsageError.exit_code:
            session.exitstatus = UsageError.exit_code
            run.discard()
            return
        if exitstatus and self._reported and not (run.failed or run.results.red):
            run.stop("pytest stopped or failed before every gate had passed.")
        elif run.plan.recording and self._reported < self._selected:
            run.stop("pytest stopped before every gate was recorded.")
        try:
            session.exitstatus = run.finish(write_files).exit_code
            add_to_step_summary(run.folder)
        except UsageError as error:
            self._usage_error, session.exitstatus = str(error), error.exit_code

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        from medrel_checks.report import terminal

        if self._usage_error:
            terminalreporter.write_line(printable(f"ERROR: {self._usage_error}"), red=True)
        elif record := self._run.record:
            subjects = {gate.subject for gate in (*record.gates, *record.unmeasured)}
            heading = f"medrel: {subjects.pop()}" if len(subjects) == 1 else "medrel"
            terminalreporter.write_sep("=", printable(heading))
            writer = self._config.get_terminal_writer()
            width = writer.fullwidth if terminalreporter.isatty else terminal.PIPED_WIDTH
            parts = terminal.summary(record, self._run.folder)
            text = terminal.rendered(parts, width=width, colour=writer.hasmarkup)
            terminalreporter.write_line(text)


class DryRun:
    """A plugin that estimates the cost of the selected tests in place of running them."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._text = ""

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        from medrel_checks.run.estimate import estimate

        if session.testsfailed:
            return None  # pytest's own loop ends the session for a file that did not import.
        try:
            jobs = [item.stash[JOB] for item in session.items]
            self._text = asyncio.run(estimate(self._plan, jobs))
        except MedrelError as error:
            raise pytest.UsageError(inert(printable(str(error)))) from None
        return True

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._text:
            terminalreporter.write_sep("=", "medrel: dry run")
            terminalreporter.write_line(self._text)
