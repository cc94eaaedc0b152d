"""Reads a row's conversation: the user's turns and, in a log, the assistant's between them."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from medrel_checks.items.faults import row_list
from medrel_checks.items.headings import NUMBERED_TURN
from medrel_checks.items.mapping.cells import by_column_name, parse_list, parsed
from medrel_checks.items.mapping.layout import Record
from medrel_checks.items.rows import CONTENT, SPEAKER, BadFile, among, quoted, text_of, warning
from medrel_checks.text import counted

Turn = tuple[str, str]
"""A role and a text."""

ROLES = {
    **dict.fromkeys(("user", "human", "patient"), "user"),
    **dict.fromkeys(("assistant", "bot", "chatbot", "ai", "model", "gpt"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_LABELS = "|".join(name for name, role in ROLES.items() if role != "tool")
_LABEL = re.compile(rf"^({_LABELS}) ?:\s*", re.IGNORECASE | re.MULTILINE)
_REASONING_TYPES = ("thinking", "redacted_thinking", "reasoning")
_UNSENT = {
    "assistant": "Left out the closing reply, which is asked for anew, of {}.",
    "system": "left out the system message of {}. A model is tested with its own system prompt, "
    "which --system-file gives.",
    "tool": "left out the tool calls and results of {}. A model does not see what they returned, "
    "and an app makes its own calls.",
}


def read_conversation(record: Record) -> None:
    """Give the record its first message, the user's further turns and, for a log, its history."""
    earlier = parse_list(record.cell("history"), "history", None)
    separator = record.layout.settings.list_separator
    later = _split_turns(record.cell("turns"), separator) if record.is_export else []
    typed = [record.cell("question"), *later]
    if record.is_export and not any(isinstance(turn, list | dict) for turn in typed):
        # An export's turns are all the user's and stay as typed, and its history is whole.
        turns = _trim_turns([("user", text_of(text, "a turn")) for text in typed])
        history = list(map(_history_turn, earlier))
    else:
        turns = _turns(earlier) + _own_turns(record)
        last = max((at for at, (role, _) in enumerate(turns) if role == "user"), default=0)
        history = _join_replies([turn for turn in turns[:last] if turn[0] in ("user", "assistant")])
        record.unsent = frozenset(role for role, _ in turns[:last] if role != "assistant")
        record.unsent |= {role for role, _ in turns[last:]}
    if not (texts := [text for role, text in turns if role == "user"]):
        raise BadFile("the user's first message is empty.")
    record.question = texts[0]
    record.fields["turns"] = texts[1:]
    record.fields["history"] = history if "assistant" in dict(history) else ()


def unsent_turn_notes(records: Sequence[Record]) -> Iterator[str]:
    """Yield a note for each kind of logged turn that is not sent."""
    for role, note in _UNSENT.items():
        if places := [record.place for record in records if role in record.unsent]:
            text = note.format(f"{counted(len(places), 'conversation')}: {row_list(places)}")
            yield text if role == "assistant" else warning(text)


def _own_turns(record: Record) -> list[Turn]:
    """The turns in the columns of the first message and of the further ones."""
    layout, asked = record.layout, record.cell("question")
    if isinstance(asked, str) and re.match(r"\[\s*\{", asked):
        asked = parse_list(asked, "the message", None)
    first = _turns(asked) if isinstance(asked, list) else [("user", text_of(asked, "the message"))]
    if numbered := NUMBERED_TURN.fullmatch(layout.column("turns")):
        later = [("user", text_of(record.cells.get(n), n)) for n in layout.columns["turns"]]
    else:
        later = _turns(_split_turns(record.cell("turns"), layout.settings.list_separator))
    # The turns may be all the user's messages. Beside "Turn 2", they cannot.
    blank = first == [("user", "")] and not (numbered and "question" in layout.columns)
    if blank or [turn for turn in later if turn[0] == "user"][:1] == first:
        first = []
    # "None" may be a patient's whole reply, and a dash is only a filler in a column of its own.
    return _trim_turns(first + later, ("-", "\u2013", "\u2014", "n/a") if numbered else ())


def _trim_turns(turns: list[Turn], fillers: Sequence[str] = ()) -> list[Turn]:
    """Drop the empty turns at the end. Any other that is empty is a fault."""
    while turns and (not turns[-1][1] or (len(turns) > 1 and turns[-1][1].casefold() in fillers)):
        turns.pop()
    if not turns or turns[0] == ("user", ""):
        raise BadFile("the user's first message is empty.")
    if ("user", "") in turns:
        raise BadFile(f"turn {turns.index(('user', '')) + 1} is empty, but a later one is not.")
    return turns


def _split_turns(cell: object, separator: str | None) -> list[object]:
    if not isinstance(cell, list | dict):
        if (text := text_of(cell, "turns")).isdigit():
            message = f"turns should be the user's messages, but is {quoted(cell)}."
            raise BadFile(message, 'columns = { turns = "" }')
        start, *parts = _LABEL.split(text)
        if not start and {"user"} < set(map(_role, parts[::2])):
            # In a transcript a turn runs to the next label, over bars and line breaks.
            pairs = zip(parts[::2], parts[1::2], strict=True)
            return [{"role": label, "content": text} for label, text in pairs]
    return parse_list(cell, "turns", separator)


def _turns(members: list[object]) -> list[Turn]:
    turns: list[Turn] = []
    for member in members:
        if isinstance(member, dict):
            turns += _message(by_column_name(member))
            continue
        text = text_of(member, "a turn")
        if len(members) > 1 and (label := _LABEL.match(text)):
            turns.append((_role(label[1]), text[label.end() :]))
        elif turns and turns[-1][0] != "user" and not isinstance(members[0], dict):
            raise BadFile(f"it is not clear who says {quoted(text)}. Start it with 'User:'.")
        else:
            turns.append(("user", text))
    return turns


def _message(message: dict[str, object]) -> Iterator[Turn]:
    """What a chat message says, after a turn of the role `tool` if it calls or answers one."""
    speakers, fields = among(SPEAKER, message), among((*CONTENT, "parts", "refusal"), message)
    if not speakers and message.get("type") in _REASONING_TYPES:
        return
    uses_tool = bool(message.get("tool_calls") or message.get("function_call")) or _is_tool(message)
    role = _role(message[speakers[0]]) if speakers else "tool"
    if not (speakers and fields) and not uses_tool:
        raise BadFile(f"a turn should be text, or have `role` and `content`: {quoted(message)}.")
    content = next((message[name] for name in fields if message[name] is not None), None)
    parts = content if isinstance(content, list) else [content]
    if uses_tool := uses_tool or role == "tool" or any(map(_is_tool, parts)):
        yield "tool", "A call or its result."
    if role != "tool":
        text = "\n\n".join(filter(None, (_text(part) for part in parts if not _is_tool(part))))
        if text or (role == "user" and not uses_tool):
            yield role, text


def _is_tool(part: object) -> bool:
    return isinstance(part, dict) and bool(
        re.search("tool|function", str(part.get("type", [*part])))
    )


def _text(part: object) -> str:
    if not isinstance(part, dict):
        return text_of(part, "a turn")
    if part.get("type") in _REASONING_TYPES:
        return ""
    if (text := part.get("text") or part.get("refusal")) is None and part.get("text") != "":
        raise BadFile(
            f"a turn holds {quoted(part.get('type', part))}, which is no text and cannot be sent. "
            "Describe it in words, or remove it."
        )
    return text_of(text, "a turn")


def _role(speaker: object) -> str:
    if role := ROLES.get(text_of(speaker, "a turn's role").casefold()):
        return role
    raise BadFile(f"there is a turn by {quoted(speaker)}. Call its role user or assistant.")


def _join_replies(turns: list[Turn]) -> list[Turn]:
    """Join what the assistant says before and after a tool call into one reply."""
    joined = []
    for role, run in groupby(turns, itemgetter(0)):
        texts = [text for _, text in run]
        joined += [(role, text) for text in (texts if role == "user" else ["\n\n".join(texts)])]
    return joined


def _history_turn(turn: object) -> Turn:
    match parsed(turn):
        case [role, text]:
            return _role(role), text_of(text, "a turn")
    raise BadFile(f"a turn of history should be a role and a text, but is {quoted(turn)}.")
