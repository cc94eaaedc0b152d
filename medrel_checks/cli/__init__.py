"""The `medrel` command. A subcommand's module is imported only when it runs, so --help is quick."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from io import TextIOWrapper
from keyword import iskeyword
from typing import Any, NoReturn

from medrel_checks.errors import CouldNotMeasure, MedrelError, UsageError
from medrel_checks.options import OPTIONS, STRICT, flag, option, pairs, several
from medrel_checks.text import InertStream, printable

_JSON = "print JSON instead of text"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse exits with 2, which here means "could not measure".
        self.exit(UsageError.exit_code, f"{self.format_usage()}ERROR: {message}\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="medrel", description="Reliability checks for medical language models.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    commands.add_parser("check", help="run the checks; takes pytest's options and ours")

    def command(name: str, purpose: str, *keys: str) -> argparse.ArgumentParser:
        """Add a subcommand, with the options named by `keys`, which it shares with `check`."""
        added = commands.add_parser(name, help=purpose, description=purpose)
        for key in keys:
            added.add_argument(flag(key), **OPTIONS[key])
        return added

    def with_a_page(name: str, purpose: str) -> argparse.ArgumentParser:
        added = command(name, purpose, "report_dir")
        added.add_argument("--json", action="store_true", help=_JSON)
        added.add_argument("--html", **option("FILE", "the page; default in the report directory"))
        return added

    diff = with_a_page("diff", "compare two runs or baselines, with no model calls")
    diff.add_argument("old", metavar="OLD", help="a run or baseline, by name or folder")
    diff.add_argument("new", metavar="NEW")
    diff.add_argument("--limit", **OPTIONS["limits"])
    diff.add_argument("--strict", **STRICT)

    compare = with_a_page("compare", "set many respondents side by side")
    compare.add_argument("runs", metavar="RUN", nargs="+", help="runs or baselines")
    compare.add_argument("--humans", **several("PATTERN", "respondents who are people: nurse-*"))

    with_a_page("history", "show every gate over the runs in the report directory")

    review = command("review", "list a run's misses, and take in people's rulings", "report_dir")
    review.add_argument("run", metavar="RUN", help="a run, by name or folder")
    review.add_argument("--accept", **several("CASE", "accept its misses in this run"))
    review.add_argument("--by", metavar="NAME", help="who accepts")
    review.add_argument("--why", metavar="TEXT", help="the reason for accepting")
    review.add_argument("--add", **several("FILE", "rulings saved from the page"))

    answers = command("import", "turn recorded answers into runs", "report_dir")
    answers.add_argument(
        "answers",
        metavar="ANSWERS",
        help="a table of respondent, item and answer; or an lm-eval or Inspect log or folder",
    )
    answers.add_argument("--items", metavar="SET", required=True, help="the questions answered")
    logs = answers.add_argument_group("for logs")
    logs.add_argument("--name", help="the run's name; default the log's model")
    logs.add_argument("--task", **several("TASK", "only this task; * is any"))
    logs.add_argument(
        "--scorer", "--filter", metavar="NAME", help="which scorer, filter or metric, of several"
    )
    logs.add_argument(
        "--reread", action="store_true", help="read the replies as medrel check does, not the tool"
    )

    items = command("items", "validate and describe a question set")
    items.add_argument("set", metavar="SET", help="a bundled set, a catalogue name or a file")
    items.add_argument("--json", action="store_true", help="print the items, one object a line")

    shared = "endpoint seed concurrency rpm max_calls max_cost dry_run offline report_dir"
    judge = command("judge", "test a judge on the exam and on labelled examples", *shared.split())
    judge.add_argument("spec", metavar="SPEC", help="the judge, as --judge takes it")
    judge.add_argument("--json", action="store_true", help=_JSON)
    judge.add_argument("--task", **several("TASK", "only level, statement, premise or medicine"))
    judge.add_argument(
        "--labels", **option("FILE", "your own labelled replies, or your rulings; default K-QA's")
    )
    column = "which column of --labels holds the reply, the label and so on"
    judge.add_argument("--column", **pairs("ROLE=HEADING", "reply=Output", column))
    sample = "ask about a sample of N labelled rows a task; the exam stays whole"
    judge.add_argument("--max-items", **option("N", sample))
    judge.add_argument(
        "--reuse", **option("TEST", "take this test's replies (or `last`); ask what is missing")
    )

    command("init", "write settings and a nightly workflow; overwrites nothing")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Accents, in an ASCII locale.
    out: Any = InertStream(sys.stdout)
    err: Any = InertStream(sys.stderr)
    try:
        with redirect_stdout(out), redirect_stderr(err):
            code = _run(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        return code
    except KeyboardInterrupt:
        return CouldNotMeasure.exit_code
    except BrokenPipeError:
        # As in `medrel items medqa --json | head`. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return CouldNotMeasure.exit_code
    except (MedrelError, OSError) as error:
        print(printable(f"ERROR: {error}"), file=err)
        return error.exit_code if isinstance(error, MedrelError) else UsageError.exit_code


def _run(arguments: list[str]) -> int:
    if arguments[:1] == ["check"]:
        from medrel_checks.cli.check import run

        return run(arguments[1:])
    options = _parser().parse_args(arguments)
    module = f"{options.command}_" if iskeyword(options.command) else options.command
    return int(import_module(f"{__name__}.{module}").run(options))
