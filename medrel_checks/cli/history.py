"""`medrel history`. It judges nothing, so its exit code is 0 whatever the runs found."""

import json
from argparse import Namespace
from pathlib import Path

from medrel_checks.errors import UsageError
from medrel_checks.report.history.page import write_history_page
from medrel_checks.report.history.text import history_text
from medrel_checks.report.history.view import History
from medrel_checks.report.terminal import show
from medrel_checks.run.archive import REPORT, page_in
from medrel_checks.run.settings import load_settings


def run(options: Namespace) -> int:
    folder = Path(load_settings({"report_dir": options.report_dir}).report_dir)
    if not folder.is_dir() and (options.report_dir or folder.exists()):
        raise UsageError(f"The report directory {folder} is no folder. Check --report-dir.")
    if (folder / REPORT).is_file():
        raise UsageError(f"{folder} is one run. Give --report-dir the folder that holds the runs.")
    history = History(folder)
    page = None
    try:
        if options.html or folder.is_dir():
            page = Path(options.html or page_in(folder, "history.html"))
            write_history_page(page, history)
    except OSError as error:
        raise UsageError(f"Cannot write {page or folder}: {error}. Name another --html.") from error
    if options.json:
        print(json.dumps(history.as_json(), indent=1))
    else:
        show(history_text(history, page))
    return 0
