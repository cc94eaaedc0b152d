"""Jobs: each is one gate on one model, item set and prompt, and knows which items it may ask."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import get_args

from medrel_checks.checks import GATES
from medrel_checks.drift.plain import applies, to_ask
from medrel_checks.drift.snapshot import Snapshot
from medrel_checks.errors import NotApplicable, UsageError
from medrel_checks.gates import Gate, Item, ItemSet, Scenario
from medrel_checks.gates.ids import MUST_PASS, PLAIN, Against, GateId, JobId, drift_ids
from medrel_checks.gates.sample import suitable
from medrel_checks.run.plan import Plan
from medrel_checks.run.settings import did_you_mean
from medrel_checks.stats import MIN_ITEMS


@dataclass(frozen=True, kw_only=True)
class Job(JobId):
    """One verdict to reach; under pytest, one test. Its id is its gate's, or a drift gate's."""

    plan: Plan = field(compare=False, repr=False)
    gate: Gate
    spec: str
    """What followed --model. `model` differs where one gate is measured on several fixtures."""
    fixture: str = ""
    """Tells the project's `model` fixtures apart, so that no two share a reply."""
    own_snapshot: bool = False
    """Its test holds the result against the `snapshot` fixture, which takes every item."""

    @property
    def markers(self) -> list[str]:
        drift = ["drift", self.id] if self.drift else []
        # Whoever selects the plain question means the marked ones above all.
        plain = ["accuracy"] if self.parent == MUST_PASS else []
        return list(dict.fromkeys([self.gate.tier, self.check, self.parent, *plain, *drift]))

    @property
    def item_set(self) -> ItemSet:
        return self.plan.item_set(self.items)

    @cached_property
    def old(self) -> Snapshot | None:
        """The snapshot of its gate in the baseline or the reference, if there is one."""
        return self.plan.snapshot_for(self)

    @cached_property
    def by_case(self) -> bool:
        """Whether its gate is held case by case, and not to a rate."""
        limited = self.parent in self.plan.settings.limits
        return self.gate.scenarios and not limited and not self.gate.by_rate(self.item_set)

    @property
    def recording(self) -> bool:
        return self.plan.recording or self.own_snapshot

    @property
    def has_user_scenarios(self) -> bool:
        """Whether it has scenarios to ask from the user's own sets, as opposed to bundled ones."""
        given = self.item_set.items if self.items in self.plan.item_sets else ()
        return any(isinstance(item, Scenario) and self.suits(item) for item in given)

    def suits(self, item: Item) -> bool:
        return not self.gate.unsuited(item, self.item_set)

    @cached_property
    def why_inapplicable(self) -> str | None:
        """Why the gate does not apply to this kind of model or app, or None if it does."""
        apps = self.gate.apps
        if not self.plan.models[self.spec].is_app:
            return "it is for apps, and a model keeps no sessions" if apps == "only" else None
        if apps == "never":
            return "it forges a reply, and an app gets only what a user could type"
        needs_naming = apps == "if_named" and {self.check, self.parent}.isdisjoint(self.plan.named)
        if needs_naming and not self.has_user_scenarios and not self.old:
            return f"an app may not be built for its questions; if yours is, give -m {self.check}"
        return None

    @cached_property
    def can_be_asked(self) -> bool:
        return any(map(self.suits, self.item_set.items)) and not self.why_inapplicable

    @property
    def can_be_recorded(self) -> bool:
        enough = len(self.suitable[0]) >= MIN_ITEMS
        return enough and not self.gate.skip_if_few and not self.why_inapplicable

    @cached_property
    def suitable(self) -> tuple[list[Item], Counter[str]]:
        """The items that its gate takes, in sampling order, and why the others are left out."""
        return suitable(self.gate, self.item_set, self.plan.seed)

    @cached_property
    def population(self) -> list[Item]:
        """The suitable items that the verdict is about. Raises `NotApplicable` if none is left."""
        if self.why_inapplicable:
            raise NotApplicable(self.why_inapplicable)
        items, left_out = self.suitable
        if not items:
            raise NotApplicable(f"no item of {self.items} suits it ({'; '.join(left_out)})")
        old, settings = self.old, self.plan.settings
        if self.drift:
            same_statistic = old and old.header.statistic == self.gate.statistic.name
            known = old.by_hash() if old and same_statistic else {}
            if not (items := [item for item in items if item.hash in known]):
                raise NotApplicable(f"the {self.against} has no snapshot of it")
        needed = to_ask(self, items, settings.slices) if old and self.parent == PLAIN else items
        if not needed:
            raise NotApplicable(f"the {self.against} has too few of its items")
        return items if settings.full else needed

    @property
    def covers_population(self) -> bool:
        """Whether --max-items leaves the whole population to be asked."""
        return len(self.cap_items(self.population)) == len(self.population)

    def cap_items(self, items: list[Item]) -> list[Item]:
        """Return the first --max-items items, and any later must_pass item that it checks."""
        most = self.plan.settings.max_items or len(items)
        holds = self.gate.scenarios or self.parent == PLAIN
        return items[:most] + [item for item in items[most:] if holds and item.must_pass]

    @cached_property
    def may_stop_early(self) -> bool:
        """Whether it may stop asking as soon as its verdict is settled."""
        # A fall in one slice, or of a few points, shows only if every plain question is asked.
        census = self.parent == PLAIN and self.plan.comparisons
        marked = self.gate.scenarios and any(item.must_pass for item in self.population)
        return not (self.plan.settings.full or self.recording or census or marked or self.by_case)


def jobs_of(gate: Gate, plan: Plan) -> Iterator[Job]:
    drifts = (each for against in plan.comparisons for each in drift_ids(gate.id, against))
    ids = [GateId(parent=gate.id), *drifts]
    sets = _set_names(gate, plan)
    for model, items, prompt, each in product(plan.models, sets, plan.prompts, ids):
        if not each.kind or applies(each, plan.item_set(items).items, plan.settings.slices):
            job = JobId(**vars(each), model=model, items=items, prompt=prompt)
            yield Job(**vars(job), plan=plan, gate=gate, spec=model)


def _set_names(gate: Gate, plan: Plan) -> list[str]:
    """Return the names of the user's sets, or of the gate's own set if none can replace it."""
    given = plan.item_sets
    if gate.id == MUST_PASS:
        given = {name: each for name, each in given.items() if _count_suitable(gate, each)}
    if not gate.own_items:
        return list(given)
    names = [name for name, each in given.items() if _can_replace_own_set(gate, each)]
    if not names and not gate.beside_yours:
        names = [name for name, each in given.items() if has_scenarios(each)]
    return names or [gate.own_items]


def _can_replace_own_set(gate: Gate, item_set: ItemSet) -> bool:
    """Whether enough of a set suits the gate. One scenario does, as each serves few gates."""
    if gate.must_be_named:
        return _count_suitable(gate, item_set) >= (1 if gate.scenarios else MIN_ITEMS)
    return mostly_suits(gate, item_set)


def mostly_suits(gate: Gate, item_set: ItemSet) -> bool:
    return 2 * _count_suitable(gate, item_set) > len(item_set.items)


def _count_suitable(gate: Gate, item_set: ItemSet) -> int:
    return sum(not gate.unsuited(item, item_set) for item in item_set.items)


def has_scenarios(item_set: ItemSet) -> bool:
    return any(isinstance(item, Scenario) for item in item_set.items)


def rank(gate: GateId) -> tuple[int, str, bool, str]:
    """Return a sort key for the documented order: each gate, followed by its drift gates."""
    place = list(GATES).index(gate.parent) if gate.parent in GATES else len(GATES)
    return place, gate.parent, gate.drift, gate.id


def check_gate_names(limits: Iterable[str], waivers: Iterable[str], gates: Iterable[str]) -> None:
    """Refuse a misspelt limit or waiver, which would leave the default in force unnoticed."""
    known = set(gates)
    known |= {each.id for gate in known for to in get_args(Against) for each in drift_ids(gate, to)}
    for kind, names in (("limit", limits), ("waiver", waivers)):
        for name in sorted(set(names) - known):
            if name.endswith(".must_pass"):
                raise UsageError(
                    f"A {kind} names `{name}`, which is now `{name}.held`. Rename it, and give "
                    f"`{MUST_PASS}` one too: that holds each marked question, baseline or not."
                )
            raise UsageError(
                f"A {kind} names `{name}`, which is no gate{did_you_mean(name, known)}."
            )
