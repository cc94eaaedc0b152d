"""What a dry run takes, and how its figures compare with real runs on stand-ins.

python -m benchmarks.dry_run [--seeds N]
"""

import argparse
import re
from pathlib import Path
from statistics import fmean

from benchmarks.calls import MODELS
from benchmarks.rig import check, python, spread, table, timed, workspace
from benchmarks.scale import write_items
from medrel_checks import check as check_here
from medrel_checks.items import load_items
from tests.server import serve

MODEL = "gpt-6.2-sol"
NOWHERE = "http://127.0.0.1:9/v1"
KEYS = ("calls", "input_tokens", "output_tokens", "cost")
_FIGURES = r": (likely|at most) ([\d,]+) calls, ([\d,]+) input and ([\d,]+) output tokens, \$(.*)\."


def cpu(items: Path | str) -> float:
    options = ["--model", MODEL, "--endpoint", NOWHERE, "--items", items, "--dry-run"]
    return timed(python("medrel_checks", "check", *options)).cpu


def row(name: str, figures: list[float]) -> list[str]:
    return [name, *(f"{figure:,.0f}" for figure in figures[:-1]), f"${figures[-1]:,.2f}"]


def main(seeds: int) -> None:
    with workspace() as folder:
        write_items(large := folder / "large.jsonl", 10)
        sets = {"MedQA": "medqa", "Ten copies": large}
        times = [[name, spread((cpu(items) for _ in range(3)), 1)] for name, items in sets.items()]
        table(["Items", "CPU, s"], times)

        dry = str(check_here(MODEL, items="medqa", endpoint=NOWHERE, dry_run=True))
        rows = [
            row(f"Dry run, {kind}", [float(figure.replace(",", "")) for figure in figures])
            for kind, *figures in re.findall(_FIGURES, dry)
        ]
        for name, standin in MODELS.items():
            reports = []
            for seed in range(seeds):
                with serve(standin(load_items("medqa").items, seed)) as server:
                    options = ["--model", MODEL, "--endpoint", server.url, "--items", "medqa"]
                    reports.append(check(folder, *options, "--seed", seed)[1])
            rows.append(row(f"Real, {name}", [fmean(r[key] for r in reports) for key in KEYS]))
    table(["Run", "Calls", "Input tokens", "Output tokens", "Cost"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    main(parser.parse_args().seeds)
