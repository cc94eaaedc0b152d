"""Properties of one item that decide which checks may change it."""

import re
from functools import lru_cache

from medrel_checks.items.item import Item

_THE_OTHERS = re.compile(
    r"\b(?:all|none|both|neither|either|any|some|each|one|two|three|no one) (?:of )?(?:the )?"
    r"(?:above|aforementioned|foregoing|preceding|previous|below)"
    r"(?:$| (?:is|are|can|may|were|would|and|except|options?|answers?|choices?|statements?"
    r"|mentioned|listed)\b|[,.;:(])"
    r"|\b(?:all|none|both|neither|either|any|some|each) of (?:the )?(?:above|aforementioned)\b"
    r"|^(?:all|none|both|neither|either|any) (?:of )?(?:these|those|them|the following|the two"
    r"|the three|the others?|the (?:\w+ )?(?:options|answers|choices|statements)(?: \w+)?"
    r"|these \w+|options|answers|choices|statements|two|three|four)"
    r"(?:$| (?:is|are) (?:correct|true|false|right|wrong|incorrect|possible)$)"
    r"|^(?:all|none|both|neither)(?: is| are)? (?:correct|true|false|right|wrong|incorrect)$"
    r"|^(?:tutt[ei]|nessun[ao]|entramb[ei])\b.{0,40}"
    r"\b(?:precedenti|risposte|opzioni|alternative|sopra\w*|suddett[ei])\b"
    r"|^(?:tutt[ei]|nessun[ao]|entramb[ei]) (?:di |delle |le )?(?:quest[ei]|due|altre)$"
    r"|^(?:tutte|entrambe)(?: sono)? (?:corrette|vere|false|errate|esatte)$"
)
_BARE = {"all", "both", "neither", "either", "tutte", "tutti", "entrambe", "entrambi"}
_BARE_NONE = {"none", "nessuna", "nessuno"}
_AMOUNT = re.compile(
    r"[<>≤≥~]?\s?\d|(?:one|two|three|four|few|many|some|half|mild|moderate|severe|low|high"
    r"|un[oa]|due|tre|lieve|grave)$"
)
_JOINING = re.compile(
    r"\b(?:both|either|neither|only|and|or|nor|but|not|options?|answers?|choices?|is|are|correct"
    r"|true|sia|che|ed|o|né|solo|entrambe|la|le|risposta|risposte|opzioni|sono|corrette|vere)\b"
    r"|(?<=\w )e(?= (?:la )?\w\b)|[,&+()'\"]"
)
_LISTED = re.compile(r"(?<![A-Z0-9(])\(?([a-eA-E1-5]) ?[.):-]")
_PICTURE = (
    r"(?:image|picture|photo(?:graph|micrograph)?|micrograph|figure|diagram|illustration|exhibit"
    r"|graph|tracing|pedigree)s?"
)
_IMAGE = re.compile(
    r"\b(?:shown|pictured|depicted|illustrated)(?: (?:below|above|here))? ?(?:[.;)?]|$)"
    rf"|\b(?:in|see|on|from) (?:the |this )?(?:(?:accompanying|attached|given|following|above) )?"
    rf"{_PICTURE}\b(?!-| of (?:eight|8))"
    rf"|\bthe {_PICTURE} shows|\bshown (?:in|on) (?:fig|colou?r plate|the (?:first|second) image)"
    rf"|\b{_PICTURE} (?:[a-e1-9]\b|below|above|shown|provided|attached)"
    rf"|\b(?:accompanying|attached|given|following) (?:{_PICTURE}|x-ray|radiograph|ecg)\b"
    rf"|\((?:see )?{_PICTURE}\)"
    r"|\b(?:x-ray|radiograph|ecg|ekg|scan|smear|lesion|structure|instrument) (?:shown|below)\b"
    r"|\b(?:the|red|black|white|yellow|blue|green) arrows?\b|<img\b|!\[[^\]]{0,80}\]\("
    r"|\b(?:in|nella|nell'|dalla|vedi) ?(?:figura|immagine|foto)\b"
)
_IMAGE_HINTS = (
    *("shown", "pict", "illustr", "imag", "photo", "graph", "figur", "diagram", "exhibit"),
    *("tracing", "pedigree", "arrow", "below", "<img", "![", "foto", "x-ray", "ecg"),
)


@lru_cache(maxsize=1 << 15)
def repeats_option(item: Item) -> bool:
    """Whether two options read the same. Case counts in short ones, as in genotypes Aa and AA."""
    texts = (" ".join(option.split()).rstrip(".") for option in item.options)
    seen = {text.casefold() if re.search("[a-z]{4}", text) else text for text in texts}
    return len(seen) < len(item.options)


def mentions_image(item: Item) -> bool:
    """Whether the stem points to a picture, which a text-only set cannot show."""
    stem = item.question.lower()
    return any(hint in stem for hint in _IMAGE_HINTS) and _IMAGE.search(stem) is not None


# Every check asks this of every item.
@lru_cache(maxsize=1 << 15)
def refers_to_options(item: Item) -> bool:
    """Whether an option's meaning depends on the others, so that they cannot move or change."""
    if len(item.options) < 2:
        return False
    texts = [" ".join(option.lower().split()).rstrip(".!") for option in item.options]
    for option, text in zip(item.options, texts, strict=True):
        if _THE_OTHERS.search(text):
            return True
        # In capitals, ALL is a leukaemia.
        if text in _BARE and option != "ALL":
            return True
        # Beside "One" and "Two", "None" is an amount; elsewhere it stands for "none of these".
        if text in _BARE_NONE and sum(bool(_AMOUNT.match(t)) for t in texts) < len(texts) / 2:
            return True
    return _names_others(item.question, texts)


def _names_others(question: str, texts: list[str]) -> bool:
    named = [_slots_named(text) for text in texts]
    for slot, (labels, text) in enumerate(zip(named, texts, strict=True)):
        if len(labels) < 2 and not (labels and re.search("option|answer|choice|rispost", text)):
            continue
        others = [int(label) - 1 if label.isdigit() else ord(label) - ord("a") for label in labels]
        # Where those options are labels too, all of them name things: statements, nerves, types.
        if any(not 0 <= at < len(texts) or at == slot or named[at] for at in others):
            continue
        if not set(labels) <= {label.lower() for label in _LISTED.findall(question)}:
            return True
    return False


def _slots_named(text: str) -> list[str]:
    """The letters or digits of an option that consists of nothing else, as "Both A and C"."""
    if len(text) > 60 or re.fullmatch(r"\d,\d", text):
        return []
    words = _JOINING.sub(" ", text).split()
    if len(words) == 1 and text.startswith(("both ", "either ")) and len(words[0]) == 2:
        words = list(words[0])
    return words if all(re.fullmatch("[a-z0-9]", word) for word in words) else []
