"""Orders of options, and slots among them."""

from itertools import combinations
from string import ascii_uppercase

from medrel_checks.perturb.space import Space, Values

Order = tuple[int, ...]


def _orders(size: int) -> Values:
    from hypothesis import strategies as st  # Slow to import, and not every run shuffles.

    if size <= 5:
        return st.permutations(range(size)).map(tuple)

    # Too many to list. A rotation and a swap still bring any option to any slot.
    def build(shift: int, swap: tuple[int, int]) -> Order:
        order, (first, second) = [(slot + shift) % size for slot in range(size)], swap
        order[first], order[second] = order[second], order[first]
        return tuple(order)

    swaps = [(0, 0), *combinations(range(size), 2)]
    return st.builds(build, st.integers(0, size - 1), st.sampled_from(swaps))


def _moved(order: Order) -> list[int]:
    return [slot for slot, option in enumerate(order) if slot != option]


def _describe(order: Order) -> str:
    if len(moved := _moved(order)) == 2:
        return "swapping " + " and ".join(ascii_uppercase[slot] for slot in moved)
    return "the order " + " ".join(ascii_uppercase[option] for option in order)


ORDERS = Space("order", _orders, _describe, lambda order: len(_moved(order)) - 1)
SLOTS = Space("slot", range)
