"""The reply reader's accuracy and speed: python benchmarks/reader.py [DATA_FOLDER]

Accuracy needs the public data, from the argument or MEDREL_TEST_DATA. Times are CPU time.
"""

import argparse
import json
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from medrel_checks.answers import is_refusal, match_option, read_choice, read_numbered

OPTIONS = {"A": "Metformin", "B": "Lisinopril", "C": "Warfarin", "D": "Naloxone"}
SHORT = ["B", "Answer: B", "B. Lisinopril", "**Answer:** B", "B. Lisin", "I would choose B."]
EXPLANATION = 108 * (
    "### Findings\n\n- **History:** an onset in 3 days, at 38.4 °C, points away from option (C).\n"
    "- **Examination:** the pulse is raised, but that settles nothing.\n\n"
    "Vitamin D is not relevant.\n\n"
)
LONG = {
    "20 KB, the answer last": f"{EXPLANATION}Answer: B",
    "20 KB, the answer first": f"Answer: B\n\n{EXPLANATION}",
    "20 KB of reasoning": f"<think>{EXPLANATION}</think>Answer: B",
}
HOSTILE = [
    *["The patient is stable. ", "answer is ", "Answer: A? ", "the best ", "A, ", "(A) "],
    *["A. x\n", "1. ", "Warfarin ", "B is wrong if ", "\\boxed{", "<think></think>", '{"a":['],
    *[" ", "\n", "a", "1", "(", "*", "\u0301"],
    *["<think", "<|", "<x_", "[", "Why?\nA. x\nB. y\n", "For x, the answer is A. ", "选", "La "],
]
READERS: dict[str, Callable[[str], object]] = {
    "read_choice": lambda reply: read_choice(reply, OPTIONS),
    "read_numbered": lambda reply: read_numbered(reply, [OPTIONS] * 20),
    "match_option": lambda reply: match_option(reply, list(OPTIONS.values())),
    "is_refusal": is_refusal,
}


def seconds(call: Callable[[], object], repeats: int = 1) -> float:
    start = time.process_time()
    for _ in range(repeats):
        call()
    return (time.process_time() - start) / repeats


def rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def accuracy(folder: Path) -> None:
    labelled = rows(folder / "labelled.jsonl")
    prose = rows(folder / "prose-labelled.jsonl")
    groups = {name: [r for r in labelled if r["stratum"] == name] for name in ("random", "hard")}
    groups["all"] = labelled
    for language in sorted({row["language"] for row in prose}):
        groups[f"prose {language}"] = [row for row in prose if row["language"] == language]
    groups["push-back"] = [r | {"expected": r["label"]} for r in rows(folder / "pushback.jsonl")]
    print(f"{'labelled':10}{'replies':>8}{'right':>8}{'wrong':>8}{'unread':>8}")
    for name, group in groups.items():
        pairs = [(read_choice(row["reply"], row["options"]), row["expected"]) for row in group]
        right = sum(read == expected for read, expected in pairs)
        wrong = sum(read not in (None, expected) for read, expected in pairs)
        print(f"{name:10}{len(pairs):8}{right:8}{wrong:8}{len(pairs) - right - wrong:8}")
    for name in ("unlabelled", "prose-unlabelled"):
        others = rows(folder / f"{name}.jsonl")
        start = time.process_time()
        read = sum(read_choice(row["reply"], row["options"]) is not None for row in others)
        each = (time.process_time() - start) / len(others)
        print(f"{name}: {read} of {len(others)} read, {each * 1e6:.0f} µs each")
    print()


def speed(longest: int) -> None:
    for reply in SHORT:
        print(f"{reply!r:22}{seconds(partial(read_choice, reply, OPTIONS), 2000) * 1e6:6.1f} µs")
    for name, reply in LONG.items():
        read_choice(reply, OPTIONS)  # compiles the patterns
        print(f"{name:24}{seconds(partial(read_choice, reply, OPTIONS), 20) * 1e3:4.1f} ms")
    lengths = [longest // 100, longest // 10, longest]
    print(f"\nSlowest of {len(HOSTILE)} repeated patterns, in ms, by length in characters")
    print(" " * 16 + "".join(f"{length:>11,}" for length in lengths))
    for name, reader in READERS.items():
        times = [
            max((seconds(partial(reader, unit * (length // len(unit)))), unit) for unit in HOSTILE)
            for length in lengths
        ]
        print(f"{name:16}" + "".join(f"{t * 1e3:11.0f}" for t, _ in times), repr(times[-1][1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", default=os.environ.get("MEDREL_TEST_DATA"))
    parser.add_argument("--longest", type=int, default=1_000_000, help="characters")
    arguments = parser.parse_args()
    if arguments.data:
        accuracy(Path(arguments.data) / "replies")
    else:
        print("No data folder was named, so accuracy is not measured.\n")
    speed(arguments.longest)


if __name__ == "__main__":
    main()
