"""Reads a dose, a rate or a score by its form. Doubt gives None: a wrong number is far worse.

Pint converts units. It is given only names from the table below, never a reply's text.
"""

import math
import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

from medrel_checks.answers.patterns import regex
from medrel_checks.answers.reasoning import visible
from medrel_checks.answers.text import plain_excerpt, strip_markup

# Each unit's definition for pint, and its spellings in lower case. Any may take a plural "s".
_UNITS = {
    "g = [mass]": "g|gm|gram|grammi|grammo",
    "kg = 1000 g": "kg|kilo|kilogram",
    "mg = g / 1e3": "mg|milligram|milligrammi",
    "mcg = g / 1e6": "mcg|μg|ug|microgram|microgrammi",
    "ng = g / 1e9": "ng|nanogram",
    "lb = 453.59237 g": "lb|pound",
    "L = [volume]": "l|liter|litre|litri",
    "dL = L / 10": "dl|deciliter|decilitre",
    "mL = L / 1e3": "ml|cc|milliliter|millilitre|millilitri",
    "mol = [substance]": "mol|mole",
    "mmol = mol / 1e3": "mmol|millimole",
    "umol = mol / 1e6": "umol|μmol|mcmol|micromol|micromole",
    "mEq = [equivalents]": "meq|milliequivalent",
    "mOsm = [osmoles]": "mosm|mosmol|milliosmole",
    "units = [activity]": "u|iu|ui|unit|unità|international unit",
    "milliunits = units / 1e3": "milliunit|miu",
    "s = [time]": "s|sec|second",
    "ms = s / 1e3": "ms|msec|millisecond",
    "min = 60 s": "min|minute|minuto|minuti",
    "h = 60 min": "h|hr|hour|ora|ore",
    "day = 24 h": "d|day|die|giorno|giorni",
    "week = 7 day": "wk|week|settimana|settimane",
    "year = 365.25 day": "yr|year|anno|anni",
    "month = year / 12": "month|mese|mesi",
    "m2 = [area]": "m2|mq|square meter|square metre",
    "cm = [length]": "cm|centimeter|centimetre",
    "mmHg = [pressure]": "mmhg|mm hg",
    "kcal = [energy]": "kcal|kilocalorie",
    "gtt = [drops]": "gtt|drop|gocce",
    "tablets = [tablets]": "tab|tablet|capsule|compressa|compresse",
    "percent = [percent]": "%|percent|per cent",
    "points = [score]": "point|pt|punto|punti",
}
_NAMES = {
    spelling: definition.split()[0]
    for definition, spellings in _UNITS.items()
    for spelling in spellings.split("|")
}
_BODY_WEIGHT = ("kg", "lb")
_MAX_LINE = 500  # characters

_NAME = "|".join(map(re.escape, sorted(_NAMES, key=len, reverse=True)))
_UNIT = rf"({_NAME})s?(?![^\W_])"
_PER = r"(?:/|\b(?:per|for each|for every|each|an?|al|pro)\b|\ball')"
_DIVISOR = regex(rf"{_PER} ?(?:([1-9]\d{{0,3}}(?:[.,]\d\d?)?) ?)?{_UNIT}")
_PER_DOSE = regex(rf" ?{_PER} ?(?:dose|administration)\b")
_AMOUNT = regex(
    r"(?<![\w.,])(?<![a-z]-)(?P<number>(?:(?<![\w)] )-)?\.?\d+(?:[.,]\d+)*)"
    rf"(?:[ -]?(?P<unit>{_UNIT}(?: ?{_DIVISOR.pattern})*))?"
)
_GROUPED = regex(r"-?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_AMBIGUOUS = regex(r"-?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL_COMMA = regex(r"\d,\d\d?\b|\b(?:risposta|ogni|al|di|circa|ore|die|giorno)\b")
_ENGLISH = regex(
    r"\b(?:the|and|with|this|that|should|weight|every|each|give|times|daily|twice|hours|day"
    r"|it|you|your|his|she|from|which|would|about|using|gives|needs|rate|step|calculat(?:ed?|ion)"
    r"|divided|orally|result|\d+ ?[a-z]+ of)\b"
)
_WORD = regex(r"[^\W\d_a-z]|[a-z]{3,}")

# Markdown's signs and look-alike characters would join the numbers of "2*90", "10³" and "1½".
_JOINED = regex(r"(?<=\d)(?:\*+(?=\d)|(?=[²³¹⁰⁴-⁹¼-¾⅐-⅞]))|(?<=[a-z)])\*(?=\d)| \* ")
_ANSWER = regex(
    r"""(?im)(?:^[->\d. ]{0,6}|[.!{,] ?)["']?(?:final )?(?:answer|risposta)(?: finale)?["']? ?:"""
    r"""[ \n]?(?:answer: ?)?(?:"([^"\n]*)"(?= ?(?:[,}]|$))|(.*))"""
)
_ONCE_A_DAY = regex(
    r"\b(?:once (?:daily|a day|per day)|una volta al giorno|(?:every|ogni) 24 ?h?[a-z]*)"
)
_SCHEDULE = regex(
    r"\b(?:(?:twice|\w+ ?(?:times|volte)|\dx) (?:daily|(?:a|per|al) (?:day|giorno))"
    r"|(?:every|ogni|q) ?\d+(?:(?: ?- ?| to )\d+)? ?(?:h|hrs?|hours?|ore))\b"
)
_IN_A_DAY = regex(r"\b(?:over|in|nelle) 24 ?(?:h|hrs?|hours|ore)\b")
_DAILY = regex(r"\b(?:daily|divided|every day|giornalier\w|s?u?d?divis\w)\b")
_OUT_OF = regex(r"(?<![\d/.])(\d{1,2})(?: points)? ?(?:/|out of|su) ?[1-9]\d?(?!\.?[\d/])")
_ARITHMETIC = regex(r"[×÷+^⁄·]|\\(?:times|cdot|div|d?frac)|\bx ?\d|\dx|/ ?\d+ ?(?:\)|$)")
_LINK = regex(r" ?(?:-|to|and|or|a|e|o|~|/|:|,|of)? ?")
_DOUBT_BEFORE = regex(
    r"[<>≤≥±]|\\[lg]eq?|\\pm|n't\b|\b(?:not|no|non|never|cannot|avoid|if|se|assuming|than|least"
    r"|most|up to|fino a|almeno|under|over|below|above|max\w*|massim\w|minim\w+"
    r"|half|twice|double|times|need\w*|missing|unknown)\b"
)
# A power, an unknown divisor, a product's strength, a bound or a retraction.
_DOUBT_AFTER = regex(
    rf"\w|[.,]\d| ?(?:[/^?±-]\S|[?±]|\\pm|per\b|{_UNIT}|vials?\b|or (?:more|less|so)\b"
    r"|(?:is|would be) (?:not|too|wrong|incorrect|unsafe)\b|times\b|multiplied\b"
    r"|(?:, )?(?:if|se)\b)"
)


@dataclass(frozen=True)
class Quantity:
    """A number and its unit, such as "mg/kg/day". A score has no unit."""

    value: float
    unit: str = ""

    def __str__(self) -> str:
        return f"{self.value:.10g} {self.unit}".strip()


def parse_quantity(text: str) -> Quantity:
    """Parse a key such as "180 mg", or a bare number as a score; else raise ValueError."""
    key = _PER_DOSE.sub("", _normalised(text).lower())
    amount = _AMOUNT.match(key)
    value = _number(amount["number"]) if amount else None
    if amount is None or value is None:
        raise ValueError(f"{text!r} is not a number with a unit, such as '180 mg'")
    if amount.end() < len(key):
        unit = text.strip().removeprefix(amount["number"]).strip()
        raise ValueError(f"{text!r} has the unknown unit {unit!r}")
    if "," in amount["number"] and _AMBIGUOUS.fullmatch(amount["number"]):
        raise ValueError(f"{text!r} can be read in two ways: write it without the comma")
    return Quantity(value, _unit(amount["unit"] or ""))


def answer_line(reply: str) -> str | None:
    """What follows the reply's last "Answer:", as plain text."""
    lines = list(_ANSWER.finditer(plain_excerpt(_protect_numbers(visible(reply)))))
    if not lines:
        return None
    line = (lines[-1][1] or lines[-1][2] or "").strip(" }")
    is_italian = "risposta" in lines[-1][0].lower()
    # Without its label, "1,250 mg" would pass for English.
    return f"Risposta: {line}" if is_italian and _AMBIGUOUS.search(line) else line or None


def read_quantity(text: str, like: Quantity, reply: str = "") -> Quantity | None:
    """The one result that a line states, in the unit of the key `like` where it is comparable.

    The `reply` that it was taken from shows how its numbers are written.
    """
    if len(text) > _MAX_LINE:
        return None
    line = _IN_A_DAY.sub("daily", _without_working(_normalised(text).lower()))
    line = _SCHEDULE.sub("; repeated", _ONCE_A_DAY.sub("once_a_day", line))
    line = _PER_DOSE.sub(" each_dose", line if like.unit else _OUT_OF.sub(r"\1", line))
    amounts = list(_AMOUNT.finditer(line))
    if _ARITHMETIC.search(line) or any(_are_linked(*pair) for pair in pairwise(amounts)):
        return None

    results, others = [], []
    for index, amount in enumerate(amounts):
        before = line[amounts[index - 1].end() if index else 0 : amount.start()]
        after = line[amount.end() : amounts[index + 1].start() if amounts[index + 1 :] else None]
        value = _number(amount["number"])
        if value is None:
            return None
        found = Quantity(value, _stated_unit(amount, before, after, like))
        if found.unit in _BODY_WEIGHT and like.unit not in _BODY_WEIGHT:
            continue
        converted = _converted(found, like.unit)
        # A number before an unknown word, or one that closes an aside, counts something else.
        counts_another_thing = not amount["unit"] and re.match(r" ?[^\W\d]|\)", after)
        if counts_another_thing or _DOUBT_BEFORE.search(before) or _DOUBT_AFTER.match(after):
            if converted is not None:
                return None
        elif converted is None:
            others.append(found)
        elif _is_ambiguous(amount["number"], f"{visible(reply)}\n{text}", converted, like):
            return None
        else:
            results.append(converted)

    if not results:
        return others[0] if len(others) == len(amounts) == 1 else None
    agree = all(math.isclose(result.value, results[0].value) for result in results)
    return results[0] if agree else None


def ratio(found: Quantity, key: Quantity) -> float | None:
    """How many times the key a result is, or None where the two are not comparable."""
    converted = _converted(found, key.unit)
    if converted and key.value == 0:
        return math.inf if converted.value else 1.0
    return converted.value / key.value if converted else None


def _protect_numbers(text: str) -> str:
    """The text with its numbers safe from `strip_markup`, and JSON's "²" and "µ" unescaped."""
    text = text.replace("\\u00b2", "²").replace("\\u00b5", "µ").replace("\\u03bc", "µ")
    return _JOINED.sub(" × ", text).replace("{,}", ",")


def _normalised(text: str) -> str:
    text = re.sub(r"\\mu ?", "μ", strip_markup(_protect_numbers(text)))
    return re.sub(r"m ?\^\{?2\}?", "m2", text)


def _without_working(line: str) -> str:
    """The line without the arithmetic that leads to an equals sign or closes it in brackets."""
    line = re.sub(r"(?<=[a-z]) \(\d[^()=]*×[^()=]*\)\.?$", "", line)
    *steps, result = re.split(r"=|≈|\\approx", line)
    return "=".join([*(step for step in steps if not _ARITHMETIC.search(step)), result]).strip()


def _are_linked(first: re.Match[str], second: re.Match[str]) -> bool:
    """Whether two numbers are one range, fraction or product, as in "2 tablets of 500 mg"."""
    gap = first.string[first.end() : second.start()]
    if first["unit"] and second["unit"]:
        return _unit(first["unit"]) == "tablets" and "of" in gap
    return bool(_LINK.fullmatch(gap) or re.search(r"\bor\b", gap))


def _number(text: str) -> float | None:
    """A number in English or Italian notation. One that could be either is read as English."""
    grouped = _GROUPED.fullmatch(text)
    if grouped and not (grouped[1] == "." and _AMBIGUOUS.fullmatch(text)):
        text = text.replace(grouped[1], "")
    text = text.replace(",", ".")
    return float(text) if text.count(".") < 2 and len(text) < 30 else None


def _is_ambiguous(number: str, text: str, found: Quantity, key: Quantity) -> bool:
    """Whether "1,250" or "1.250" may not be English. The key can veto that, but never pick."""
    if not _AMBIGUOUS.fullmatch(number):
        return False
    other = found.value / 1000 if "," in number else found.value * 1000
    other_is_nearer = (other > found.value) == (key.value**2 > found.value * other)
    return other_is_nearer or not _is_english(_normalised(text).lower())


def _is_english(text: str) -> bool:
    """Whether it has no sign of another notation, and has English words or none but units."""
    rest = re.sub(rf"(?<![a-z])(?:final|answer|dose|per|{_UNIT})(?![a-z])", " ", text)
    return not _DECIMAL_COMMA.search(text) and bool(_ENGLISH.search(text) or not _WORD.search(rest))


def _unit(text: str) -> str:
    """A unit in our spelling: "ml per hr" gives "mL/h"."""
    first = re.match(_UNIT, text)
    return _NAMES[first[1]].removeprefix("points") + _divisors(text[first.end() :]) if first else ""


def _divisors(text: str) -> str:
    return "".join(
        "/" + f"{size.replace(',', '.')} {_NAMES[name]}".strip()
        for size, name in _DIVISOR.findall(text)
    )


def _stated_unit(amount: re.Match[str], before: str, after: str, key: Quantity) -> str:
    """An amount's unit, with what its clause adds: "720 mg of amoxicillin daily" is per day."""
    is_alone = amount[0] == amount.string.strip(". ")
    if not amount["unit"]:
        # The question names the unit. Beside an amount with a unit, a bare number is an aside.
        has_units = any(other["unit"] for other in _AMOUNT.finditer(amount.string))
        return "" if has_units else key.unit
    clause = after
    if amount.end() + len(after) < len(amount.string):  # The last words belong to the next amount.
        clause = re.sub(r"(?:[,;(\n]|\. )(?! ?(?:in )?divided)[^,;(\n]*$", "", after)
    unit = _unit(amount["unit"]) + _divisors(clause)
    if not unit or "each_dose" in clause or re.search(r"/(?:day|24 h)", unit):
        return unit
    if "once_a_day" in clause:
        return unit + "/day" if key.unit.endswith(("/day", "/24 h")) else unit
    if _DAILY.search(clause) or _DAILY.search(re.split(r"[;,.()]", before)[-1]):
        return unit + "/day"
    # Asked for a daily dose or an eGFR, people often leave the last divisor unsaid.
    omitted = key.unit.removeprefix(unit)
    return key.unit if is_alone and omitted in ("/day", "/24 h", "/1.73 m2") else unit


def _converted(found: Quantity, unit: str) -> Quantity | None:
    """Convert to another unit, part by part, lest "mg/kg" cancel to a bare number."""
    if found.unit == unit:
        return found
    (top, *bottom), (new_top, *new_bottom) = (map(_part, u.split("/")) for u in (found.unit, unit))
    kinds, new_kinds = (sorted(str(p.dimensionality) for p in ps) for ps in (bottom, new_bottom))
    if top.dimensionality != new_top.dimensionality or kinds != new_kinds:
        return None
    factor = (top / new_top * math.prod(new_bottom) / math.prod(bottom)).m_as("")
    return Quantity(float(f"{found.value * factor:.12g}"), unit)


def _part(unit: str) -> Any:
    """Pint's quantity for a part of a unit in our spelling, such as "1.73 m2"."""
    size, _, name = (unit or "points").rpartition(" ")
    return _registry().Quantity(float(size or 1), name)


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry(list(_UNITS))
