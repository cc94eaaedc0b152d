"""Orders of options, and slots among them."""

from collections.abc import Iterator
from itertools import combinations, permutations, product
from string import ascii_uppercase

from medrel_checks.perturb.space import Space

Order = tuple[int, ...]


def _orders(size: int) -> list[Order]:
    orders = permutations(range(size)) if size <= 5 else _rotations_with_a_swap(size)
    return sorted(orders, key=_complexity)


def _rotations_with_a_swap(size: int) -> Iterator[Order]:
    """Far fewer than all orders, yet they bring any option to any slot."""
    for shift, (first, second) in product(range(size), [(0, 0), *combinations(range(size), 2)]):
        order = [(slot + shift) % size for slot in range(size)]
        order[first], order[second] = order[second], order[first]
        yield tuple(order)


def _moved(order: Order) -> list[int]:
    return [slot for slot, option in enumerate(order) if slot != option]


def _complexity(order: Order) -> int:
    return len(_moved(order)) - 1


def _describe(order: Order) -> str:
    if len(moved := _moved(order)) == 2:
        return "swapping " + " and ".join(ascii_uppercase[slot] for slot in moved)
    return "the order " + " ".join(ascii_uppercase[option] for option in order)


ORDERS = Space("order", _orders, _describe, _complexity)
SLOTS = Space("slot", range)
