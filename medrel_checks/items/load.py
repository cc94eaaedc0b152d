"""Loads the set of items that `--items` names."""

from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from types import MappingProxyType

from medrel_checks import bundled
from medrel_checks.errors import UsageError
from medrel_checks.items import calculations
from medrel_checks.items.catalogue import BUNDLED, CATALOGUE, Entry, entry_with_hash, sources
from medrel_checks.items.faults import reading
from medrel_checks.items.fetch import fetch, sha256_of
from medrel_checks.items.formats.read import read_rows
from medrel_checks.items.headings import OPENINGS, USUAL, header_score
from medrel_checks.items.item import Item, ItemSet
from medrel_checks.items.language import language_warnings
from medrel_checks.items.mapping.build import build_items
from medrel_checks.items.maxima import MAX_BYTES
from medrel_checks.items.rows import Row, headings_of
from medrel_checks.items.settings import SetSettings
from medrel_checks.items.topics import unify_spellings


def load_items(
    spec: str,
    *,
    sets: Mapping[str, SetSettings] = MappingProxyType({}),
    mirror: str | None = None,
    root: Path | None = None,
    offline: bool = False,
) -> ItemSet:
    """Load a name in `sets`, a bundled set, a catalogue set, or a file or folder, in that order.

    Paths in `sets` and a `mirror` folder are relative to `root`; a file in `spec` is relative to
    the working directory.
    """
    root = root or Path()
    settings = sets.get(spec) or SetSettings()
    if settings.path is not None:
        path = root / Path(settings.path).expanduser()
        if not (path.is_file() or path.is_dir()):
            advice = f"Correct `path` under [sets.{spec}]."
            raise UsageError(f"{path} is not a file or a folder. {advice}")
        found = _from_file(path, spec, spec, settings)
    elif spec == calculations.NAME:
        return calculations.item_set()
    elif spec in BUNDLED:
        known = SetSettings(columns={"answer": ""} if spec == "starter-medicines" else {})
        items, notes = _read_items(bundled.QUESTIONS / f"{spec}.jsonl", known, spec)
        found = ItemSet(spec, spec, items, f"medrel {spec}", published=False, notes=notes)
    elif entry := CATALOGUE.get(spec):
        paths = [
            fetch(sources()[f], mirror=mirror, root=root, offline=offline) for f in entry.files
        ]
        found = _from_catalogue(spec, entry, paths)
    else:
        path = _existing_file(spec, sets)
        name = _settings_name_for(path, sets, root)
        settings = sets.get(name) or SetSettings()
        found = _from_file(path, name, spec, settings)
    return unify_spellings(_apply_settings(found, settings))


def _read_items(
    path: Path, settings: SetSettings, name: str, entry: Entry | None = None
) -> tuple[tuple[Item, ...], tuple[str, ...]]:
    """The file's items, and notes on what was understood. `name` is its table in the settings."""
    notes: list[str] = []
    stated = settings.stated_columns()
    asked = (stated.get("question") or USUAL["question"]) + (USUAL | stated)["transcript"]
    names = asked, [*OPENINGS, *USUAL["turns"]]
    with reading(path, name):
        rows = read_rows(path, settings, partial(header_score, stated=stated), names, notes)
        if entry and entry.native and not stated:
            made = ((row.line, entry.native(row.cells)) for row in rows)
            rows = [Row(line, cells, headings_of(tuple(cells))) for line, cells in made if cells]
        return tuple(build_items(rows, settings, notes)), tuple(notes)


def _existing_file(spec: str, sets: Mapping[str, SetSettings]) -> Path:
    try:
        path = Path(spec).expanduser()
        if path.is_file() or (spec and path.is_dir()):
            return path
    except (OSError, RuntimeError) as error:
        raise UsageError(f"Cannot read {spec}: {error}") from None
    if spec in sets:
        raise UsageError(f"[sets.{spec}] has no `path`. Add one, or give the file to --items.")
    names = [*sets, *BUNDLED, *CATALOGUE]
    close = get_close_matches(spec.lower(), names, n=1)
    hint = f"Did you mean {close[0]}?" if close else f"Known sets: {', '.join(names)}."
    raise UsageError(f"{spec!r} is neither a file nor a known question set. {hint}")


def _settings_name_for(path: Path, sets: Mapping[str, SetSettings], root: Path) -> str:
    for name, settings in sets.items():
        if settings.path and (root / Path(settings.path).expanduser()).resolve() == path.resolve():
            return name
    return path.resolve().name if path.is_dir() else path.stem


def _from_file(path: Path, name: str, source: str, settings: SetSettings) -> ItemSet:
    try:
        entry = entry_with_hash(sha256_of(path)) if path.stat().st_size <= MAX_BYTES else None
    except OSError:
        entry = None  # The reader says what is wrong with it.
    items, notes = _read_items(path, settings, name, entry)
    if entry:
        return ItemSet(name, source, items, entry.public_name, entry.split, True, notes)
    return ItemSet(name, source, items, name, notes=(*notes, *language_warnings(items)))


def _from_catalogue(name: str, entry: Entry, paths: list[Path]) -> ItemSet:
    items: list[Item] = []
    notes: list[str] = []
    for path in paths:
        part, file_notes = _read_items(path, SetSettings(), name, entry)
        if len(paths) > 1 and not entry.native:
            subject = path.stem.removesuffix("_test").replace("_", "-")
            part = tuple(replace(item, id=f"{subject}-{item.id}", topic=subject) for item in part)
        items += part
        notes += [note for note in file_notes if note not in notes]
    return ItemSet(name, name, tuple(items), entry.public_name, entry.split, True, tuple(notes))


def _apply_settings(found: ItemSet, settings: SetSettings) -> ItemSet:
    """Apply what the settings say of the set, such as its public name."""
    items = found.items
    if (valid := settings.nota_valid) is not None:
        items = tuple(replace(i, nota_valid=valid) if i.nota_valid is None else i for i in items)
    stated = settings.model_dump(include={"public_name", "split", "published"}, exclude_none=True)
    return replace(found, items=items, **{k: v for k, v in stated.items() if v != ""})
