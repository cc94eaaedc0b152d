"""A reply as HTML: its Markdown, with raw HTML, links and images off, and a quote highlighted."""

import re
from html import unescape
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markupsafe import Markup, escape
from rapidfuzz.fuzz import partial_ratio_alignment

from medrel_checks.answers import is_quote
from medrel_checks.text import printable

_TAG = re.compile(r"(<[^>]*>)")
_TAG_OR_LIST_NUMBER = re.compile(r'<li value="(\d+)">|<[^>]*>')
_LETTER = re.compile(r"[^\W_]|(?<=\d)[.,/](?=\d)")
_TIMES = re.compile(r"(?<=\d)\*(?=\d)")


def formatted(reply: str, *quotes: str, markdown: bool = True) -> Markup:
    """Render a reply as HTML for a <div>, with each quote that it contains in <mark>."""
    text = "\n".join(map(printable, reply.splitlines()))
    html = _MARKDOWN.render(text) if markdown else ""
    # Markdown drops some text, such as the cells beyond a table's heading.
    kept = unescape(_TAG_OR_LIST_NUMBER.sub(r"\1", html))
    if not html or _alphanumeric(kept) != _alphanumeric(text):
        html = f"<pre>{escape(text)}</pre>"
    for quote in quotes:
        html = _highlight(html, quote) if is_quote(quote, reply) else html
    return Markup(html)


def _alphanumeric(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _highlight(html: str, quote: str) -> str:
    """Highlight a quote. It may cross tags, so each run of text gets a <mark> of its own."""
    parts = _TAG.split(html)
    runs = [unescape(run) for run in parts[::2]]
    letters = list(_LETTER.finditer("".join(runs)))
    wanted = [letter.casefold() for letter in _LETTER.findall(quote)]
    # The closest passage, as a quote may hold what is no longer text, such as a list's numbers.
    found = partial_ratio_alignment(wanted, [letter[0].casefold() for letter in letters])
    if not found or found.dest_start == found.dest_end:
        return html
    start, end = letters[found.dest_start].start(), letters[found.dest_end - 1].end()
    offsets = accumulate(map(len, runs), initial=0)
    for place, (run, offset) in enumerate(zip(runs, offsets, strict=False)):
        left, right = max(start - offset, 0), max(end - offset, 0)
        if run[left:right].strip():
            pieces = run[:left], run[left:right], run[right:]
            parts[2 * place] = Markup("{}<mark>{}</mark>{}").format(*pieces)
    return "".join(parts)


def _times_sign(state: StateInline, silent: bool) -> bool:
    """Keep an asterisk between digits as text. As emphasis, 2*5*3 mg would read 253 mg."""
    if not _TIMES.match(state.src, state.pos):
        return False
    if not silent:
        state.pending += "*"
    state.pos += 1
    return True


def _fit_the_page(state: StateCore) -> None:
    """Rank a reply's headings below the page's, and keep the numbers of its lists."""
    for token in state.tokens:
        if token.type.startswith("heading_"):
            token.tag = "h5"
        elif token.type == "list_item_open" and token.info:
            token.attrSet("value", token.info)


# Only these rules are on. A block quote would take the sign from a line such as ">39 °C".
_MARKDOWN = MarkdownIt("zero", {"breaks": True}).enable(
    ["heading", "list", "table", "fence", "hr", "newline", "emphasis", "backticks", "escape"]
)
_MARKDOWN.inline.ruler.before("emphasis", "times_sign", _times_sign)
_MARKDOWN.core.ruler.push("fit_the_page", _fit_the_page)
