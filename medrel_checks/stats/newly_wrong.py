"""The verdict on the share of items that a baseline got right, and a candidate gets wrong."""

from dataclasses import replace

from medrel_checks.stats.askings import Askings
from medrel_checks.stats.decision import UNUSABLE_LIMIT, Decision, apply_rule
from medrel_checks.stats.lazy import np
from medrel_checks.stats.means import Rate
from medrel_checks.stats.schedule import Look
from medrel_checks.stats.significance import mcnemar
from medrel_checks.stats.statistic import as_table
from medrel_checks.stats.values import ArrayLike, Floats, Mask, at_most

# One-sided, so it matches a two-sided McNemar p under 0.05, which is the figure that reports show.
_EXCUSE = 0.025
# Stricter, so that repeated looks do not hand out excuses by chance.
_EARLY_EXCUSE = 0.001


def decide_newly_wrong(
    old_right: ArrayLike,
    old_again: ArrayLike | None,
    new_right: ArrayLike,
    unusable: ArrayLike,
    limit: float,
    look: Look,
    *,
    new_again: ArrayLike | None = None,
) -> Decision:
    """Judge the share of items that were right and are now wrong.

    What the baseline lost to itself at a second asking, `old_again`, is taken off. An imported
    baseline has none; then `new_again` may say which wrong items were right at a second asking.
    """
    old, new = (np.asarray(right, dtype=bool).ravel() for right in (old_right, new_right))
    if not len(old):
        return apply_rule(None, unusable, at_most(limit), look)
    lost, noise, rate = old & ~new, _noise(old, old_again, new, new_again), Rate()
    if old_again is None and not noise.any():
        interval = rate.interval(lost, look.alpha)
    else:
        interval = rate.change(noise, lost, look.alpha)
    decision = apply_rule(interval, unusable, at_most(limit), look, rate.p_increase(noise, lost))
    return _weigh_gains(decision, int(lost.sum()), int((new & ~old).sum()), look)


def _noise(old: Mask, old_again: ArrayLike | None, new: Mask, new_again: ArrayLike | None) -> Mask:
    if old_again is not None:
        noise = old & ~np.asarray(old_again, dtype=bool).ravel()
    else:
        noise = ~new & np.asarray(False if new_again is None else new_again, dtype=bool).ravel()
    return np.asarray(noise, dtype=np.bool_)


def judge_newly_wrong(
    old: Floats, new: Floats, unusable: ArrayLike, limit: float, look: Look
) -> tuple[Decision, Askings]:
    """Run `decide_newly_wrong` on a column for each of two askings, with NaN for none."""
    before, now, recovered = old[:, 0] == 1, new[:, 0] == 1, new[:, 1] == 1
    old_again = None if np.isnan(old[:, 1]).all() else old[:, 1] != 0
    decision = decide_newly_wrong(
        before, old_again, now, unusable, limit, look, new_again=recovered
    )
    scores = _noise(before, old_again, now, recovered), before & ~now, 1 - new[:, 1]
    return decision, Askings(Rate(), "low", *map(as_table, scores))


def _weigh_gains(decision: Decision, lost: int, gained: int, look: Look) -> Decision:
    """Excuse lost items if gains outweigh them, since a better model also loses some."""
    if decision.verdict == "pass" or decision.cause:
        return decision
    p_better = mcnemar(gained, lost, "greater")
    if p_better >= _EXCUSE:
        # Unless the model is clearly worse overall, later items may yet show that it is better.
        worse = mcnemar(lost, gained, "greater") < look.alpha
        return replace(decision, settled=look.last or (decision.settled and worse))
    share = decision.unusable
    if share and not UNUSABLE_LIMIT.allows(share.estimate):
        return replace(decision, verdict="inconclusive", reason="unusable")
    return replace(
        decision,
        verdict="inconclusive",
        settled=look.last or (decision.settled and p_better < _EARLY_EXCUSE),
        reason="excused" if decision.green(strict=False) else "outweighed",
    )
