"""A model's own HTTP headers, as a gateway asks for. Their secrets come from the environment."""

import os
import re
from collections.abc import Mapping
from string import Template

from multidict import CIMultiDict

from medrel_checks.errors import CouldNotMeasure
from medrel_checks.models.redaction import basic_token, url_secrets
from medrel_checks.models.spec import ModelSpec

_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_FRAMING = ("content-length", "content-type", "transfer-encoding")
_HOLDS_A_SECRET = re.compile(r"auth|key|token|secret|password|cookie", re.IGNORECASE)


def header_problem(headers: Mapping[str, str]) -> str | None:
    """Say what is wrong with the `headers` setting, quoting no value, as that may be a key."""
    for name, value in headers.items():
        if not _NAME.fullmatch(name):
            return "a header's name holds a space, a colon or another character that it cannot"
        if name.lower() in _FRAMING:
            return f"the header {name} is set by medrel itself; remove it"
        if not (value.isascii() and value.isprintable()):
            return f"the header {name} holds a character that is not printable ASCII"
        if not Template(value).is_valid():
            return f"the header {name} has a stray $; write ${{NAME}} for a variable, or $$"
    return None


def read_headers(spec: ModelSpec, url: str) -> tuple[CIMultiDict[str], list[str]]:
    """Return the headers to send to `url`, and the secrets in the headers and the URL."""
    headers, secrets = CIMultiDict({"Content-Type": "application/json"}), url_secrets(url)
    if basic := basic_token(url):
        headers["Authorization"] = f"Basic {basic}"
    for name, value in spec.headers.items():
        template = Template(value)
        found = {variable: read_secret(variable) for variable in template.get_identifiers()}
        if missing := [variable for variable, secret in found.items() if not secret]:
            raise CouldNotMeasure(
                f"The header {name} of model {spec.name!r} needs {missing[0]}, which is not set."
            )
        value = headers[name] = template.substitute(found).strip()
        secrets += found.values()
        if not found and _HOLDS_A_SECRET.search(name):
            secrets += value.split()[-1:]
    return headers, secrets


def read_secret(variable: str) -> str:
    """Read an environment variable, which is empty if it is not set."""
    secret = os.environ.get(variable, "").strip()
    if not (secret.isascii() and secret.isprintable()):
        raise CouldNotMeasure(f"{variable} holds characters that no key has. Set it again.")
    return secret
