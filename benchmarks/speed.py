"""Start-up, the cost of a call, throughput and loading, in turns with another checkout.

python -m benchmarks.speed [--beside CHECKOUT] [--repeats N] [FIGURE ...]

The other checkout runs in this environment, so its dependencies must be installed here.
"""

import argparse
import compileall
import json
import random
import sys
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.rig import ROOT, check, on_medqa, python, served, spread, table, timed, workspace
from medrel_checks.items import load_items

LATENCY, CONCURRENCY = 0.2, 64
ACCURACY = ("-m", "accuracy", "--full")
Figures = dict[str, float]


def start(folder: Path, checkout: Path) -> Figures:
    """The core checks. The budget ends the run soon after its first request."""
    record = folder / "requests.json"
    with served(record) as url:
        options = [*on_medqa(url, 16), "--max-calls", 16, "--report-dir", folder / "reports"]
        began = time.monotonic()
        timed(python("medrel_checks", "check", *options), codes=(2,), checkout=checkout)
    first, *_ = json.loads(record.with_suffix(".times").read_text())
    return {"From the command to the first request, s": first - began}


def calls(folder: Path, checkout: Path) -> Figures:
    record = folder / "requests.json"
    with served(record) as url:
        ours, _ = check(folder, *on_medqa(url, 16), *ACCURACY, checkout=checkout)
    with served(folder / "again.json") as url:
        bare = timed(python("benchmarks.bare", url, record, 16, "default"))
    return {
        "CPU for 1,273 calls, s": ours.cpu,
        "The same over the bare script's": ours.cpu / bare.cpu,
        "Its peak memory, MB": ours.megabytes,
    }


def full(folder: Path, checkout: Path) -> Figures:
    with served(folder / "requests.json", LATENCY) as url:
        options = [*on_medqa(url, CONCURRENCY), "--full"]
        asking, report = check(folder, *options, checkout=checkout)
        again, _ = check(folder, *options, "--reuse", report["run"], "--offline", checkout=checkout)
    ideal = report["calls"] * LATENCY / CONCURRENCY
    return {
        "`--full` core run, over the ideal time": asking.wall / ideal,
        "Its calls": report["calls"],
        "Its CPU, s": asking.cpu,
        "CPU for judging it again, s": again.cpu,
    }


def long(folder: Path, checkout: Path) -> Figures:
    with served(folder / "requests.json", length=20_000) as url:
        cost, report = check(folder, *on_medqa(url, 16), *ACCURACY, checkout=checkout)
    return {"CPU for each call whose reply has 20 KB, ms": 1000 * cost.cpu / report["calls"]}


def write_bank(path: Path, count: int) -> None:
    """Short questions of words drawn from the starter set, so that no two are alike."""
    stems = (item.question for item in load_items("starter").items)
    words = [word for stem in stems for word in stem.split() if word.isalpha()]
    dice = random.Random(0)
    with path.open("w") as file:
        for _ in range(count):
            question = " ".join(dice.choices(words, k=15)) + "?"
            options = [f"{dice.choice(words)} {dose} mg" for dose in dice.sample(range(500), 4)]
            row = {"question": question, "options": options, "answer": dice.choice("ABCD")}
            print(json.dumps(row), file=file)


def load(folder: Path, checkout: Path) -> Figures:
    bank, tenth = folder / "bank.jsonl", folder / "tenth.jsonl"
    write_bank(bank, 250_000)
    write_bank(tenth, 25_000)
    script = "import sys, medrel_checks.items as i; i.load_items(sys.argv[1])"
    loading = timed([sys.executable, "-c", script, bank], checkout=checkout)
    command = timed(python("medrel_checks", "items", tenth), checkout=checkout)
    return {
        "Loading 250,000 questions, s": loading.wall,
        "`medrel items` on 25,000, s": command.wall,
    }


FIGURES = {measure.__name__: measure for measure in (start, calls, full, long, load)}


def main(names: list[str], beside: Path | None, repeats: int) -> None:
    checkouts = [beside.absolute(), ROOT] if beside else [ROOT]
    with workspace() as folder:
        compileall.compile_dir(checkouts[0] / "medrel_checks", quiet=1)
        for name in names:
            values: dict[str, dict[Path, list[float]]] = defaultdict(lambda: defaultdict(list))
            # Loading takes minutes, and varies little.
            for _ in range(1 if name == "load" else repeats):
                for checkout in checkouts:
                    for figure, value in FIGURES[name](folder, checkout).items():
                        values[figure][checkout].append(value)
            rows = ([figure, *map(spread, each.values())] for figure, each in values.items())
            table(["Figure", *(checkout.name for checkout in checkouts)], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", nargs="*", metavar="FIGURE", help=", ".join(FIGURES))
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    main(options.figures or list(FIGURES), options.beside, options.repeats)
