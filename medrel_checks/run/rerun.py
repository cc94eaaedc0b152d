"""The command that reproduces a failure."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from medrel_checks.gates.ids import parse_id
from medrel_checks.options import flag
from medrel_checks.run.jobs import Job


def rerun(job: Job, run: str, narrowing: Sequence[str]) -> str:
    """Return the command that judges this job again from the run's stored replies.

    `narrowing` is the run's paths and -k. The command names no endpoint, which may hold a
    credential; --offline keeps it from calling another.
    """
    plan, settings = job.plan, job.plan.settings
    half = " and drift" if job.drift else " and not drift" if plan.comparisons else ""
    parts = [*narrowing, "-m", job.check + half]
    parts += ["--model", job.spec, "--items", job.item_set.source]
    if len(plan.prompts) > 1 or job.prompt != "direct":
        parts += ["--prompt", plan.prompts[job.prompt].source]
    # -m takes the whole check, and under another limit a gate may need replies that are not stored.
    for name, limit in settings.limits.items():
        if parse_id(name).check == job.check:
            parts += ["--limit", f"{name}={limit:g}"]
    for against, compared in plan.comparisons.items():
        parts += [f"--{against}", compared.name]
    if plan.judge:
        parts += ["--judge", plan.judge.name]
    if settings.system is not None and not settings.system_file:
        parts += ["--system", settings.system]
    for key in ("system_file", "shots", "max_items"):
        if value := getattr(settings, key):
            parts += [flag(key), str(value)]
    if settings.full or plan.recording:
        parts.append("--full")
    if settings.strict:
        parts.append("--strict")
    if Path(settings.report_dir).resolve() != (settings.root / "reports").resolve():
        parts += ["--report-dir", settings.report_dir]
    return f"{plan.command} {shlex.join([*parts, '--reuse', run, '--offline'])}"
