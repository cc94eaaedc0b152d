"""OpenAI, Azure and compatible servers, through the `openai` client."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import parse_qsl, urlsplit
from urllib.parse import quote as escape

import aiohttp
import httpx2
import openai

from medrel_checks.errors import CouldNotMeasure
from medrel_checks.models.protocol import TryAgain
from medrel_checks.models.redaction import (
    basic_token,
    describe,
    public_url,
    url_secrets,
)
from medrel_checks.models.spec import ModelSpec
from medrel_checks.models.wire import Complaint, Completion, read_complaint, read_completion

OPENAI_URL = "https://api.openai.com/v1"
GEMINI_URL = "https://generativelanguage.googleapis.com/v1beta/openai"
AZURE_API_VERSION = "2024-10-21"
CONNECT_TIMEOUT = 4.0
_NO_CONNECTION = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError)


class OpenAITransport:
    def __init__(self, spec: ModelSpec) -> None:
        if spec.provider == "azure" and not spec.endpoint:
            raise CouldNotMeasure(
                f"Model {spec.name!r} has no server. Set AZURE_OPENAI_ENDPOINT or give --endpoint."
            )
        endpoint = spec.endpoint or (GEMINI_URL if spec.provider == "gemini" else OPENAI_URL)
        self._spec = spec
        self.shown = public_url(endpoint)
        self.key_env, key = _key(spec, endpoint)
        self.secrets = [key, *url_secrets(endpoint)]
        self._http = openai.DefaultAioHttpClient(follow_redirects=False)
        self._client = _client(spec, endpoint, self.key_env, key, self._http)
        self._first: httpx2.Request | None = None

    async def send(
        self, messages: Sequence[Mapping[str, str]], parameters: Mapping[str, Any]
    ) -> Completion | Complaint:
        response = await self._post(
            {"model": self._spec.target, "messages": messages, **parameters}
        )
        completion = read_completion(response.content) if response.is_success else None
        return completion or read_complaint(
            response.status_code, response.content, response.headers
        )

    async def model_names(self) -> list[str]:
        try:
            page = await self._client.models.list(timeout=CONNECT_TIMEOUT)
            return [model.id for model in page.data if isinstance(model.id, str)]
        except Exception:  # It only adds a hint to another error.
            return []

    async def aclose(self) -> None:
        await self._client.close()

    async def _post(self, body: dict[str, Any]) -> httpx2.Response:
        try:
            return await self._send(json.dumps(body).encode())
        except openai.APIStatusError as error:
            return error.response
        except (openai.APIError, httpx2.HTTPError, aiohttp.ClientError, OSError) as error:
            root: BaseException = error
            while root.__cause__ and not isinstance(root, aiohttp.ClientError):
                root = root.__cause__
            if isinstance(root, _NO_CONNECTION):
                detail = describe(getattr(root, "os_error", root), self.secrets)
                cause = f"could not connect to {self.shown} ({detail})"
                raise TryAgain(cause, unreachable=True) from None
            cause = f"the connection to {self.shown} broke ({describe(root, self.secrets)})"
            raise TryAgain(cause, billed=None) from None

    async def _send(self, content: bytes) -> httpx2.Response:
        """The client works out the address and headers once, as that takes 40% of a call's CPU.

        With `client.post` for every call, a run at concurrency 64 took a tenth longer.
        """
        if first := self._first:
            request = httpx2.Request(
                "POST",
                first.url,
                headers=first.headers,
                content=content,
                extensions=first.extensions,
            )
            request.headers["Content-Length"] = str(len(content))
            return await self._http.send(request)
        url = f"{str(self._client.base_url).rstrip('/')}/chat/completions"
        response = await self._client.post(url, content=content, cast_to=httpx2.Response)
        self._first = response.request
        return response


def _key(spec: ModelSpec, endpoint: str) -> tuple[str, str]:
    """The variable that should hold the key, and the key, which a private server may do without."""
    usual = ["OPENAI_API_KEY"]
    if spec.provider == "azure":
        usual = ["AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"]
    elif spec.provider == "gemini":
        usual = ["GEMINI_API_KEY", "GOOGLE_API_KEY"]
    names = [spec.key_env] if spec.key_env else usual
    for name in names:
        if key := os.environ.get(name, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise CouldNotMeasure(f"{name} holds characters that no key has. Set it again.")
            return name, key
    official = (urlsplit(endpoint).hostname or "").endswith("api.openai.com")
    if spec.key_env or spec.provider != "openai" or official:
        raise CouldNotMeasure(
            f"Model {spec.name!r} needs a key, and {names[0]} is not set. Set it; or give your "
            "own server with --endpoint; or try --model local, which needs no key."
        )
    return names[0], ""


def _client(
    spec: ModelSpec, endpoint: str, key_env: str, key: str, http: httpx2.AsyncClient
) -> openai.AsyncOpenAI:
    parts = urlsplit(endpoint)
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    query = dict(parse_qsl(parts.query))
    options: dict[str, Any] = {
        "max_retries": 0,
        "timeout": openai.Timeout(None, connect=CONNECT_TIMEOUT),
        "http_client": http,
        "default_headers": {"Content-Type": "application/json"},
        "default_query": query,
    }
    root = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    if basic := basic_token(endpoint):  # aiohttp refuses credentials in a URL beside a header.
        options["default_headers"]["Authorization"] = f"Basic {basic}"
    if spec.provider != "azure" or path.endswith("/openai/v1"):
        if spec.api_version:
            query["api-version"] = spec.api_version
        # The client insists on a key; a server that needs none ignores this one.
        return openai.AsyncOpenAI(base_url=root + path, api_key=key or "none", **options)
    version = spec.api_version or query.get("api-version") or os.environ.get("OPENAI_API_VERSION")
    options["azure_ad_token" if key_env.endswith("_AD_TOKEN") else "api_key"] = key
    resource = root + path.partition("/openai/")[0].removesuffix("/openai")
    return openai.AsyncAzureOpenAI(
        base_url=f"{resource}/openai/deployments/{escape(spec.target, safe='')}",
        api_version=version or AZURE_API_VERSION,
        **options,
    )
