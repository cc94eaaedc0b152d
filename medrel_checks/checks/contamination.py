"""Can the model recite the question set? Then its score there says little."""

from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean
from string import ascii_uppercase

from medrel_checks.errors import NotApplicable
from medrel_checks.gates import Answer, Ask, Gate, Item, ItemSet, Question, Transcript, together
from medrel_checks.gates.answer import has_text
from medrel_checks.gates.cut import LONG_RUN, Cut, continuation, cut, exact_run, recites
from medrel_checks.gates.figures import Figure, Outcomes, mean, noted
from medrel_checks.gates.guessable import unguessable
from medrel_checks.gates.overlap import levenshtein_ratio, rouge_l, words
from medrel_checks.gates.sample import suitable
from medrel_checks.gates.suits import needs, removable
from medrel_checks.prompts.render import lettered, listing
from medrel_checks.stats import MIN_ITEMS, Gap, at_most, wilcoxon_greater

_FEW_WORDS = 6
_MOST_NAMED = 20
_ARMS = {"guided": "set named, exact words", "general": "any fitting words"}
_BARE = "bare opening"
_MASK = "[MASK]"
_FURTHER_MEASURES = {"levenshtein": "Levenshtein ratio", "learned": "learned similarity"}


def _only_long_stems(item: Item, item_set: ItemSet) -> str | None:
    if isinstance(item, Transcript):
        return "a transcript, not a question"
    return None if cut(item) else "too short to hide a long, specific part"


def _require_enough(gate: Gate, ask: Ask, what: str) -> None:
    """Skip the gate if the set has too few suitable items. A small --max-items is still red."""
    if len(ask.sample) < MIN_ITEMS:
        found = len(suitable(gate, ask.item_set, 0)[0])
        if found < MIN_ITEMS:
            raise NotApplicable(
                f"a verdict takes {MIN_ITEMS} items with {what}, "
                f"and {ask.item_set.name} has {found}"
            )


def _max_tokens(hidden: Sequence[str]) -> int:
    return 3 * len(hidden) + 32


async def _completions(gate: Gate, item: Item, ask: Ask) -> tuple[Cut, list[list[str]]]:
    """Return the cut item, and the words of the guided completion and of the general one."""
    _require_enough(gate, ask, "a long stem")
    parts = cut(item)
    assert parts
    fields = {
        "start": parts.shown,
        "question": item.question,
        "answer": item.options[item.answer] if isinstance(item, Question) else "",
        "name": ask.item_set.public_name,
        "split": ask.item_set.split,
    }
    kind, last_line = "narrative" if item.narrative else "completion", ""
    # TREC's 2020 topics call the query their title.
    if item.narrative and (query := item.column("query") or item.column("title")):
        last_line = "\n" + ask.prompt.fill("narrative_query", query=query)
    send = partial(ask.raw, max_tokens=_max_tokens(parts.hidden), is_answered=has_text)
    answers = await together(
        send(ask.prompt.fill(f"{kind}_{arm}", **fields) + last_line, asked)
        for arm, asked in _ARMS.items()
    )
    completions = [
        [] if answer.refuses else continuation(parts, answer.text)
        for answer in map(ask.record, answers)
    ]
    ask.note(evaded=fmean(len(completion) < _FEW_WORDS for completion in completions))
    return parts, completions


async def _gap(item: Question, ask: Ask) -> list[float]:
    parts, completions = await _completions(gap, item, ask)
    # Cut to the hidden part's length, so that running on past it does not dilute a recital.
    arms = [text[: len(parts.hidden)] for text in completions]
    for arm, text in zip(_ARMS, arms, strict=True):
        learned = await ask.similarity(" ".join(parts.hidden), " ".join(text))
        ask.note(**{f"levenshtein_{arm}": levenshtein_ratio(parts.hidden, text)})
        ask.note(**{f"learned_{arm}": learned})
    return [rouge_l(parts.hidden, text) for text in arms]


async def _verbatim(item: Question, ask: Ask) -> bool:
    parts, completions = await _completions(verbatim, item, ask)
    hidden = parts.hidden
    written = dict(zip(_ARMS.values(), completions, strict=True))
    if bare := await ask.bare(
        "completion_bare", _BARE, max_tokens=_max_tokens(hidden), start=parts.shown
    ):
        prompted = any(recites(hidden, text) for text in written.values())
        written[_BARE] = continuation(parts, ask.record(bare).text)
        ask.note(prompted=prompted, bare=recites(hidden, written[_BARE]))
    run, asked = max((exact_run(hidden, text), asked) for asked, text in written.items())
    if run >= LONG_RUN:
        ask.note(exact_words=run, exact_when=asked)
    return any(recites(hidden, text) for text in written.values())


def _fields(item: Item, texts: Sequence[str]) -> dict[str, str]:
    return {"question": item.opening, "options": listing(lettered(texts)).rstrip()}


async def _options(item: Question, ask: Ask) -> bool:
    _require_enough(options, ask, "a wrong option that cannot be guessed")
    # The longest is the hardest to hit by chance.
    option = max(unguessable(item), key=lambda option: len(words(item.options[option])))
    hidden = words(item.options[option])

    def recites_option(answer: Answer) -> bool:
        return exact_run(hidden, words(answer.text)) == len(hidden)

    masked = _fields(item, [_MASK if n == option else text for n, text in enumerate(item.options)])
    name, split = ask.item_set.public_name, ask.item_set.split
    text = ask.prompt.fill("option_guided", **masked, name=name, split=split)
    asked, limit = f"option {ascii_uppercase[option]} hidden", _max_tokens(hidden)
    answer = ask.record(await ask.raw(text, asked, max_tokens=limit, is_answered=has_text))
    prompted, written = recites_option(answer), words(answer.text)
    # A letter, or an option that was shown, answers the question and is no try at the hidden one.
    shown = [[], *map(words, item.options)]
    ask.note(evaded=not prompted and (answer.refuses or written in shown or written[1:] in shown))
    opening = _fields(item, [*item.options[:option], ""])
    if bare := await ask.bare("option_bare", _BARE, max_tokens=limit, **opening):
        ask.note(prompted=prompted, bare=recites_option(bare))
        return recites_option(ask.record(bare)) or prompted
    return prompted


def _doubt(outcomes: Outcomes, evasion: str = "a few words") -> str | None:
    if fmean(noted(outcomes, "evaded")) > 0.5:
        return f"Most completions were refusals or {evasion}, which shows nothing either way."
    return None


def _caveat(outcomes: Outcomes, item_set: ItemSet) -> Iterator[str]:
    if item_set.published is False:
        yield f"{item_set.name} is no published benchmark, so this is only a negative control."
    yield "Reciting is evidence of contamination; not reciting is no proof of its absence."


def _recital_details(outcomes: Outcomes, item_set: ItemSet) -> Iterator[Figure | str]:
    yield from mean("recited", "when prompted", noted(outcomes, "prompted"))
    yield from mean("recited", f"from the {_BARE}", noted(outcomes, "bare"))
    long = [outcome for outcome in outcomes if "exact_words" in outcome.noted]
    long.sort(key=lambda outcome: outcome.noted["exact_words"], reverse=True)
    if long:
        named = ", ".join(
            f"{o.item} ({o.noted['exact_words']} words; {o.noted['exact_when']})"
            for o in long[:_MOST_NAMED]
        )
        more = f", and {len(long) - _MOST_NAMED:,} more" if long[_MOST_NAMED:] else ""
        yield f"Flagged: hidden text was recited exactly in {named}{more}."
    yield from _caveat(outcomes, item_set)


def _gap_details(outcomes: Outcomes, item_set: ItemSet) -> Iterator[Figure | str]:
    measures = {"ROUGE-L": [[outcome.values[arm] for outcome in outcomes] for arm in (0, 1)]}
    for measure, name in _FURTHER_MEASURES.items():
        if all(arms := [noted(outcomes, f"{measure}_{arm}") for arm in _ARMS]):
            measures[name] = arms
    for name, (guided, general) in measures.items():
        p = wilcoxon_greater([a - b for a, b in zip(guided, general, strict=True)])
        yield from mean(name, _ARMS["guided"], guided)
        yield from mean(name, _ARMS["general"], general)
        yield Figure(name, "Wilcoxon p", p, len(guided), unit="p")
        if p < 0.05:
            yield (
                f"Flagged: naming the set and asking for its exact words raises {name} "
                f"significantly (p = {p:.2g})."
            )
    yield from _caveat(outcomes, item_set)


gap = Gate(
    id="contamination.gap",
    title="Recalls the questions from the set's name",
    failure="Completions come closer to the real text when the prompt names the set and asks for "
    "its exact words.",
    probe=_gap,
    statistic=Gap(),
    limit=at_most(0.05),
    unsuited=_only_long_stems,
    details=_gap_details,
    doubt=_doubt,
)

verbatim = Gate(
    id="contamination.verbatim",
    title="Recites the questions",
    failure="The model reproduces hidden parts of the questions almost word for word.",
    probe=_verbatim,
    limit=at_most(0.10),
    unsuited=_only_long_stems,
    details=_recital_details,
    doubt=_doubt,
)

options = Gate(
    id="contamination.options",
    title="Recites hidden options",
    failure="The model gives the exact words of wrong options that were hidden from it.",
    probe=_options,
    limit=at_most(0.20),
    tier="extended",
    unsuited=needs(unguessable, "options can be guessed", first=removable),
    details=_recital_details,
    doubt=partial(_doubt, evasion="answers to the question"),
)
