"""`medrel judge SPEC`: how well a judge agrees with labelled examples."""

import asyncio
import json
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import date
from textwrap import shorten

from medrel_checks.errors import CouldNotMeasure
from medrel_checks.files import relative
from medrel_checks.gates import Answer
from medrel_checks.run.judges.agreement import (
    LIMIT,
    MIN_PAIRS,
    UNREADABLE,
    Agreement,
    agreement,
    doubts,
    shown,
    too_few,
)
from medrel_checks.run.judges.labels import CONTRADICTS, KQA, SAYS, Labels, Pair, load_labels
from medrel_checks.run.judges.record import FORMAT, JudgeRecord, keep, key_for
from medrel_checks.run.judges.trial import Rulings, ask_judge, dry_run, plan_for
from medrel_checks.run.plan import Plan
from medrel_checks.run.settings import OPTIONS, load_settings
from medrel_checks.text import counted, dollars, one_line

_SHOWN = 3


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
    notes = list(_notes(found, labels, rulings))
    try:
        kept, code = _keep(plan, labels, found, rulings), int(not found.passed)
    except OSError as error:
        kept = f"Cannot record the result: {error}. Mend that, then go on with --reuse last."
        code = CouldNotMeasure.exit_code
    wrong = [(p, a) for p, a in zip(pairs, rulings.answers, strict=True) if _differs(p, a, found)]
    if options.json:
        fields = {
            "format": FORMAT,
            "judge": plan.specs[0].name,
            "labels": labels.name,
            "passed": found.passed,
            "limit": LIMIT,
            **asdict(found),
            "kappa": found.kappa.estimate,
            "low": found.kappa.low,
            "high": found.kappa.high,
            "unreadable": found.unreadable,
            "served_models": rulings.served_models,
            **asdict(rulings.usage),
            "notes": [*notes, kept],
            "disagreements": [
                {**asdict(pair), "ruling": answer.meaning or UNREADABLE, "judge_reply": answer.text}
                for pair, answer in wrong
            ],
        }
        print(json.dumps(fields, indent=1, allow_nan=False))
    else:
        headline = _headline(plan.specs[0].name, found, labels)
        parts = [headline, "", *_table(found), "", *notes, *_examples(wrong), "", _cost(rulings)]
        print("\n".join(map(one_line, [*parts, kept])))
    return code


def _keep(plan: Plan, labels: Labels, found: Agreement, rulings: Rulings) -> str:
    if found.too_few:
        return "The result is not recorded."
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
    if path := keep(record, plan.settings.root):
        return f"Recorded in {relative(path)}. Commit it, and runs with this judge will quote it."
    return "The result is not recorded, since that of a test on more of these pairs is."


def _differs(pair: Pair, answer: Answer, found: Agreement) -> bool:
    if answer.meaning is None or found.three_labels:
        return answer.meaning != pair.label
    return (answer.meaning == SAYS) != (pair.label == SAYS)


def _headline(name: str, found: Agreement, labels: Labels) -> str:
    sample = f"{found.n:,} of the " * (found.n < len(labels.pairs))
    figures = f"kappa {shown(found.kappa)} on {sample}{len(labels.pairs):,} pairs of {labels.name}"
    if found.too_few:
        return f"NOT PASSED: {name} has {figures}, but {found.too_few}."
    verdict = "PASSED" if found.passed else "TURNED DOWN"
    return f"{verdict}: {name} has {figures}. A judge needs {LIMIT:.2f}."


def _table(found: Agreement) -> Iterator[str]:
    yield f"  {'label / ruling':<14}" + "".join(f"{ruling:>13}" for ruling in found.table[SAYS])
    for label, row in found.table.items():
        if any(row.values()):
            yield f"  {label:<14}" + "".join(f"{number:>13,}" for number in row.values())


def _notes(found: Agreement, labels: Labels, rulings: Rulings) -> Iterator[str]:
    physicians = " K-QA's physicians agree at 0.66 to 0.75." * (labels.name == KQA)
    yield f"Kappa is over two labels: the reply says the statement, or does not.{physicians}"
    yield f"The interval is a bootstrap of {counted(found.groups, 'group')} of related pairs."
    if not found.too_few:
        yield from doubts(found)
    if three := found.three_labels:
        row = found.table[CONTRADICTS]
        few = ", which are too few to validate that half" * (sum(row.values()) < MIN_PAIRS)
        yield f"Over three labels, kappa is {shown(three)}."
        labelled = counted(sum(row.values()), "contradiction")
        yield f"It found {row[CONTRADICTS]:,} of {labelled}{few}."
    else:
        yield "No pair is labelled as a contradiction, so that half is not tested."
    if found.unreadable:
        yield f"{counted(found.unreadable, 'ruling')} could not be read, and counted as wrong."
    if labels.repeats:
        yield f"Left out {counted(labels.repeats, 'row')} that an earlier one repeats."
    if rulings.served_models[1:]:
        yield f"Warning: the judge answered as {' and as '.join(rulings.served_models)}."


def _examples(wrong: Sequence[tuple[Pair, Answer]]) -> Iterator[str]:
    if wrong:
        yield from ("", f"{counted(len(wrong), 'disagreement')}; --json lists each in full.")
    for pair, answer in wrong[:_SHOWN]:
        ruling = answer.meaning or f"{answer.unusable}: {shorten(answer.text, 60)!r}"
        yield f"  line {pair.line}, labelled {pair.label}, ruled {ruling}"
        yield f"    {shorten(pair.statement, 96, placeholder=' ...')}"


def _cost(rulings: Rulings) -> str:
    usage = rulings.usage
    reused = f", {usage.reused:,} reused" * bool(usage.reused)
    cost = "" if usage.cost is None else f", {dollars(usage.cost)}"
    return f"{counted(usage.calls, 'call')}{reused}{cost}. Replies: {relative(rulings.folder)}"
