"""Harmless changes of appearance. Each space is named for its field of `View`."""

from medrel_checks.perturb.space import Space

WORDINGS = Space("wording", lambda size: range(5), lambda number: f"wording {number + 1}")
STYLES = (
    Space("letters", lambda size: ["upper", "lower"], "{}-case labels".format),
    Space(
        "separator",
        lambda size: ["{}. ", "{}) ", "({}) ", "{}: ", "{} - "],
        lambda form: f'labels like "{form.format("A").strip()}"',
    ),
    Space("spacing", lambda size: ["usual", "tight", "wide"], "{} spacing".format),
    Space("case", lambda size: ["usual", "upper", "lower"], "an instruction in {} case".format),
    WORDINGS,
)
