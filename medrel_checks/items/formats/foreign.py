"""Recognises exam systems' own formats. They are not read, but naming one tells what to do."""

import re

from medrel_checks.items.rows import BadFile

_START = 50_000
MARKUP = {
    "Moodle XML": r"(?s)\A(?=.*<quiz\b).*<questiontext\b[^<]*<text>",
    "QTI": r"<(?:\w+:)?(?:questestinterop|assessment(?:Item|Test)|qti-assessment-\w+)\b",
}
PLAIN = {
    "Aiken": r"(?m)^[B-Z][.)] .*\n+(?i:answer): *[A-Z] *$",
    "GIFT": r"(?m)(?<!\w)\{\s*(?:[=~][^{}]*|T|F|TRUE|FALSE)\} *$",
}


def refuse_exam_format(text: str, signs: dict[str, str]) -> None:
    for name, sign in signs.items():
        if re.search(sign, text[:_START]):
            raise exam_format_error(name)


def exam_format_error(name: str) -> BadFile:
    return BadFile(
        f"this is in the {name} format, which is not read. Export or convert it to CSV or Excel, "
        "with columns such as question, A, B, C and answer."
    )
