"""OpenAI's protocol, as OpenAI, Azure, Gemini and compatible servers speak it.

The `openai` package is not used: importing it takes a second, and it doubles a call's CPU time.
"""

import json
import os
from dataclasses import replace

from medrel_checks.errors import CouldNotMeasure
from medrel_checks.models.faults import ApiError, read_error
from medrel_checks.models.hosted import HostedModel
from medrel_checks.models.http import Http, Response
from medrel_checks.models.prices import price_of
from medrel_checks.models.protocol import Reply, TryAgain
from medrel_checks.models.redaction import parameter_secrets, public_url, quote
from medrel_checks.models.spec import ModelSpec
from medrel_checks.models.transports import responses
from medrel_checks.models.transports.keys import Tokens, find_key
from medrel_checks.models.transports.routes import Route, routes
from medrel_checks.models.wire import JsonDict, as_dict, as_text, parse_json, read_completion

OPENAI_URL = "https://api.openai.com/v1"
GEMINI_URL = "https://generativelanguage.googleapis.com/v1beta/openai"


class OpenAIModel(HostedModel):
    def __init__(self, spec: ModelSpec) -> None:
        if spec.provider == "azure" and not spec.endpoint:
            raise CouldNotMeasure(
                f"Model {spec.name!r} has no server. Set AZURE_OPENAI_ENDPOINT or give --endpoint."
            )
        endpoint = spec.endpoint or (GEMINI_URL if spec.provider == "gemini" else OPENAI_URL)
        self.key_env, key = find_key(spec, endpoint)
        super().__init__(spec, endpoint, key)
        account = {} if spec.provider == "gemini" else _account_headers()
        self.headers.merge(account, Accept="application/json")
        self.secrets += parameter_secrets(account)
        self.http = Http(endpoint, self.secrets)
        self._tokens = Tokens(spec.key_function, self.secrets) if spec.key_function else None
        is_token = bool(self._tokens) or self.key_env.endswith("_AD_TOKEN")
        # A server that needs no key ignores this one, and some insist on the header.
        self._routes = routes(spec, endpoint, key or "none", is_token=is_token)
        self._route, *self._untried = self._routes
        self._first_refusal: ApiError | None = None
        self._phased = False
        self._priced: set[tuple[str | None, str]] = set()

    async def send(self, messages: list[JsonDict], parameters: JsonDict) -> Reply | ApiError:
        route, model = self._route, self.spec.target
        body = {"model": model, "messages": messages, **parameters}
        if route.responses:
            body = responses.request(model, messages, parameters, phased=self._phased)
        response = await self._call("POST", route, content=json.dumps(body).encode())
        read = responses.read_response if route.responses else read_completion
        document = as_dict(parse_json(response.content))
        if response.status < 300 and (reply := read(document)):
            self._untried, self._first_refusal = [], None
            self._note(route.note)
            self._check_price(reply.served_model, as_text(document.get("service_tier")))
            self._phased |= responses.has_phases(document)
            return reply
        error = read_error(*response)
        if route.responses:
            error = responses.in_chat_terms(error, parameters)
        return self._reroute(route, error)

    async def list_models(self) -> list[str]:
        route, path = self._routes[0], "models"
        if self.spec.provider == "azure":
            # Azure's `models` is its catalogue, and only this old version lists deployments.
            query, path = route.query | {"api-version": "2022-12-01"}, "openai/deployments"
            route = replace(route, base=route.base.rpartition("/openai/")[0], query=query)
        listed = json.loads((await self._call("GET", route, path)).content)
        models = listed if isinstance(listed, list) else listed["data"]
        prefix = "models/" if self.spec.provider == "gemini" else ""
        return [model["id"].removeprefix(prefix) for model in models]

    async def _call(
        self, method: str, route: Route, path: str = "", content: bytes = b""
    ) -> Response:
        headers = self.headers.copy()
        headers.merge(route.key_headers)  # The user's own win.
        if not (tokens := self._tokens):
            return await self.http.send(method, route.url(path), headers, content)
        token = await tokens.current()
        headers["Authorization"] = f"Bearer {token}"
        response = await self.http.send(method, route.url(path), headers, content)
        if response.status < 300:
            tokens.accepted.add(token)
        expired = response.status == 401 and token in tokens.accepted
        if expired and await tokens.current(refused=token) != token:
            raise TryAgain(f"the token for {self.http.shown} expired", after=0)
        return response

    def _reroute(self, route: Route, error: ApiError) -> ApiError:
        """Return the error, or raise `TryAgain` for the next route. Each gets one try at first."""
        # Some servers answer every unknown address with a web page.
        is_web_page = self._first_refusal and error.status < 300 and not error.codes
        if not (error.is_wrong_route or is_web_page):
            return error
        if route is self._route:
            if not self._untried:
                # None serves it, so the first route's reason is the one that the user can act on.
                refusal, self._first_refusal = self._first_refusal, None
                if refusal:
                    self._route = self._routes[0]
                return refusal or error
            self._first_refusal = self._first_refusal or error
            self._route = self._untried.pop(0)
        detail = quote(error.message, self.secrets)
        raise TryAgain(f"{public_url(route.url())} answered {error.status} ({detail})", after=0)

    def _note(self, note: str) -> None:
        if note and note not in self.notes:
            self.notes += (note,)

    def _check_price(self, model: str | None, tier: str) -> None:
        """Raise the surcharge if a dearer tier or model served than was asked for."""
        if (model, tier) in self._priced:
            return
        self._priced.add((model, tier))
        if not (counted := price_of(self.spec)) or not counted.output:
            return
        used = price_of(self.spec, model, tier) or price_of(self.spec, tier=tier)
        if used and used.output <= counted.output:
            return
        if used:
            rise = max(used.output / counted.output, used.input / (counted.input or 1))
            self.surcharge = max(self.surcharge, rise)
        served = quote(f"{model or self.spec.target} at its {tier or 'usual'} tier", self.secrets)
        self._note(f"The server used {served}, which costs more than what was asked for.")


def _account_headers() -> dict[str, str]:
    """Read the headers that OpenAI's own clients take from the environment."""
    lines = [
        f"OpenAI-Organization: {os.environ.get('OPENAI_ORG_ID', '')}",
        f"OpenAI-Project: {os.environ.get('OPENAI_PROJECT_ID', '')}",
        *os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines(),
    ]
    pairs = (line.partition(":") for line in lines)
    return {name.strip(): value.strip() for name, _, value in pairs if value.strip()}
