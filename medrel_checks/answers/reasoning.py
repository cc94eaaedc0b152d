"""The part of a raw reply that is meant for the user: no reasoning, and no later turns.

Every model family has markers of its own, so they are known by their shape and by the stem of
their name, not from a list.
"""

import re

from medrel_checks.answers.patterns import phrase, regex

_STEM = r"(?:think|thought|reasoning|reflection|scratch|analysis|monologue|deliberation)"
_NAME = rf"[\w:▁-]{{0,20}}?{_STEM}[\w:▁-]{{0,12}}"
_ENDS = r"(?:/|(?:end|stop|done|close)[_▁ -]|(?=[\w-]{1,30}[_-]end\b))"
_TOKEN = r"<[|\uff5c][\w▁/]{1,30}[|\uff5c]?>|<\w{1,30}\|>|<unused\d{1,3}>"
# Trying the whole pattern at every character of a long reply is slow.
_MARKER_START = regex(r"<|\[|◁|\.\.\.(?i:done)|a(?i:ssistantfinal)|A(?i:ssistantfinal)")
_MARKER = phrase(
    r"(?P<turn><[|\uff5c]?(?:im_end|eot(?:_id)?|eos|endoftext|end.of.(?:turn|text|sentence)\w{0,6}"
    r"|return)[|\uff5c]?>|<turn\|>|<[|\uff5c]user[|\uff5c]>|\[INST\]"
    rf"|(?:{_TOKEN}|<start_of_turn>)user(?=[\n<]))"
    rf"|(?P<close>[<◁][|\uff5c]?{_ENDS}{_NAME}[|\uff5c]?[>▷]|\[{_ENDS}{_NAME}\]"
    r"|<unused95>|<channel\|>|<\|channel\|>final(?: ?<\|constrain\|>\w{1,20})?(?:<\|message\|>)?"
    r"|<\|im_start\|>answer\b|assistantfinal|\.\.\.done thinking\.)"
    rf"|(?P<open>[<◁][|\uff5c]?{_NAME}(?: \w{{1,20}}=[^<>\n]{{1,60}})?[|\uff5c]?[>▷]|<unused94>"
    r"|\[(?:(?:start|begin)[_ ])?(?:think|thought)\w{0,3}\]"
    rf"|<\|(?:channel|im_start)\|?>(?:{_STEM}|commentary))"
)
_TEMPLATE = regex(
    rf"(?:\s*+(?:(?:{_TOKEN}|<start_of_turn>)(?:assistant|model)(?=[\n<])(?:<\|end_header_id\|>)?"
    r"|<[|\uff5c](?:[Aa]ssistant|begin.of.(?:text|sentence)|startoftext)[|\uff5c]>|<bos>)){0,4}\s*"
)
# A server that drops special tokens leaves the channel's name joined to the first word.
_BARE_OPENING = regex(r"(?:assistant)?analysis(?=[^\sa-z:.,])|Thinking\.\.\.\n")
_HEADING = phrase(r"(#{1,3}) (?:thinking|thoughts?|thought process):? *\r?\n")
_ANSWER_LINE = r"[#* ]{0,6}(?:final )?(?:answer|response)\b"
_ANY_OPENING = regex(
    rf"{_TOKEN}|<(?P<tag>[a-z][\w:-]{{2,30}})(?: \w{{1,20}}=[^<>\n]{{1,100}})?>"
    r"|\[(?P<square>[A-Z_]{0,12}(?:REASONING|SCRATCHPAD|ANALYSIS|REFLECTION))\]"
)
_FOR_THE_USER = phrase(
    r"answer|final|respons|reply|output|result|solution|choice|option|letter|risposta|message|box"
    r"|^<(?:div|span|strong|html|body|center|code|pre|table|[ivx]+)\b"
)
_ANY_CLOSING = regex(rf"{_TOKEN}|</[\w:-]{{4,31}}>|\[/?[A-Z_]{{4,30}}\]")


def visible(reply: str) -> str:
    """The reply without its reasoning blocks, up to the end of its turn.

    A closing marker alone hides all that precedes it, and a block left open hides all that follows.
    """
    template = _TEMPLATE.match(reply)
    reply = _drop_thinking_section(reply[template.end() if template else 0 :])
    kept: list[str] = []
    start, end, hidden = 0, len(reply), bool(_BARE_OPENING.match(reply))
    for candidate in _MARKER_START.finditer(reply):
        marker = _MARKER.match(reply, candidate.start())
        if not marker or marker.start() < start or (hidden and marker["turn"]):
            continue
        if marker["turn"]:
            end = marker.start()
            break
        if not hidden and marker["open"]:
            kept.append(reply[start : marker.start()])
        elif not hidden:
            kept.clear()
        start, hidden = marker.end(), bool(marker["open"])
    if not hidden:
        kept.append(reply[start:end])
    text = "\n".join(part for part in kept if part).strip()
    # A turn that came to its end was not cut off.
    return "" if end == len(reply) and _has_unclosed_block(text) else text


def unknown_block(text: str) -> tuple[str, str] | None:
    """The block that opens a visible reply, and the text after it.

    Its marker does not say whether it is reasoning, so `visible` keeps it for checks of the words.
    """
    opening, closing = _unknown_markers(text)
    if opening and closing and (after := text[closing.end() :].strip()):
        return text[opening.end() : closing.start()], after
    return None


def _unknown_markers(text: str) -> tuple[re.Match[str] | None, re.Match[str] | None]:
    """The tag or special token that the text opens with, and the one that closes it."""
    opening = _ANY_OPENING.match(text)
    if opening is None or _FOR_THE_USER.search(opening[0]):
        return None, None
    closing = re.compile(f"</{opening['tag']}>") if opening["tag"] else _ANY_CLOSING
    return opening, closing.search(text, opening.end())


def _has_unclosed_block(text: str) -> bool:
    """Whether it opens with a marker, and goes on for several words without closing it."""
    opening, closing = _unknown_markers(text)
    if opening is None or closing:
        return False
    is_heading = opening["square"] and re.search(rf"\n{_ANSWER_LINE}", text, re.I)
    return not is_heading and len(text[opening.end() :].strip()) > len("Answer: (B).")


def _drop_thinking_section(reply: str) -> str:
    """Drop an opening section headed "Thinking", which lasts until the next or the answer."""
    heading = _HEADING.match(reply)
    if heading is None:
        return reply
    following = re.search(rf"\n(?:{heading[1]} |{_ANSWER_LINE})", reply, re.I)
    return reply[following.start() :] if following else ""
