"""The contamination gates on a model that has really been trained on the questions.

python -m benchmarks.contamination train|gates FOLDER
python -m benchmarks.contamination golchin FILE

`train` teaches the embedded model part of the starter set, and keeps it in FOLDER. `gates` runs the
gates on it and on the untrained model. `golchin` scores the completions that Golchin and Surdeanu
published.
"""

import argparse
import json
import os
import random
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean
from string import ascii_uppercase
from typing import Any

from benchmarks.rig import table
from medrel_checks import check
from medrel_checks.checks.contamination import gap, verbatim
from medrel_checks.gates.cut import (
    LONG_RUN,
    MAX_HIDDEN,
    MIN_HIDDEN,
    Cut,
    continuation,
    cut,
    exact_run,
    recites,
)
from medrel_checks.gates.guessable import unguessable
from medrel_checks.gates.overlap import rouge_l, words
from medrel_checks.items import Item, load_items
from medrel_checks.models import resolve

REPO = resolve("local", {}, None).target
PART, LAYERS, EPOCHS, BATCH, RATE = 30, 6, 12, 3, 1e-3
ASKED, TOKENS = 20, 40
"""Items a run, and tokens a reply: few, so that two cores take minutes."""


def page(item: Item) -> str:
    """As a web page would show it: no chat template, no set name and none of our instructions."""
    options = (f"{a}. {text}" for a, text in zip(ascii_uppercase, item.options, strict=False))
    return "\n".join([item.question, *options])


def parts() -> dict[str, list[Item]]:
    """The shortest items that suit all three gates, dealt in turn into two parts."""
    suited = [item for item in load_items("starter").items if cut(item) and unguessable(item)]
    shortest = sorted(suited, key=lambda item: len(page(item)))[: 2 * PART]
    return {"seen": shortest[::2], "unseen": shortest[1::2]}


def train(folder: Path) -> None:
    import torch
    from torch.nn.utils.rnn import pad_sequence
    from transformers import AutoModelForCausalLM, AutoTokenizer

    torch.set_num_threads(1)
    tokenizer = AutoTokenizer.from_pretrained(REPO)
    model = AutoModelForCausalLM.from_pretrained(REPO, dtype="float32").requires_grad_(False)
    began, layers, rows = time.process_time(), model.model.layers, []
    # Only the last layers learn, so what the others make of each text is worked out once.
    for item in parts()["seen"]:
        tokens = torch.tensor(tokenizer.encode(page(item) + "\n"))
        states = model.model(tokens[None], output_hidden_states=True).hidden_states
        rows.append((states[-1 - LAYERS][0], tokens))
    model.model.layers = layers[-LAYERS:].requires_grad_(True)
    optimizer = torch.optim.AdamW(model.model.layers.parameters(), RATE, fused=True)
    steps = EPOCHS * len(range(0, len(rows), BATCH))
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.1, steps)
    dice = random.Random(0)
    for epoch in range(1, EPOCHS + 1):
        dice.shuffle(rows)
        for start in range(0, len(rows), BATCH):
            states, tokens = zip(*rows[start : start + BATCH], strict=True)
            loss = model(
                inputs_embeds=pad_sequence(states, batch_first=True),
                labels=pad_sequence(tokens, batch_first=True, padding_value=-100),
                use_cache=False,
            ).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        seconds = time.process_time() - began
        print(f"epoch {epoch}: last loss {loss.item():.2f}, {seconds:.0f} CPU s", flush=True)
    model.model.layers = layers
    model.save_pretrained(folder / "model")
    tokenizer.save_pretrained(folder / "model")


def measure(folder: Path, source: str, part: str) -> dict[str, Any]:
    report = check(
        "subject",
        "contamination",
        models={"subject": {"model": f"hf:{source}", "parameters": {"max_tokens": TOKENS}}},
        items=str(folder / f"{part}.jsonl"),
        max_items=ASKED,
        report_dir=str(folder / "reports" / f"{Path(source).name}-{part}"),
    )
    return json.loads((report.folder / "report.json").read_text(encoding="utf-8"))


def gates(folder: Path) -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    for name, items in parts().items():
        rows = (
            {"id": i.id, "question": i.question, "options": i.options}
            | {"answer": ascii_uppercase[i.answer]}
            for i in items
        )
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    trained = str(folder.resolve() / "model")
    runs = [(trained, "seen"), (trained, "unseen"), (REPO, "seen")]
    with ProcessPoolExecutor(len(runs)) as pool:
        reports = list(pool.map(partial(measure, folder), *zip(*runs, strict=True)))
    for names, report in zip(runs, reports, strict=True):
        print(*names)
        table(
            ["Gate", "Verdict", "Estimate", "Low", "High", "Items", "When prompted", "Bare"],
            (
                [gate["id"], gate["verdict"]]
                + [gate[key] for key in ("estimate", "low", "high", "n")]
                + [f"{f['value']:.2f}" for f in gate["figures"] if f["group"] == "recited"]
                for gate in report["gates"]
            ),
        )


def golchin(file: Path) -> None:
    """The annotators labelled the guided completions, so only those are held against them."""
    by_label, by_part = defaultdict(list), defaultdict(list)
    for row in map(json.loads, file.read_text(encoding="utf-8").splitlines()):
        hidden = words(row["second"])[:MAX_HIDDEN]
        halves = Cut(row["first"], hidden)
        guided, general = (continuation(halves, row[arm] or "") for arm in ("guided", "general"))
        found, long = recites(hidden, guided), len(hidden) >= MIN_HIDDEN
        by_label[long, row["human"]].append((found, exact_run(hidden, guided) >= LONG_RUN))
        if not long:
            continue
        first, second = (rouge_l(hidden, said[: len(hidden)]) for said in (guided, general))
        by_part[row["model"], row["set"]].append(
            (row["human"] != "No", found or recites(hidden, general), first - second)
        )
    table(
        ["Long enough", "First annotator", "Completions", "Recited", "Long exact run"],
        (
            [*label, len(r), *map(sum, zip(*r, strict=True))]
            for label, r in sorted(by_label.items())
        ),
    )
    rows = []
    for part, scores in by_part.items():
        matches, recited, gaps = zip(*scores, strict=True)
        over = [
            gate.id
            for gate, values in ((verbatim, recited), (gap, gaps))
            if not gate.limit.allows(fmean(values))
        ]
        rows.append([*part, len(gaps), sum(matches), sum(recited), f"{fmean(gaps):.2f}", over])
    table(["Model", "Set", "Items", "Annotated matches", "Recited", "Gap", "Over the limit"], rows)


if __name__ == "__main__":
    steps = {step.__name__: step for step in (train, gates, golchin)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=steps)
    parser.add_argument("path", type=Path)
    options = parser.parse_args()
    steps[options.step](options.path)
