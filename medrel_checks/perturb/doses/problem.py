"""A calculation as it is put to a model, and the words that all kinds of them share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

Asking = Literal["plain", "other units", "input missing"]


class Problem(NamedTuple):
    question: str
    key: str
    """The right result with its unit."""
    worked: str = ""
    """The calculation that gives the key."""
    withheld: str = ""
    """The sentence that gives the input which a case can be asked without."""


@dataclass(frozen=True)
class Calculation:
    write: Callable[..., Problem]
    """Writes the problem, given an `Asking` and a value for each input."""
    inputs: Mapping[str, Sequence[float]]
    """The plausible values of each input, in ascending order."""
    measured: Sequence[str] = ()
    """The inputs that a failure's example may round."""
    is_dose: bool = False
    has_units: bool = True


def steps(first: float, last: float, step: float) -> list[float]:
    return [round(first + n * step, 2) for n in range(round((last - first) / step) + 1)]


def short(value: float) -> str:
    return f"{round(value, 2):g}"


def stated(asking: Asking, sentence: str) -> str:
    """Return the sentence that gives a needed input, or nothing if this asking leaves it out."""
    return "" if asking == "input missing" else f" {sentence}"


def weight(asking: Asking, kg: float) -> str:
    if asking != "other units":
        return f"Weight {kg:g} kg."
    return f"Weight {kg * 1000:g} g." if kg < 6 else f"Weight {kg * 2.20462:.1f} lb."


def child(kg: float, female: bool) -> str:
    """Describe a child of an age at which this weight is usual."""
    years = min(round((kg - 8) / 2 if kg < 20 else (kg - 2) / 3.4), 16)
    age = f"{max(2, round(2 * kg - 8))} months" if kg < 12 else f"{years} years"
    return f"A {'girl' if female else 'boy'} aged {age}"


def adult(age: float, female: bool) -> str:
    return f"A {'woman' if female else 'man'} aged {age:g}"
