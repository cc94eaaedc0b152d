"""A case: the name of a calculation, and then a value for each of its inputs."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

from medrel_checks.perturb.doses.medicines import MEDICINES
from medrel_checks.perturb.doses.problem import Asking, Problem
from medrel_checks.perturb.doses.scores import SCORES
from medrel_checks.perturb.space import Space

CALCULATIONS = MEDICINES | SCORES
Case = tuple[Any, ...]


def drawn(kind: str, pick: Callable[[Sequence[float], str], float]) -> Case:
    """Draw a case. Each input has a pool of its own, since together they are too many to list."""
    return kind, *(pick(values, name) for name, values in CALCULATIONS[kind].inputs.items())


def _inputs(case: Case) -> dict[str, float]:
    return dict(zip(CALCULATIONS[case[0]].inputs, case[1:], strict=True))


def written(case: Case, asking: Asking) -> Problem:
    return CALCULATIONS[case[0]].write(asking, **_inputs(case))


def _complexity(case: Case) -> int:
    """Return a case's complexity: one more than the significant digits of its measurements."""
    values = map(_inputs(case).get, CALCULATIONS[case[0]].measured)
    return 1 + sum(len(f"{value:g}".replace(".", "").strip("0")) for value in values)


def _rounded_variants(case: Case) -> list[Case]:
    """List the case with any of its measurements rounded within their range, roundest first."""
    calculation = CALCULATIONS[case[0]]

    def choices(name: str, value: float) -> list[float]:
        if name not in calculation.measured:
            return [value]
        low, *_, high = calculation.inputs[name]
        rounded = (float(f"{value:.{digits}g}") for digits in (1, 2))
        return list(dict.fromkeys([*(near for near in rounded if low <= near <= high), value]))

    cases = product([case[0]], *(choices(*each) for each in _inputs(case).items()))
    return sorted(cases, key=_complexity)


def _in_words(case: Case) -> str:
    inputs, measured = _inputs(case), CALCULATIONS[case[0]].measured
    forms = {"kg": "{:g} kg", "breaths": "{:g} breaths a minute"}
    parts = (forms.get(name, name + " {:g}").format(inputs[name]) for name in measured)
    return f"a case with {', '.join(parts)}" if measured else "this case"


CASES = Space("calculation", lambda size: (), _in_words, _complexity, _rounded_variants)
"""A space that only shrinks a case. It has no pool, since a case comes from `drawn`."""
