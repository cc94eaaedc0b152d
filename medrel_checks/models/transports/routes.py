"""The addresses at which a server may serve a model, in the order in which they are tried."""

import os
from dataclasses import dataclass, replace
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from medrel_checks.models.redaction import public_url
from medrel_checks.models.spec import ModelSpec

AZURE_API_VERSION = "2024-10-21"
RESPONSES_NOTE = "Chat completions did not serve the model, so the Responses API was used."
AZURE_V1_NOTE = f"Azure's API {AZURE_API_VERSION} did not serve the model, so its v1 API was used."


@dataclass(frozen=True)
class Route:
    base: str
    query: dict[str, str]
    key_headers: dict[str, str]
    responses: bool = False
    """It speaks the Responses API, not chat completions."""
    note: str = ""
    """For the report, if it is used."""

    def url(self, path: str = "") -> str:
        path = path or ("responses" if self.responses else "chat/completions")
        return f"{self.base}/{path}?{urlencode(self.query)}".removesuffix("?")


def routes(spec: ModelSpec, endpoint: str, key: str, *, is_token: bool) -> list[Route]:
    """List the model's routes. If the key `is_token`, Azure takes it in another header."""
    path, query = urlsplit(endpoint).path, dict(parse_qsl(urlsplit(endpoint).query))
    root = public_url(endpoint).removesuffix(path)
    path = path.rstrip("/").removesuffix("/chat/completions")
    responses = spec.api == "responses" or (not spec.api and path.endswith("/responses"))
    path = path.removesuffix("/responses")
    if spec.api_version:
        query["api-version"] = spec.api_version
    bearer = {"Authorization": f"Bearer {key}"}
    if spec.provider == "gemini":
        # Google's own variable holds the host alone.
        path = "/v1beta/openai" if path in ("", "/v1beta") else path
        return [Route(root + path, query, bearer)]
    newest = Route(root + path, query, bearer)
    chat = [newest]
    if spec.provider == "azure" and not path.endswith("/openai/v1"):
        resource = root + path.partition("/openai/")[0].removesuffix("/openai") + "/openai"
        version = query.pop("api-version", None) or os.environ.get("OPENAI_API_VERSION")
        signed = bearer if is_token else {"api-key": key}
        newest = Route(f"{resource}/v1", query, bearer | signed)
        deployment = f"{resource}/deployments/{quote(spec.target, safe='')}"
        dated = Route(deployment, query | {"api-version": version or AZURE_API_VERSION}, signed)
        chat = [newest if version == "v1" else dated]
        if not version:
            chat.append(replace(newest, note=AZURE_V1_NOTE))
    if responses:
        return [replace(newest, responses=True)]
    fallback = replace(newest, responses=True, note=RESPONSES_NOTE)
    return chat if spec.api == "chat" else [*chat, fallback]
