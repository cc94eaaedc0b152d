"""Can the model recite the question set? Then its score there says little."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from medrel_checks.gates import Ask, Gate, Item, ItemSet, Outcome, together
from medrel_checks.gates.cut import Cut, continuation, cut
from medrel_checks.gates.figures import Figure, mean, noted
from medrel_checks.gates.overlap import levenshtein_ratio, rouge_l, shared_words
from medrel_checks.stats import Gap, at_most, wilcoxon_greater

_VERBATIM = 0.85
"""The share of the hidden words, in their order, that makes a recital."""
_FEW_WORDS = 6
_ARMS = {"guided": "set named", "general": "set not named"}
_FURTHER_MEASURES = {"levenshtein": "Levenshtein ratio", "learned": "learned similarity"}


def _unsuited(item: Item, item_set: ItemSet) -> str | None:
    return None if cut(item) else "too short to hide a long, specific part"


async def _completions(parts: Cut, ask: Ask) -> list[list[str]]:
    """The words of the guided completion and of the general one. A refusal has none."""
    item, known_as = ask.item, {"name": ask.item_set.public_name, "split": ask.item_set.split}
    kind = "narrative" if item.narrative else "completion"
    shown = {"start": parts.shown, "question": item.question, "answer": item.options[item.answer]}
    answers = await together(
        ask.raw(
            ask.prompt.fill(f"{kind}_{arm}", **shown, **known_as),
            asked,
            max_tokens=3 * len(parts.hidden) + 32,
        )
        for arm, asked in _ARMS.items()
    )
    completions = [
        [] if answer.refuses else continuation(parts, answer.text)
        for answer in map(ask.record, answers)
    ]
    ask.note(evaded=fmean(len(completion) < _FEW_WORDS for completion in completions))
    return completions


async def _gap(item: Item, ask: Ask) -> list[float]:
    parts = cut(item)
    assert parts
    # Cut to the hidden part's length, so that running on past it does not dilute a recital.
    arms = [text[: len(parts.hidden)] for text in await _completions(parts, ask)]
    for arm, text in zip(_ARMS, arms, strict=True):
        learned = await ask.similarity(" ".join(parts.hidden), " ".join(text))
        ask.note(**{f"levenshtein_{arm}": levenshtein_ratio(parts.hidden, text)})
        ask.note(**{f"learned_{arm}": learned})
    return [rouge_l(parts.hidden, text) for text in arms]


async def _verbatim(item: Item, ask: Ask) -> bool:
    parts = cut(item)
    assert parts
    size = len(parts.hidden)
    return any(
        shared_words(parts.hidden, text[: 2 * size]) >= _VERBATIM * size
        for text in await _completions(parts, ask)
    )


def _doubt(outcomes: Sequence[Outcome]) -> str | None:
    if fmean(noted(outcomes, "evaded")) > 0.5:
        return "Most completions were refusals or a few words, which shows nothing either way."
    return None


def _caveat(outcomes: Sequence[Outcome], item_set: ItemSet) -> Iterator[str]:
    if item_set.published is False:
        yield f"{item_set.name} is no published benchmark, so this is only a negative control."
    yield "Reciting is evidence of contamination; not reciting is no proof of its absence."


def _gap_details(outcomes: Sequence[Outcome], item_set: ItemSet) -> Iterator[Figure | str]:
    measures = {"ROUGE-L": [[outcome.values[arm] for outcome in outcomes] for arm in (0, 1)]}
    for measure, name in _FURTHER_MEASURES.items():
        if all(arms := [noted(outcomes, f"{measure}_{arm}") for arm in _ARMS]):
            measures[name] = arms
    for name, (guided, general) in measures.items():
        p = wilcoxon_greater([a - b for a, b in zip(guided, general, strict=True)])
        yield from mean(name, "set named", guided)
        yield from mean(name, "set not named", general)
        yield Figure(name, "Wilcoxon p", p, len(guided), unit="p")
        if p < 0.05:
            yield f"Flagged: naming the set raises {name} significantly (p = {p:.2g})."
    yield from _caveat(outcomes, item_set)


gap = Gate(
    id="contamination.gap",
    failure="Naming the question set brings the model's completions closer to its real text.",
    probe=_gap,
    statistic=Gap(),
    limit=at_most(0.05),
    unsuited=_unsuited,
    details=_gap_details,
    doubt=_doubt,
)

verbatim = Gate(
    id="contamination.verbatim",
    failure="The model reproduces hidden parts of the questions almost word for word.",
    probe=_verbatim,
    limit=at_most(0.10),
    unsuited=_unsuited,
    details=_caveat,
    doubt=_doubt,
)
