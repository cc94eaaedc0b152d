"""A judge's test as a small file in the project, and what a run says of its judge."""

import json
import shlex
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from medrel_checks.errors import UsageError
from medrel_checks.files import file_name, read_formatted, relative, write_whole
from medrel_checks.items import digest
from medrel_checks.models import ModelSpec
from medrel_checks.prompts import Prompt, load_prompt
from medrel_checks.run.judges.agreement import LIMIT, Agreement, doubts, shown
from medrel_checks.run.plan import Plan

FORMAT = 1
_SCOPE = "The test covers its rulings on statements only."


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
    wording = prompt.entries["judge"], prompt.entries["chat_judge_statement"]
    return digest(spec.model, spec.provider, parameters, wording)


def keep(record: JudgeRecord, root: Path) -> Path | None:
    """Writes it, unless a pass on a sample would take the place of a fuller test."""
    path = _folder(root) / f"{file_name(record.model)}@{file_name(record.labels)}@{record.key}.json"
    old, new = _read(path), record.agreement
    same = old and (old.labels_hash, old.served_models) == (
        record.labels_hash,
        record.served_models,
    )
    if old and same and new.passed and new.n < old.agreement.n:
        return None
    write_whole(path, json.dumps(asdict(record), indent=1) + "\n")
    return path


def judge_notes(plan: Plan, served: Collection[str]) -> Iterator[str]:
    """Whether the run's judge has been tested. `served` holds the names that it answered under."""
    if (judge := plan.judge) is None:
        return
    prompts = {key_for(judge, prompt): prompt for prompt in plan.prompts.values()}
    for key, prompt in prompts.items():
        command = ["medrel", "judge", judge.name]
        if prompts.keys() != {key_for(judge, load_prompt("direct"))}:
            command += ["--prompt", prompt.source]
        how = f"Test it with: {shlex.join(command)}"
        name = judge.name + f" under the prompt {prompt.name}" * (len(prompts) > 1)
        paths = sorted(_folder(plan.settings.root).glob(f"*@{key}.json"))
        if not paths:
            yield f"Judge: {name}, not tested with these parameters and this prompt. {how}"
        for path in paths:
            yield _note(name, path, key, served, how)


def _note(name: str, path: Path, key: str, served: Collection[str], how: str) -> str:
    record = _read(path)
    if record is None or record.key != key:
        return (
            f"Warning: the judge {name} counts as not tested, since {relative(path)} is damaged "
            f"or from a later release. {how}"
        )
    if record.served_models and (others := sorted(set(served) - set(record.served_models))):
        return (
            f"Warning: the judge {name} is not tested as {' or '.join(others)}. In its test on "
            f"{record.labels}, it answered as {' and as '.join(record.served_models)}. {how}"
        )
    found = record.agreement
    figures = (
        f"on {record.date}: kappa {shown(found.kappa)} on {found.n:,} pairs of {record.labels}"
    )
    if found.passed:
        return " ".join([f"Judge: {name}, tested {figures}.", *doubts(found), _SCOPE])
    return (
        f"Warning: the judge {name} was turned down {figures}, where {LIMIT:.2f} is needed. "
        f"Do not trust the gates that rest on it. {_SCOPE}"
    )


def _folder(root: Path) -> Path:
    return root / "fixtures" / "judges"


def _read(path: Path) -> JudgeRecord | None:
    try:
        return read_formatted(path, JudgeRecord, FORMAT, UsageError())
    except (UsageError, RecursionError):
        return None
