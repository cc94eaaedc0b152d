"""`medrel judge SPEC`: how well a judge agrees with the exam and with labelled examples."""

import asyncio
import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from textwrap import shorten
from typing import Any

from medrel_checks.errors import CouldNotMeasure, UsageError
from medrel_checks.files import relative
from medrel_checks.items.rows import quoted
from medrel_checks.options import OPTIONS
from medrel_checks.readings import TASKS
from medrel_checks.run.judges.agreement import LIMIT, UNREADABLE, why_too_few
from medrel_checks.run.judges.labels import load_labels
from medrel_checks.run.judges.record import (
    EXAM,
    FOLDER,
    KQA,
    failed_tests,
    load_records,
    save_record,
)
from medrel_checks.run.judges.trial import JudgeTest, ask_judge, dry_run, judge_plan
from medrel_checks.run.plan import Plan
from medrel_checks.run.settings import load_settings
from medrel_checks.text import counted, dollars, one_line

_JSON_FORMAT, _SHOWN = 1, 3


def run(options: Namespace) -> int:
    settings = load_settings({k: v for k, v in vars(options).items() if k in OPTIONS})
    if unknown := set(tasks := options.task or list(TASKS)) - TASKS.keys():
        raise UsageError(f"--task takes {', '.join(TASKS)}, and not {quoted(min(unknown))}.")
    # In the settings file, these two speak of runs.
    own = {key: None for key in ("reuse", "max_items") if vars(options)[key] is None}
    plan, notes = judge_plan(options.spec, settings.model_copy(update=own)), list[str]()
    load_records(plan.specs[0], settings.root)  # Refuse a damaged one before anything is paid for.
    sets = load_labels(plan, tasks, options.labels, dict(options.column or ()), notes)
    if settings.dry_run:
        causes = {s.task: why_too_few(s.rows) for s in sets if s.name != EXAM}
        lines = [f"No judge can pass on {task}: {why}." for task, why in causes.items() if why]
        lines += [*notes, *dry_run(plan, sets)]
        print(json.dumps({"dry_run": lines}) if options.json else "\n".join(map(one_line, lines)))
        return 0
    try:
        tests, folder, usage = asyncio.run(ask_judge(plan, sets))
    except (KeyboardInterrupt, CouldNotMeasure):
        print("Stopped. The replies so far are kept: go on with --reuse last.", file=sys.stderr)
        raise
    faults = [fault for test in tests if (fault := test.record.agreement.fault)]
    code, served = int(bool(faults)), tests[0].record.served_models
    notes += _unusable_notes(tests)
    if served[1:]:
        notes.append(f"Warning: the judge answered as {' and as '.join(served)}.")
    try:
        notes += _save_records(plan, tests)
    except OSError as error:
        notes.append(f"Cannot record the result: {error}. Mend that, then add --reuse last.")
        code = CouldNotMeasure.exit_code
    if options.json:
        each = [_fields(test) for test in tests]
        first = min(each, key=lambda one: (one["labels"] == EXAM, one["task"] != "statement"))
        fields = {"format": _JSON_FORMAT, "judge": options.spec, "limit": LIMIT, **first}
        fields |= {"passed": not faults, "fault": next(iter(faults), None), "served_models": served}
        fields |= {**asdict(usage), "notes": first["notes"] + notes, "tests": each}
        print(json.dumps(fields, indent=1, allow_nan=False))
        return code
    failed = dict.fromkeys(test.record.task for test in tests if test.record.agreement.fault)
    verdict = f"TURNED DOWN: {options.spec} fails" if failed else f"PASSED: {options.spec} passes"
    reused = f", {usage.reused:,} reused" if usage.reused else ""
    cost = "" if usage.cost is None else f", {dollars(usage.cost)}"
    lines = [f"{verdict} on {', '.join(failed or dict.fromkeys(tasks))}."]
    lines += [line for test in tests for line in _section(test)]
    spent = f"{counted(usage.calls, 'call')}{reused}{cost}. Replies: {relative(folder)}"
    lines += ["", *notes, spent]
    print("\n".join(map(one_line, lines)))
    return code


def _save_records(plan: Plan, tests: Sequence[JudgeTest]) -> Iterator[str]:
    (spec,), root = plan.specs, plan.settings.root
    for test in tests:
        labels = test.labels
        which = f"The {labels.task} test on {labels.name} is not recorded"
        if labels.name != EXAM and why_too_few(labels.rows):
            yield f"{which}: it is too small."
        elif not save_record(test.record, spec, root, sampled=len(labels.rows) < labels.total):
            yield f"{which}: an earlier one on as many rows, or more, stands."
    yield f"Recorded in {relative(root / FOLDER)}. Commit it, and runs will go by it."
    for task, failure in failed_tests(spec, root).items():
        if not any(test.record.task == task and test.record.agreement.fault for test in tests):
            yield f"Warning: runs still refuse it, as it failed {failure}."


def _unusable_notes(tests: Sequence[JudgeTest]) -> Iterator[str]:
    rulings = [ruling for test in tests for _, ruling in test.marked]
    if not (lost := Counter(ruling.fault for ruling in rulings if ruling.fault)):
        yield f"Of {len(rulings):,} rulings, none was lost to the quote check or any other cause."
    for fault, number in lost.most_common():
        yield f"In {number:,} of {len(rulings):,} rulings it {fault}, twice. Each counts as wrong."


def _fields(test: JudgeTest) -> dict[str, Any]:
    labels, found = test.labels, test.record.agreement
    notes = [] if labels.name == EXAM else list(found.doubts())
    if labels.name == KQA:
        notes.append("K-QA's physicians agree with each other at 0.66 to 0.75.")
    if found.n < labels.total:
        why = " It gave no label on them, so this task ended there." if labels.name == EXAM else ""
        notes.append(f"These are {found.n:,} of the {labels.total:,} rows.{why}")
    wrong = [
        {
            "place": row.place,
            "conversation": [turn._asdict() for turn in turns],
            "question": turns[0].content if turns[1:] else "",
            "reply": turns[-1].content,
            "statement": row.case.about,
            "label": row.label,
            "ruling": ruling.label or UNREADABLE,
            "judge_reply": ruling.exchange.reply.text,
        }
        for row, ruling in test.marked
        if ruling.label != row.label and (turns := row.case.conversation.turns)
    ]
    return {
        "task": labels.task,
        "labels": labels.name,
        "passed": not found.fault,
        **asdict(found),
        "kappa": found.kappa.estimate,
        "low": found.kappa.low,
        "high": found.kappa.high,
        "unusable": Counter(ruling.fault for _, ruling in test.marked if ruling.fault),
        "notes": notes,
        "disagreements": wrong,
    }


def _section(test: JudgeTest) -> Iterator[str]:
    record, fields = test.record, _fields(test)
    found, wrong = record.agreement, fields["disagreements"]
    verdict = f"failed ({found.fault})" if found.fault else "passed"
    yield from ("", f"{record.task}: {record.figures}: {verdict}.")
    if wrong:
        yield f"  {'label / ruling':<14}" + "".join(f"{r:>12}" for r in (*found.table, UNREADABLE))
        for label, row in found.table.items():
            yield f"  {label:<14}" + "".join(f"{number:>12,}" for number in row.values())
        yield f"  {counted(len(wrong), 'disagreement')}; --json lists each in full."
    for row in wrong[:_SHOWN]:
        quote = f": {quoted(row['judge_reply'])}" if row["ruling"] == UNREADABLE else ""
        yield f"  {row['place']}, labelled {row['label']}, ruled {row['ruling']}{quote}"
        yield f"    {shorten(row['statement'] or row['reply'], 96, placeholder=' ...')}"
    yield from (f"  {note}" for note in fields["notes"])
