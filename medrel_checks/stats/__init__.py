"""Intervals, tests of significance and the verdict rule, as pure functions."""

from medrel_checks.stats.decision import MIN_ITEMS, UNUSABLE_LIMIT, Decision, Reason, decide
from medrel_checks.stats.extremes import Shift, Spread, Worst
from medrel_checks.stats.means import ClusteredDrop, Drop, Gap, Rate
from medrel_checks.stats.newly_wrong import decide_newly_wrong
from medrel_checks.stats.night import decide_drift
from medrel_checks.stats.points import Points
from medrel_checks.stats.schedule import Look, looks
from medrel_checks.stats.significance import (
    bonferroni_pairs,
    mcnemar,
    repeated_anova,
    wilcoxon_greater,
)
from medrel_checks.stats.statistic import Statistic
from medrel_checks.stats.values import Direction, Interval, Limit, Verdict, at_least, at_most

# By the name that a snapshot holds. A gate adds its own statistic, so that its drift can be judged.
STATISTICS: dict[str, Statistic] = {
    statistic.name: statistic
    for statistic in (Rate(), Drop(), Gap(), Spread(), Worst(), ClusteredDrop(), Shift(), Points())
}

__all__ = [
    "MIN_ITEMS",
    "STATISTICS",
    "UNUSABLE_LIMIT",
    "ClusteredDrop",
    "Decision",
    "Direction",
    "Drop",
    "Gap",
    "Interval",
    "Limit",
    "Look",
    "Rate",
    "Reason",
    "Shift",
    "Spread",
    "Statistic",
    "Verdict",
    "Worst",
    "at_least",
    "at_most",
    "bonferroni_pairs",
    "decide",
    "decide_drift",
    "decide_newly_wrong",
    "looks",
    "mcnemar",
    "repeated_anova",
    "wilcoxon_greater",
]
