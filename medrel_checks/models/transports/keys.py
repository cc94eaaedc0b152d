"""A provider's key: a fixed one, or tokens that expire."""

import asyncio
import inspect
import ipaddress
import os
import re
import time
from contextlib import suppress
from urllib.parse import urlsplit

from medrel_checks.errors import CouldNotMeasure, UsageError
from medrel_checks.models.function import import_named
from medrel_checks.models.headers import read_secret
from medrel_checks.models.protocol import TryAgain
from medrel_checks.models.providers import BUILT_IN
from medrel_checks.models.redaction import describe
from medrel_checks.models.spec import ModelSpec

TOKEN_SECONDS = 60.0
"""How long a token is reused. Microsoft's library renews one five minutes before it expires."""
_OPENAI_KEY = re.compile(r"sk-(proj-|svcacct-|admin-|\w+T3BlbkFJ)")


def read_key(spec: ModelSpec) -> tuple[str, str]:
    """Return the key's variable and the key; if none is set, the first variable and ""."""
    names = (spec.key_env,) if spec.key_env else BUILT_IN[spec.provider].keys
    return next(((name, key) for name in names if (key := read_secret(name))), (names[0], ""))


def find_key(spec: ModelSpec, endpoint: str) -> tuple[str, str]:
    """Return where the key should come from, and the key, which a private server may not need."""
    if spec.key_function:
        return spec.key_function, ""
    name, key = read_key(spec)
    if _OPENAI_KEY.match(key) and not (spec.key_env or _may_get_openai_key(endpoint)):
        return f"key_env (OpenAI's own, in {name}, goes here only if key_env names it)", ""
    if key:
        return name, key
    official = not spec.endpoint or (urlsplit(endpoint).hostname or "").endswith("api.openai.com")
    # A gateway that is given headers may hold the provider's key itself.
    if not spec.key_env and not official and (spec.provider == "openai" or spec.headers):
        return name + (" and the model's headers" if spec.headers else ""), ""
    other = "give your own server with --endpoint"
    if spec.provider == "azure":
        other = "give Entra tokens with key_function in the model's settings"
    raise CouldNotMeasure(
        f"Model {spec.name!r} needs a key, and {name} is not set. Set it; or {other}; "
        "or try --model local, which needs no key."
    )


def _may_get_openai_key(endpoint: str) -> bool:
    host = urlsplit(endpoint).hostname or ""
    with suppress(ValueError):
        if ipaddress.ip_address(host).is_loopback:
            return True
    chosen = urlsplit(os.environ.get("OPENAI_BASE_URL", "").strip()).hostname
    return host in ("localhost", chosen) or f".{host}".endswith(".api.openai.com")


class Tokens:
    """The bearer tokens that a `key_function` returns. Each is added to `secrets`."""

    def __init__(self, name: str, secrets: list[str]) -> None:
        self._function = import_named(name, f"the key_function {name}")
        if not callable(self._function):
            raise UsageError(f"The key_function {name} is not a function.")
        self._name, self._secrets = name, secrets
        self._token, self._until = "", 0.0
        self._lock = asyncio.Lock()
        self.accepted: set[str] = set()
        """Those that the server has answered. Only these can have expired."""

    async def current(self, refused: str | None = None) -> str:
        async with self._lock:
            if self._token == refused or time.monotonic() >= self._until:
                self._token = await self._fetch()
                self._until = time.monotonic() + TOKEN_SECONDS
                if self._token not in self._secrets:
                    self._secrets.append(self._token)
            return self._token

    async def _fetch(self) -> str:
        try:
            token = await asyncio.to_thread(self._function)
            if inspect.isawaitable(token):
                token = await token
        except (Exception, SystemExit) as error:
            cause = f"the key_function {self._name} raised {describe(error, self._secrets)}"
            raise TryAgain(cause, brief=True) from None
        text = token.strip() if isinstance(token, str) else ""
        if not (text and text.isascii() and text.isprintable()):
            raise CouldNotMeasure(
                f"The key_function {self._name} returned no token. Make it return one, as text."
            )
        return text
