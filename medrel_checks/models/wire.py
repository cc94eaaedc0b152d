"""Reading what a chat server sent back. No field is trusted to exist or to have its type."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from medrel_checks.models.parts import tool_call
from medrel_checks.models.protocol import Finish, Reply, ToolCall
from medrel_checks.models.redaction import quote

JsonDict = dict[str, Any]

FILTERED = ("content_filter", "safety", "prohibited_content", "blocklist", "recitation", "spii")
_STOPPED = ("stop", "end_turn", "stop_sequence", "eos", "eos_token", "")
"""The normal ends. A server that never gives a reason has the last."""
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")
_CUT = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
_SOURCE_KEYS = ("url", "source", "filename", "document_title", "file_id")
TOOL_NOTE = (
    "The model called a tool, so those replies are unusable, except to tools.called and as a "
    "declared level. A py: function can run the tool loop."
)
_decode = json.JSONDecoder(strict=False).decode


def read_completion(body: JsonDict) -> Reply | None:
    """Parse the reply in a response of the chat completions API."""
    choice = next(iter(as_dicts(body.get("choices"))), {})
    message, usage = as_dict(choice.get("message")), as_dict(body.get("usage"))
    content, end = message.get("content"), str(choice.get("finish_reason") or "").lower()
    written = isinstance(content, str | list) or (content is None and message and end)
    calls = message.get("tool_calls") or message.get("function_call")
    input_tokens = as_count(usage.get("prompt_tokens"))
    # Gemini bills reasoning but counts it only in the total.
    output = max(
        as_count(usage.get("completion_tokens")), as_count(usage.get("total_tokens")) - input_tokens
    )
    cached = as_dict(usage.get("prompt_tokens_details")).get("cache_write_tokens")
    return read_reply(
        body,
        as_text(content) if written else None,
        end,
        (input_tokens, output, cached),
        refusal=message.get("refusal"),
        awaits_tool=bool(calls),
        calls=as_dicts(calls),
        cited=as_dicts(message.get("annotations")),
    )


def read_reply(
    body: JsonDict,
    text: str | None,
    end: str,
    tokens: tuple[object, object, object],
    *,
    refusal: object = None,
    awaits_tool: bool,
    calls: Sequence[JsonDict],
    cited: Sequence[JsonDict],
) -> Reply | None:
    """Build any API's reply from its parts. None means no answer, which is the server's fault.

    `tokens` are those of the input, the output and the cache writes. A model that `awaits_tool` has
    called a tool that the client is to run.
    """
    tool_calls: tuple[ToolCall, ...] = ()
    with suppress(ValueError):
        tool_calls = tuple(map(tool_call, calls))
    finish: Finish = "stop"
    notes: tuple[str, ...] = ()
    if end.startswith(FILTERED):
        finish = "filtered"
    elif refusal or end == "refusal":
        finish, text = "refused", text or as_text(refusal)
    elif awaits_tool or end == "tool_use":
        written_whole = tool_calls and end not in (*_CUT, *_BROKEN_OFF)
        finish, notes = "tool_call" if written_whole else "unfinished", (TOOL_NOTE,)
    elif end in _CUT:
        finish = "length"
    elif end in _BROKEN_OFF or text is None:
        return None
    elif end not in _STOPPED:
        finish, notes = "unfinished", (f"Some replies ended with {quote(end)}, and are unusable.",)
    input_tokens, written, cache_writes = map(as_count, tokens)
    return Reply(
        text or "",
        finish,
        served_model=as_text(body.get("model")) or None,
        input_tokens=input_tokens,
        output_tokens=written,
        cache_writes=cache_writes,
        notes=notes,
        tool_calls=tool_calls,
        sources=tuple(dict.fromkeys(filter(None, map(_source, cited)))),
    )


def _source(citation: JsonDict) -> str:
    citation = as_dict(citation.get("url_citation")) or citation
    return next(filter(None, (as_text(citation.get(key)) for key in _SOURCE_KEYS)), "")


def parse_json(content: bytes) -> Any:
    """Parse a response, or return None if it is not JSON."""
    try:
        return _decode(content.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None


def as_dict(value: object) -> JsonDict:
    return value if isinstance(value, dict) else {}


def as_dicts(value: object) -> list[JsonDict]:
    values = value if isinstance(value, list) else [value]
    return [table for table in values if isinstance(table, dict)]


def as_count(value: object) -> int:
    return int(value) if isinstance(value, int | float) and 0 < value < 1e9 else 0


def as_text(value: object) -> str:
    """Return a string as it is, or join the texts of a list of parts."""
    if isinstance(value, list):
        parts = (part if isinstance(part, str) else as_dict(part).get("text") for part in value)
        return "".join(part for part in parts if isinstance(part, str))
    return value if isinstance(value, str) else ""
