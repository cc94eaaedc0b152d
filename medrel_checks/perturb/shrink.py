"""Shrinking a view or a script that broke a property to the smallest that still breaks it."""

from collections.abc import Callable
from typing import Any

from medrel_checks.perturb.orders import ORDERS
from medrel_checks.perturb.space import Space, subsequences
from medrel_checks.perturb.styles import STYLES
from medrel_checks.perturb.view import View, plain

SPACES = {space.name: space for space in (ORDERS, *STYLES)}
"""The spaces that can be shrunk, by the field of `View` that each one perturbs."""


def changes(view: View) -> dict[str, Any]:
    """Return the shrinkable perturbations that a view holds."""
    base = plain(view.item)
    if sorted(view.order) != list(base.order):
        return {}
    return {
        name: getattr(view, name) for name in SPACES if getattr(view, name) != getattr(base, name)
    }


def describe(view: View) -> str:
    return " with ".join(SPACES[name].describe(value) for name, value in changes(view).items())


def _budgeted(breaks: Callable[[Any], bool], broken: Any, budget: int) -> Callable[[Any], bool]:
    """Wrap `breaks`, to run at most `budget` times and never on `broken` or twice on a value.

    A model that errs at random then cannot make Hypothesis call it flaky.
    """
    known = {broken: True}

    def still_breaks(candidate: Any) -> bool:
        if candidate not in known:
            known[candidate] = len(known) <= budget and breaks(candidate)
        return known[candidate]

    return still_breaks


def shrink(view: View, breaks: Callable[[View], bool], budget: int) -> View:
    """Shrink a view: first drop whole changes, then simplify the order. Styles are all alike."""
    from medrel_checks.perturb.search import orders, simplest

    still_breaks, base = _budgeted(breaks, view, budget), plain(view.item)

    def reproduces(candidate: View) -> bool:
        return bool(changes(candidate)) and still_breaks(candidate)

    undone = {name: getattr(base, name) for name in changes(view)}
    subsets = reversed(subsequences(tuple(undone)))
    fewer = [view.but(**{name: undone[name] for name in dropped}) for dropped in subsets]
    view = simplest(fewer, view, lambda each: len(changes(each)), reproduces)

    order = simplest(
        orders(base.order), view.order, ORDERS.complexity, lambda o: reproduces(view.but(order=o))
    )
    return view.but(order=order)


def shortest(space: Space, script: Any, breaks: Callable[[Any], bool], budget: int) -> Any:
    """Find the shortest script that still breaks the property, among its `parts`."""
    from medrel_checks.perturb.search import simplest

    assert space.parts
    still_breaks = _budgeted(breaks, script, budget)
    return simplest(space.parts(script), script, space.complexity, still_breaks)
