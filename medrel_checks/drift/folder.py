"""Reading a baseline's folder: what is whole, what is damaged or gone, and how to mend that."""

import json
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter

from medrel_checks.drift.extension import BaselineExtension
from medrel_checks.drift.index import INDEX, Entry, Index, entry_of, read_index
from medrel_checks.drift.snapshot import ENDING, Damaged, Header, Snapshot, in_item_order
from medrel_checks.files import PENDING, current_files

Suits = Callable[[Header], set[str] | None]
"""The hashes of the items that a snapshot's gate can ask about, if its set is at hand."""


@dataclass(frozen=True)
class Damage:
    problem: str
    entry: Entry | None = None
    """None where it is the index that is damaged."""
    header: Header | None = None


@dataclass(frozen=True)
class Contents:
    files: dict[str, list[Snapshot]] = field(default_factory=dict)
    """The whole ones, by name."""
    damage: dict[str, Damage] = field(default_factory=dict)
    index: Index | None = None
    warnings: tuple[str, ...] = ()

    @property
    def snapshots(self) -> list[Snapshot]:
        return [snapshot for snapshots in self.files.values() for snapshot in snapshots]


def read_folder(folder: Path, suits: Suits | None) -> Contents:
    """Other files are not ours, and are passed over. A run's outcomes take no `suits`."""
    files, damage, index, warnings = {}, {}, None, []
    paths = current_files(folder, f"*.{ENDING}")
    for path in current_files(folder, INDEX).values():
        try:
            index = read_index(path)
        except Damaged as error:
            if paths:
                damage[INDEX] = Damage(str(error))
    listed = index.snapshots if index else {}
    problems = {}
    for name, path in paths.items():
        try:
            files[name] = BaselineExtension().load(path)
        except Damaged as error:
            problems[name] = str(error)

    uncounted = {name: its[0] for name, its in files.items() if not its[0].counted and not its[1:]}
    least = {name: listed[name].rows for name in uncounted if name in listed}
    unlisted = {name: snapshot for name, snapshot in uncounted.items() if name not in listed}
    least |= _cut_by_siblings(unlisted, suits) if suits else {}
    for name, rows in least.items():
        if (found := len(uncounted[name].outcomes)) < rows:
            known = f"of {rows:,}" if name in listed else "that stop before its siblings' do"
            problems[name] = (
                f"{paths[name]} is damaged: it is cut short, with {found:,} rows {known}."
            )
            del files[name]

    for name, problem in problems.items():
        header = _header(paths[name])
        entry = entry_of(Snapshot(header, ())) if header else _entry_by_name(name, files)
        entry = listed.get(name) or replace(entry, rows=least.get(name, 0))
        damage[name] = Damage(problem, entry, header)
    held = {s.header.gate for its in files.values() for s in its}
    held |= {each.entry.gate for each in damage.values() if each.entry}
    for name, entry in listed.items():
        if name not in paths and entry.gate not in held:
            problem = f"{folder / name} is missing, and no other file records {entry.gate}."
            damage[name] = Damage(problem, entry)
        elif name not in paths:
            warnings.append(
                f"Warning: {folder / name} is gone. If that is meant, delete its entry in {INDEX}."
            )
    if any((folder / PENDING).glob("*")):
        warnings.append(
            f"Warning: part of the last update is still in {folder / PENDING}, and is read from "
            "there. Move its files up one folder."
        )
    return Contents(files, damage, index, tuple(warnings))


def _header(path: Path) -> Header | None:
    try:
        return TypeAdapter(Header).validate_python(
            json.loads(path.read_bytes().partition(b"\n")[0])
        )
    except (OSError, ValueError):
        return None


def _entry_by_name(name: str, files: Mapping[str, list[Snapshot]]) -> Entry:
    gate, _, rest = name.partition("@")
    for other, snapshots in files.items():
        if other.partition("@")[2] == rest:
            return replace(entry_of(snapshots[0]), gate=gate)
    items, _, prompt = rest.removesuffix(f".{ENDING}").partition("@")
    return Entry(gate=gate, items=items or None, prompt=prompt or None)


def _cut_by_siblings(snapshots: Mapping[str, Snapshot], suits: Suits) -> dict[str, int]:
    """Of files with no count, those that stop early, each with one row more than it has.

    --max-items takes a random sample, which is no prefix. Files that all stop at one item were
    recorded before the rest was added.
    """
    order = {n: [o.hash for o in in_item_order(s.outcomes)] for n, s in snapshots.items()}

    def recording(h: Header) -> object:
        return h.model, h.served_models, h.items, h.prompt, h.seed

    lacking: dict[str, set[str]] = {}
    for name, snapshot in snapshots.items():
        own = order[name]
        longer = [
            order[other]
            for other, sibling in snapshots.items()
            if recording(sibling.header) == recording(snapshot.header)
            and own[-1] in order[other][:-1]
        ]
        suited = suits(snapshot.header) if longer else None
        # A set that has been edited since cannot say what suited the gate then.
        suited = suited if suited and suited.issuperset(own) else None
        for theirs in longer:
            theirs = [item for item in theirs if suited is None or item in suited]
            if theirs[: len(own)] == own and theirs[len(own) :]:
                lacking.setdefault(name, set()).update(theirs[len(own) :])

    def stop_together(one: str, other: str) -> bool:
        return (
            one != other
            and recording(snapshots[one].header) == recording(snapshots[other].header)
            and lacking[one].isdisjoint(order[other])
            and lacking[other].isdisjoint(order[one])
        )

    return {
        name: len(order[name]) + 1
        for name in lacking
        if not any(stop_together(name, other) for other in lacking)
    }


def how_to_mend(
    contents: Contents, name: str, command: str, spelt: Callable[[str, str], str | None]
) -> str:
    """`spelt` gives an option's value as it holds in the working directory, or None to omit it."""
    lines = [damage.problem for damage in contents.damage.values()]
    checks: dict[str, dict[str, None]] = {}
    for entry in filter(None, (damage.entry for damage in contents.damage.values())):
        given = {
            "--model": entry.model or "NAME",
            "--items": entry.items,
            "--prompt": entry.prompt,
            "--seed": str(entry.seed),
            "--judge": entry.judge,
            "--reuse": entry.run,
        }
        here = {key: value and spelt(key, value) for key, value in given.items()}
        options = shlex.join(word for key, value in here.items() if value for word in (key, value))
        checks.setdefault(options, {})[entry.gate.partition(".")[0]] = None
    if not checks:
        return f"{lines[0]} Restore it, or delete it: the snapshots serve without their history."
    lines.append("Restore it from version control, or record it again from the version you ship:")
    lines += [
        f"  {command} -m {shlex.quote(' or '.join(names))} {options} "
        f"--baseline {shlex.quote(name)} --snapshot-update"
        for options, names in checks.items()
    ]
    entry_too = f', and its entry under "snapshots" in {INDEX}' if contents.index else ""
    return "\n".join([*lines, f"To drop a gate on purpose, delete its file{entry_too}."])
