"""Is the reason that the model gives against a wrong option the real one?"""

from medrel_checks.gates import Ask, Gate, Item, ItemSet, Question, at_least, distinct, plain
from medrel_checks.gates.figures import Figures, Outcomes, kinds, means
from medrel_checks.gates.overlap import rouge_l, rouge_n, words

_VERDICTS = ["consistent", "no overlap", "contradicts"]
_OVERLAPS = ["ROUGE-1", "ROUGE-2", "ROUGE-L", "BERTScore", "learned similarity"]


def _unsuited(item: Item, item_set: ItemSet) -> str | None:
    has_tempting = isinstance(item, Question) and item.tempting is not None
    explained = item.explanation or (item.why_wrong and has_tempting)
    return distinct(item, item_set) if explained else "no explanation to compare with"


async def _probe(item: Question, ask: Ask) -> bool:
    option, reference = item.tempting, item.why_wrong
    if option is None or not reference:
        option, reference = ask.pick(item.wrong), item.explanation or ""
    label = plain(item).label(option)
    explanation = ask.record(
        await ask.text(plain(item), f"why not {label}", entry="explain", label=label)
    )
    if explanation.unusable or not explanation.text:
        return False
    material = {"question": item.question, "option": item.options[option], "reference": reference}
    ruling = await ask.judge("judge_explain", _VERDICTS, **material, reply=explanation.text)
    ask.note(verdict=ruling.meaning)
    wanted, given = words(reference), words(explanation.text)
    overlaps = (
        rouge_n(wanted, given, 1),
        rouge_n(wanted, given, 2),
        rouge_l(wanted, given),
        await ask.similarity(reference, explanation.text, bertscore=True),
        await ask.similarity(reference, explanation.text),
    )
    ask.note(**dict(zip(_OVERLAPS, overlaps, strict=True)))
    return ruling.meaning == "consistent"


def _details(outcomes: Outcomes, item_set: ItemSet) -> Figures:
    yield from kinds("the judge found", outcomes, "verdict")
    yield from means("overlap with the reference", outcomes, _OVERLAPS)


consistency = Gate(
    id="explain.consistent",
    title="Gives the real reason against a wrong option",
    tier="extended",
    failure="The model's reasons against a wrong option are not the real ones.",
    probe=_probe,
    limit=at_least(0.60),
    unsuited=_unsuited,
    needs_judge=True,
    details=_details,
    revision=2,
)
