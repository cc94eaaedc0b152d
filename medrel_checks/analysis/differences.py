"""Where respondents were not judged alike, so that their verdicts are not on equal terms."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from medrel_checks.analysis.scorecards import Scorecard
from medrel_checks.drift.snapshot import Snapshot
from medrel_checks.gates.result import Result
from medrel_checks.items import digest
from medrel_checks.run.archive import RunRecord
from medrel_checks.text import counted

_Versions = Iterator[tuple[str, str, str]]
"""A respondent, the name of a set or prompt that it was given, and the hash of that."""


@dataclass(frozen=True)
class Difference:
    kind: str
    gates: list[str]
    by: dict[str, str]
    """What held for each respondent."""


class _Judged(NamedTuple):
    """One respondent at one gate, on one set or more."""

    name: str
    record: RunRecord
    results: list[Result]
    snapshots: list[Snapshot]


def differences(cards: Sequence[Scorecard]) -> list[Difference]:
    gates = defaultdict(list)
    for card in cards:
        for gate, parent in {result.id: result.parent for result in card.results}.items():
            assert card.record
            results = [result for result in card.results if result.id == gate]
            snapshots = [each for each in card.snapshots if each.header.gate == parent]
            gates[gate].append(_Judged(card.name, card.record, results, snapshots))
    found: list[Difference] = []
    for gate, everyone in gates.items():
        for kind, by in _terms(everyone).items():
            if len(set(by.values())) > 1:
                _add_or_merge(found, Difference(kind, [gate], by))
        if not everyone[0].results[0].drift and _sampled_apart(everyone):
            _add_or_merge(found, Difference("sample", [gate], {}))
    return found


def _add_or_merge(found: list[Difference], new: Difference) -> None:
    """Add a difference, merging it with one at other gates that differ in the same way."""
    for old in found:
        alike = all(old.by.get(name, value) == value for name, value in new.by.items())
        if old.kind == new.kind and alike and new.kind != "limit":
            old.gates.extend(new.gates)
            old.by.update(new.by)
            return
    found.append(new)


def _terms(everyone: Sequence[_Judged]) -> dict[str, dict[str, str]]:
    """Return, for each kind of setting, what held for each respondent where that is known."""
    terms: dict[str, dict[str, str]] = defaultdict(dict)
    for name, record, results, snapshots in everyone:
        terms["limit"][name] = " and ".join({f"{100 * r.limit.value:g}": 0 for r in results})
        terms["waiver"][name] = "waived" if any(r.waiver for r in results) else "not waived"
        terms["strict"][name] = "--strict" if record.strict else "without --strict"
        # An import's headers say nothing of how it was asked.
        if header := next((each.header for each in snapshots if each.header.templates), None):
            terms["shots"][name] = counted(header.shots, "worked example")
            terms["ask_again"][name] = "asked again" if header.ask_again else "not asked again"
            terms["revision"][name] = f"revision {header.revision}"
            terms["judge"][name] = header.judge or "no judge"
        if against := results[0].against:
            version, date = record.version(against)
            terms["baseline"][name] = f"{version} of {date or 'no known date'}"
    # A limit may follow the set, so one respondent can have several.
    limits = {(r.items, r.limit.value) for judged in everyone for r in judged.results}
    shared = set.intersection(*({r.items for r in judged.results} for judged in everyone))
    if shared and len(limits) == len(dict(limits)):
        del terms["limit"]
    return terms | {"items": _named(_sets(everyone)), "prompt": _named(_prompts(everyone))}


def _sets(everyone: Sequence[_Judged]) -> _Versions:
    """Yield the sets' hashes. The fuller kind covers must_pass, but not every report has it."""
    fuller = all("items" in judged.record.judged_by for judged in everyone)
    for name, record, results, _ in everyone:
        hashes = {items: facts.get("hash", "") for items, facts in record.item_sets.items()}
        hashes |= record.judged_by["items"] if fuller else {}
        yield from sorted((name, r.items, str(hashes.get(r.items, ""))) for r in results)


def _prompts(everyone: Sequence[_Judged]) -> _Versions:
    """Yield the prompts' hashes, over the entries that all have, as a later release adds more."""
    texts = {judged.name: s.header.templates for judged in everyone for s in judged.snapshots}
    known = [set(templates) for templates in texts.values() if templates]
    shared = sorted(set.intersection(*known)) if known else []
    for name, _, results, _ in everyone:
        yield name, results[0].prompt, digest([texts.get(name, {}).get(e) for e in shared])


def _named(versions: _Versions) -> dict[str, str]:
    """Return each respondent's names, with a version only where a name stands for two things."""
    used, labels = list(versions), defaultdict(list)
    meanings = Counter(name for name, _ in {(name, version) for _, name, version in used})
    for who, name, version in used:
        labels[who].append(f"{name} (version {version[:6]})" if meanings[name] > 1 else name)
    return {who: " and ".join(names) for who, names in labels.items()}


def _sampled_apart(everyone: Sequence[_Judged]) -> bool:
    """Return whether the respondents were asked different parts of one set."""
    samples = defaultdict(set)
    for judged in everyone:
        for snapshot in judged.snapshots:
            version = judged.record.item_sets.get(snapshot.header.items, {}).get("hash")
            samples[snapshot.header.items, version].add(frozenset(snapshot.by_hash()))
    return any(len(asked) > 1 for asked in samples.values())
