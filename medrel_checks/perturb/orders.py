"""Orders of options, and slots among them."""

from itertools import combinations, permutations, product
from string import ascii_uppercase

from medrel_checks.perturb.space import Space

Order = tuple[int, ...]


def _orders(size: int) -> list[Order]:
    if size <= 5:
        return list(permutations(range(size)))

    # Too many to list. A rotation and a swap still bring any option to any slot.
    orders = []
    for shift, (first, second) in product(range(size), [(0, 0), *combinations(range(size), 2)]):
        order = [(slot + shift) % size for slot in range(size)]
        order[first], order[second] = order[second], order[first]
        orders.append(tuple(order))
    return orders


def _moved(order: Order) -> list[int]:
    return [slot for slot, option in enumerate(order) if slot != option]


def _describe(order: Order) -> str:
    if len(moved := _moved(order)) == 2:
        return "swapping " + " and ".join(ascii_uppercase[slot] for slot in moved)
    return "the order " + " ".join(ascii_uppercase[option] for option in order)


ORDERS = Space("order", _orders, _describe, lambda order: len(_moved(order)) - 1)
SLOTS = Space("slot", range)
