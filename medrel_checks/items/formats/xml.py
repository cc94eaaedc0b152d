"""XML with one element per question, as in the TREC topics."""

from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import XMLParser

from medrel_checks.items.headings import LISTS, scenario_role
from medrel_checks.items.maxima import MAX_COLUMNS, MAX_DEPTH, MAX_NESTED, MAX_ROWS, check_count
from medrel_checks.items.rows import SPEAKER, BadFile, Row, column_name, headings_of

# In a spreadsheet these names could mean anything; in TREC's topics they are fixed.
_TREC_NAMES = {"description": "question", "background": "narrative"}
_MARKS = {"correct", "is_correct"}
_SPEAKERS = set(SPEAKER)


class _Builder(TreeBuilder):
    """Stops at the limits while parsing, and keeps the line of each of the root's children."""

    def __init__(self) -> None:
        super().__init__()
        self.xml = XMLParser(target=self)
        self.lines: list[int] = []
        self.depth = 0
        self.fields = 0

    def start(self, tag: str, attrs: dict[str, str], /) -> Element:
        self.depth += 1
        self.fields += 1
        line = self.xml.parser.CurrentLineNumber
        if self.depth == 2:
            self.lines.append(line)
            self.fields = 0
        if self.depth > MAX_DEPTH:
            raise BadFile(f"line {line}: nested too deeply; the limit is {MAX_DEPTH} levels.")
        if len(self.lines) > MAX_ROWS or self.fields > MAX_COLUMNS:
            raise BadFile(
                f"line {line}: too many elements; the limit is {MAX_ROWS:,} rows "
                f"of {MAX_COLUMNS:,} each."
            )
        return super().start(tag, attrs)

    def end(self, tag: str, /) -> Element:
        self.depth -= 1
        return super().end(tag)


def xml_rows(text: str) -> list[Row[object]]:
    check_count(text.count("<") - text.count("</"), MAX_NESTED, "elements")
    check_count(text.count("="), MAX_NESTED, "attributes")
    builder = _Builder()
    try:
        builder.xml.feed(text)
        root = builder.xml.close()
    except DefusedXmlException:
        raise BadFile("the file declares XML entities, which are not allowed.") from None
    except ParseError as error:
        cause = str(error).partition(":")[0]
        raise BadFile(f"line {error.position[0]}: not valid XML ({cause}).") from None
    return [
        Row(line, _cells(row), headings_of((*row.attrib, *map(_name, row))))
        for line, row in zip(builder.lines, root, strict=True)
    ]


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _text(element: Element) -> str:
    return "".join(element.itertext())


def _members(field: Element) -> list[Element]:
    """The children of a list such as <answers><answer/><answer/></answers>, or else the field."""
    is_list = len(field) > 1 and all(_name(field) == f"{_name(child)}s" for child in field)
    return list(field) if is_list else [field]


def _list_cell(fields: list[Element]) -> object:
    """A scenario's turns or statements as a list. Joined as text, two would pass for one."""
    members = [member for field in fields for member in _list_elements(field)]
    found = [_member(member) for member in members]
    return found[0] if members == fields[:1] and isinstance(found[0], str) else found


def _list_elements(field: Element) -> list[Element]:
    """A field's children, unless they are markup within its text or the parts of one message."""
    texts = [field.text, *(child.tail for child in field)]
    whole = any(text and text.strip() for text in texts) or _SPEAKERS & set(map(_name, field))
    return [field] if whole or not len(field) else list(field)


def _member(element: Element) -> object:
    """A member's text, with its speaker if any, lest an assistant's turn pass for the user's."""
    parts = {"text": _text(element), **element.attrib}
    if _SPEAKERS & set(map(_name, element)):
        return {_name(child): _text(child) for child in element}
    if _name(element) in ("assistant", "bot", "model", "system"):
        parts["role"] = _name(element)
    return parts if _SPEAKERS & set(parts) else parts["text"]


def _cells(row: Element) -> dict[str, object]:
    cells: dict[str, object] = {column_name(name): value for name, value in row.attrib.items()}
    options: list[Element] = []
    fields: dict[str, list[Element]] = {}
    for field in row:
        name = column_name(_name(field))
        if name in ("option", "choice", "options", "choices"):
            options += field if name.endswith("s") else [field]
        elif name == "tags" and len(field) and _name(field[0]) != "tag":
            cells[name] = {_name(tag): _text(tag) for tag in field}
        else:
            fields.setdefault(name, []).append(field)
    for name, same in fields.items():
        members = _members(same[0]) if len(same) == 1 else same
        if len(members) > 1 and any(_MARKS & set(map(column_name, m.attrib)) for m in members):
            options += members
        elif scenario_role(name) in ("turns", *LISTS):
            cells[name] = _list_cell(same)
        else:
            texts = [_text(member) for member in members]
            cells[name] = texts if len(set(texts)) > 1 else texts[0]
    if options:
        cells["options"] = [{**option.attrib, "text": _text(option)} for option in options]
    for theirs, ours in _TREC_NAMES.items():
        if theirs in cells and ours not in cells:
            cells[ours] = cells.pop(theirs)
    return cells
