"""Translating between chat completions, which the rest of medrel speaks, and the Responses API."""

from dataclasses import replace
from typing import Any

from medrel_checks.models.faults import ApiError
from medrel_checks.models.protocol import Reply
from medrel_checks.models.wire import FILTERED, JsonDict, as_dict, as_dicts, as_text, read_reply

MIN_CAP = 16
"""OpenAI refuses a smaller `max_output_tokens`."""
_CAPS = ("max_completion_tokens", "max_tokens", "max_output_tokens")
_CALLS = ("function_call", "custom_tool_call")
_MOVED = {
    "reasoning_effort": ("reasoning", "effort"),
    "verbosity": ("text", "verbosity"),
    "response_format": ("text", "format"),
}


def request(model: str, messages: list[JsonDict], parameters: JsonDict, phased: bool) -> JsonDict:
    """Build the request's body. A `phased` model gets its earlier answers back with their phase."""
    if phased:
        final = {"phase": "final_answer"}
        messages = [{**turn, **final} if turn["role"] == "assistant" else turn for turn in messages]
    # Unlike chat completions, this API keeps every prompt and reply unless it is told not to.
    fields = {"model": model, "store": False, **parameters, "input": messages}
    if caps := [fields.pop(name) for name in _CAPS if name in fields]:
        fields["max_output_tokens"] = max(MIN_CAP, min(caps))
    if isinstance(form := fields.get("response_format"), dict) and "json_schema" in form:
        fields["response_format"] = {"type": "json_schema", **form["json_schema"]}
    if isinstance(tools := fields.get("tools"), list):
        fields["tools"] = list(map(_flat, tools))
    if "tool_choice" in fields:
        fields["tool_choice"] = _flat(fields["tool_choice"])
    for name, (group, key) in _MOVED.items():
        if name in fields:
            fields[group] = {**fields.get(group, {}), key: fields.pop(name)}
    return fields


def _flat(tool: Any) -> Any:
    """Remove from a tool's definition the nesting that chat completions have."""
    nested = isinstance(tool, dict) and isinstance(tool.get("function"), dict)
    return {"type": "function", **tool["function"]} if nested else tool


def read_response(body: JsonDict) -> Reply | None:
    """Parse the reply in a response of the Responses API."""
    status, usage = body.get("status"), as_dict(body.get("usage"))
    steps = [item for item in as_dicts(body.get("output")) if item.get("type") != "reasoning"]
    messages = [step for step in steps if step.get("type") == "message"]
    # A model may say what it is about to do, in a message of its own, before it answers.
    answers = [message for message in messages if message.get("phase") != "commentary"]
    parts = [part for message in answers or messages for part in as_dicts(message.get("content"))]
    awaits_tool = any(step.get("type") in _CALLS for step in steps)
    reason = as_text(as_dict(body.get("incomplete_details")).get("reason"))
    completed = status == "completed" or (status is None and (parts or awaits_tool))
    if reason.startswith(FILTERED):
        end = reason
    elif status == "incomplete":
        cut = awaits_tool or reason in ("max_output_tokens", "max_tokens", "")
        end = "length" if cut else f"the reason {reason}"
    elif body.get("error") or not completed:
        end = "error"
    else:
        # A tool that the server runs by itself is followed by an answer.
        end = "no final answer" if steps and steps[-1] not in answers else "stop"
    cached = as_dict(usage.get("input_tokens_details")).get("cache_write_tokens")
    return read_reply(
        body,
        as_text([part for part in parts if part.get("type") != "reasoning_text"]),
        end,
        (usage.get("input_tokens"), usage.get("output_tokens"), cached),
        refusal=[part.get("refusal") for part in parts if part.get("type") == "refusal"],
        awaits_tool=awaits_tool,
        calls=[step for step in steps if step.get("type") in (*_CALLS, "mcp_call")],
        cited=[note for part in parts for note in as_dicts(part.get("annotations"))],
    )


def has_phases(body: JsonDict) -> bool:
    """Whether the response's messages have a `phase`, which the server wants back in a history."""
    return any(item.get("phase") for item in as_dicts(body.get("output")))


def in_chat_terms(error: ApiError, parameters: JsonDict) -> ApiError:
    """Give the error the caller's name for its parameter, and chat completions' status."""
    param, status = error.param, error.status
    if param == "max_output_tokens":
        param = next((name for name in _CAPS if name in parameters), param)
    for name, (group, key) in _MOVED.items():
        if name in parameters and param in (group, f"{group}.{key}"):
            param = name
    # A response that failed comes with a 200.
    if status < 300 and "failed" in error.codes and "server_error" not in error.codes:
        status = 429 if "rate_limit_exceeded" in error.codes else 400
    return replace(error, param=param, status=status)
