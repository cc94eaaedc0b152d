"""Keeping keys out of messages and replies, since servers and exceptions echo them."""

import base64
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

HIDDEN = "[hidden]"

SECRET_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_SECRET_PARAMETER = re.compile(
    r"(keys?|token|secret|password|auth|authorization|credentials?|cookie|connection_?string)$",
    re.IGNORECASE,
)
_LOOKS_SECRET = re.compile(r"\bsk-[\w*.-]{6,}|(?<=://)[^/\s@]+(?=@)|(?<=Bearer )[\w.=+/-]{8,}")


def public_url(url: str) -> str:
    """Return the URL without its user, password and query."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def basic_token(url: str) -> str:
    """Encode the URL's user and password for HTTP basic authentication; empty without any."""
    parts = urlsplit(url)
    pair = unquote(f"{parts.username or ''}:{parts.password or ''}")
    return "" if pair == ":" else base64.b64encode(pair.encode()).decode()


def url_secrets(url: str) -> list[str]:
    """Return the URL's credentials, in each form that a server could echo."""
    parts = urlsplit(url)
    secrets = [value for name, value in parse_qsl(parts.query) if name != "api-version"]
    if token := parts.password or parts.username:
        secrets += [basic_token(url), token, unquote(token)]
    return secrets


def masked(value: Any, name: str = "") -> Any:
    """Redact parameters: at any depth, hide what is named or shaped like a key."""
    if isinstance(value, Mapping):
        return {key: masked(inner, str(key)) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [masked(inner, name) for inner in value]
    if not isinstance(value, str):
        return value
    return HIDDEN if _SECRET_PARAMETER.search(name) else _LOOKS_SECRET.sub(HIDDEN, value)


def parameter_secrets(value: Any, name: str = "") -> Iterator[str]:
    """Yield the keys among parameters, but no plain word, as hiding it would rewrite replies."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from parameter_secrets(inner, str(key))
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from parameter_secrets(inner, name)
    elif isinstance(value, str):
        found = value.split()[-1:] if _SECRET_PARAMETER.search(name) else []
        yield from (word for word in found + _LOOKS_SECRET.findall(value) if not word.isalpha())


def hide(text: str, secrets: Iterable[str], shortest: int = 8) -> str:
    """Redact the secrets in the text. Short ones such as `EMPTY` stay, as they may be words."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= shortest:
            text = text.replace(secret, HIDDEN)
    return text


def quote(text: str, secrets: Iterable[str] = (), width: int = 240) -> str:
    """Turn someone else's error text into one short, printable line with no key in it."""
    text = hide(text, secrets, shortest=4)
    text = hide(text, (v for name, v in os.environ.items() if SECRET_VARIABLE.search(name)))
    text = _LOOKS_SECRET.sub(HIDDEN, text[: width * 8])
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return text[:width] + "..." if len(text) > width else text.rstrip(".")


def describe(error: BaseException, secrets: Iterable[str] = ()) -> str:
    detail = quote(str(error), secrets)
    return f"{type(error).__name__}: {detail}" if detail else type(error).__name__
