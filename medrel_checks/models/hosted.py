"""OpenAI, Azure and compatible servers, through the `openai` client."""

import asyncio
import json
import os
from typing import Any
from urllib.parse import parse_qsl, urlsplit
from urllib.parse import quote as escape

import aiohttp
import httpx2
import openai

from medrel_checks.errors import CouldNotMeasure
from medrel_checks.models import faults
from medrel_checks.models.dialect import Dialect
from medrel_checks.models.protocol import Reply, Request, TryAgain
from medrel_checks.models.redaction import (
    basic_token,
    describe,
    hide,
    public_url,
    quote,
    url_secrets,
)
from medrel_checks.models.spec import ModelSpec
from medrel_checks.models.wire import Complaint, Completion, read_complaint, read_completion

OPENAI_URL = "https://api.openai.com/v1"
AZURE_API_VERSION = "2024-10-21"
CONNECT_TIMEOUT = 4.0

OVERFLOW_NOTE = "Some prompts did not fit the model's context, and count as truncated replies."
CUT_NOTE = "The server's token counts suggest that it cut long prompts: raise its context size."
_NO_CONNECTION = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError)


class HostedModel:
    def __init__(self, spec: ModelSpec) -> None:
        if spec.provider == "azure" and not spec.endpoint:
            raise CouldNotMeasure(
                f"Model {spec.name!r} has no server. Set AZURE_OPENAI_ENDPOINT or give --endpoint."
            )
        endpoint = spec.endpoint or OPENAI_URL
        self._spec = spec
        self._shown = public_url(endpoint)
        self._key_env, key = _key(spec, endpoint)
        self._secrets = [key, *url_secrets(endpoint)]
        self._http = openai.DefaultAioHttpClient(follow_redirects=False)
        self._client = _client(spec, endpoint, self._key_env, key, self._http)
        self._first: httpx2.Request | None = None
        self._dialect = Dialect(spec)

    def most_output(self, request: Request) -> int:
        """The cap that the next attempt will carry, for the budget to reserve."""
        return self._dialect.cap(request)

    async def complete(self, request: Request) -> Reply:
        body, cap = self._dialect.body(request), self._dialect.cap(request)
        sent = self._dialect.parameters(request)
        response = await self._post(body)
        status, content = response.status_code, response.content
        completion = read_completion(content) if response.is_success else None
        if completion is None:
            complaint = read_complaint(status, content, response.headers)
            return self._unanswered(complaint, request, body, sent)
        if completion.reasoned:
            self._dialect.leave_room()
        if completion.finish == "length" and self._dialect.cap(request) > cap:
            billed = (completion.input_tokens, completion.output_tokens)
            cause = "the model ran out of tokens while reasoning"
            raise TryAgain(cause, after=0, billed=billed if any(billed) else None)
        return Reply(
            text=hide(completion.text, self._secrets),
            finish=completion.finish,
            served_model=completion.model and hide(completion.model, self._secrets),
            input_tokens=completion.input_tokens,
            output_tokens=completion.output_tokens,
            sent=sent,
            notes=self._dialect.notes + ((CUT_NOTE,) if _was_cut(request, completion) else ()),
        )

    async def aclose(self) -> None:
        await self._client.close()

    async def _post(self, body: dict[str, Any]) -> httpx2.Response:
        try:
            async with asyncio.timeout(self._spec.timeout):
                return await self._send(json.dumps(body).encode())
        except openai.APIStatusError as error:
            return error.response
        except TimeoutError:
            cause = f"{self._shown} gave no reply within the timeout of {self._spec.timeout:g} s"
            raise TryAgain(cause, billed=None) from None
        except (openai.APIError, httpx2.HTTPError, aiohttp.ClientError, OSError) as error:
            root: BaseException = error
            while root.__cause__ and not isinstance(root, aiohttp.ClientError):
                root = root.__cause__
            if isinstance(root, _NO_CONNECTION):
                detail = describe(getattr(root, "os_error", root), self._secrets)
                cause = f"could not connect to {self._shown} ({detail})"
                raise TryAgain(cause, unreachable=True) from None
            cause = f"the connection to {self._shown} broke ({describe(root, self._secrets)})"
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
        url = f"{self._client.base_url}chat/completions"
        response = await self._client.post(url, content=content, cast_to=httpx2.Response)
        self._first = response.request
        return response

    def _unanswered(
        self, complaint: Complaint, request: Request, body: dict[str, Any], sent: dict[str, Any]
    ) -> Reply:
        if faults.is_filtered(complaint):
            return Reply("", "filtered", sent=sent, notes=self._dialect.notes)
        said = quote(complaint.message, self._secrets)
        if self._dialect.adapt(complaint, body, request):
            raise TryAgain(f"the server refused a parameter ({said})", after=0)
        if faults.is_overflow(complaint):
            return Reply("", "length", sent=sent, notes=(*self._dialect.notes, OVERFLOW_NOTE))
        if complaint.status < 300 and not faults.is_out_of_quota(complaint):
            raise TryAgain(f"{self._shown} sent no chat completion ({said})", billed=None)
        raise faults.as_error(
            complaint, said=said, url=self._shown, model=self._spec.target, key_env=self._key_env
        )


def _key(spec: ModelSpec, endpoint: str) -> tuple[str, str]:
    """The variable that should hold the key, and the key, which a private server may do without."""
    usual = ["OPENAI_API_KEY"]
    if spec.provider == "azure":
        usual = ["AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"]
    names = [spec.key_env] if spec.key_env else usual
    for name in names:
        if key := os.environ.get(name, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise CouldNotMeasure(f"{name} holds characters that no key has. Set it again.")
            return name, key
    official = (urlsplit(endpoint).hostname or "").endswith("api.openai.com")
    if spec.key_env or spec.provider == "azure" or official:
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


def _was_cut(request: Request, completion: Completion) -> bool:
    """Ollama drops what exceeds its context, and only its count of prompt tokens shows it."""
    length = sum(len(message.content) for message in request.messages)
    counted = completion.input_tokens
    at_a_context_size = counted >= 2048 and counted.bit_count() == 1
    return counted > 0 and length > 4000 and length / counted > (4.5 if at_a_context_size else 7)
