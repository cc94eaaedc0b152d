"""A request with its reply, and the form in which both are stored.

Everything is written as ASCII JSON, which also carries the NULs and lone surrogates that
SQLite's text would not.
"""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from medrel_checks.models import Message, ModelSpec, Reply, Request, ToolCall

_encode = json.JSONEncoder(separators=(",", ":"), sort_keys=True, default=str).encode


@dataclass(frozen=True)
class Exchange:
    request_id: str
    model: str
    """The model's name in reports."""
    request: Request
    reply: Reply


def key_of(spec: ModelSpec, request: Request) -> str:
    """Return the request's id, which is the same for the same model in any process and run."""
    text = _encode(spec.identity) + dump_request(request)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def dump_request(request: Request) -> str:
    temperature = None if request.temperature is None else float(request.temperature)
    fields = [request.messages, request.max_tokens, temperature, request.replicate, request.brief]
    # Written only when set, so that every other request keeps the id that it is stored under.
    rest = _optional_fields(request, "tags", "attempt", "follows")
    return _encode([*fields, request.bare, *rest] if request.bare or rest else fields)


def _optional_fields(record: Request | Reply, *names: str) -> list[dict[str, Any]]:
    """Return a list of one dict of the attributes that have a value, or [] if none has."""
    table = {name: getattr(record, name) for name in names if getattr(record, name)}
    return [table] if table else []


def load_request(text: str) -> Request:
    messages, *rest = json.loads(text)
    named = rest.pop() if isinstance(rest[-1], dict) else {}
    named["tags"] = tuple(map(tuple, named.get("tags", ())))
    return Request(tuple(Message(*message) for message in messages), *rest, **named)


def dump_reply(reply: Reply) -> tuple[str, str]:
    """Serialise the reply, and apart from it its origin, which most of a model's replies share."""
    tokens = int(reply.input_tokens), int(reply.output_tokens)
    rest = _optional_fields(reply, "fields", "tool_calls", "sources", "session")
    return (
        _encode([reply.text, reply.finish, *tokens, *rest]),
        _encode([reply.served_model, dict(reply.sent), reply.notes]),
    )


def load_reply(reply: str, origin: str) -> Reply:
    text, finish, input_tokens, output_tokens, *rest = json.loads(reply)
    served, sent, notes = json.loads(origin)
    named = rest[0] if rest else {}
    named["tool_calls"] = tuple(ToolCall(*call) for call in named.get("tool_calls", ()))
    named["sources"] = tuple(named.get("sources", ()))
    return Reply(text, finish, served, input_tokens, output_tokens, sent, tuple(notes), **named)
