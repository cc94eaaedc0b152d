"""`medrel compare RUN...`."""

import json
from argparse import Namespace
from pathlib import Path

from medrel_checks.analysis import compare
from medrel_checks.report.compare_page import write_compare_page
from medrel_checks.report.compare_text import comparison_text
from medrel_checks.report.terminal import show
from medrel_checks.run.archive import page_in
from medrel_checks.run.settings import load_settings


def run(options: Namespace) -> int:
    report_dir = load_settings({"report_dir": options.report_dir}).report_dir
    found = compare(*options.runs, humans=options.humans or (), report_dir=report_dir)
    page = Path(options.html or page_in(report_dir, "compare.html"))
    write_compare_page(page, found)
    if options.json:
        print(json.dumps(found.as_json(), indent=1, allow_nan=False))
    else:
        show(comparison_text(found, page))
    return 0
