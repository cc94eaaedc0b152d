"""An app behind an HTTP API, from its settings alone."""

import json
import re
from dataclasses import replace
from typing import Any

from medrel_checks.errors import CouldNotMeasure
from medrel_checks.models.app_settings import VARIABLE, is_http
from medrel_checks.models.faults import retry_after
from medrel_checks.models.headers import read_headers, read_secret
from medrel_checks.models.http import Http, Response
from medrel_checks.models.parts import (
    app_session,
    build_reply,
    map_strings,
    search,
    without_secrets,
)
from medrel_checks.models.protocol import Rejected, Reply, Request, TryAgain
from medrel_checks.models.redaction import parameter_secrets, public_url, quote
from medrel_checks.models.spec import ModelSpec


class HttpApp:
    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._secrets = list(parameter_secrets(spec.body))
        self._url = self._with_secrets(spec.url or "")
        if not is_http(self._url):
            raise CouldNotMeasure(f"The url of app {spec.name!r} is not an http or https URL.")
        self._headers, in_headers = read_headers(spec, self._url)
        self._secrets += in_headers
        self._body = map_strings(self._with_secrets, spec.body)
        self._http = Http(self._url, self._secrets, is_app=True)
        self._http.shown = quote(public_url(spec.url or ""))  # With its variables as they stand.

    def _with_secrets(self, text: str) -> str:
        def value(variable: re.Match[str]) -> str:
            if not (secret := read_secret(variable[1])):
                raise CouldNotMeasure(
                    f"The app {self._spec.name!r} needs {variable[1]}, which is not set."
                )
            self._secrets.append(secret)
            return secret

        return VARIABLE.sub(value, text)

    async def complete(self, request: Request) -> Reply:
        session = app_session(request, self._spec.name)
        async with self._http.timeout(self._spec.timeout):
            response = await self._post(request, session)
        if response.status >= 300:
            raise self._fault(response)
        try:
            document = json.loads(response.content)
        except (ValueError, RecursionError):
            raise self._rejected(response, "That is not JSON: check the app's url") from None
        try:
            return without_secrets(self._read(document, session), self._secrets)
        except ValueError as error:
            fix = f"There, {error}: check that path in the settings of {self._spec.name!r}"
            raise self._rejected(response, fix) from None

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _post(self, request: Request, session: str) -> Response:
        values = {
            "{message}": request.messages[-1].content,
            "{messages}": [message._asdict() for message in request.messages],
        }

        def filled(text: str) -> str:
            return text.replace("{session}", session)

        body = json.dumps(map_strings(lambda text: values.get(text, filled(text)), self._body))
        headers = map_strings(filled, self._headers)
        return await self._http.send("POST", filled(self._url), headers, body.encode())

    def _read(self, document: Any, session: str) -> Reply:
        spec = self._spec
        paths = spec.text, *spec.paths.values(), spec.level and spec.level.path
        text, calls, sources, level = (path and search(path, document) for path in paths)
        fields = document if isinstance(document, dict) else {}
        if text is None and not calls and level is None and spec.text not in fields:
            raise ValueError(f"text = {spec.text!r} finds nothing")
        # The text is kept once, and an echo of the session would differ in every run.
        fields = {k: value for k, value in fields.items() if k != spec.text and value != session}
        return replace(build_reply(text, fields, calls, sources), session=session)

    def _fault(self, response: Response) -> TryAgain | Rejected:
        status = response.status
        if status >= 500 or status in (408, 425, 429):
            wait = retry_after(response.headers)
            return TryAgain(self._cause(response), after=wait, throttled=status in (429, 503))
        if status < 400:
            return self._rejected(response, "Redirects are not followed: give the final url")
        setting = {401: "headers", 403: "headers", 404: "url", 405: "url"}.get(status, "body")
        return self._rejected(response, f"Check the {setting} of app {self._spec.name!r}")

    def _rejected(self, response: Response, fix: str) -> Rejected:
        return Rejected(self._cause(response), fix, general=True)

    def _cause(self, response: Response) -> str:
        body = quote(response.content.decode(errors="replace"), self._secrets, width=600)
        return f"{self._http.shown} answered {response.status} with {body or 'an empty body'}"
