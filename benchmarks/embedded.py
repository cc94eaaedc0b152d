"""The embedded model on the reorder check's prompts, against a plain `generate` loop.

python -m benchmarks.embedded [--items SET] [--count N] [--repeats N]

Both sides get the same weights, threads, prompts and stopping rule. Times are CPU seconds,
which other work on the machine disturbs less than the clock. Loading is not timed.
"""

import argparse
import asyncio
import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.rig import check, spread, table, workspace
from medrel_checks import read_choice
from medrel_checks.engine import Allowance, Store
from medrel_checks.models import Message, Request, connect, resolve
from medrel_checks.run.archive import STORE

SPEC = resolve("local", {}, None)
WARM_UP = Request((Message("user", "Say A."),), 4)
_OPTION = re.compile(r"^([A-Z])\. (.*)$", re.MULTILINE)


async def recorder(prompt: str) -> str:
    return "unsure"


def reorder_requests(folder: Path, items: str, count: int) -> list[Request]:
    """What a real run asks, in its order."""
    model = ["--model", "py:benchmarks.embedded:recorder"]
    _, report = check(folder, *model, "-m", "reorder", "--items", items, "--max-items", count)
    with Store(folder / "reports" / report["run"] / STORE, read_only=True) as store:
        keys = store.database.read("SELECT key FROM replies ORDER BY id")
        return [store.get(key).request for (key,) in keys]


async def ours(requests: Sequence[Request]) -> tuple[float, list[str]]:
    model = connect(SPEC)  # A new one each time, which remembers no prefix.
    slots = asyncio.Semaphore(Allowance().concurrency)

    async def ask(request: Request) -> str:
        async with slots:
            return (await model.complete(request)).text

    await ask(WARM_UP)
    began = time.process_time()
    texts = await asyncio.gather(*map(ask, requests))
    seconds = time.process_time() - began
    await model.aclose()
    return seconds, texts


def plain_generate() -> Callable[[Request], str]:
    import torch

    from medrel_checks.models.hf.generation import Generation
    from medrel_checks.models.hf.loading import load

    loaded = load(SPEC.target, "cpu", None, None)

    def stop(generation: Generation, tokens: torch.Tensor, scores: Any, **_: Any) -> torch.Tensor:
        # The generation is told the token that `generate` chose, and only says when to stop.
        generation.extend(torch.nn.functional.one_hot(tokens[0, -1]))
        return torch.tensor([generation.done])

    def generate(request: Request) -> str:
        generation = Generation(loaded, request, temperature=0, max_tokens=None, future=Future())
        prompt = torch.tensor([generation.prompt])
        loaded.model.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            do_sample=False,
            max_new_tokens=request.max_tokens,
            stopping_criteria=[partial(stop, generation)],
        )
        return generation.reply().text

    generate(WARM_UP)
    return generate


def choice(request: Request, reply: str) -> str | None:
    return read_choice(reply, dict(_OPTION.findall(request.messages[-1].content)))


def main(items: str, count: int, repeats: int) -> None:
    with workspace() as folder:
        requests = reorder_requests(folder, items, count)
    times, same_choices, same_texts = [], [], []
    for _ in range(repeats):
        seconds, texts = asyncio.run(ours(requests))
        generate = plain_generate()
        began = time.process_time()
        plain = list(map(generate, requests))
        times.append((seconds, time.process_time() - began))
        replies = list(zip(requests, texts, plain, strict=True))
        same_choices.append(sum(choice(r, a) == choice(r, b) for r, a, b in replies))
        same_texts.append(sum(a == b for _, a, b in replies))
    seconds = [spread(column, 1) for column in zip(*times, strict=True)]
    speed_up = spread(theirs / own for own, theirs in times)
    table(
        ["Prompts", "Ours, CPU s", "Plain loop, CPU s", "Speed-up", "Same choice", "Same text"],
        [[len(requests), *seconds, speed_up, min(same_choices), min(same_texts)]],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", default="starter")
    parser.add_argument("--count", type=int, default=20, help="how many items")
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    main(options.items, options.count, options.repeats)
