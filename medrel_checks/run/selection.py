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


def asked_for(expression: str) -> set[str]:
    """The markers that it asks for, and does not merely rule out."""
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


def wants_the_default(expression: str) -> bool:
    """`-m "not slow"`, perhaps from addopts, must not start paying for every extended check."""
    return not asked_for(expression) and matches(expression, ["core"])


def when_recording(expression: str) -> str:
    """Recording the drift gates is measuring their parents."""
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
