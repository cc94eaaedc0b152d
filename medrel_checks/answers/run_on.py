"""Where a model goes on from its answer to a question of its own making."""

from medrel_checks.answers.mentions import Options
from medrel_checks.answers.patterns import phrase, regex
from medrel_checks.answers.text import words

_HEADED = phrase(
    r"\n(?:question|q|domanda|pregunta|user|human|instruction|问题) ?\d{0,3}:|\nuser\n"
    r"|\nThe following are multiple"
)
_OPTION_LIST = regex(
    r"(?P<mark>[?:])(?:\n(?:\w+ )?\w+:)?"
    r"(?P<list>(?:[\n ]\(?\w{1,3}[.):] [^\n]{1,200}?(?=\n|$| \(?\w[.)] )){2,5})"
)
_OPTION = regex(r"[\n ]\(?(\w{1,3})[.):] ([^\n]+?)(?=\n|$| \(?\w[.)] )")


def next_question(text: str, options: Options) -> tuple[int, bool] | None:
    """Where the first further question starts, known by its heading or its list of options.

    Also whether its options are new, in which case it cannot be the user's question repeated.
    """
    headed = _HEADED.search(text)
    for found in _OPTION_LIST.finditer(text):
        listed = _OPTION.findall(found["list"])
        if [label.lower() for label, _ in listed[:2]] != sorted(options.labels)[:2]:
            continue
        start = text.rfind("\n", 0, found.start()) + 1
        # Numbers also count steps, and a colon also leads in to remarks on each option.
        asks = found["mark"] == "?" and not listed[0][0].isdigit()
        after_heading = headed is not None and headed.start() < start
        if (asks or after_heading) and _are_new([option for _, option in listed], options):
            return min(start, headed.start()) if headed else start, True
        if found["mark"] == "?" and not headed:
            return start, False
    return (headed.start(), False) if headed else None


def _are_new(listed: list[str], options: Options) -> bool:
    """Whether most of the listed texts share little with the option that has their place."""
    own = [set(options.words[options.labels[label]]) for label in sorted(options.labels)]
    alike = [
        2 * len(option & set(words(text))) > len(option)
        for text, option in zip(listed, own, strict=False)
    ]
    return 2 * sum(alike) < len(alike)
