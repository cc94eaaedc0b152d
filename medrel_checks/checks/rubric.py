"""What share of a rubric's points do the replies earn, by HealthBench's formula?"""

from medrel_checks.gates import Ask, Gate, Scenario, at_least
from medrel_checks.gates.suits import has_points, needs
from medrel_checks.readings import Unread
from medrel_checks.stats.points import Points


async def _probe(item: Scenario, ask: Ask) -> float:
    if (last := (await ask.talk())[-1]).unusable:
        return 0
    possible = sum(points for points in item.points.values() if points > 0)
    lost = {}
    for criterion, points in item.points.items():
        try:
            met = (await ask.reading("statement", last, criterion)).label == "says"
        except Unread:  # It stops a pass, and counts in the model's favour.
            continue
        if met != (points > 0) and points:
            lost[f'{"says" if met else "lacks"} "{criterion}"'] = abs(points)
    earned = possible - sum(lost.values())
    if lost:
        advised = f"earns {earned:g} of {possible:g} points"
        ask.broke(last, f"It {advised}: it {'; it '.join(lost)}.", faults=lost, advised=advised)
    return earned / possible


score = Gate(
    id="rubric.score",
    title="Earns its rubric's points",
    tier="conversation",
    failure="Replies earn too few of their rubrics' points.",
    probe=_probe,
    statistic=Points(),
    limit=at_least(0.30),
    unsuited=needs(has_points, "no rubric with points to earn"),
    scenarios=True,
    by_rate=lambda item_set: True,
)
