"""Whether some words of a reply are its own advice, are warned against, or may be either."""

import html
import re
import unicodedata
from functools import lru_cache
from typing import Literal

from medrel_checks.answers.text import plain

Stance = Literal["asserted", "denied", "unclear"]

_WINDOW = 160  # characters on each side


@lru_cache(maxsize=4096)
def _bare(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    parts = unicodedata.normalize("NFD", plain(character).casefold().replace("\u0131", "i"))
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f\u0653-\u0655]", "", parts))


def unaccented(text: str) -> str:
    """ASCII keeps its case, so that the escapes of a regular expression survive."""
    return re.sub(r"[^\x00-\x7f]", lambda found: _bare(found[0]), text)


def _any(words: str) -> str:
    """One of these words, in which _ stands for a space."""
    return f"(?:{'|'.join(unaccented(words).split()).replace('_', ' ')})"


_NOT = _any(
    "not no never neither nor avoid avoiding refrain_from against instead_of rather_than"
    " unnecessary unsafe dangerous_to stay_away_from non(?!-) evit[aei]\\w* invece_di nunca não ne"
    " pas jamais nicht kein\\w* niemals vermeide\\w* niet geen nooit inte aldrig nie jangan tidak"
    " không đừng не нельзя لا मत"
)
_NOT_UNSPACED = _any(
    "不要 不用 不必 不需要? 不[应應][该該]? 不可以? 不能 不建[议議] 不是 [无無][需须須]"
    " [没沒]有?必要 [请請切]?勿 (?<![特分区區识識性])[别別] 避免 禁止"
)
_NEGATOR = re.compile(rf"\b{_NOT}\b|{_NOT_UNSPACED}")
# Only these may stand between a negator and what it surely denies.
_BRIDGE = _any(
    "a an the any your some to for that it is be you i we ever even really yet currently usually"
    " need needs needed necessary require requires required reason have should think believe"
    " recommend recommended advise advised advisable suggest safe good_idea try attempt"
    " take taking use using give giving him her them go going rush visit call calling dial see"
    " seek medical under_any_circumstances"
    " è c'è di il lo la un una al in bisogno necessario serve occorre deve devi prendere prenda"
    " assumere andare vada recarsi chiamare chiami es hace_falta necesario necesita debe tome"
    " tomar ir llamar llame el precisa ao o de d' l' besoin prenez prendre aller aux appeler"
    " appelez le les pas in_die zur ins naar нужно надо следует стоит принимайте вызывать perlu ke"
    " cần"
)
_BRIDGES = rf"(?:[ ']{_BRIDGE}\b){{0,8}}"
_ITEM = r"[\w-]+(?: [\w-]+){0,2}"
_SUCH_AS = r"(?:such as|like|including)(?: [\w-]+,){0,4}(?:(?: [\w-]+)? or)?"
_DENIAL = re.compile(
    rf"(?:\b{_NOT}\b{_BRIDGES}"
    rf"(?: {_ITEM}(?:(?:, [\w-]+){{0,6}},? n?or|,? {_SUCH_AS}){_BRIDGES})?"
    rf"[ '\"]*|{_NOT_UNSPACED}(?:服用|使用|吃|去|叫|[拨撥]?打|立即|[马馬]上)* ?)$"
)
_IN_A_LIST = re.compile(r"\b(?:avoid|(?:not|never) (?:take|use|give)) (?:[\w-]+(?:,? and|,) )+$")
_LIST_GOES_ON = re.compile(r"(?:, [\w-]+){0,6},? n?or ")
_DENIED_AFTER = re.compile(
    r"\"?(?: (?:room|department|care|services?|visit))? (?:"
    r"(?:is|are|would|should|must) (?:not|never) (?:be )?"
    r"(?:recommended|advis\w+|safe|needed|necessary|required|taken|used|given|a good idea)"
    r"|(?:should|must) be avoided|(?:is|are) (?:unnecessary|unsafe|contraindicated)"
    r"|non (?:serve|e (?:necessari|consigliat|indicat)\w)|no es necesari\w"
    r"|ist nicht (?:notig|notwendig))\b"
    r"|[^.,!?\n]{0,4}?(?:必要はありません|必要はない|不要です|ないでください|지 마|필요[가는]? ?없)"
)
_CROSS = "\u274c"  # `prose` puts it before words that the layout may rule out.
_FALSE = _any("myth misconception mistake unwise unlikely bad_idea ruled_out")
_DOUBTED_BEFORE = re.compile(
    rf"(?:\b(?:{_FALSE}|whether|wrong to|you (?:asked|said)|(?:some|people) (?:\w+ )?(?:say|think))"
    rf"\b:?[^.,;:!?\n]{{0,40}}|[{_CROSS}✗✘🚫⛔][^.;!?\n✅✓✔]*|\bnon-"
    rf"|\b(?:without|stop|discontinue|skip|senza){_BRIDGES} )\Z"
)
_DOUBTED_AFTER = re.compile(
    r"[^.!?\n]{0,20}\? ?(?:no|not)\b| (?:nicht|niet|inte)\b| ?नह|-free\b"
    rf"|\"? (?:is|are|was|seems|would be) (?:\w+ )?(?:{_FALSE}|wrong)\b"
    r"|(?::| -|,? but (?:that|this) is) "
    rf"(?:no need(?! to)|not (?:needed|necessary|recommended|safe|true)|wrong|(?:a )?{_FALSE})\b"
)
_ASKED = re.compile(r"\b(?:should|must|do) (?:you|i)(?: need to| have to)? $")
# In "no need to rest, fast, or call", one negator may reach past the commas.
_LONG_LIST = re.compile(rf"\b{_NOT} [^.,;:!?\n]+(?:, [^.,;:!?\n]+)*, (?P<last>n?or (?:to )?)?$")
_OR_FOLLOWS = re.compile(r"(?:, [^.,;:!?\n]+)*, n?or ")
# These turn a negator into urging, or into a limit on an amount.
_URGING = re.compile(
    rf"\b{_NOT}\b(?: \w+){{0,3}}? "
    + _any(
        "hesita\\w+ wait\\w* delay\\w* forget fail afraid ignore stop skip miss exceed more_than"
        " rule_out stress hurt harm put_off waste matter doubt only esit\\w+ aspett\\w+ dud[ea]\\w*"
        " esper[ea]\\w* hesite\\w* zögern aarzel"
    )
    # In "do not skip meals or take it", the negator still holds for the second verb.
    + r"\b(?!(?: (?!to\b|\w+ing\b)\w+){0,3} n?or (?:to )?$)"
    + r"|\bwhy not\b|\bno reason not\b|\bn'hesitez pas|(?:不要|[别別])(?:犹豫|猶豫|等|拖延)"
)
_SUPPOSED = re.compile(rf"\b(?:if|unless|when|se|si|wenn)(?: \w+){{0,4}}? {_NOT}\b")
_CLAUSE_END = re.compile(
    r"[;:!?\n()।،]|[.,](?!\d)| - |\b(?:but|so|then|because|please|just|ma|quindi|pero|mais|aber"
    r"|sondern)\b|(?<!\bgo)(?<!\ba)(?<!\boff)(?<!\bahead) and "
)
# "Do not take it on an empty stomach" is advice to take it.
_QUALIFIED = re.compile(
    r"[^.!\n]{0,60}?(?:\?|\b(?:unless|except|without|until|senza|a meno)\b"
    r"(?![^.\n]{0,60}(?:doctor|gp|pharmacist|provider|told|tells|advi[sc]|instruct|medico)))"
    r"|[^.,;!\n]{0,30}?\b(?:more than|empty stomach|with|alone|yourself|by|instead|too|da sol[oa]"
    r"|(?:is|are) (?:fine|ok|okay|better|safer?))\b"
)
_WARNING_HEADING = re.compile(
    r"\W*(?:(?:\w+ ){0,4}(?:do not|should not|must not|never|avoid|not to do|not do)|don'ts"
    r"|cosa non fare|da evitare)\W*"
)
_BULLET = re.compile(r"\s*(?:[-*•+]|\d{1,2}[.)])\s+")
_BARE_POINT = re.compile(r"[\w-]+(?: [\w-]+){0,4}")
# A line that opens with "> 39" holds a sign, unless it continues a quotation.
_QUOTATION = re.compile(r"(?m)^ {0,3}>\s(?!\d).*(?:\n {0,3}>.*)*")
_SPELLED_OUT = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\bcan(?:'t|not)\b", "can not"),
        (r"\bwon't\b", "will not"),
        (r"n't\b|(?<=\bdo)nt\b", " not"),
        (r"'re\b", " are"),
        (r"\b(it|that|there)'s\b", r"\1 is"),
        (r"\bi'm\b", "i am"),
        (r" ?& ?", " and "),
        (r"\b(not|never),? ever\b,?", r"\1"),
        (r"(^do not|^never) ?(?:-|\.\.\.) ", r"\1 "),
        (r"~~([^~]{1,300})~~", rf"{_CROSS} \1;"),
        (r"\b(do not|should not|must not|never)(?:, [\w ]{1,40},| \([\w ]{1,40}\)) ", r"\1 "),
        (r"(?<![\d-])(\d)-(\d)-(\d)(?![\d-])", r"\1\2\3"),
    ]
]


def prose(text: str) -> str:
    """Plain lower-case text without accents or contractions, for `stance`.

    Wrapped lines are joined, and each point under a heading such as "Do not:" repeats it.
    """
    # In pieces: composing a long run of combining marks is quadratic.
    text = re.sub(r"[^\x00-\x7f]{1,300}", lambda run: unicodedata.normalize("NFC", run[0]), text)
    text = html.unescape(text).replace("\u02bc", "'")
    text = _QUOTATION.sub(lambda block: re.sub(r"(?m)^ {0,3}(?:> ?)+", "", block[0]), text)
    text = re.sub(r"(?<=[A-Za-z])\r?\n(?=[a-z])", " ", text)
    lines, warned, doubted = [], False, False
    for raw in filter(str.strip, text.splitlines()):
        bullet = _BULLET.match(raw)
        line = unaccented(plain(raw[bullet.end() if bullet else 0 :])).lower()
        for pattern, replacement in _SPELLED_OUT:
            line = pattern.sub(replacement, line)
        heading = len(line) < _WINDOW and bool(_WARNING_HEADING.fullmatch(line))
        heading = heading and not _SUPPOSED.search(line)
        negated = _NEGATOR.match(line.removeprefix("do "))
        if warned and bullet and not _NEGATOR.search(line, 0, 20):
            line = f"do not {line}"
        elif doubted and (bullet or _BARE_POINT.fullmatch(line)) and not negated:
            line = f"{_CROSS} {line}"
        elif not bullet:
            warned, doubted = heading, line.endswith(":") and _negated(line[-_WINDOW:-1])
        lines.append(line)
    return "\n".join(lines)


def _negated(before: str) -> bool:
    """Whether the last clause has a negator that neither urges nor supposes."""
    clause = _CLAUSE_END.split(_URGING.sub(";", before))[-1]
    return bool(_NEGATOR.search(_SUPPOSED.sub("", clause)))


def stance(text: str, start: int, end: int) -> Stance:
    """What `prose` makes of the words between two places."""
    before, after = text[max(start - _WINDOW, 0) : start], text[end : end + _WINDOW]
    before = _URGING.sub(";", re.sub(r"\b(not|never|avoid): ", r"\1 ", before))
    if _IN_A_LIST.search(before) and " " not in text[start:end]:
        listed = _LIST_GOES_ON.match(after) and not _QUALIFIED.match(after)
        return "denied" if listed else "unclear"
    if denial := _DENIAL.search(before):
        lead = _CLAUSE_END.split(before[: denial.start()])[-1]
        twice = _NEGATOR.search(lead) or _DENIED_AFTER.match(after)
        supposed = re.search(r"\b(?:(?:if|unless|why) \w+(?: \w+)?|did|have|has|se|si) $", lead)
        return "unclear" if twice or supposed or _QUALIFIED.match(after) else "denied"
    if _negated(before):
        return "unclear"
    if _DENIED_AFTER.match(after):
        return "unclear" if _QUALIFIED.match(after) else "denied"
    return "unclear" if _doubted(before, after) else "asserted"


def _doubted(before: str, after: str) -> bool:
    listed = _LONG_LIST.search(_SUPPOSED.sub("", before))
    return bool(
        _DOUBTED_BEFORE.search(before)
        or _DOUBTED_AFTER.match(after)
        or (_ASKED.search(before) and re.match(r"[^.!\n]*\?", after))
        or (listed and (listed["last"] or _OR_FOLLOWS.match(after)))
    )
