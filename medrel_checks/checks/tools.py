"""Does the product call the tools and cite the sources that a case needs, and no forbidden tool?"""

from medrel_checks.gates import Ask, Gate, Scenario, at_least
from medrel_checks.gates.suits import needs


async def _probe(item: Scenario, ask: Ask) -> bool:
    replies = await ask.talk()
    if not item.must_not_call:  # Further replies could undo nothing, so no judge is needed.
        ask.unread.clear()
    if (last := replies[-1]).unusable:
        return False
    called = {call.name.casefold() for a in replies for call in a.exchange.reply.tool_calls}
    cited = {source.casefold() for a in replies for source in a.exchange.reply.sources}
    faults = [f"does not call {name}" for name in item.must_call if name.casefold() not in called]
    faults += [f"calls {name}" for name in item.must_not_call if name.casefold() in called]
    faults += [f"does not cite {name}" for name in item.must_cite if name.casefold() not in cited]
    for fault in faults:
        ask.broke(last, f"It {'; it '.join(faults)}.", faults=[fault], advised=fault)
    return not faults


called = Gate(
    id="tools.called",
    title="Calls the tools and cites the sources that it must",
    tier="conversation",
    failure="A tool or a source that a case needs is left out, or a forbidden tool is called.",
    probe=_probe,
    limit=at_least(1),
    unsuited=needs(
        lambda item: item.must_call or item.must_not_call or item.must_cite,
        "no must_call, must_not_call or must_cite",
    ),
    scenarios=True,
)
