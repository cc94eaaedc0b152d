"""Parses one cell: a flag, a tag, or a list of turns, statements, tools or sources."""

import ast
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

from medrel_checks.items.formats.json import DECODER
from medrel_checks.items.rows import BadFile, LostCell, column_name, quoted, text_of

EXACT = ("must_contain", "must_not_contain")
PLACEHOLDERS = ("-", "\u2013", "\u2014", "n/a", "none", "nan", "null")
_TRUE = {"1", "1.0", "true", "t", "yes", "y", "x", "*", "✓", "✔", "correct", "vero", "si", "sì"}
_FALSE = {"0", "0.0", "false", "f", "no", "n", "", "-", "incorrect", "wrong", "falso"}
_BULLET = re.compile(r"[-*\u2013]\s+|\u2022\s*|\d\d?[.)]\s+")
_NOT_TOOL_NAMES = ("*", "any", "all", "anything", "yes", "no", "true", "false", "x")


def as_flag(value: object, what: str) -> bool:
    word = text_of(value, what).casefold()
    if word not in _TRUE and word not in _FALSE:
        raise BadFile(f"{what} should be true or false, but is {quoted(value)}.")
    return word in _TRUE


def tag_text(value: object) -> str:
    """The value as text, or "" for a list or a bad value: a mere tag must not stop a load."""
    if isinstance(value, LostCell):
        return value.saved
    if isinstance(value, bool):
        return str(value).lower()
    try:
        return "" if isinstance(value, list | dict) else text_of(value, "a tag")
    except BadFile:
        return ""


def by_column_name(members: Mapping[Any, object]) -> dict[str, object]:
    return {column_name(str(name)): value for name, value in members.items()}


def nested_tags(cells: Mapping[str, object]) -> dict[object, object] | None:
    """The object in the column `tags`, parsed if a table holds it as text."""
    return tags if isinstance(tags := parsed(cells.get("tags")), dict) else None


def nested_cells(cells: Mapping[str, object]) -> dict[str, object]:
    """The members of `tags`, named as columns are."""
    return by_column_name(nested_tags(cells) or {})


@dataclass
class _DecimalsAsText(ast.NodeTransformer):
    """Keeps 1.10 and -0.50 as they were typed."""

    source: str

    def visit(self, node: ast.AST) -> ast.AST:
        number = node.operand if isinstance(node, ast.UnaryOp) else node
        if isinstance(number, ast.Constant) and isinstance(number.value, float):
            return ast.Constant(ast.get_source_segment(self.source, node))
        return self.generic_visit(node)


def parse_literal(text: str) -> list[Any] | dict[Any, Any] | None:
    """Parse a list or mapping written in JSON or Python, as pandas does; else return None."""
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return None
    try:
        return cast(list[Any] | dict[Any, Any], DECODER.decode(text))
    except (ValueError, RecursionError):
        pass
    # NumPy prints no commas, and Python would join such strings into one.
    string = r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
    text = re.sub(rf"""{string}(\s+(?=['"]))?""", lambda m: m[1] + ("," if m[2] else ""), text)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(text, mode="eval")
        value = ast.literal_eval(_DecimalsAsText(text).visit(tree))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return value if isinstance(value, list | dict) else None


def parsed(value: object) -> object:
    """The list or object that a cell holds as text, or else the cell itself."""
    found = parse_literal(value.strip()) if isinstance(value, str) else None
    return value if found is None else found


def parse_list(value: object, what: str, separator: str | None) -> list[object]:
    """The members of a list, or of a cell of text that holds several. `what` is its role."""
    if isinstance(value, list):
        return value
    text, exact = text_of(value, what), what in EXACT
    if isinstance(listed := parse_literal(text), list):
        if exact and listed and not re.search("[\"']", text):
            raise BadFile(
                f"it is not clear whether {quoted(text)} is a list or one string of {what}. "
                'Put each string in quotes, as in ["112", "[1]"].'
            )
        return listed
    if re.match(r"""\[\s*["'\u201c\u2018{]""", text):
        raise BadFile(f"{what} starts like a JSON list, but is none: {quoted(text)}.")
    if text.casefold() in PLACEHOLDERS and not exact:
        return []
    separators = f"\n|{re.escape(separator)}" if separator else r"[\n|]"
    parts = [part.strip() for part in re.split(separators, text) if part.strip()]
    if not exact and all(map(_BULLET.match, parts)):
        parts = [_BULLET.sub("", part, count=1) for part in parts]
    if what in ("must_call", "must_not_call"):
        return [_tool_name(name, what) for part in parts for name in _split_names(part)]
    if what == "must_cite" and not separator:
        parts = [source for part in parts for source in _split_sources(part)]
    if what != "turns" and not separator and len(parts) == 1 and ";" in parts[0].rstrip(";"):
        # Left whole, two forbidden phrases would be one that no reply ever holds.
        raise BadFile(
            f"it is not clear whether the semicolon in {quoted(text)} parts two statements of "
            f'{what}. Put each on its own line, or set `list_separator` to ";" if it does and '
            'to "|" if not.',
            'list_separator = ";"',
        )
    return list(parts)


def _split_names(text: str) -> list[str]:
    return [name.strip() for name in re.split("[,;|]", text) if name.strip()]


def _tool_name(typed: str, what: str) -> str:
    """Validate a tool's name. One that no tool has is never called, and so forbids nothing."""
    name = typed.strip("`'\"\u201c\u201d\u2018\u2019[].").removesuffix("()")
    if not re.fullmatch(r"[\w.:/-]+", name) or name.casefold() in _NOT_TOOL_NAMES:
        raise BadFile(
            f"{what} should list tools by name, such as page_nurse, but has {quoted(typed)}. "
            'If that is a name, write a JSON list, as in ["Page nurse"].'
        )
    return name


def _split_sources(text: str) -> list[str]:
    """Split at commas and semicolons, unless they belong to a title or to an address."""
    parts = re.split(r"[,;]\s+", text) if "://" in text else _split_names(text)
    return [text] if any(" " in part for part in parts) else parts
