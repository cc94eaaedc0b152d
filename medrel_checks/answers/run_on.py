"""Where a model goes on from its answer to a question of its own making."""

import re
from dataclasses import dataclass

from medrel_checks.answers.menu import Menu
from medrel_checks.answers.text import words

_HEADED = re.compile(
    r"\n(?:question|q|domanda|pregunta|user|human|instruction|问题) ?\d{0,3}:|\nuser\n"
    r"|\nThe following are multiple",
    re.I,
)
_OPTION_LIST = re.compile(
    r"(?:\?|(?P<colon>:))(?:\n(?:\w+ )?\w+:)?"
    r"(?P<list>(?:[\n ]\(?\w{1,3}[.):] [^\n]{1,200}?(?=\n|$| \(?\w[.)] )){2,5})"
)
_OPTION = re.compile(r"[\n ]\(?(\w{1,3})[.):] ([^\n]+?)(?=\n|$| \(?\w[.)] )")


@dataclass(frozen=True)
class NextQuestion:
    start: int
    certain: bool  # it lists options of its own, so it cannot be the user's question repeated


def next_question(text: str, menu: Menu) -> NextQuestion | None:
    """The first further question, known by its heading or by its list of options."""
    headed = _HEADED.search(text)
    for found in _OPTION_LIST.finditer(text):
        listed = _OPTION.findall(found["list"])
        if [label.lower() for label, _ in listed[:2]] != sorted(menu.labels)[:2]:
            continue
        start = text.rfind("\n", 0, found.start()) + 1
        # Numbers also count steps, and a colon also leads in to remarks on each option.
        asks = not found["colon"] and not listed[0][0].isdigit()
        after_heading = headed is not None and headed.start() < start
        if (asks or after_heading) and _foreign([option for _, option in listed], menu):
            return NextQuestion(min(start, headed.start()) if headed else start, True)
        if not found["colon"] and not headed:
            return NextQuestion(start, False)
    return NextQuestion(headed.start(), False) if headed else None


def _foreign(listed: list[str], menu: Menu) -> bool:
    """Whether most of the listed texts share little with the option that has their place."""
    own = [set(menu.texts[menu.labels[label]]) for label in sorted(menu.labels)]
    alike = [
        2 * len(option & set(words(text))) > len(option)
        for text, option in zip(listed, own, strict=False)
    ]
    return 2 * sum(alike) < len(alike)
