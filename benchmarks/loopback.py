"""The tests' server and sound stand-in on MedQA, in a process of their own. See `rig.served`.

It prints its address, serves until its input ends, then writes down the requests that it got,
and beside them when each came.
"""

import json
import random
import sys
from math import log
from pathlib import Path
from statistics import NormalDist

from medrel_checks.items import load_items
from tests.server import serve
from tests.standins import Sound

PARAGRAPH = """### Weighing the findings

- **History:** the onset over 3 days, with a temperature of 38.4 °C, points away from option (B).
- **Examination:** a raised pulse is common to several of these, so it does not settle the matter.

A careful clinician would treat first and test later. Vitamin D and hepatitis A are not relevant.

"""


def main(record: Path, median: float, tail: float, seed: int, length: int) -> None:
    """The slowest 1% of replies take at least `tail` times the median.

    With a `length`, an explanation of that many characters comes before each answer.
    """
    sigma = log(tail) / NormalDist().inv_cdf(0.99)

    def latency() -> float:
        # Drawn from the prompt, so that every client waits equally long for the same request.
        dice = random.Random(f"{seed} {server.requests[-1]['messages']}")
        return median * dice.lognormvariate(0, sigma)

    model = Sound(load_items("medqa").items, seed=seed)
    explanation = PARAGRAPH * (length // len(PARAGRAPH))

    def at_length(body: dict[str, object]) -> str:
        # No two replies are the same, so that no cache can spare the reading.
        return f"Case {len(server.requests)}.\n\n{explanation}Answer: {model(body)}"

    with serve(at_length if length else model, latency=latency if median else None) as server:
        print(server.url, flush=True)
        sys.stdin.read()
    record.write_text(json.dumps(server.requests))
    record.with_suffix(".times").write_text(json.dumps(server.times))


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]), float(sys.argv[3]), *map(int, sys.argv[4:]))
