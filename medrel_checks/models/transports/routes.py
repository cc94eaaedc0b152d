"""The addresses at which a server may serve a model, in the order in which they are tried."""

import os
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlsplit
from urllib.parse import quote as escape

import httpx2
import openai

from medrel_checks.models.redaction import basic_token
from medrel_checks.models.spec import ModelSpec
from medrel_checks.models.wire import Complaint

AZURE_API_VERSION = "2024-10-21"
CONNECT_TIMEOUT = 4.0
RESPONSES_NOTE = "Chat completions did not serve the model, so the Responses API was used."
AZURE_V1_NOTE = f"Azure's API {AZURE_API_VERSION} did not serve the model, so its v1 API was used."
_POINTS_ELSEWHERE = re.compile(r"/responses\b|responses (api|endpoint)|api[ -]version", re.I)


@dataclass(eq=False)
class Route:
    client: openai.AsyncOpenAI
    responses: bool = False
    note: str = ""
    """For the report, if it is used."""
    first: httpx2.Request | None = None
    """The first request that it answered, whose address and headers the others copy."""

    @property
    def base(self) -> str:
        return str(self.client.base_url).rstrip("/")

    @property
    def url(self) -> str:
        return self.base + ("/responses" if self.responses else "/chat/completions")


def is_wrong_route(complaint: Complaint) -> bool:
    """The server has no such address, or not for this model."""
    if complaint.status in (404, 405, 501):
        return True
    return complaint.status == 400 and bool(
        complaint.codes & {"OperationNotSupported", "model_not_found", "unsupported_api_for_model"}
        or _POINTS_ELSEWHERE.search(complaint.message)
    )


def routes(
    spec: ModelSpec,
    endpoint: str,
    key: str,
    *,
    bearer: bool,
    headers: dict[str, str],
    http: httpx2.AsyncClient,
) -> list[Route]:
    """`bearer` says that the key is a token, which Azure takes in another header."""
    parts = urlsplit(endpoint)
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    responses = spec.api == "responses" or (not spec.api and path.endswith("/responses"))
    path = path.removesuffix("/responses")
    root = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    query = dict(parse_qsl(parts.query))
    if spec.api_version:
        query["api-version"] = spec.api_version
    sent: dict[str, Any] = _without_openai_s_headers() if spec.provider == "gemini" else {}
    sent["Content-Type"] = "application/json"
    if spec.provider == "gemini":
        sent["Authorization"] = f"Bearer {key or 'none'}"
    if basic := basic_token(endpoint):  # aiohttp refuses credentials in a URL beside a header.
        sent["Authorization"] = f"Basic {basic}"
    key = key or "none"  # The client insists on a key; a server that needs none ignores this one.
    options: dict[str, Any] = {
        "max_retries": 0,
        "timeout": openai.Timeout(None, connect=CONNECT_TIMEOUT),
        "http_client": http,
        "default_headers": sent | headers,
        "default_query": query,
    }
    if spec.provider == "gemini":
        # Google's own variable holds the host alone.
        path = {"": "/v1beta/openai", "/v1beta": "/v1beta/openai"}.get(path, path)
        return [Route(openai.AsyncOpenAI(base_url=root + path, api_key=key, **options))]
    if spec.provider == "azure" and not path.endswith("/openai/v1"):
        resource = root + path.partition("/openai/")[0].removesuffix("/openai")
        chat, newest = _azure(spec, resource, key, bearer, options)
    else:
        newest = openai.AsyncOpenAI(base_url=root + path, api_key=key, **options)
        chat = [Route(newest)]
    if responses:
        return [Route(newest, responses=True)]
    return chat if spec.api == "chat" else [*chat, Route(newest, True, RESPONSES_NOTE)]


def _azure(
    spec: ModelSpec, resource: str, key: str, bearer: bool, options: dict[str, Any]
) -> tuple[list[Route], openai.AsyncOpenAI]:
    """The routes for chat completions, and a client of the v1 API."""
    query = dict(options["default_query"])
    version = query.pop("api-version", None) or os.environ.get("OPENAI_API_VERSION")
    headers = ({} if bearer else {"api-key": key}) | options["default_headers"]
    v1_options: dict[str, Any] = options | {"default_query": query, "default_headers": headers}
    v1 = openai.AsyncOpenAI(base_url=f"{resource}/openai/v1", api_key=key, **v1_options)
    if version == "v1":
        return [Route(v1)], v1
    dated = openai.AsyncAzureOpenAI(
        base_url=f"{resource}/openai/deployments/{escape(spec.target, safe='')}",
        api_version=version or AZURE_API_VERSION,
        **{"azure_ad_token" if bearer else "api_key": key, **options},
    )
    return [Route(dated)] if version else [Route(dated), Route(v1, note=AZURE_V1_NOTE)], v1


def _without_openai_s_headers() -> dict[str, Any]:
    """The client fills these from the environment, and they are no business of Google's."""
    lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    names = [line.partition(":")[0].strip() for line in lines]
    return dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *names], openai.omit)
