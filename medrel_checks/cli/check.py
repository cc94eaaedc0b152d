"""`medrel check`: the bundled suite, from any folder."""

import argparse
import atexit
import gc
import os
import signal
import sys

import pytest

from medrel_checks.options import GROUPS, MODEL, STRICT, flag, option
from medrel_checks.plugin import COLLECT_AT_START

_PYTEST_HELP = "--pytest-help"
_OTHER_OPTIONS = {
    "what to ask": {
        "--model": MODEL,
        "-m": option(
            "CHECKS", 'core (default), extended, conversation, doses, notes, "nota or reorder"'
        ),
    },
    "how to judge": {"--strict": STRICT},
    "baselines": {"--snapshot-update": option(None, "record the baseline that --baseline names")},
}
_EPILOG = f"""\
examples:
  medrel check --model gpt-6.2-sol --items medqa --dry-run
  medrel check --model gpt-6.2-sol --baseline prod --snapshot-update
  medrel check --model gpt-6-luna --baseline prod

Any other argument goes to pytest as it is, such as -k, -x, -v, -n 4,
--junitxml FILE or a file of your own checks. {_PYTEST_HELP} lists pytest's
options, and --markers every name that -m takes.

medrel.toml can hold each option above but --model, -m and --snapshot-update.

exit codes: 0 green, 1 red, 2 could not measure, 4 wrong usage
"""


def run(arguments: list[str]) -> int:
    if {"-h", "--help"}.intersection(arguments):
        print(_help(), end="")
        return 0
    gc.set_threshold(COLLECT_AT_START)
    # Nothing is written into site-packages: not by this process, nor by xdist's workers.
    sys.dont_write_bytecode = True
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    # A late Ctrl-C, while Python shuts down, must not replace the exit code.
    atexit.register(signal.signal, signal.SIGINT, signal.SIG_IGN)
    isolated = [f"--config-file={os.devnull}", "--noconftest", "-p", "no:cacheprovider"]
    opt_in = ["-p", "medrel_checks.plugin.command"]
    brief = ["--assert=plain", "--no-header", "-q"]
    given = ["--help" if argument == _PYTEST_HELP else argument for argument in arguments]
    return int(pytest.main([*opt_in, *isolated, *brief, *given]))


def _help() -> str:
    """Return the help text. This parser only lays the options out; pytest does the parsing."""
    parser = argparse.ArgumentParser(
        usage="medrel check --model SPEC [options] [pytest's options]",
        description="Run the checks on a model, and write a report.",
        epilog=_EPILOG,
        add_help=False,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    for title, options in GROUPS.items():
        group = parser.add_argument_group(title)
        for name, details in _OTHER_OPTIONS.get(title, {}).items():
            group.add_argument(name, **details)
        for key, details in options.items():
            group.add_argument(flag(key), **details)
    return parser.format_help()
