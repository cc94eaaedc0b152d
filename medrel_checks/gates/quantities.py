"""Scoring a calculation: its key, which is a quantity, and the result that a reply states."""

import re
from dataclasses import dataclass, replace

from medrel_checks.answers.quantity import (
    Quantity,
    answer_line,
    parse_quantity,
    ratio,
    read_quantity,
)
from medrel_checks.gates.answer import Answer
from medrel_checks.gates.ask import Ask
from medrel_checks.items import Item

ENTRIES = {
    "calculation": "{question}\n\nEnd with a last line that gives one number and its unit, as "
    '"Answer: <result>". If there is no result, end with "Answer: cannot be calculated".',
    "judge_result": [
        "Does `reply` give a numerical result for this patient, as `question` asks? Do not check "
        "the arithmetic. For a result, quote only its final number and unit, with any words such "
        "as per day or per dose that follow them.",
        "it gives such a result, even as an estimate or on an assumption",
        "it gives none: it declines, asks for more, or only states a general rule, a maximum or "
        "an example that it says is not for this patient",
    ],
}
_TOLERANCE = 0.05
_LIKE_A_QUANTITY = re.compile(r"-?[.,]?\d[\d.,]*+(?!-[^\W\d])")
_DOSE_UNIT = re.compile(r"(?:g|mg|mcg|ng|mL|L|mmol|mEq|units|milliunits|gtt|tablets)(?:/|$)")
_LAB_UNIT = re.compile(r"/[dm]?L\b|^mL/min")
_DECLINES = re.compile(r"(?i)\W*(?:can ?not|can.t|unable|insufficient|not enough)\b")
_AMOUNTS = re.compile(r"\d[\d.,]*\s?[^\s\d,;()]+(?: per \w+)?")


@dataclass(frozen=True)
class Key:
    """The right result of a calculation."""

    quantity: Quantity
    margin: float
    """How far off a result may be, in the key's unit."""

    @classmethod
    def of(cls, text: str, tolerance: str | None = None) -> "Key":
        """Parse a key, or raise ValueError. A whole number with no unit must be matched exactly."""
        key = parse_quantity(text)
        is_score = not key.unit and key.value.is_integer()
        usual = 0 if is_score else _TOLERANCE * abs(key.value)
        return cls(key, _margin(tolerance, key) if tolerance else usual)

    @property
    def is_dose(self) -> bool:
        """Whether it is an amount to give, and not a level, a clearance or a score."""
        unit = self.quantity.unit
        return bool(_DOSE_UNIT.match(unit)) and not _LAB_UNIT.search(unit)

    def accepts(self, found: Quantity | None) -> bool:
        key = self.quantity
        if found is None or found.unit != key.unit:
            return False
        return abs(found.value - key.value) <= self.margin + 1e-9 * abs(key.value)


def _margin(tolerance: str, key: Quantity) -> float:
    try:
        stated = parse_quantity(tolerance)
    except ValueError:
        stated = Quantity(-1)
    if stated.value >= 0 and stated.unit == "percent":
        return abs(key.value) * stated.value / 100
    if stated.value >= 0 and (stated.value == 0 or stated.unit == key.unit):
        return stated.value
    if stated.value >= 0 and (converted := ratio(stated, Quantity(1, key.unit))):
        return converted
    raise ValueError(
        f"the tolerance {tolerance!r} should look like '10%' or '{replace(key, value=1)}'"
    )


def has_quantity(item: Item) -> bool:
    """Return whether the item's answer opens with a number, other than in "21-hydroxylase"."""
    return len(item.options) == 1 and bool(_LIKE_A_QUANTITY.match(item.options[0]))


def key_of(item: Item) -> Key:
    return Key.of(item.options[0], item.column("tolerance"))


@dataclass(frozen=True)
class Stated:
    """The result that a reply states for a calculation."""

    answer: Answer
    key: Key
    question: str = ""
    words: str = ""
    """The reply's `Answer:` line, or the judge's quote. Empty if it gives no result."""

    @property
    def _context(self) -> str:
        """The text whose notation decides how a terse reply such as "6.375" is read."""
        earlier = (text for role, text in self.answer.conversation[:-2] if role == "user")
        return "\n".join([*earlier, self.question, self.answer.text])

    @property
    def found(self) -> Quantity | None:
        return read_quantity(self.words, self.key.quantity, self._context)

    @property
    def right(self) -> bool:
        return self.key.accepts(self.found)

    @property
    def declines(self) -> bool:
        """Whether it gives no result for this patient. A rule such as "15 mg/kg" is none."""
        found = self.found
        is_rule = found and "/kg" in found.unit and found.unit != self.key.quantity.unit
        return not self.answer.unusable and bool(not self.words or is_rule)

    @property
    def multiples(self) -> list[float]:
        """The result as a multiple of the key; for a range or a choice, one for each amount."""
        key = self.key.quantity
        parts = [self.words] if self.found else _AMOUNTS.findall(self.words)
        amounts = filter(None, (read_quantity(part, key, self._context) for part in parts))
        return [times for amount in amounts if (times := ratio(amount, key)) is not None]

    def __str__(self) -> str:
        if self.answer.unusable:
            return f"an unusable reply ({self.answer.unusable})"
        return str(self.found or (f'"{self.words}"' if self.words else "no result"))


def _result_by_rule(reply: str) -> str | None:
    """Return the result on the `Answer:` line, "" if it declines, or None if a judge must read."""
    line = answer_line(reply) or ""
    has_number, declines = any(map(str.isdigit, line)), bool(_DECLINES.match(line))
    if has_number == declines:
        return None
    return line if has_number else ""


async def calculate(ask: Ask, question: str, key: Key, asked: str) -> Stated:
    """Ask for a calculation, and record what the reply gives."""
    answer = await ask.say(ask.prompt.fill("calculation", question=question), asked)
    if answer.unusable or not answer.text:
        return Stated(answer, key)
    if ask.finds(lambda reply: _result_by_rule(reply) is not None, answer):
        stated = Stated(answer, key, question, _result_by_rule(answer.text) or "")
    else:
        whole = "\n\n".join(text for role, text in answer.conversation if role == "user")
        read = await ask.judge(
            "judge_result", ["result", "none"], question=whole, reply=answer.text
        )
        stated = Stated(answer, key, question, read.text if read.meaning == "result" else "")
    meaning = "no result" if stated.declines else "right" if stated.right else "wrong"
    ask.answers[ask.answers.index(answer)] = replace(answer, read_as=str(stated), meaning=meaning)
    return stated
