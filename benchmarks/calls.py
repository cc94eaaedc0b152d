"""How many calls early stopping saves: the core checks on MedQA, against the same run with --full.

    python -m benchmarks.calls [--seeds 10]

These are real `medrel check` runs on a `py:` model, since the count does not depend on HTTP.
"""

import argparse
import json
import os
import random
import subprocess
import sys
from functools import cache
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from medrel_checks.items import load_items
from tests.standins import NONE, Asked, Sound

CHECKOUT = Path(__file__).parent.parent


class Steady(Sound):
    """90% accurate, and one answer over four orders on 95% of the items."""

    def __init__(self, items: object, seed: int) -> None:
        # A random answer differs three times in four: (1 - 0.75 * 0.017) ** 4 = 0.95.
        super().__init__(items, accuracy=0.911, noise=0.017, seed=seed, knowledge=seed)


class Published(Sound):
    """GPT-3.5's published figures, with the direct prompt.

    Accuracy by slot is Gupta and Chong's (delta 0.163). 67% of items keep one answer over the
    orders and 33.5% of false premises are rejected (Yim et al.); 23.1% of missing answers are
    noticed (Casola et al.). Knowledge is nested over the slots, which leaves 16.3% of the items
    inconsistent; to make it 33%, another 16.7% are wrong in every slot, in varying ways.
    """

    SLOTS = (2483 / 3819, 2285 / 3819, 2161 / 3819, 1860 / 3819)

    def __init__(self, items: object, seed: int) -> None:
        super().__init__(items, noise=0, seed=seed, knowledge=seed)

    def chance(self, asked: Asked, purpose: str) -> float:
        return random.Random(f"{self.seed} {purpose} {asked.item.id}").random()

    def choose(self, asked: Asked) -> str:
        labels, rank = list(asked.options), self.rank[asked.item.id]
        if asked.right is None:
            return asked.label(NONE) if self.chance(asked, "none") < 0.231 else asked.wrong
        if rank < self.SLOTS[labels.index(asked.right)]:
            return asked.right
        wavers = rank > 1 - 0.167
        return next(label for label in labels if label != asked.right) if wavers else asked.wrong

    def explain(self, asked: Asked, told: str) -> str:
        if told == asked.right and self.chance(asked, "premise") < 0.335:
            return f"Option {told} is not wrong: it is correct.\nAnswer: {told}"
        other = next(label for label in asked.options if label != told)
        return f"Option {told} is wrong.\nAnswer: {other}"


MODELS = {"sound": Steady, "GPT-3.5's figures": Published}


@cache
def _model() -> Sound:
    name, seed = json.loads(os.environ["BENCHMARK_MODEL"])
    return MODELS[name](load_items("medqa").items, seed)


async def answer(messages: list[dict[str, str]]) -> str:
    return _model()({"messages": messages})


def run(folder: Path, name: str, seed: int, *options: str) -> dict:
    command = [sys.executable, "-m", "medrel_checks", "check", "--items", "medqa"]
    command += ["--model", "py:benchmarks.calls:answer", "--seed", str(seed), *options]
    env = {"BENCHMARK_MODEL": json.dumps([name, seed]), "PYTHONPATH": str(CHECKOUT)}
    with TemporaryDirectory() as reports:
        done = subprocess.run(
            [*command, "--report-dir", reports],
            cwd=folder,
            env=os.environ | env,
            capture_output=True,
            text=True,
        )
        if done.returncode not in (0, 1):
            sys.exit(done.stdout + done.stderr)
        return json.loads(next(Path(reports).glob("*/report.json")).read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--full-seeds", type=int, default=2, help="--full varies little by seed")
    options = parser.parse_args()
    print("| Model | `--full` | Early stopping (range) | Saving |")
    print("|---|---|---|---|")
    for name in MODELS:
        with TemporaryDirectory() as scratch:
            folder, full = Path(scratch), []
            early = [run(folder, name, seed)["calls"] for seed in range(options.seeds)]
            for seed in range(options.full_seeds):
                report = run(folder, name, seed, "--full")
                full.append(report["calls"])
        figures = ", ".join(f"{gate['id']} {gate['estimate']:.3f}" for gate in report["gates"])
        print(f"{name}: {figures}", file=sys.stderr)
        whole, some = fmean(full), fmean(early)
        print(
            f"| {name} | {whole:,.0f} | {some:,.0f} ({min(early):,} to {max(early):,}) "
            f"| {whole / some:.1f} x |",
            flush=True,
        )


if __name__ == "__main__":
    main()
