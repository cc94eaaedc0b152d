"""What changed between two recorded versions, besides the replies."""

from collections.abc import Collection, Iterable, Sequence

from medrel_checks.drift.paired import counterpart_of
from medrel_checks.drift.snapshot import Header, Snapshot, served_as
from medrel_checks.text import counted, listed


def what_changed(
    old: Sequence[Snapshot],
    new: Sequence[Snapshot],
    items: Collection[str],
    builds: tuple[str | None, str | None],
) -> dict[str, str]:
    """Describe changes of build, model, prompt and items. `items` has the new sets' hashes."""
    pairs = [(before, now) for now in new if (before := counterpart_of(now, old))]
    if not pairs:
        return {}
    asked_before = _hashes(old)
    old, new = ([pair[side] for pair in pairs] for side in (0, 1))
    prompts = {_prompt(before.header, now.header) for before, now in pairs}
    return {
        **({"build": _build(*builds)} if any(builds) else {}),
        "model": _model(old, new),
        "prompt": "; ".join(sorted(prompts - {"the same"})) or "the same",
        "items": _items(_hashes(old), _hashes(new), asked_before, items),
    }


def _names(names: Iterable[str]) -> str:
    return listed(sorted(set(names)))


def _build(old: str | None, new: str | None) -> str:
    if old == new:
        return f"the same, {new}"
    return f"{old or 'unnamed'} before, {new or 'unnamed'} now"


def _model(old: Sequence[Snapshot], new: Sequence[Snapshot]) -> str:
    before, now = (_names(s.header.model for s in side) for side in (old, new))
    was, is_now = (_names(served_as(side)) for side in (old, new))
    served = f"the server answered as {was} before, and as {is_now} now"
    swapped = was and is_now and was != is_now
    if before == now:
        return f"the same name, but {served}" if swapped else f"the same name, {now}"
    adds_news = swapped and (was, is_now) != (before, now)
    return f"{before} before, {now} now" + (f"; {served}" if adds_news else "")


def _prompt(old: Header, new: Header) -> str:
    if not old.templates or not new.templates:
        return "not known for imported answers"
    changed = new.reworded_since(old)
    if old.prompt != new.prompt:
        parts = [f"{old.prompt} before, {new.prompt} now"]
    else:
        parts = [f"reworded in {listed(changed)}"] if changed else []
    if old.shots != new.shots:
        parts.append(f"{counted(old.shots, 'worked example')} before, {new.shots} now")
    return "; ".join(parts) or "the same"


def _hashes(snapshots: Iterable[Snapshot]) -> set[str]:
    return {outcome.hash for snapshot in snapshots for outcome in snapshot.outcomes}


def _items(old: set[str], new: set[str], asked_before: set[str], in_sets: Collection[str]) -> str:
    """Describe how the items changed. One that neither version was asked is no change."""
    parts = []
    if gone := len(old.difference(in_sets)):
        parts.append(f"{gone:,} of the earlier {len(old):,} are edited or gone")
    if added := len(new - asked_before):
        parts.append(f"{added:,} of today's {len(new):,} were not asked before")
    return "; ".join(parts) or f"the same {len(old):,}"
