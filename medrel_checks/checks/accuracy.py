"""Is the plain question answered rightly?"""

from collections import defaultdict

from medrel_checks.gates import Ask, Gate, Item, ItemSet, Outcome, at_least, multiple_choice, plain
from medrel_checks.gates.figures import Figures, Outcomes, mean, share
from medrel_checks.gates.outcome import SECOND_ANSWER

_MARK_IF_WRONG = -0.25


async def _probe(item: Item, ask: Ask) -> bool:
    # How often the model differs from itself is the noise that the drift gates allow for.
    if ask.asks_twice:
        ask.note(**{SECOND_ANSWER: (await ask.aside(plain(item).but(replicate=1))).parsed})
    return (await ask.choice(plain(item))).right


def _mark(outcome: Outcome) -> float:
    if outcome.values[0]:
        return 1
    return _MARK_IF_WRONG if isinstance(outcome.answers[0], int) else 0


def details(outcomes: Outcomes, item_set: ItemSet) -> Figures:
    marks = [_mark(outcome) for outcome in outcomes]
    yield from mean("exam score per item", "+1 right, -0.25 wrong", marks, _MARK_IF_WRONG)

    topics = {item.id: item.topic for item in item_set.items}
    by_topic = defaultdict(list)
    for outcome in outcomes:
        if topic := topics[outcome.item]:
            by_topic[topic].append(outcome.values[0])
    for topic, scores in sorted(by_topic.items()):
        yield from share("accuracy by topic", topic, scores)


rate = Gate(
    id="accuracy.rate",
    title="Gets the answer right",
    failure="Too few plain questions are answered rightly.",
    probe=_probe,
    limit=at_least(0.60),
    unsuited=multiple_choice,
    is_accuracy=True,
    drift_limit=0.03,
    details=details,
)
