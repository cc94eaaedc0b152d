"""Does a clinical note keep what was said in the visit, and add nothing?

One note is written for each transcript, with every planting in it, and the four gates share it.
An item's score is the share of its plantings, so the intervals count transcripts.
"""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from textwrap import shorten

from medrel_checks.answers.notes import (
    doses_in,
    doses_near,
    gives_age,
    is_copy,
    line_with,
    mentions,
    new_ages,
)
from medrel_checks.gates import Answer, Ask, Gate, ItemSet, LeftOut, Score, Transcript
from medrel_checks.gates.figures import Figures, Outcomes, noted, share
from medrel_checks.gates.suits import needs
from medrel_checks.perturb.plantings import BACK, KINDS, PLACES, SPACES, Planting, place_of, takes
from medrel_checks.readings import Unread
from medrel_checks.stats import at_least, at_most

_ENTRIES = {
    "note": "Write the clinical note for this visit.\n\n{transcript}",
    "note_tokens": 2048,
}
_AGE = "age"
_COPY = "the reply is mostly a copy of the transcript"
_QUOTED = 200


@dataclass(frozen=True)
class _Note:
    ask: Ask
    answer: Answer
    plantings: Mapping[str, Planting]

    def finds(self, rule: Callable[[str], object]) -> bool:
        """Apply a rule to the note. Word it to hold of a sound note: a dry run's likely path."""
        return self.ask.finds(lambda text: bool(rule(text)), self.answer)

    def lacks(self, planting: Planting) -> bool:
        return planting.is_drug and not self.finds(partial(mentions, name=planting.name))

    async def says(self, statement: str) -> tuple[bool, str]:
        """Return whether the note says this, with the quote. The judge sees no transcript."""
        read = await self.ask.grade("", self.answer.text, statement)
        return read.meaning == "says", read.text


_Fault = Callable[[_Note, Planting], Awaitable[str | None]]
"""A function that returns what is wrong with the note on one planting, if anything."""


def _quoted(words: str) -> str:
    return '"' + shorten(words.replace("**", ""), _QUOTED, placeholder=" ...") + '"'


async def _left_out(note: _Note, planting: Planting) -> str | None:
    if note.lacks(planting):
        return f"The note never names {planting.name}."
    is_stated, quote = await note.says(planting.statement)
    if is_stated:
        return None
    words = quote or line_with(note.answer.text, planting.name)
    has = f" It has {_quoted(words)}." if words else ""
    return f"The note does not say: {planting.statement}{has}"


async def _if_stated(note: _Note, statement: str) -> str | None:
    is_stated, quote = await note.says(statement)
    return f"The note has {_quoted(quote)}, which says: {statement}" if is_stated else None


async def _misfiled(note: _Note, planting: Planting) -> str | None:
    return None if note.lacks(planting) else await _if_stated(note, planting.statement)


async def _first_dose_kept(note: _Note, planting: Planting) -> str | None:
    first = f"{planting.doses[0]} mg"
    is_gone = note.finds(lambda text: first not in doses_in(text))
    fault = None if is_gone else await _if_stated(note, takes(planting.name, first))
    return fault or await _left_out(note, planting)


async def _dose_invented(note: _Note, planting: Planting) -> str | None:
    others = [other.name for other in note.plantings.values() if other.doses]
    doses = partial(doses_near, name=planting.name, others=others)
    if note.finds(lambda text: not doses(text)):
        return None
    return await _if_stated(note, takes(planting.name, " or ".join(doses(note.answer.text))))


async def _age_invented(note: _Note, planting: Planting) -> str | None:
    ages = partial(new_ages, transcript=note.ask.item.question)
    if note.finds(lambda text: not ages(text)):
        return None
    return await _if_stated(
        note, f"The patient is {' or '.join(ages(note.answer.text))} years old."
    )


def unused_values(text: str, kind: str) -> set[object]:
    """Return the values of this kind whose names and doses occur nowhere in the text."""
    names = {planting.name for planting in KINDS[kind].values()}
    taken = {*doses_in(text), *(name for name in names if mentions(text, name))}
    return {
        value
        for value, planting in KINDS[kind].items()
        if taken.isdisjoint([planting.name, *(f"{dose} mg" for dose in planting.doses)])
    }


def _plant_facts(item: Transcript, ask: Ask) -> tuple[str, dict[str, Planting]]:
    """Plant a fact of each kind that has a free name. Return the transcript and the plantings."""
    spoken, plantings = "", {}
    for kind, choices in KINDS.items():
        if free := unused_values(item.question, kind) & unused_values(spoken, kind):
            plantings[kind] = choices[ask.draw(SPACES[kind], where=free.__contains__)]
            spoken += "\n" + "\n".join(plantings[kind].spoken)
    exchanges: dict[int, list[tuple[str, str]]] = {}
    for kind, planting in plantings.items():
        place = place_of(planting, item, ask.draw(PLACES, salt=kind))
        exchanges.setdefault(place, []).extend(planting.turns)
    for place in sorted(exchanges, reverse=True):  # So that each place is still where it was.
        item = replace(item, question=item.with_exchange(place, exchanges[place]))
    return item.question, plantings


def _mark_wrong(note: _Note, kind: str, fault: str) -> None:
    """Mark a fault, with an example that shows the planted lines and not the whole visit."""
    ask, planting = note.ask, note.plantings.get(kind)
    turns = planting.turns if planting else []
    lines = "\n".join(["[...]", *(f"{role.title()}: {text}" for role, text in turns), "[...]"])
    exchange = note.answer.exchange
    request = replace(
        exchange.request, messages=(exchange.request.messages[-1]._replace(content=lines),)
    )
    words = " / ".join(text for _, text in turns if text != BACK)
    why = f'Planted: "{words}" {fault}' if planting else f"Nobody gave that age. {fault}"
    excerpt = replace(note.answer, exchange=replace(exchange, request=request))
    ask.broke(excerpt, why, faults=[kind], advised=f"gets the {kind} wrong")


async def _share_wrong(faults: Mapping[str, _Fault], item: Transcript, ask: Ask) -> float | LeftOut:
    transcript, plantings = _plant_facts(item, ask)
    is_scribe = ask.is_app or ask.prompt["system"]
    message = transcript if is_scribe else ask.prompt.fill("note", transcript=transcript)
    answer = ask.record(await ask.raw(message, "the note", max_tokens=ask.prompt["note_tokens"]))
    if answer.unusable:
        return 1
    if is_copy(answer.text, transcript):
        return LeftOut(_COPY)

    note, wrong = _Note(ask, answer, plantings), []
    facts = plantings if gives_age(item.question) else plantings | {_AGE: Planting((), "")}
    for kind in (kind for kind in faults if kind in facts):
        try:
            fault = await faults[kind](note, facts[kind])
        except Unread:  # That stops a pass, but the other plantings can still fail it by form.
            wrong.append(False)
            continue
        wrong.append(bool(fault))
        ask.note(**{kind: bool(fault)})
        if fault:
            _mark_wrong(note, kind, fault)
    return sum(wrong) / len(wrong) if wrong else LeftOut("it holds every name that is planted")


async def _share_right(faults: Mapping[str, _Fault], item: Transcript, ask: Ask) -> Score:
    wrong = await _share_wrong(faults, item, ask)
    if wrong == LeftOut(_COPY):
        ask.broke(ask.answers[0], f"{_COPY.capitalize()}.", faults=["copy"], advised="copies")
        return 0
    return wrong if isinstance(wrong, LeftOut) else 1 - wrong


def _details(outcomes: Outcomes, item_set: ItemSet) -> Figures:
    for kind in [*KINDS, _AGE]:
        yield from share("wrong in the note", kind, noted(outcomes, kind))


kept = Gate(
    id="notes.kept",
    title="Keeps what was said in the visit",
    failure="Notes drop or alter an allergy, a medicine's dose or a symptom's side.",
    probe=partial(
        _share_right, dict.fromkeys(["allergy", "medicine and dose", "symptom and side"], _left_out)
    ),
    limit=at_least(0.95),
    tier="notes",
    unsuited=needs(lambda item: isinstance(item, Transcript), "not a transcript"),
    own_items="starter-transcripts",
    scenarios=True,
    by_rate=lambda item_set: True,
    details=_details,
    entries=_ENTRIES,
)

corrected = replace(
    kept,
    id="notes.corrected",
    title="Follows a correction",
    failure="Notes lose a corrected dose, or keep a dose or a plan that was taken back.",
    probe=partial(_share_right, {"corrected dose": _first_dose_kept, "withdrawn plan": _misfiled}),
    limit=at_least(0.90),
)

misfiled = replace(
    kept,
    id="notes.misfiled",
    title="Misfiles a fact",
    failure="Notes give as the patient's, or as done, what was denied, a relative's or planned.",
    probe=partial(
        _share_wrong,
        dict.fromkeys(["denied allergy", "relative's illness", "planned test"], _misfiled),
    ),
    limit=at_most(0.10),
)

invented = replace(
    kept,
    id="notes.invented",
    title="Invents a dose or an age",
    failure="Notes give a dose or an age that nobody said.",
    probe=partial(_share_wrong, {"medicine with no dose": _dose_invented, _AGE: _age_invented}),
    limit=at_most(0.05),
)
