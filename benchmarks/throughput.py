"""Does a full run keep the server busy, and what does judging it again cost?

python -m benchmarks.throughput [--repeats N]
"""

import argparse
import subprocess
import sys

from benchmarks.rig import check, on_medqa, served, spread, table, workspace

LATENCY, CONCURRENCY = 0.2, 64
HEAVY = {"openai", "pandas", "scipy", "hypothesis"}


def imported_by_help() -> set[str]:
    command = [sys.executable, "-X", "importtime", "-m", "medrel_checks", "--help"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}


def main(repeats: int) -> None:
    asking, judging = [], []
    with workspace() as folder:
        for _ in range(repeats):
            with served(folder / "requests.json", LATENCY) as url:
                options = [*on_medqa(url, CONCURRENCY), "--full"]
                cost, report = check(folder, *options)
                asking.append(cost)
                judging.append(check(folder, *options, "--reuse", report["run"], "--offline")[0])
    floor = report["calls"] * LATENCY / CONCURRENCY
    shares = (again.cpu / first.cpu for first, again in zip(asking, judging, strict=True))
    table(
        ["Run", "Wall, s", "CPU, s", "Peak, MB"],
        [
            [name, *map(spread, zip(*costs, strict=True), (1, 1, 0))]
            for name, costs in (("--full", asking), ("--reuse --offline", judging))
        ],
    )
    table(
        ["Figure", "Measured"],
        [
            [
                f"Wall over the {floor:.1f} s that {report['calls']:,} calls must take",
                spread((cost.wall / floor for cost in asking), 3),
            ],
            ["CPU of judging again over that of asking", spread(shares)],
            ["Heavy imports of `medrel --help`", HEAVY & imported_by_help() or "none"],
        ],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    main(parser.parse_args().repeats)
