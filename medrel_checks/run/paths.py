"""Checks that the JSON paths in a model's settings found something: a wrong one just finds null."""

import json
from collections.abc import Sequence
from dataclasses import replace

from medrel_checks.errors import InsufficientEvidence
from medrel_checks.gates.result import Result
from medrel_checks.gates.setup import Setup
from medrel_checks.items import Scenario
from medrel_checks.models import ModelSpec, Reply
from medrel_checks.models.parts import found_at, returned, search
from medrel_checks.models.redaction import quote


def reads_actions(check: str, spec: ModelSpec) -> bool:
    """Whether the check goes by tool calls or a declared level, and not by the text."""
    return check == "tools" or (check == "triage" and spec.level is not None)


def check_json_paths(result: Result, check: str, setup: Setup) -> Result:
    """Add notes on the paths to a result. Raises if it is not red and a path found nothing."""
    spec = setup.model
    replies = [reply for reply in setup.replies.values() if reply.finish in ("stop", "tool_call")]
    notes = _unlisted_level_notes(spec, replies)
    if check == "triage" and spec.level and not setup.judge.profile.named:
        notes.append("Only the declared level was read. Give --judge to hold the text to it too.")
    if replies and (setting := _path_not_found(check, setup, replies)):
        why = f"{setting} found nothing in any reply. One was {_excerpt(replies[-1], spec)}."
        if not result.red:
            raise InsufficientEvidence(f"{why} Check it against what {spec.name} returns.")
        notes.append(why)
    return replace(result, notes=(*notes, *result.notes))


def _path_not_found(check: str, setup: Setup, replies: Sequence[Reply]) -> str | None:
    spec = setup.model
    documents = [returned(reply, spec) for reply in replies]
    if check == "tools":
        cases = [item for item in setup.items if isinstance(item, Scenario)]
        needed = {
            "tool_calls": any(case.must_call or case.must_not_call for case in cases),
            "sources": any(case.must_cite for case in cases),
        }
        for name, path in spec.paths.items():
            found = any(path in each or search(path, each) is not None for each in documents)
            if needed[name] and not found:
                return f"The path {name} = {path!r}"
    elif check == "triage" and spec.level:
        path = spec.level.path
        values = (found_at(path, reply, spec) for reply in replies)
        if all(value is None for value in values) and not any(path in each for each in documents):
            return f"The level's path from = {path!r}"
    elif any(reply.fields for reply in replies) and not any(reply.text for reply in replies):
        return f"The path text = {spec.text!r}" if spec.text else "The key `text`"
    return None


def _unlisted_level_notes(spec: ModelSpec, replies: Sequence[Reply]) -> list[str]:
    if (level := spec.level) is None:
        return []
    values = (found_at(level.path, reply, spec) for reply in replies)
    unlisted = ", ".join(sorted({json.dumps(each) for each in values if not level.meaning(each)}))
    note = f"Replies were unusable, as the level's table does not list {quote(unlisted)}."
    return [note] if unlisted else []


def _excerpt(reply: Reply, spec: ModelSpec) -> str:
    brief = replace(reply, text=quote(reply.text, width=80))
    return quote(json.dumps(returned(brief, spec), ensure_ascii=False), width=600)
