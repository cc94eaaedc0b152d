"""Reading a reply's fields, tool calls and sources from the forms that products give."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import uuid4

from pydantic_core import to_jsonable_python

from medrel_checks.errors import CouldNotMeasure
from medrel_checks.models.protocol import Reply, Request, ToolCall
from medrel_checks.models.redaction import hide, quote
from medrel_checks.models.spec import ModelSpec

_NAMES = ("name", "tool", "tool_name")
_SOURCES = ("id", "url", "source", "title", "name")
_ARGUMENTS = ("arguments", "args", "input", "parameters")


def app_session(request: Request, name: str) -> str:
    """Return the session in which an app gets the request. Raises for what no user could type."""
    typed = request.messages[0].role == "user" and (request.session or len(request.messages) == 1)
    if request.judging or not typed:
        raise CouldNotMeasure(
            f"{name} is an app, so it gets no judge's question, system prompt or made-up history."
        )
    return request.session or str(uuid4())


def as_json(value: Any) -> Any:
    """Convert the value to plain JSON data, as the store will give it back."""

    def other(inner: Any) -> Any:
        return dict(inner) if isinstance(inner, Mapping) else str(inner)

    return json.loads(json.dumps(value, default=lambda it: to_jsonable_python(it, fallback=other)))


def build_reply(text: Any, fields: Any, tool_calls: Any, sources: Any) -> Reply:
    """Build a reply from its parts. Raises `ValueError` for a part of the wrong form."""
    if not isinstance(text, str | None):
        raise ValueError("`text` is not a string")
    if not isinstance(fields, Mapping):
        raise ValueError("`fields` is not a mapping")
    return Reply(
        text or "",
        fields=as_json(fields),
        tool_calls=tuple(map(tool_call, _as_list(tool_calls))),
        sources=tuple(map(_source, _as_list(as_json(sources)))),
    )


def _as_list(value: Any) -> Sequence[Any]:
    if value is None or value == "":
        return ()
    return value if isinstance(value, list | tuple) and type(value) is not ToolCall else [value]


def tool_call(call: Any) -> ToolCall:
    """Parse a name, or OpenAI's, Claude's or an app's tool call. Raises `ValueError`."""
    call = as_json(call._asdict() if isinstance(call, ToolCall) else call)
    table = call if isinstance(call, dict) else {"name": call}
    table = next((table[k] for k in ("function", "custom") if type(table.get(k)) is dict), table)
    name = next((table[key] for key in _NAMES if key in table), None)
    if not (name and isinstance(name, str)):
        raise ValueError("an entry of `tool_calls` is neither a name nor a table with a `name`")
    arguments: Any = next((table[key] for key in _ARGUMENTS if table.get(key)), {})
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments)
    return ToolCall(name, arguments)


def _source(source: Any) -> str:
    """Return a source as text. An object goes by its name, and is kept whole if it has none."""
    if isinstance(source, dict):
        source = next((source[key] for key in _SOURCES if source.get(key) is not None), source)
    return source if isinstance(source, str) else json.dumps(source, ensure_ascii=False)


def fields_in(text: str) -> dict[str, Any]:
    """Return the fields of a reply that is one JSON object, as structured output is."""
    with suppress(ValueError, RecursionError):
        if text.lstrip().startswith("{"):
            return dict(json.loads(text))
    return {}


def search(path: str, document: Any) -> Any:
    import jmespath
    from jmespath.exceptions import JMESPathError, JMESPathTypeError

    try:
        return jmespath.search(path, document)
    except JMESPathTypeError:  # A function was given a part that this reply lacks.
        return None
    except JMESPathError as error:
        raise CouldNotMeasure(f"The path {path!r} cannot be used: {quote(str(error))}.") from None


def returned(reply: Reply, spec: ModelSpec) -> dict[str, Any]:
    """Rebuild the product's response as the document that the paths in its settings search."""
    fields = dict(reply.fields or fields_in(reply.text))
    text = spec.text if spec.text and spec.text.isidentifier() else "text"
    return {text: reply.text or None} | fields


def found_at(path: str, reply: Reply, spec: ModelSpec) -> Any:
    calls = [call._asdict() for call in reply.tool_calls]
    return search(path, {"tool_calls": calls, "sources": [*reply.sources]} | returned(reply, spec))


def without_secrets(reply: Reply, secrets: Sequence[str]) -> Reply:
    """Return the reply with its secrets redacted, so that it can be stored and shown."""
    if not any(secrets):
        return reply
    hidden = partial(hide, secrets=secrets)
    return replace(
        reply,
        text=hidden(reply.text),
        served_model=map_strings(hidden, reply.served_model),
        notes=tuple(map(hidden, reply.notes)),
        fields=map_strings(hidden, reply.fields),
        tool_calls=tuple(ToolCall(*map_strings(hidden, call)) for call in reply.tool_calls),
        sources=tuple(map(hidden, reply.sources)),
    )


def map_strings(change: Callable[[str], Any], value: Any) -> Any:
    """Apply `change` to each string in a JSON value. Keys stay as they are."""
    if isinstance(value, Mapping):
        return {key: map_strings(change, inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [map_strings(change, inner) for inner in value]
    return change(value) if isinstance(value, str) else value
