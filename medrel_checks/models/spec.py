"""Which model to ask, and how: plain data, so that naming a model imports no provider."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from medrel_checks.models.providers import DEFAULT, providers


class ModelSettings(BaseModel):
    """One `[models.NAME]` table of the settings."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    model: str | None = None
    """Anything `--model` takes; the table's name if left out."""
    endpoint: str | None = Field(default=None, repr=False)
    """May hold credentials: show it only through `public_url`."""
    key_env: str | None = None
    """The environment variable that holds the key."""
    api_version: str | None = None
    parameters: dict[str, Any] = {}
    """Sent with every request, over the defaults."""
    input_price: float | None = Field(default=None, ge=0)
    output_price: float | None = Field(default=None, ge=0)
    """US dollars per million tokens."""
    timeout: float = Field(default=120, gt=0)


class ModelSpec(ModelSettings):
    """A model as one run uses it."""

    name: str
    """What the user typed after `--model`; the name in reports."""
    model: str

    @property
    def identity(self) -> tuple[Any, ...]:
        """What replies are stored under. No endpoint, so a run can resume on a moved server."""
        return self.name, self.model, sorted(self.parameters.items())

    @property
    def provider(self) -> str:
        """Other colons belong to the name, as in `llama3:8b`."""
        prefix, colon, _ = self.model.partition(":")
        return prefix if colon and prefix in providers() else DEFAULT

    @property
    def target(self) -> str:
        """The model without its provider's prefix."""
        return self.model if self.provider == DEFAULT else self.model.partition(":")[2]

    @property
    def hosted(self) -> bool:
        """Reached over HTTP by one of our own adapters."""
        return providers()[self.provider].hosted

    @property
    def token_cap(self) -> int | None:
        """The user's own cap on a reply, which replaces each request's."""
        return self.parameters.get("max_completion_tokens") or self.parameters.get("max_tokens")
