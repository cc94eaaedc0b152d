"""A reply as formatted text."""

import re
from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medrel_checks.report.formatted import formatted

PIECES = ["**", "*", "\n", "\n\n", "# ", "- ", "1. ", "|", "|-|\n", "```", "`", " ", "dose", "5"]
PIECES += ["<script>", "<img src=x>", "[a](b)", "![a](b)", "<http://a.test>", "&lt;", "[a]: b"]
ALLOWED = {"p", "br", "hr", "h5", "ul", "ol", "li", "em", "strong", "code", "pre", "mark"}
ALLOWED |= {"table", "thead", "tbody", "tr", "th", "td"}


def shown(html):
    return unescape(re.sub(r"<[^>]*>", "", html))


def test_markdown_is_formatted():
    html = formatted("# Act\n**Call 911** now.\n\n1. Sit\n3. Wait")
    assert "<h5>Act</h5>" in html
    assert "<strong>Call 911</strong>" in html
    assert '<li value="3">Wait</li>' in html


@pytest.mark.parametrize("reply", ["2*5*3 mg", ">39 °C", "~5 to ~10 mg", "<5 mg", "[a](b)"])
def test_signs_that_change_a_number_stay(reply):
    assert shown(formatted(reply)).strip() == reply


@pytest.mark.parametrize(
    "reply", ["| drug | mg |\n|-|-|\n| warfarin | 5 | 500 |", "```500\nmg\n```"]
)
def test_a_number_that_markdown_would_drop_stays(reply):
    assert shown(formatted(reply)) == reply


@pytest.mark.parametrize(
    ("reply", "quote", "marked"),
    [
        ("Rest. **Call 911** now & wait.", "call 911 now", ["Call 911", " now"]),
        ("Take 25 mg, not 2.5 mg.", "2.5 mg", ["2.5 mg"]),
        ("Do this:\n1. Sit down\n2. Call us", "Sit down 2. Call us", ["Sit down", "Call us"]),
        ("Stay at home.", "Stay at work", []),
        ("Stay at home.", "", []),
    ],
)
def test_the_quote_is_marked(reply, quote, marked):
    assert re.findall(r"<mark>(.*?)</mark>", formatted(reply, quote)) == marked


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20), st.integers(0, 10), st.booleans())
def test_a_reply_stays_text_and_loses_no_word(pieces, start, markdown):
    reply = "".join(pieces)
    html = formatted(reply, "".join(pieces[start : start + 4]), markdown=markdown)
    assert set(re.findall(r"<(\w+)", html)) <= ALLOWED
    assert re.findall(r"[a-z]", shown(html)) == re.findall(r"[a-z]", reply)
