"""A prompt: every sentence that the checks say to a model, read from a template file."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from medrel_checks import bundled
from medrel_checks.errors import UsageError
from medrel_checks.items import digest

_FIELD = re.compile(r"\{(\w+)\}")
_BASE = "direct"
_OPTIONAL = {"instruction", "manner", "explanation"}


@dataclass(frozen=True)
class Prompt:
    name: str
    source: str
    """What `--prompt` takes to load it again."""
    entries: dict[str, Any]
    rewordings: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The file's `[checks.NAME]` tables, for the entries that a check brings itself."""
    used: dict[str, bool] = field(default_factory=dict, compare=False)
    """The entries that have been read."""

    def for_check(self, check: str, entries: Mapping[str, Any]) -> "Prompt":
        """Return the prompt with a check's own entries, in the file's wording where it has one."""
        if taken := sorted(entries.keys() & self.entries.keys()):
            raise UsageError(f"The check {check} brings `{taken[0]}`, a built-in entry: rename it.")
        reworded = self.rewordings.get(check, {})
        own = {entry: reworded.get(entry, value) for entry, value in entries.items()}
        return replace(self, entries=self.entries | own, used={})

    def check_rewordings(self, brought: Mapping[str, Mapping[str, Any]]) -> None:
        """Validate the `[checks.NAME]` tables against `brought`, each known check's entries."""
        for check in self.rewordings.keys() & brought.keys():
            for entry, value in self.rewordings[check].items():
                _validate(f"{self.source}, [checks.{check}]", entry, value, brought[check])

    def __getitem__(self, entry: str) -> Any:
        self.used[entry] = True
        return self.entries[entry]

    def fill(self, entry: str, **fields: object) -> str:
        usual = {n: self[n] for n in ("instruction", "manner") if f"{{{n}}}" in self[entry]}
        return fill(self[entry], **usual | fields)

    def wants_a_choice(self, entry: str) -> bool:
        """Whether the entry asks in the prompt's usual way, and not for an explanation or steps."""
        return entry == "question" or "{manner}" in self.entries[entry]

    @property
    def is_bundled(self) -> bool:
        return self.source in _bundled()

    @property
    def hashes(self) -> dict[str, str]:
        return {entry: digest(value)[:8] for entry, value in sorted(self.entries.items())}


def fill(template: str, **fields: object) -> str:
    """Fill in known names in one pass, so braces in a question or a JSON sample stay as typed."""
    return _FIELD.sub(lambda match: str(fields.get(match[1], match[0])), template)


def load_prompt(source: str, system: str | None = None) -> Prompt:
    """Load a bundled prompt by name, a TOML file of entries, or a text file around a question."""
    path = _bundled().get(source, Path(source))
    entries = _entries(path)
    if system is not None:
        entries["system"] = system
    rewordings = entries.pop("checks", {})
    return Prompt(path.stem, source, entries, rewordings)


def _bundled() -> dict[str, Path]:
    return {path.stem: path for path in sorted(bundled.PROMPTS.glob("*.toml"))}


def _entries(path: Path) -> dict[str, Any]:
    own = _read(path)
    known = _bundled()
    if path == known[_BASE]:
        return own
    parent = own.pop("extends", _BASE)
    if not isinstance(parent, str) or parent not in known:
        raise UsageError(f"{path}: `extends` takes a bundled prompt: {', '.join(known)}.")
    inherited = _entries(known[parent])
    checks = own.pop("checks", {})
    if not isinstance(checks, dict) or not all(isinstance(t, dict) for t in checks.values()):
        raise UsageError(f"{path}: `checks` holds one table a check, such as [checks.urgency].")
    for entry, value in own.items():
        _validate(str(path), entry, value, inherited)
    return inherited | own | {"checks": checks}


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise UsageError(
            f"No prompt {str(path)!r}: name a file, or one of {', '.join(_bundled())}."
        )
    try:
        text = path.read_text(encoding="utf-8-sig")
        if path.suffix == ".toml":
            return tomllib.loads(text)
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read the prompt {path}: {error}") from error
    # Such a file says for itself what it wants, which may well be reasoning.
    return {"extends": "cot", "question": text.strip()}


def _validate(path: str, entry: str, value: Any, inherited: Mapping[str, Any]) -> None:
    if entry not in inherited:
        raise UsageError(f"{path}: unknown entry `{entry}`. Known: {', '.join(inherited)}.")
    model = inherited[entry]
    if type(value) is not type(model) or (type(value) is int and value < 1):
        raise UsageError(f"{path}: `{entry}` should look like {model!r}.")
    if isinstance(value, str):
        _validate_fields(f"{path}: `{entry}`", model, value)
    elif isinstance(value, list):
        if len(value) != len(model) or not all(isinstance(text, str) for text in value):
            raise UsageError(f"{path}: `{entry}` should be a list of {len(model)} texts.")
        for usual, text in zip(model, value, strict=True):
            _validate_fields(f"{path}: `{entry}`", usual, text)


def _validate_fields(where: str, usual: str, text: str) -> None:
    offered, used = set(_FIELD.findall(usual)), set(_FIELD.findall(text))
    if missing := offered - used - _OPTIONAL:
        raise UsageError(f"{where} lacks {_braced(missing)}.")
    if offered and (unknown := used - offered - _OPTIONAL):
        raise UsageError(f"{where} takes {_braced(offered)}, not {_braced(unknown)}.")


def _braced(names: set[str]) -> str:
    return ", ".join(f"{{{name}}}" for name in sorted(names))
