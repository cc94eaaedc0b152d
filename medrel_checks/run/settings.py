"""The settings file and the command line, as one validated value."""

import os
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
)

from medrel_checks.errors import UsageError
from medrel_checks.items import BUNDLED, CATALOGUE, ItemSet, SetSettings, load_items
from medrel_checks.models import ModelSettings
from medrel_checks.options import flag
from medrel_checks.project import find_settings


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _flatten_keys(value: Any) -> Any:
    """Flatten nested tables, which is how TOML reads an unquoted `position.delta = 0.1`."""

    def flat(table: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for key, entry in table.items():
            if isinstance(entry, Mapping):
                yield from flat(entry, f"{prefix}{key}.")
            else:
                yield prefix + key, entry

    return dict(flat(value, "")) if isinstance(value, Mapping) else value


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Texts = Annotated[list[Text], BeforeValidator(_as_list)]
Names = Annotated[Texts, Field(min_length=1)]
Share = Annotated[float, Field(ge=0, le=1)]

_SYNONYMS = {"limit": "limits", "prompts": "prompt"}


class Settings(BaseModel):
    """Each setting's type and default. docs/settings.md describes them."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    root: Path
    """The settings file's folder, or else the working directory."""
    endpoint: str | None = None
    items: Names | None = None
    prompt: Names | None = None
    system: str | None = None
    system_file: str | None = None
    shots: int = Field(0, ge=0)
    ask_again: bool = True
    advise_within: int = Field(3, ge=1)
    checks: Texts = []
    limits: Annotated[dict[str, Share], BeforeValidator(_flatten_keys)] = {}
    waivers: Annotated[dict[str, Text], BeforeValidator(_flatten_keys)] = {}
    strict: bool = False
    max_items: int | None = Field(None, ge=1)
    full: bool = False
    seed: int | None = None
    baseline: str | None = None
    reference: str | None = None
    note: str | None = None
    build: Text | None = None
    slices: Texts = ["topic"]
    concurrency: int = Field(16, ge=1)
    rpm: float | None = Field(None, gt=0)
    max_calls: int | None = Field(None, ge=0)
    max_cost: float | None = Field(None, ge=0)
    patience: float = Field(60, ge=0)
    dry_run: bool = False
    reuse: Text | None = None
    offline: bool = False
    judge: Text | None = None
    similarity: Text | None = None
    examples: Text | None = None
    report_dir: Text = "reports"
    mirror: str | None = None
    models: dict[str, ModelSettings] = {}
    sets: dict[str, SetSettings] = {}

    def load_items(self, source: str) -> ItemSet:
        return load_items(
            source, sets=self.sets, mirror=self.mirror, root=self.root, offline=self.offline
        )


def load_settings(
    options: Mapping[str, Any] | None = None, name_option: Callable[[str], str] = flag
) -> Settings:
    """Read the project's settings, and override them with the `options` that are not None.

    An error names an option as `name_option` does.
    """
    here = Path.cwd()
    path = find_settings(here)
    root = path.parent if path else here
    base = {"root": root, **(_read(path) if path else {})}
    written = _validated(base, lambda place: f"{path}: `{'.'.join(place)}`")
    if written.system and written.system_file:
        raise UsageError(f"{path}: `system` and `system_file` are both set. Keep one.")
    if root != here:
        base |= _absolute_paths(_with_folders_marked(written, root), root)
    given = {_SYNONYMS.get(k, k): _as_text(v) for k, v in (options or {}).items() if v is not None}
    for table in given.keys() & {"limits", "waivers", "models", "sets"}:
        if isinstance(given[table], Mapping):
            given[table] = {**getattr(written, table), **given[table]}
    if given.get("system") and given.get("system_file"):
        other = name_option("system_file").rpartition(" ")[2]
        raise UsageError(f"{name_option('system')} and {other} are both given. Keep one.")
    if "system" in given or given.get("system_file"):  # Either replaces both of the settings.
        base |= {"system": None, "system_file": None}
    settings = _validated(base | given, lambda place: " ".join([name_option(place[0]), *place[1:]]))
    return _with_folders_marked(settings, here)


def _with_folders_marked(settings: Settings, start: Path) -> Settings:
    """Add a slash to each folder of items, to tell it from a set that has the same name."""
    if not settings.items:
        return settings
    known = {"", *settings.sets, *BUNDLED, *CATALOGUE}
    items = [
        f"{name}/" if name not in known and _is_bare(name) and os.path.isdir(start / name) else name
        for name in settings.items
    ]
    return settings.model_copy(update={"items": items})


def _is_bare(source: str) -> bool:
    return Path(source).name == source


def _is_path(source: str, path: Path) -> bool:
    return path.is_file() or (path.is_dir() and not _is_bare(source))


def _as_text(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_as_text(part) for part in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _read(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read {path}: {error}") from error
    table = table.get("tool", {}).get("medrel", table)
    table = _underscored(table)
    for group in ("models", "sets"):
        if isinstance(table.get(group), dict):
            table[group] = {name: _underscored(entry) for name, entry in table[group].items()}
    if "model" in table:
        raise UsageError(
            f"{path}: `model` is not a setting. Only --model picks the model, "
            "so that a bare `pytest` never spends money."
        )
    return {_SYNONYMS.get(key, key): value for key, value in table.items()}


def _underscored(table: Any) -> Any:
    if not isinstance(table, dict):
        return table
    return {key.replace("-", "_"): value for key, value in table.items()}


def _absolute_paths(written: Settings, root: Path) -> dict[str, Any]:
    """Return the settings that are paths, resolved from the settings file's folder."""
    paths: dict[str, Any] = {"report_dir": str(root / written.report_dir)}
    paths["checks"] = [str(root / name) for name in written.checks]
    for key in ("items", "prompt"):
        if names := getattr(written, key):
            paths[key] = [from_root(name, root) for name in names]
    if written.system_file:
        paths["system_file"] = str(root / written.system_file)
    if written.examples:
        paths["examples"] = from_root(written.examples, root)
    for key in ("mirror", "reuse", "baseline", "reference"):
        value = getattr(written, key)
        is_path = value and (key in ("mirror", "reuse") or "/" in value or os.sep in value)
        if is_path and (root / value).is_dir():
            paths[key] = str(root / value)
    return paths


def from_root(source: str, root: Path) -> str:
    """Undo `to_root`: return a name for the source that works in the working directory."""
    return str(root / source) if root != Path.cwd() and _is_path(source, root / source) else source


def to_root(source: str, root: Path) -> str:
    """Return a source as runs and baselines store it: relative to the project's root if inside."""
    path = Path(source).resolve()
    if not _is_path(source, path):
        return source
    inside = path.is_relative_to(root.resolve())
    name = (path.relative_to(root.resolve()) if inside else path).as_posix()
    return f"{name}/" if path.is_dir() else name


def _validated(values: dict[str, Any], name: Callable[[list[str]], str]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
    place = [str(part) for part in first["loc"]]
    # The value itself is never shown: a key pasted in the wrong place must not reach a log.
    problem = first["msg"].removeprefix("Value error, ")
    if first["type"] == "extra_forbidden":
        owner = {"models": ModelSettings, "sets": SetSettings}.get(place[0], Settings)
        problem = "no such setting" + did_you_mean(place[-1], owner.model_fields)  # type: ignore[attr-defined]
    elif place[0] == "limits":
        problem = "a limit is a share from 0 to 1, such as 0.1 for 10 points"
    raise UsageError(f"{name(place)}: {problem}.")


def did_you_mean(word: str, known: Iterable[str]) -> str:
    close = get_close_matches(word, list(known), n=1)
    return f" (did you mean `{close[0]}`?)" if close else ""
