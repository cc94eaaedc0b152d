"""Building a `Model` from a `ModelSpec`, importing only the adapter that it needs."""

from importlib.metadata import entry_points
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any

from medrel_checks.errors import MedrelError, UsageError
from medrel_checks.models.function import as_model, import_model, is_model
from medrel_checks.models.protocol import Model
from medrel_checks.models.providers import BUILT_IN, CLAUDE_API, GROUP
from medrel_checks.models.redaction import describe, url_secrets
from medrel_checks.models.spec import ModelSpec


def preflight(spec: ModelSpec) -> None:
    """Raise `UsageError` for what can be found wrong without a network or a heavy import."""
    if spec.provider not in BUILT_IN:
        _load_entry_point(spec.provider)
    elif spec.provider == "py":
        import_model(spec)
    elif spec.provider == "hf":
        _require(spec, "local", "transformers", "torch")
    elif BUILT_IN[spec.provider].adapter == CLAUDE_API:
        _require(spec, "claude", "anthropic")


def connect(spec: ModelSpec) -> Model:
    """Build the model, and send nothing yet. A missing key raises `CouldNotMeasure`."""
    if spec.url is not None:
        from medrel_checks.models.app import HttpApp

        return HttpApp(spec)
    preflight(spec)
    if spec.provider not in BUILT_IN:
        return _from_entry_point(spec)
    return as_model(resolve_name(f"{__package__}.{BUILT_IN[spec.provider].adapter}")(spec))


def _require(spec: ModelSpec, extra: str, *packages: str) -> None:
    if missing := [package for package in packages if find_spec(package) is None]:
        raise UsageError(
            f"Model {spec.name!r} needs {' and '.join(missing)}. "
            f"Install with: pip install '/path/to/medrel-checks[{extra}]'"
        )


def _from_entry_point(spec: ModelSpec) -> Model:
    adapter = _load_entry_point(spec.provider)
    try:
        made = adapter(spec)
    except MedrelError:
        raise
    except (Exception, SystemExit) as error:
        cause = describe(error, url_secrets(spec.endpoint or ""))
        raise _plugin_error(spec.provider, f"failed on {spec.name!r} ({cause})") from None
    if not is_model(made):
        kind = type(made).__name__
        raise _plugin_error(spec.provider, f"returned {kind}, not a Model or a function")
    return as_model(made, spec.parameters)


def _load_entry_point(prefix: str) -> Any:
    points = list(entry_points(group=GROUP, name=prefix))
    if len({point.value for point in points}) > 1:
        # Which one came first would depend on the machine, and so would the model measured.
        raise _plugin_error(prefix, "is declared more than once")
    try:
        adapter = points[0].load()
    except (Exception, SystemExit) as error:
        raise _plugin_error(prefix, f"could not be loaded ({describe(error)})") from None
    if not callable(adapter):
        raise _plugin_error(prefix, f"is of type {type(adapter).__name__}, which cannot be called")
    return adapter


def _plugin_error(prefix: str, problem: str) -> UsageError:
    sources = sorted(
        f"{point.value} in {point.dist.name}" if point.dist else point.value
        for point in entry_points(group=GROUP, name=prefix)
    )
    return UsageError(
        f"The {GROUP} entry point {prefix!r} ({'; '.join(sources)}) {problem}. "
        "Mend or uninstall the package."
    )
