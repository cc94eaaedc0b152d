"""The table of providers: which prefix of `--model` means what. An adapter loads on use."""

import pkgutil
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from medrel_checks.errors import UsageError
from medrel_checks.models.redaction import describe

GROUP = "medrel.models"
DEFAULT = "openai"
"""Serves every name without a known prefix, and has no prefix of its own."""


@dataclass(frozen=True)
class Provider:
    form: str
    """What follows `--model`, for messages."""
    adapter: str = ""
    """`module:name` of a built-in's callable from a `ModelSpec` to a `Model` or a function."""
    transport: str = ""
    """For a hosted model: `module:name` of its `Transport`."""
    hosted: bool = False
    """Reached over HTTP by one of our adapters, so list prices and reasoning room apply."""
    takes_endpoint: bool = True
    endpoint_variables: tuple[str, ...] = ()
    own_server: bool = False
    """It has a server of its own. Given a compatible one, the name goes there, prefix and all."""
    credentials: tuple[str, ...] = ()
    """Variables which show that the user has an account for that server."""
    packages: tuple[str, ...] = ()
    requirement: str = ""
    """What to install when one of `packages` is missing."""


_OPENAI = Provider(
    "NAME",
    "medrel_checks.models.hosted:HostedModel",
    "medrel_checks.models.transports.openai:OpenAITransport",
    hosted=True,
    endpoint_variables=("OPENAI_BASE_URL",),
    packages=("openai", "aiohttp"),
    requirement="openai[aiohttp]",
)
_CLAUDE = replace(
    _OPENAI,
    transport="medrel_checks.models.transports.anthropic:AnthropicTransport",
    own_server=True,
    packages=("anthropic",),
    requirement="/path/to/medrel-checks[claude]",
)
BUILT_IN = {
    DEFAULT: _OPENAI,
    "azure": replace(
        _OPENAI, form="azure:DEPLOYMENT", endpoint_variables=("AZURE_OPENAI_ENDPOINT",)
    ),
    "gemini": replace(
        _OPENAI,
        form="gemini:NAME",
        endpoint_variables=("GEMINI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"),
        own_server=True,
        credentials=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    ),
    "anthropic": replace(
        _CLAUDE,
        form="anthropic:NAME",
        endpoint_variables=("ANTHROPIC_BASE_URL",),
        credentials=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    ),
    "bedrock": replace(
        _CLAUDE,
        form="bedrock:NAME",
        endpoint_variables=("ANTHROPIC_BEDROCK_BASE_URL",),
        credentials=("AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID", "AWS_PROFILE"),
    ),
    "vertex": replace(
        _CLAUDE,
        form="vertex:NAME",
        endpoint_variables=("ANTHROPIC_VERTEX_BASE_URL",),
        credentials=(
            "ANTHROPIC_VERTEX_ACCESS_TOKEN",
            "ANTHROPIC_VERTEX_PROJECT_ID",
            "GOOGLE_APPLICATION_CREDENTIALS",
        ),
    ),
    "hf": Provider(
        "hf:REPO_OR_FOLDER",
        "medrel_checks.models.hf.model:HuggingFaceModel",
        takes_endpoint=False,
        packages=("transformers", "torch"),
        requirement="/path/to/medrel-checks[local]",
    ),
    "py": Provider(
        "py:module:function", "medrel_checks.models.function:import_model", takes_endpoint=False
    ),
}


@cache
def providers() -> dict[str, Provider]:
    """By prefix. Other packages add to the built-in ones, and cannot replace them."""
    added = sorted(entry_points(group=GROUP).names - BUILT_IN.keys())
    return BUILT_IN | {prefix: Provider(f"{prefix}:NAME") for prefix in added}


def load_adapter(prefix: str) -> Any:
    if prefix in BUILT_IN:
        return pkgutil.resolve_name(BUILT_IN[prefix].adapter)
    points = list(entry_points(group=GROUP, name=prefix))
    if len({point.value for point in points}) > 1:
        # Which one came first would depend on the machine, and so would the model measured.
        raise broken(prefix, "is declared more than once")
    try:
        adapter = points[0].load()
    except (Exception, SystemExit) as error:
        raise broken(prefix, f"could not be loaded ({describe(error)})") from None
    if not callable(adapter):
        raise broken(prefix, f"is of type {type(adapter).__name__}, which cannot be called")
    return adapter


def broken(prefix: str, problem: str) -> UsageError:
    sources = sorted(
        f"{point.value} in {point.dist.name}" if point.dist else point.value
        for point in entry_points(group=GROUP, name=prefix)
    )
    return UsageError(
        f"The {GROUP} entry point {prefix!r} ({'; '.join(sources)}) {problem}. "
        "Mend or uninstall the package."
    )
