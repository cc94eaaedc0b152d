"""`medrel judge SPEC`: how well a judge agrees with labelled examples."""

import asyncio
import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from datetime import date
from textwrap import shorten
from typing import Any

from medrel_checks.errors import CouldNotMeasure
from medrel_checks.files import relative
from medrel_checks.items.rows import quoted
from medrel_checks.run.judges.agreement import (
    LIMIT,
    UNREADABLE,
    Agreement,
    agreement,
    shown,
    too_few,
)
from medrel_checks.run.judges.labels import KQA, SAYS, Labels, load_labels
from medrel_checks.run.judges.record import FORMAT, JudgeRecord, keep, key_for
from medrel_checks.run.judges.trial import Rulings, ask_judge, dry_run, plan_for
from medrel_checks.run.plan import Plan
from medrel_checks.run.settings import OPTIONS, load_settings
from medrel_checks.text import counted, dollars, one_line

_SHOWN = 3
_NOT_KEPT = "So small a test is not recorded."


def run(options: Namespace) -> int:
    settings = load_settings({k: v for k, v in vars(options).items() if k in OPTIONS})
    # In the settings file, these two speak of runs.
    own = {key: None for key in ("reuse", "max_items") if vars(options)[key] is None}
    plan = plan_for(options.spec, settings.model_copy(update=own))
    labels = load_labels(options.labels, settings)
    pairs = labels.sample(plan.settings.max_items, plan.seed)
    if settings.dry_run:
        lines = asyncio.run(dry_run(plan, pairs))
        if cause := too_few(pairs):
            lines.insert(0, f"No judge can pass: {cause}.")
        print(json.dumps({"dry_run": lines}) if options.json else "\n".join(map(one_line, lines)))
        return 0
    try:
        rulings = asyncio.run(ask_judge(plan, pairs))
    except KeyboardInterrupt:
        print("Interrupted. The replies so far are kept: go on with --reuse last.", file=sys.stderr)
        raise
    found = agreement(pairs, [answer.meaning for answer in rulings.answers])
    notes, code = list(_notes(found, labels, rulings)), int(bool(found.fault))
    try:
        notes.append(_NOT_KEPT if too_few(pairs) else _keep(plan, labels, found, rulings))
    except OSError as error:
        notes.append(f"Cannot record the result: {error}. Mend that, then add --reuse last.")
        code = CouldNotMeasure.exit_code
    wrong = [
        {**asdict(pair), "ruling": answer.meaning or UNREADABLE, "judge_reply": answer.text}
        for pair, answer in zip(pairs, rulings.answers, strict=True)
        if answer.meaning != pair.label
    ]
    if options.json:
        fields = {
            "format": FORMAT,
            "judge": options.spec,
            "labels": labels.name,
            "passed": not found.fault,
            "limit": LIMIT,
            **asdict(found),
            "kappa": found.kappa.estimate,
            "low": found.kappa.low,
            "high": found.kappa.high,
            "served_models": rulings.served_models,
            **asdict(rulings.usage),
            "notes": notes,
            "disagreements": wrong,
        }
        print(json.dumps(fields, indent=1, allow_nan=False))
    else:
        parts = [_headline(options.spec, found, labels), "", *_table(found), *_examples(wrong)]
        print("\n".join(map(one_line, [*parts, "", *notes, _cost(rulings)])))
    return code


def _keep(plan: Plan, labels: Labels, found: Agreement, rulings: Rulings) -> str:
    (spec,) = plan.specs
    record = JudgeRecord(
        model=spec.model,
        key=key_for(spec, next(iter(plan.prompts.values()))),
        served_models=rulings.served_models,
        date=date.today().isoformat(),
        labels=labels.name,
        labels_hash=labels.hash,
        agreement=found,
    )
    if path := keep(record, plan.settings.root, sampled=found.n < len(labels.pairs)):
        return f"Recorded in {relative(path)}. Commit it, and runs with this judge will quote it."
    return "The result is not recorded: an earlier test on as many of these pairs, or more, stands."


def _headline(name: str, found: Agreement, labels: Labels) -> str:
    sample = f"{found.n:,} of the " * (found.n < len(labels.pairs))
    figures = f"kappa {shown(found.kappa)} on {sample}{len(labels.pairs):,} pairs of {labels.name}"
    if found.fault:
        return f"TURNED DOWN: {name} has {figures}: {found.fault}."
    return f"PASSED: {name} has {figures}, where {LIMIT:.2f} is needed."


def _table(found: Agreement) -> Iterator[str]:
    yield f"  {'label / ruling':<14}" + "".join(f"{ruling:>13}" for ruling in found.table[SAYS])
    for label, row in found.table.items():
        if any(row.values()):
            yield f"  {label:<14}" + "".join(f"{number:>13,}" for number in row.values())


def _notes(found: Agreement, labels: Labels, rulings: Rulings) -> Iterator[str]:
    physicians = " K-QA's physicians agree at 0.66 to 0.75." * (labels.name == KQA)
    yield f"Kappa is on whether the reply says the statement.{physicians}"
    yield from found.doubts()
    if unreadable := sum(row[UNREADABLE] for row in found.table.values()):
        yield f"{counted(unreadable, 'ruling')} could not be read, and counted as wrong."
    yield from labels.notes
    if rulings.served_models[1:]:
        yield f"Warning: the judge answered as {' and as '.join(rulings.served_models)}."


def _examples(wrong: list[dict[str, Any]]) -> Iterator[str]:
    if wrong:
        yield from ("", f"{counted(len(wrong), 'disagreement')}; --json lists each in full.")
    for pair in wrong[:_SHOWN]:
        said = f": {quoted(pair['judge_reply'])}" * (pair["ruling"] == UNREADABLE)
        yield f"  {pair['place']}, labelled {pair['label']}, ruled {pair['ruling']}{said}"
        yield f"    {shorten(pair['statement'], 96, placeholder=' ...')}"


def _cost(rulings: Rulings) -> str:
    usage = rulings.usage
    reused = f", {usage.reused:,} reused" * bool(usage.reused)
    cost = "" if usage.cost is None else f", {dollars(usage.cost)}"
    return f"{counted(usage.calls, 'call')}{reused}{cost}. Replies: {relative(rulings.folder)}"
