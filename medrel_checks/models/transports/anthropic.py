"""Claude, at Anthropic or on a cloud. The `anthropic` client signs and addresses each request."""

import os
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import anthropic
import httpx2

from medrel_checks.errors import CouldNotMeasure
from medrel_checks.models.faults import ApiError, read_error
from medrel_checks.models.hosted import HostedModel
from medrel_checks.models.http import Http
from medrel_checks.models.protocol import Reply, TryAgain
from medrel_checks.models.redaction import basic_token, describe, public_url
from medrel_checks.models.spec import ModelSpec
from medrel_checks.models.transports.keys import read_key
from medrel_checks.models.wire import (
    JsonDict,
    as_count,
    as_dict,
    as_dicts,
    as_text,
    parse_json,
    read_reply,
)

API_VERSION = "2023-06-01"
"""The client's own, 2026-10-21, takes no temperature, and Bedrock refuses it for older models."""
_CLOUD_VERSIONS = {"bedrock": "bedrock-2023-05-31", "vertex": "vertex-2023-10-16"}
_DEFAULT_CREDENTIALS = {
    "anthropic": "your Anthropic profile",
    "bedrock": "your AWS credentials",
    "vertex": "your Google Cloud credentials",
}
"""What the client looks for by itself when it is given no key."""
_AWS_SECRETS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_VERTEX_NEEDS = {"CLOUD_ML_REGION": "a region", "ANTHROPIC_VERTEX_PROJECT_ID": "a project"}
_RENAMED = {"max_completion_tokens": "max_tokens", "stop": "stop_sequences"}
_INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_PASSED_ON = ("content-type", "date", "retry-after", "retry-after-ms")
"""The response headers that the client sees. It would keep a cookie, and decompress twice."""

Client = anthropic.AsyncAnthropic | anthropic.AsyncAnthropicBedrock | anthropic.AsyncAnthropicVertex


class ClaudeModel(HostedModel):
    def __init__(self, spec: ModelSpec) -> None:
        self.key_env, key = read_key(spec)
        super().__init__(spec, spec.endpoint or "", key)
        self.secrets += [os.environ.get(name, "") for name in _AWS_SECRETS]
        if not key:
            if spec.key_env:
                raise self._unset_error("a key", spec.key_env)
            self.key_env += f" or {_DEFAULT_CREDENTIALS[spec.provider]}"
        try:
            self._client = self._new_client(key)
        except CouldNotMeasure:
            raise
        except Exception as error:
            raise self._sign_in_error(error) from None
        self.http = Http(str(self._client.base_url).rstrip("/"), self.secrets)

    async def send(self, messages: list[JsonDict], parameters: JsonDict) -> Reply | ApiError:
        body = _request(self.spec, messages, parameters)
        try:
            # Not `messages.create`, which takes no temperature and refuses a large cap.
            response = await self._client.post("/v1/messages", body=body, cast_to=httpx2.Response)
        except anthropic.APIStatusError as error:
            response = error.response
        except Exception as error:  # botocore and google-auth raise kinds of their own.
            if isinstance(fault := error.__cause__ or error, TryAgain):
                raise fault from None
            raise self._sign_in_error(error) from None
        document = as_dict(parse_json(response.content))
        reply = read_message(document) if response.is_success else None
        return reply or read_error(response.status_code, response.headers, response.content)

    async def list_models(self) -> list[str]:
        if not isinstance(self._client, anthropic.AsyncAnthropic):
            return []
        return [model.id for model in (await self._client.models.list(limit=1000)).data]

    async def _forward(self, request: httpx2.Request) -> httpx2.Response:
        """Send what the client has prepared, unchanged, since Bedrock's signature covers it."""
        content = await request.aread()
        got = await self.http.send(request.method, str(request.url), request.headers, content)
        headers = {k: v for k, v in got.headers.items() if k.lower() in _PASSED_ON and v.isascii()}
        return httpx2.Response(got.status, headers=headers, content=got.content)

    def _new_client(self, key: str) -> Client:
        provider, endpoint = self.spec.provider, self.spec.endpoint or ""
        base = public_url(endpoint).rstrip("/") if endpoint else None
        if provider == "anthropic":
            base = base and base.removesuffix("/v1/messages").removesuffix("/v1")  # It adds these.
            self.headers.setdefault("anthropic-version", API_VERSION)
            if key and basic_token(endpoint):  # That takes the header in which the key would go.
                self.headers.setdefault("x-api-key", key)
        options: dict[str, Any] = {
            "max_retries": 0,  # The client's own would escape the budget.
            "http_client": httpx2.AsyncClient(transport=httpx2.MockTransport(self._forward)),
            "base_url": base,
            "default_headers": dict(self.headers),
            "default_query": dict(parse_qsl(urlsplit(endpoint).query)),
        }
        if provider == "bedrock":
            return anthropic.AsyncAnthropicBedrock(api_key=key or None, **options)
        if provider == "vertex":
            for variable, what in _VERTEX_NEEDS.items():
                if not os.environ.get(variable):
                    raise self._unset_error(what, variable)
            return anthropic.AsyncAnthropicVertex(access_token=key or None, **options)
        client = anthropic.AsyncAnthropic(api_key=key or None, **options)
        if not key and not client.credentials:
            if not endpoint:
                raise self._unset_error("a key", "ANTHROPIC_API_KEY")
            client.api_key = "none"  # The client insists on one, though a gateway may need none.
        return client

    def _unset_error(self, what: str, variable: str) -> CouldNotMeasure:
        name = self.spec.name
        return CouldNotMeasure(f"Model {name!r} needs {what}, and {variable} is not set. Set it.")

    def _sign_in_error(self, error: Exception) -> CouldNotMeasure:
        return CouldNotMeasure(
            f"Model {self.spec.name!r} could not sign in ({describe(error, self.secrets)}). "
            f"Check {self.key_env}."
        )


def _request(spec: ModelSpec, messages: list[JsonDict], parameters: JsonDict) -> JsonDict:
    body = {_RENAMED.get(name, name): value for name, value in parameters.items()}
    if isinstance(body.get("stop_sequences"), str):
        body["stop_sequences"] = [body["stop_sequences"]]
    if version := _CLOUD_VERSIONS.get(spec.provider):
        body.setdefault("anthropic_version", version)
    # The API refuses a blank turn, such as an earlier empty reply, and joins its neighbours.
    nonblank = [dict(message) for message in messages if message["content"].strip()]
    if system := [message["content"] for message in nonblank if message["role"] == "system"]:
        body["system"] = "\n\n".join(system)
    turns = [message for message in nonblank if message["role"] != "system"]
    return {**body, "model": spec.target, "messages": turns}


def read_message(body: JsonDict) -> Reply | None:
    """Parse the reply in a response of the Messages API."""
    blocks, end = as_dicts(body.get("content")), str(body.get("stop_reason") or "").lower()
    if not (isinstance(body.get("content"), list) and (blocks or end)):
        return None
    if body.get("amazon-bedrock-guardrailAction") == "INTERVENED":
        end = "content_filter"
    usage = as_dict(body.get("usage"))
    input_tokens = sum(as_count(usage.get(name)) for name in _INPUT_TOKENS)
    calls = [block for block in blocks if block.get("type") == "tool_use"]
    return read_reply(
        body,
        as_text([block for block in blocks if block.get("type") == "text"]),
        end,
        (input_tokens, usage.get("output_tokens"), usage.get("cache_creation_input_tokens")),
        awaits_tool=bool(calls),
        calls=calls,
        cited=[note for block in blocks for note in as_dicts(block.get("citations"))],
    )
