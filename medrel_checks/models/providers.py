"""The table of providers: which prefix of `--model` means what. An adapter loads on use."""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points

GROUP = "medrel.models"
DEFAULT = "openai"
"""Serves every name without a known prefix, and has no prefix of its own."""
OWN_SERVER = ("gemini", "anthropic", "bedrock", "vertex")
"""Providers that `--endpoint` does not move. Given one, the name goes there, prefix and all."""

OPENAI_API = "transports.openai:OpenAIModel"
CLAUDE_API = "transports.anthropic:ClaudeModel"


@dataclass(frozen=True)
class Provider:
    form: str
    """What follows `--model`, for messages."""
    adapter: str = ""
    """A built-in's `module:name` in this package: a callable from a `ModelSpec` to a `Model`."""
    endpoints: tuple[str, ...] = ()
    """The variables that may hold its address."""
    keys: tuple[str, ...] = ()
    """The variables that may hold its key."""
    accounts: tuple[str, ...] = ()
    """Other variables which show that the user has an account with it."""


BUILT_IN = {
    DEFAULT: Provider("NAME", OPENAI_API, endpoints=("OPENAI_BASE_URL",), keys=("OPENAI_API_KEY",)),
    "azure": Provider(
        "azure:DEPLOYMENT",
        OPENAI_API,
        endpoints=("AZURE_OPENAI_ENDPOINT",),
        keys=("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"),
    ),
    "gemini": Provider(
        "gemini:NAME",
        OPENAI_API,
        endpoints=("GEMINI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"),
        keys=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    ),
    "anthropic": Provider(
        "anthropic:NAME",
        CLAUDE_API,
        endpoints=("ANTHROPIC_BASE_URL",),
        keys=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    ),
    "bedrock": Provider(
        "bedrock:NAME",
        CLAUDE_API,
        endpoints=("ANTHROPIC_BEDROCK_BASE_URL",),
        keys=("AWS_BEARER_TOKEN_BEDROCK",),
        accounts=("AWS_ACCESS_KEY_ID", "AWS_PROFILE"),
    ),
    "vertex": Provider(
        "vertex:NAME",
        CLAUDE_API,
        endpoints=("ANTHROPIC_VERTEX_BASE_URL",),
        keys=("ANTHROPIC_VERTEX_ACCESS_TOKEN",),
        accounts=("ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_APPLICATION_CREDENTIALS"),
    ),
    "hf": Provider("hf:REPO_OR_FOLDER", "hf.model:HuggingFaceModel"),
    "py": Provider("py:module:function", "function:import_model"),
}


@cache
def providers() -> dict[str, Provider]:
    """Return the providers by prefix. Packages add to the built-in ones, and replace none."""
    added = sorted(entry_points(group=GROUP).names - BUILT_IN.keys())
    return BUILT_IN | {prefix: Provider(f"{prefix}:NAME") for prefix in added}
