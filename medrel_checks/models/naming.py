"""Resolving the value of `--model` to a `ModelSpec`."""

import json
import os
import re
from collections.abc import Mapping

from medrel_checks.errors import UsageError
from medrel_checks.models.app_settings import app_problem, is_http
from medrel_checks.models.headers import header_problem
from medrel_checks.models.providers import DEFAULT, OWN_SERVER, providers
from medrel_checks.models.spec import ModelSettings, ModelSpec

LOCAL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
_FUNCTION = re.compile(r"\w[\w.-]*:\w[\w.]*")


def resolve(name: str, named: Mapping[str, ModelSettings], endpoint: str | None) -> ModelSpec:
    """Return the spec of the named model. It imports and contacts nothing, so it works offline."""
    name = name.strip()
    settings = named.get(name, ModelSettings())
    model = name if settings.model is None else settings.model.strip()
    is_local = model == "local" and settings.url is None
    fields = {**dict(settings), "name": name, "model": LOCAL if is_local else model}
    spec = ModelSpec(**fields)
    spec = spec.model_copy(update={"unsplit": _is_for_compatible_server(spec, endpoint)})
    _check_name(spec)
    _check_settings(spec)
    return spec.model_copy(update={"endpoint": _endpoint(spec, endpoint)})


def _is_for_compatible_server(spec: ModelSpec, general: str | None) -> bool:
    """Whether a name such as `gemini:flash` is that of a gateway's or Ollama's own model."""
    provider = providers()[spec.provider]
    if spec.provider not in OWN_SERVER or spec.api == spec.provider:
        return False
    if spec.endpoint is not None or general is not None:
        return True
    # A `key_env` that is not the provider's own is the compatible server's.
    keys = [name for name in (*provider.keys, *provider.accounts) if spec.key_env in (None, name)]
    own = any(os.environ.get(name) for name in (*provider.endpoints, *keys))
    return bool(os.environ.get("OPENAI_BASE_URL")) and not own


def _check_name(spec: ModelSpec) -> None:
    forms = f"{', '.join(provider.form for provider in providers().values())} or local"
    if not spec.name or not spec.model:
        raise UsageError(f"The model's name is empty. Give {forms}.")
    if "://" in spec.model:
        raise UsageError("The model's name is a URL. Give the server with --endpoint.")
    if not spec.target.strip() or not (spec.name + spec.model).isprintable():
        raise UsageError(f"{spec.model!r} does not name a model. Give {forms}.")
    if spec.provider == "py" and not _FUNCTION.fullmatch(spec.target):
        raise UsageError(
            f"{spec.model!r} does not name a function. Give py:module:function, such as "
            "py:my_app.llm:answer for the function `answer` in my_app/llm.py."
        )


def _check_settings(spec: ModelSpec) -> None:
    def refuse(problem: str) -> UsageError:
        return UsageError(f"In the settings of model {spec.name!r}, {problem}.")

    parameters = spec.parameters
    if taken := sorted(parameters.keys() & {"model", "messages", "stream"}):
        raise refuse(f"the parameter {taken[0]} is set by medrel itself; remove it")
    if parameters.get("n", 1) != 1:
        raise refuse("the parameter n would pay for replies that are never read; remove it")
    for cap in parameters.keys() & {"max_tokens", "max_completion_tokens", "max_output_tokens"}:
        if type(parameters[cap]) is not int or parameters[cap] < 1:
            raise refuse(f"{cap} must be a whole number above 0")
    try:
        json.dumps(parameters, allow_nan=False)
    except (TypeError, ValueError):
        raise refuse("a parameter cannot be sent as JSON; write dates as strings") from None
    if (spec.input_price is None) != (spec.output_price is None):
        raise refuse("only one of input_price and output_price is given; give both")
    if spec.key_env is not None and not re.fullmatch(r"[A-Za-z_]\w*", spec.key_env):
        raise refuse("key_env must be the name of an environment variable, not the key itself")
    if spec.key_function is not None:
        if not _FUNCTION.fullmatch(spec.key_function):
            raise refuse("key_function must be written as module:function")
        if spec.key_env:
            raise refuse("both key_env and key_function are given; give one")
        if spec.provider not in (DEFAULT, "azure", "gemini"):
            raise refuse("key_function is for OpenAI, Azure, Gemini and compatible servers")
    if spec.api in ("chat", "responses"):
        if spec.provider not in (DEFAULT, "azure"):
            raise refuse(f'api = "{spec.api}" is for OpenAI, Azure and compatible servers')
    elif spec.api and spec.prefix not in (DEFAULT, spec.api):
        raise refuse(f'api = "{spec.api}" contradicts the prefix {spec.prefix}:')
    if problem := header_problem(spec.headers) or app_problem(spec):
        raise refuse(problem)


def _endpoint(spec: ModelSpec, general: str | None) -> str | None:
    if spec.url is not None or spec.provider in ("hf", "py"):
        return None
    sources = {
        f"The endpoint of model {spec.name!r}": spec.endpoint,
        # The run's endpoint is a compatible server, which must not get another provider's key.
        "The endpoint": None if spec.provider in OWN_SERVER else general,
    }
    for variable in providers()[spec.provider].endpoints:
        sources[variable] = os.environ.get(variable) or None
    for source, url in sources.items():
        if url is None:
            continue
        if not is_http(url.strip()):
            # Not quoted: credentials cannot be told from the rest of a malformed URL.
            raise UsageError(
                f"{source} is not an http or https URL. Write it like http://localhost:8000/v1."
            )
        return url.strip()
    return None
