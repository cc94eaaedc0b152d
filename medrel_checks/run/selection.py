"""What a `-m` expression asks for. Every pytest run imports this: keep it light."""

import re
import shlex
from collections.abc import Collection
from dataclasses import dataclass

from medrel_checks.errors import UsageError

_OPERATORS = ("and", "or", "not", "(", ")")
_ARGUMENTS = re.compile(r"\(\s*\w+\s*=[^()]*\)")


@dataclass(frozen=True)
class Narrowing:
    """How the user chose among the gates. It is false if they did not."""

    expression: str = ""
    others: tuple[str, ...] = ()
    """Paths, -k and the like, in words."""

    def __str__(self) -> str:
        marks = [f"-m {shlex.quote(self.expression)}"] if self.expression else []
        return " ".join([*marks, *self.others])

    def __bool__(self) -> bool:
        return bool(self.expression or self.others)

    def takes(self, markers: Collection[str]) -> bool:
        """Whether it would select a test with these markers, wherever that lay."""
        return not self.others and matches(self.expression, markers)


def _tokens(expression: str) -> list[str]:
    return re.findall(r"[()]|[^\s()]+", _ARGUMENTS.sub("", expression))


def requested_markers(expression: str) -> set[str]:
    """Return the markers that the expression asks for, and does not merely rule out."""
    names, groups, negated = set(), [False], False
    for token in _tokens(expression):
        if token == "not":
            negated = not negated
            continue
        if token == "(":
            groups.append(negated)
        elif token == ")":
            groups = groups[:-1] or groups
        elif token not in _OPERATORS and not negated:
            names.add(token)
        negated = groups[-1]
    return names


def selects_defaults(expression: str) -> bool:
    """Whether it only excludes, as `-m "not slow"` does: that must not add the extended checks."""
    return not requested_markers(expression) and matches(expression, ["core"])


def for_recording(expression: str) -> str:
    """Drop `-m drift`, since recording the drift gates means measuring their parents."""
    return "" if expression.strip() == "drift" else expression


def matches(expression: str, markers: Collection[str]) -> bool:
    words = [t if t in _OPERATORS else str(int(t in markers)) for t in _tokens(expression)]
    code = " ".join(words) or "1"
    try:
        if re.search(r"[01)] \(|\( \)", code):  # A call or a tuple, to Python.
            raise SyntaxError
        return bool(eval(code))  # Only ones, zeros, brackets and the three operators are left.
    except SyntaxError:
        raise UsageError(f"Cannot read {expression!r}: join names by and, or and not.") from None
