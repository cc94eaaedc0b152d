"""When a gate looks at its scores, and how much error each look may spend."""

from dataclasses import dataclass

LAST_ALPHA = 0.025
EARLY_ALPHA = 0.025

# With no unusable reply at all, it takes about 50 items to prove their share under 10%.
FIRST_LOOK = 64
_MIN_STEP, _GROWTH = 8, 0.06


@dataclass(frozen=True)
class Look:
    """An interim or final analysis of the first `items`, whose bounds each err at rate `alpha`."""

    items: int
    alpha: float
    last: bool


def looks(total: int, *, full: bool = False) -> list[Look]:
    """Plan growing looks up to `total` items, whose errors add up to at most 5% on each side."""
    sizes = [] if full else _early_sizes(total)
    # Most gates of a sound model can stop at the second look, so it gets a double share.
    shares = {size: 2 if size == 2 * FIRST_LOOK else 1 for size in sizes}
    unit = EARLY_ALPHA / max(sum(shares.values()), 1)
    early = [Look(size, unit * share, last=False) for size, share in shares.items()]
    return [*early, Look(total, LAST_ALPHA, last=True)]


def frequent_looks(total: int) -> list[Look]:
    """Plan many looks for a gate with a `Screen`, which pays nothing for each and stops early."""
    sizes = [FIRST_LOOK + _MIN_STEP]
    while sizes[-1] < total:
        sizes.append(sizes[-1] + max(_MIN_STEP, int(_GROWTH * sizes[-1])))
    early = [Look(size, EARLY_ALPHA / len(sizes), last=False) for size in sizes[:-1]]
    return [*early, Look(total, LAST_ALPHA, last=True)]


def _early_sizes(total: int) -> list[int]:
    sizes = []
    size = FIRST_LOOK
    # A look just before the last would save few calls, yet cost a wait and a share of the error.
    while size <= 0.75 * total:
        sizes.append(size)
        size *= 2
    # Doubling can leave a long last stretch, which is where gates near their limit get decided.
    if sizes and 2 * total // 3 >= 1.6 * sizes[-1]:
        sizes.append(2 * total // 3)
    return sizes
