"""Which model to ask, and how: plain data, so that naming a model imports no provider."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from medrel_checks.models.level import DeclaredLevel, JMESPath
from medrel_checks.models.providers import BUILT_IN, DEFAULT, providers


class ModelSettings(BaseModel):
    """One `[models.NAME]` table of the settings."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    model: str | None = None
    """Anything `--model` takes; the table's name if left out."""
    endpoint: str | None = Field(default=None, repr=False)
    """May hold credentials: show it only through `public_url`."""
    key_env: str | None = None
    """The environment variable that holds the key."""
    key_function: str | None = None
    """`module:function` that returns a bearer token, for one that expires during a run."""
    api: Literal["chat", "responses", "anthropic", "bedrock", "vertex", "gemini"] | None = None
    """One of OpenAI's two APIs, or a provider, which may then be given an `endpoint`."""
    headers: dict[str, str] = Field(default={}, repr=False)
    """`${NAME}` in a value is read from the environment, by `read_headers`."""
    api_version: str | None = None
    parameters: dict[str, Any] = {}
    """Sent with every request, over the defaults."""
    input_price: float | None = Field(default=None, ge=0)
    output_price: float | None = Field(default=None, ge=0)
    """US dollars per million tokens."""
    timeout: float = Field(default=120, gt=0)
    url: str | None = Field(default=None, repr=False)
    """Where an HTTP app takes a message. Like `endpoint`, it may hold credentials."""
    body: dict[str, Any] | None = Field(default=None, repr=False)
    """The JSON to post there, with {session} and {message}, or {messages}."""
    text: JMESPath | None = None
    tool_calls: JMESPath | None = None
    sources: JMESPath | None = None
    """Where each is in the app's response."""
    level: DeclaredLevel | None = None


class ModelSpec(ModelSettings):
    """A model as one run uses it."""

    name: str
    """What the user typed after `--model`; the name in reports."""
    model: str
    unsplit: bool = False
    """The prefix is part of the name that a compatible server knows the model by."""
    takes: tuple[str, ...] = ()
    """Which of `session` and `tags` its function takes."""

    @property
    def is_app(self) -> bool:
        """Whether it has its own state or actions, and so gets only what a user could type."""
        return self.url is not None or "session" in self.takes

    @property
    def paths(self) -> dict[str, str]:
        """Where an HTTP app's tool calls and sources are, which by default is under those names."""
        paths = {"tool_calls": self.tool_calls, "sources": self.sources}
        return {name: path or name for name, path in paths.items() if self.url is not None}

    @property
    def identity(self) -> tuple[Any, ...]:
        """The values that replies are stored under. No endpoint, so a server may move."""
        app = () if self.url is None else (self.body, self.text, self.tool_calls, self.sources)
        return self.name, self.model, sorted(self.parameters.items()), *app

    @property
    def provider(self) -> str:
        """The prefix of the provider that serves it. Other colons, as in `llama3:8b`, are none."""
        if self.api in BUILT_IN:
            return self.api
        return DEFAULT if self.unsplit else self.prefix

    @property
    def prefix(self) -> str:
        prefix, colon, _ = self.model.partition(":")
        return prefix if colon and prefix in providers() else DEFAULT

    @property
    def target(self) -> str:
        """The model without its provider's prefix."""
        if self.provider == DEFAULT:
            return self.model
        return self.model.removeprefix(f"{self.provider}:")

    @property
    def hosted(self) -> bool:
        """Whether it is behind a built-in provider's API, so that list prices apply."""
        return self.url is None and bool(providers()[self.provider].keys)

    @property
    def token_cap(self) -> int | None:
        """The user's own cap on a reply, which replaces each request's."""
        caps = self.parameters
        own = caps.get("max_output_tokens") if self.api == "responses" else None
        return own or caps.get("max_completion_tokens") or caps.get("max_tokens")
