"""A judge's test as a small file in the project, and what a run says of its judge."""

import json
import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from medrel_checks.drift.snapshot import Header
from medrel_checks.errors import UsageError
from medrel_checks.files import file_name, read_formatted, relative, write_whole
from medrel_checks.items import digest
from medrel_checks.models import ModelSpec
from medrel_checks.prompts import Prompt, load_prompt
from medrel_checks.run.judges.agreement import Agreement, shown
from medrel_checks.run.judges.labels import KQA
from medrel_checks.run.plan import Plan
from medrel_checks.run.settings import from_root

FORMAT = 1
_FRAME, _TASK = "judge", "chat_judge_statement"
"""The prompt's entries that every call of a judge reads, and that `Ask.grade` reads."""
_WORST_FIRST = _FAILED, _NOT_TESTED, _PASSED = "failed", "not tested", "passed"


@dataclass(frozen=True, kw_only=True)
class JudgeRecord:
    format: int = FORMAT
    model: str
    key: str
    served_models: tuple[str, ...]
    date: str
    labels: str
    labels_hash: str
    agreement: Agreement


def key_for(spec: ModelSpec, prompt: Prompt) -> str:
    """All that decides a ruling and is known before a call. A name in the settings does not."""
    parameters = json.dumps(spec.parameters, sort_keys=True)
    wording = prompt.entries[_FRAME], prompt.entries[_TASK]
    return digest(spec.model, spec.provider, parameters, wording)


def keep(record: JudgeRecord, root: Path, *, sampled: bool) -> Path | None:
    """Writes it, unless it is of a sample and would take the place of a test that says more."""
    path = _folder(root) / f"{file_name(record.model)}@{file_name(record.labels)}@{record.key}.json"
    old, new = _read(path), record.agreement
    alike = old and old.labels_hash == record.labels_hash
    if old and sampled and alike and old.served_models == record.served_models:
        # Only more pairs undo a failure, or trying one seed after another would.
        was = old.agreement
        if new.n <= was.n if was.fault else new.n < was.n and not new.fault:
            return None
    write_whole(path, json.dumps(asdict(record), indent=1) + "\n")
    return path


def standing(
    plan: Plan, measured: Sequence[Header], served: Collection[str]
) -> tuple[str | None, list[str]]:
    """How the run's judge did in its tests, and notes on that; nothing if no gate asked it.

    `served` holds the names under which the judge answered.
    """
    judged = [header for header in measured if _FRAME in header.entries]
    if not (plan.judge and judged):
        return None, []
    used = [prompt for name, prompt in plan.prompts.items() if name in {h.prompt for h in judged}]
    prompts = {key_for(plan.judge, prompt): prompt for prompt in used}
    tests = [test for p in prompts.values() for test in _tests(plan, plan.judge, p, served)]
    verdicts, notes = [verdict for verdict, _ in tests], [note for _, note in tests]
    others = sorted({header.gate for header in judged if _TASK not in header.entries})
    if others and _PASSED in verdicts:
        notes.append(f"That test did not cover the judge's task in {', '.join(others)}.")
    return min(verdicts, key=_WORST_FIRST.index), notes


def _tests(
    plan: Plan, judge: ModelSpec, prompt: Prompt, served: Collection[str]
) -> Iterator[tuple[str, str]]:
    """A verdict and a note for each set of labels that it was tested on."""
    key, name, command = key_for(judge, prompt), judge.name, ["medrel", "judge", judge.name]
    if key != key_for(judge, load_prompt("direct")):
        name += f", under the prompt {prompt.name},"
        command += ["--prompt", prompt.source]

    def untested(why: str, *options: str) -> tuple[str, str]:
        how = shlex.join([*command, *options])
        return _NOT_TESTED, f"Warning: the judge {name} is not tested{why}. Test it with: {how}"

    folder = _folder(plan.settings.root)
    if not (paths := sorted(folder.glob(f"*@{key}.json"))):
        before = any(folder.glob(f"{file_name(judge.model)}@*.json"))
        yield untested(": its parameters or its prompt changed since its test" * before)
    for path in paths:
        if (record := _read(path)) is None or record.key != key:
            yield untested(f": {relative(path)} is damaged, or from a later release")
            continue
        if set(served) - set(record.served_models):
            now, then = " and as ".join(served), " and as ".join(record.served_models)
            labels = from_root(record.labels, plan.settings.root)
            own = ["--labels", labels] * (record.labels != KQA)
            yield untested(f": it answered as {now}, but in its test as {then or 'no name'}", *own)
            continue
        found = record.agreement
        figures = f"kappa {shown(found.kappa)} on {found.n:,} pairs of {record.labels}"
        test = f"its test on {record.date}, with {figures}"
        if found.fault:
            distrust = "Do not trust the gates that rest on it."
            yield _FAILED, f"Warning: the judge {name} failed {test}: {found.fault}. {distrust}"
        else:
            yield _PASSED, " ".join([f"The judge {name} passed {test}.", *found.doubts()])


def _folder(root: Path) -> Path:
    return root / "fixtures" / "judges"


def _read(path: Path) -> JudgeRecord | None:
    try:
        return read_formatted(path, JudgeRecord, FORMAT, UsageError())
    except UsageError:
        return None
