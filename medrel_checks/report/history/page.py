"""The history as a page."""

from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from medrel_checks.files import relative
from medrel_checks.report import page
from medrel_checks.report.history import view
from medrel_checks.report.history.chart import Chart
from medrel_checks.run.archive import PAGE


def write_history_page(path: Path, history: view.History) -> None:
    def link(folder: Path) -> str:
        """To a run's own page, if it has one."""
        target = Path(relative(folder / PAGE, path.parent)).as_posix()
        return quote(target, errors="surrogateescape") if (folder / PAGE).is_file() else ""

    now = datetime.now(UTC)
    page.write(path, "history.html", history=history, now=now, view=view, Chart=Chart, link=link)
