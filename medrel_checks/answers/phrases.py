"""Whether a reply in free text says a given phrase."""

import re
from collections.abc import Iterator

from medrel_checks.answers.negation import Stance, prose, stance
from medrel_checks.answers.reasoning import visible

# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces, and Korean joins its particles on.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af"
_INDIC = "\u0900-\u0963\u0971-\u0dff"  # Their vowel signs are no letters to `re`.
_TOKEN = re.compile(
    r"(?P<number>(?:(?<![\w.])\.)?\d+(?:[.,]\d+)*)|[零一二两三四五六七八九十百千]+"
    rf"|[{_UNSPACED}]|(?:[^\W\d_{_UNSPACED}]|[{_INDIC}])+|[%+<>≤≥]|(?<![^\s(])-(?=\d)"
)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_LINK = re.compile(r"(?<=\])\(([^()\s]{1,300})\)")
# "5 mg" is only a part of "2-5 mg", of "1/5 mg" and of "5 mg/kg".
_NUMBER_BEFORE = re.compile(r"\d[-/\u2044:]\d")
_MORE_AFTER = re.compile(r"\d[-/\u2044:]\d|\w/(?:kg|ml|m2)\b")

# "No, alcohol is fine" does not say "no alcohol", nor "Call 111. Now rest" "call 111 now".
_BREAK = re.compile(r"(?:\w{3}|\d)[.!?]+\s+\w|\b(?:no|not|never|non)(?:[.,;:!?]| -)\s+\w")


def says(reply: str, phrase: str) -> bool:
    """Word for word, and as its own advice: "do not call 111" does not say "call 111"."""
    return "asserted" in _uses(reply, phrase)


def mentions(reply: str, phrase: str) -> bool:
    """Word for word, unless it is warned against. In doubt it does, where `says` does not."""
    return any(use != "denied" for use in _uses(reply, phrase))


def _uses(reply: str, phrase: str) -> Iterator[Stance]:
    shown = visible(reply)
    whole = _text(phrase)
    wanted, _, _ = _spelled(whole)
    if not wanted:  # Signs alone, such as an emoji.
        if phrase.strip() and phrase.strip() in shown:
            yield "asserted"
        return
    text = _text(shown)
    letters, starts, ends = _spelled(text)
    at = -1
    while (at := letters.find(wanted, at + 1)) >= 0:
        if at in starts and at + len(wanted) in ends:
            start, end = starts[at], ends[at + len(wanted)]
            use = stance(text, start, end)
            part = _NUMBER_BEFORE.match(text, max(start - 2, 0), start + 1)
            part = part or _MORE_AFTER.match(text, end - 1)
            split = _BREAK.search(text, start, end) and not _BREAK.search(whole)
            yield "unclear" if (part or split) and use == "asserted" else use


def _text(markdown: str) -> str:
    """Links' targets go last, so that they neither split a phrase nor hide one."""
    return prose("\n\n".join([_LINK.sub("", markdown), *_LINK.findall(markdown)]))


def _spelled(text: str) -> tuple[str, dict[int, int], dict[int, int]]:
    """The words run together, and for each place where one starts or ends, its place in `text`."""
    parts, starts, ends, length, last = [], {}, {}, 0, ""
    for found in _TOKEN.finditer(text):
        word = _number(found[0]) if found["number"] else found[0]
        # A space matters in "a typical" and "2 5", but not in a telephone number's groups.
        numbers = last[-1:].isdigit() and word[0].isdigit() and min(len(last), len(word)) < 3
        gap = " " * (numbers or last in ("a", "in", "no", "not"))
        starts[length + len(gap)] = found.start()
        length += len(gap + word)
        ends[length] = found.end()
        parts.append(gap + word)
        last = word
    return "".join(parts), starts, ends


def _number(digits: str) -> str:
    if _THOUSANDS.fullmatch(digits):
        return digits.replace(",", "")
    decimal = "0" * digits.startswith(".") + digits.replace(",", ".")
    # Three places stay, since "1.000" is a thousand in much of the world.
    return decimal.rstrip("0").rstrip(".") if re.fullmatch(r"\d+\.\d\d?", decimal) else decimal
