"""--reuse: which run's replies are taken over, and whose they are."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from medrel_checks.engine import Store
from medrel_checks.errors import UsageError
from medrel_checks.run.archive import MANIFEST, STORE, Manifest, read_manifest
from medrel_checks.run.settings import Settings, to_root

LAST = "last"


def find_run(
    settings: Settings, models: Sequence[str], fingerprints: Callable[[Manifest], Mapping[str, str]]
) -> tuple[Path, Manifest]:
    """Find a run by name or folder. `last` is the latest of these models, on these items if any.

    `fingerprints` gives those of the models and the judge that would go on from a run.
    """
    report_dir = Path(settings.report_dir)
    if settings.reuse and settings.reuse != LAST:
        return _named(settings.reuse, report_dir, models)
    items = [to_root(source, settings.root) for source in settings.items or ()]
    folders = (path.parent for path in report_dir.glob(f"*/{MANIFEST}"))
    runs = [(folder, read_manifest(folder)) for folder in folders if (folder / STORE).is_file()]
    runs = [(folder, run) for folder, run in runs if set(run.models) & set(models)]
    runs.sort(key=lambda pair: (bool(set(pair[1].items) & set(items)), pair[1].at), reverse=True)
    refusals = []
    for folder, run in runs:
        with Store(folder / STORE, read_only=True) as store:
            others = [name for name, now in fingerprints(run).items() if store.differs(name, now)]
        if not others:
            return folder, run
        refusals.append(different_model_error(others[0], folder))
    none = UsageError(f"--reuse last: {report_dir} holds no run of {', '.join(models)}.")
    raise refusals[0] if refusals else none


def reused_build(folder: Path, run: Manifest, given: str | None) -> str | None:
    """Return the build that gave the reused replies. They must not vouch for another build."""
    if given and run.build and given != run.build:
        raise UsageError(
            f"The run {folder.name} tested the build {run.build}, so its replies say nothing of "
            f"{given}. Leave out --reuse to test {given}, or give --build {shlex.quote(run.build)}."
        )
    return given or run.build


def different_model_error(model: str, run: Path) -> UsageError:
    return UsageError(
        f"`last` cannot tell that {model} is the model that answered before: its server, code or "
        f"state differs, or is not known. If it is the same, name the run: --reuse {run.name}"
    )


def _named(name: str, report_dir: Path, models: Sequence[str]) -> tuple[Path, Manifest]:
    for folder in (report_dir / name, Path(name)):
        if (folder / MANIFEST).is_file():
            run = read_manifest(folder)
            if not set(run.models) & set(models):
                raise UsageError(
                    f"--reuse {name}: that run asked {', '.join(run.models)}, "
                    f"so it holds no reply of {', '.join(models)}."
                )
            return folder, run
    raise UsageError(f"--reuse {name}: no such run, in {report_dir} or as a folder.")
