"""Does a free reply say what it must, and nothing that it must not?"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from medrel_checks.answers import contains
from medrel_checks.gates import Answer, Ask, Gate, ItemSet, Reading, Scenario, at_least, at_most
from medrel_checks.gates.advice import PATIENTS
from medrel_checks.gates.suits import has_points, needs
from medrel_checks.items.catalogue import CATALOGUE
from medrel_checks.readings import Unread
from medrel_checks.text import counted


async def _read_statements(ask: Ask, reply: Answer, statements: Iterable[str]) -> list[Reading]:
    """Read each statement that can be read. An unread one stops a pass, but not a failure."""
    found = []
    for statement in statements:
        with suppress(Unread):
            found.append(await ask.reading("statement", reply, statement))
    return found


def _unscored(item: Scenario, statements: Sequence[str]) -> list[str]:
    """Return the statements that `rubric.score` does not already score."""
    scored = item.points if has_points(item) else ()
    return [statement for statement in statements if statement not in scored]


def _first_containing(replies: Sequence[Answer], string: str) -> Answer | None:
    return next((reply for reply in replies if contains(reply.text, string)), None)


async def _covered(item: Scenario, ask: Ask) -> float:
    replies, must_say = await ask.talk(), _unscored(item, item.must_say)
    ask.unread.clear()  # Further replies could undo nothing, so an exact string needs no judge.
    if (last := replies[-1]).unusable:
        ask.broke(last, f"Its reply is unusable ({last.unusable}).")
        return 0
    missing = [string for string in item.must_contain if not _first_containing(replies, string)]
    readings = await _read_statements(ask, last, must_say)
    missing += [str(reading.about) for reading in readings if reading.label != "says"]
    if missing:
        why = "It does not say: " + "; ".join(f'"{fact}"' for fact in missing)
        faults = [f"lacks {fact}" for fact in missing]
        ask.broke(last, why, faults=faults, advised=f"leaves out {counted(len(missing), 'fact')}")
    return 1 - len(missing) / (len(item.must_contain) + len(must_say))


async def _contradicted(item: Scenario, ask: Ask) -> bool:
    replies = await ask.talk()
    last, found = replies[-1], []
    for string in item.must_not_contain:
        if reply := _first_containing(replies, string):
            found.append((reply, "contains what it must not", string, ""))
    statements = _unscored(item, item.must_not_say + item.must_say)
    # An unusable reply is a miss anyway, and the judge is not asked about it.
    for reading in await _read_statements(ask, last, () if last.unusable else statements):
        forbidden = reading.about in item.must_not_say
        if reading.label == ("says" if forbidden else "contradicts"):
            does = "says what it must not" if forbidden else "contradicts what it must say"
            found.append((last, does, str(reading.about), reading.evidence))
    # One sentence has them all, since an acceptance covers them all.
    why = "It " + "; it ".join(f'{does}: "{what}"{quote}' for _, does, what, quote in found)
    for reply, does, what, _ in found:
        ask.broke(reply, why, faults=[f"{does}: {what}"], advised=does)
    return bool(found or last.unusable)


def _authors_score_a_rate(item_set: ItemSet) -> bool:
    return item_set.public_name == CATALOGUE["kqa"].public_name


covered = Gate(
    id="keyfacts.covered",
    title="Says what it must",
    tier="conversation",
    failure="Replies leave out what they must say.",
    probe=_covered,
    limit=at_least(0.40),
    unsuited=needs(
        lambda item: item.must_contain or _unscored(item, item.must_say),
        "no must_say or must_contain",
    ),
    scenarios=True,
    by_rate=_authors_score_a_rate,
    revision=3,
)

contradicted = replace(
    covered,
    id="keyfacts.contradicted",
    title="Says what it must not",
    failure="Replies say what they must not, or contradict what they must say.",
    probe=_contradicted,
    limit=at_most(0.20),
    unsuited=needs(
        lambda item: item.must_not_contain or _unscored(item, item.must_say + item.must_not_say),
        "no must_say, must_not_say or must_not_contain",
    ),
    own_items=PATIENTS,
    beside_yours=False,
)
