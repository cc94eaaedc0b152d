"""What the timing benchmarks share: a server, whole-process measurement, and tables."""

import compileall
import json
import os
import platform
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    """Peak resident memory."""


@contextmanager
def workspace() -> Iterator[Path]:
    """A scratch folder. Also compiles the product, as installing it would."""
    compileall.compile_dir(ROOT / "medrel_checks", quiet=1)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    with TemporaryDirectory() as folder:
        yield Path(folder)


@contextmanager
def served(
    record: Path, latency: float = 0, tail: float = 1, seed: int = 0, length: int = 0
) -> Iterator[str]:
    """The address of a fresh loopback server, whose requests end up in `record`."""
    command = python("benchmarks.loopback", record, latency, tail, seed, length)
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe, text=True) as server:
        assert server.stdout
        if not (url := server.stdout.readline().strip()):
            sys.exit("The loopback server did not start.")
        with _apart_from(server.pid):
            yield url


@contextmanager
def _apart_from(server: int) -> Iterator[None]:
    """A real server takes no turns on its client's core, but Linux likes to wake this one there."""
    cores = os.sched_getaffinity(0) if sys.platform == "linux" else set()
    if len(cores) < 2:
        yield
        return
    for thread in os.listdir(f"/proc/{server}/task"):
        os.sched_setaffinity(int(thread), {max(cores)})
    os.sched_setaffinity(0, cores - {max(cores)})  # Clients inherit it.
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def python(module: str, *arguments: object) -> list[str]:
    return [sys.executable, "-m", module, *map(str, arguments)]


def timed(
    command: Sequence[object],
    environment: Mapping[str, str] | None = None,
    codes: Sequence[int] = (0,),
    checkout: Path = ROOT,
) -> Cost:
    """From the start of the process to its exit, which must be with one of `codes`."""
    # A real key or server in the user's environment must not reach any client.
    inherited = {name: value for name, value in os.environ.items() if "OPENAI" not in name}
    with TemporaryFile() as output:
        began = time.monotonic()
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=checkout,
            env={**inherited, **(environment or {})},
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in codes:
            output.seek(0)
            sys.exit(f"{command} failed:\n{output.read().decode()[-3000:]}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6)


def check(folder: Path, *options: object, checkout: Path = ROOT) -> tuple[Cost, dict[str, Any]]:
    """One `medrel check`, with its report. A failed gate is a finished run too."""
    reports = folder / "reports"
    before = set(reports.glob("*/report.json"))
    command = python("medrel_checks", "check", "--report-dir", reports, *options)
    cost = timed(command, codes=(0, 1), checkout=checkout)
    (report,) = set(reports.glob("*/report.json")) - before
    return cost, json.loads(report.read_text(encoding="utf-8"))


def on_medqa(url: str, concurrency: int) -> list[object]:
    # A name with a list price, so that the run does its usual accounting.
    return ["--model", "gpt-4", "--endpoint", url, "--items", "medqa", "--concurrency", concurrency]


def spread(values: Iterable[float], digits: int = 2) -> str:
    """The median, with the least and the greatest."""
    ordered = sorted(values)
    middle, least, most = (f"{v:.{digits}f}" for v in (median(ordered), ordered[0], ordered[-1]))
    return f"{middle} ({least} to {most})" if len(ordered) > 1 else middle


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (heads, ["---"] * len(heads), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
