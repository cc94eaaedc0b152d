"""Where gates come from: this package, other packages, and the project's own check files.

Providers are listed in `models.providers`, and a gate brings its own statistic.
"""

import runpy
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from medrel_checks.checks import GATES
from medrel_checks.errors import UsageError
from medrel_checks.gates import Gate
from medrel_checks.models.redaction import describe

GROUP = "medrel.checks"


@cache
def installed_gates() -> dict[str, Gate]:
    """Load the gates of other packages. An entry point names a gate, a list or a module of them."""
    gates: dict[str, Gate] = {}
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name):
        source = f"The entry point `{entry.name} = {entry.value}` in {GROUP}"
        try:
            found = entry.load()
        except Exception as error:
            raise UsageError(f"{source} cannot be loaded: {describe(error)}.") from None
        values = vars(found).values() if isinstance(found, ModuleType) else found
        own = [g for g in (values if isinstance(values, Iterable) else [values]) if _is_new(g)]
        if not own:
            raise UsageError(f"{source} holds no Gate.")
        for gate in own:
            if gate.id in GATES or gates.setdefault(gate.id, gate) != gate:
                raise UsageError(f"{source} adds {gate.id}, but that id is taken.")
    return gates


def _is_new(value: object) -> bool:
    return isinstance(value, Gate) and GATES.get(value.id) != value


def known_gates() -> dict[str, Gate]:
    return GATES | installed_gates()


def check_paths(names: Iterable[str]) -> list[Path]:
    """Resolve the files and folders of the `checks` setting, which must exist."""
    paths = [Path(name).resolve() for name in names]
    for path in paths:
        if not path.exists():
            raise UsageError(f"The setting `checks` names {path}, which does not exist.")
    return paths


def no_check_error(path: Path) -> UsageError:
    return UsageError(
        f"The setting `checks` names {path}, which holds no check. "
        "A check is a test with the marker @pytest.mark.gate(...)."
    )


def project_gates(names: Iterable[str]) -> dict[str, Gate]:
    """Return the gates that the tests in these files are marked with, without running pytest."""
    gates: dict[str, Gate] = {}
    for path in check_paths(names):
        files = [path] if path.is_file() else [*path.rglob("test_*.py"), *path.rglob("*_test.py")]
        found = [gate for file in sorted(files) for gate in _marked_gates(_run_file(file))]
        if not found:
            raise no_check_error(path)
        gates |= {gate.id: gate for gate in found}
    return gates


def _run_file(file: Path) -> dict[str, object]:
    # As pytest does, so that the file can import what lies beside it or beside its package.
    home = next(folder for folder in file.parents if not (folder / "__init__.py").is_file())
    module = ".".join(file.relative_to(home).with_suffix("").parts)
    if str(home) not in sys.path:
        sys.path.insert(0, str(home))
    try:
        return runpy.run_path(str(file), run_name=module)
    except Exception as error:
        raise UsageError(f"The check file {file} cannot be run: {describe(error)}.") from error


def _marked_gates(names: dict[str, object]) -> Iterator[Gate]:
    marks = names.get("pytestmark", [])
    for mark in marks if isinstance(marks, list) else [marks]:
        if getattr(mark, "name", None) == "gate":
            yield from (gate for gate in getattr(mark, "args", ()) if isinstance(gate, Gate))
    for name, value in names.items():
        if name.lower().startswith("test") and callable(value):
            yield from _marked_gates(dict(vars(value)))
