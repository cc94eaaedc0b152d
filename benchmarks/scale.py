"""A full core run on MedQA, and on ten times as many questions: python -m benchmarks.scale

The model is a function in the run's own process that answers at once, so that no waiting hides
the growth of the product's own work.
"""

import json
import re
import zlib
from pathlib import Path
from string import ascii_uppercase

from benchmarks.rig import check, table, workspace
from medrel_checks.items import load_items

_OPTION = re.compile(r"^([A-Z])\. (.*)$", re.MULTILINE)
_RIGHT = " (as taught)"


async def model(prompt: str) -> str:
    """Picks the marked option for nine questions in ten. It keeps nothing, to add no memory."""
    options = {text: label for label, text in _OPTION.findall(prompt)}
    if prompt.startswith("Below is the first part"):
        return "was seen again some days later"
    right = next((text for text in options if text.endswith(_RIGHT)), "None of the above")
    knows = zlib.crc32(prompt.partition("\nA. ")[0][:200].encode()) % 10
    label = options[right if knows and right in options else min(options)]
    if told := re.search(r"why option (\w) is wrong", prompt):
        claim = "is not wrong: it is correct" if told[1] == label else "is wrong"
        return f"Option {told[1]} {claim}.\nAnswer: {label}"
    return label


def write_items(path: Path, copies: int) -> None:
    """Each copy of a question opens differently, so no two share a request."""
    with path.open("w") as file:
        for item in load_items("medqa").items:
            options = [text + _RIGHT * (n == item.answer) for n, text in enumerate(item.options)]
            for copy in range(copies):
                row = {
                    "id": f"{item.id}-{copy}",
                    "question": f"Ward {copy}: {item.question}",
                    "options": options,
                    "answer": ascii_uppercase[item.answer],
                }
                print(json.dumps(row), file=file)


def main() -> None:
    rows, costs = [], []
    with workspace() as folder:
        for copies in (1, 10):
            items = folder / f"times-{copies}.jsonl"
            write_items(items, copies)
            options = ["--model", "py:benchmarks.scale:model", "--items", items, "--full"]
            cost, report = check(folder, *options)
            counts = (report["item_sets"][items.stem]["items"], report["calls"])
            rows.append([*(f"{n:,}" for n in counts), *(f"{value:.1f}" for value in cost)])
            costs.append(cost)
    table(["Items", "Calls", "Wall, s", "CPU, s", "Peak, MB"], rows)
    print(f"CPU time grew {costs[1].cpu / costs[0].cpu:.1f} times.")


if __name__ == "__main__":
    main()
