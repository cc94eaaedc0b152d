"""Validation of an HTTP app's settings, before any call."""

import json
import re
from urllib.parse import urlsplit

from medrel_checks.models.parts import map_strings
from medrel_checks.models.spec import ModelSpec

VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")
_PLACEHOLDER = re.compile(r"(?<!\$)\{\s*\w+\s*\}")
_TEXTS = ("{message}", "{messages}")
_APP_SETTINGS = ("body", "text", "tool_calls", "sources")
_MODEL_SETTINGS = ("endpoint", "key_env", "key_function", "api", "api_version", "parameters")
_EXAMPLE = 'body = { session_id = "{session}", message = "{message}" }'


def is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return sound and url.isprintable() and " " not in url


def app_problem(spec: ModelSpec) -> str | None:
    """Say what is wrong with an app's settings, quoting no value, as that may be a key."""
    if spec.url is None:
        stray = [name for name in _APP_SETTINGS if getattr(spec, name) is not None]
        return f"{stray[0]} is for an HTTP app, which needs a url" if stray else None
    stray = [name for name in _MODEL_SETTINGS if getattr(spec, name)]
    if stray or spec.model != spec.name:
        return f"{[*stray, 'model'][0]} is not for an app with a url; use its headers and body"
    if not (VARIABLE.search(spec.url) or is_http(spec.url)):
        return "url is not an http or https URL; write it like http://localhost:8000/chat"
    if spec.text is None:
        return 'text is missing; give the path of the reply in the response, as in text = "answer"'
    try:
        json.dumps(spec.body, allow_nan=False)
    except (TypeError, ValueError):
        return "the body cannot be sent as JSON; write dates as strings"
    return _placeholder_problem(spec)


def _placeholder_problem(spec: ModelSpec) -> str | None:
    values: list[str] = []
    map_strings(values.append, spec.body)
    others = [value for value in values if value not in _TEXTS]
    others += [spec.url or "", *spec.headers.values()]
    named = {name for text in others for name in _PLACEHOLDER.findall(text)}
    if pasted := sorted(named.intersection(_TEXTS)):
        return f"{pasted[0]} must be a whole value of the body, as in {_EXAMPLE}"
    if unknown := sorted(named - {"{session}"}):
        return f"{unknown[0]} is not one of {{session}}, {{message}} and {{messages}}"
    if "{messages}" in values:
        return None
    if "{message}" not in values:
        return f"the body has neither {{message}} nor {{messages}}; write it like {_EXAMPLE}"
    if not named:
        return (
            "{message} is only the new message, so the app needs {session} to tell conversations "
            "apart; add it to the body, the url or a header, or send {messages}"
        )
    return None
