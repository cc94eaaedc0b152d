"""What a request can cost, worked out without asking anyone."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from medrel_checks.models.protocol import Request
from medrel_checks.models.redaction import public_url
from medrel_checks.models.spec import ModelSpec

REASONING_ROOM = 8192
"""Tokens added to a request's cap once a model turns out to reason before it answers."""

_NEVER_REASONS = re.compile(r"(ft:|chat)?gpt-(3|4)")
_TIER_FACTORS = {"priority": 2.0, "fast": 2.0, "ultrafast": None}
"""For a tier or speed that the table lacks: a multiple of the list price, or None if unknown."""
_PRICE_PROVIDERS = {
    "azure": "azure",
    "anthropic": "anthropic",
    "bedrock": "aws",
    "gemini": "google",
    "vertex": "google",
}
"""What genai-prices calls each provider."""


@dataclass(frozen=True)
class Price:
    """US dollars per million tokens."""

    input: float
    output: float
    cache_premium: float = field(default=0, compare=False)
    """What an input token costs on top when it is written to the provider's cache."""

    def cost(self, input_tokens: int, output_tokens: int, cache_writes: int = 0) -> float:
        premium = cache_writes * self.cache_premium
        return (input_tokens * self.input + output_tokens * self.output + premium) / 1e6


def price_of(spec: ModelSpec, model: str | None = None, tier: str | None = None) -> Price | None:
    """Return the configured price, else the one in genai-prices' bundled table.

    That is for the model, tier and speed asked for, unless another `model` or `tier` served.
    """
    if spec.input_price is not None and spec.output_price is not None:
        return Price(spec.input_price, spec.output_price)
    if not spec.hosted:
        return None
    asked = spec.parameters
    tier, speed = tier or str(asked.get("service_tier", "")), str(asked.get("speed", ""))
    cache = asked.get("cache_control")
    hour = isinstance(cache, dict) and cache.get("ttl") == "1h"
    which = spec.provider, model or spec.target, spec.endpoint and public_url(spec.endpoint), hour
    price = _list_price(*which, tier, speed)
    factor = _TIER_FACTORS.get(tier, _TIER_FACTORS.get(speed, 1.0))
    if not price or factor == 1 or price != _list_price(*which, "", ""):
        return price
    if factor is None:
        return None
    return Price(price.input * factor, price.output * factor, price.cache_premium * factor)


@cache
def _list_price(
    provider: str, model: str, url: str | None, hour: bool, tier: str, speed: str
) -> Price | None:
    from genai_prices import Usage, calc_price

    # A known host's own price comes first; behind a gateway, the name is all there is to go by.
    places: list[dict[str, Any]] = [{"provider_api_url": url}] if url else []
    if provider in _PRICE_PROVIDERS:
        places.append({"provider_id": _PRICE_PROVIDERS[provider]})
    context = {name: value for name, value in (("service_tier", tier), ("speed", speed)) if value}
    # A thousand tokens stay below the dearer tiers for very long prompts.
    tokens = {"input_tokens": 1000, "output_tokens": 1000}
    writes = {"cache_write_tokens": 1000} | ({"cache_write_1h_tokens": 1000} if hour else {})
    for place in [*places, {}]:
        with suppress(LookupError):
            plain, written = (
                calc_price(Usage(**usage), model, price_context=context, **place)
                for usage in (tokens, tokens | writes)
            )
            if plain.total_price:
                premium = max(written.input_price, plain.input_price) - plain.input_price
                prices = plain.input_price, plain.output_price, premium
                return Price(*(float(price * 1000) for price in prices))
    return None


def thinking_budget(spec: ModelSpec) -> int:
    """Return the tokens that Claude is given to think with, which count against the cap."""
    thinking = spec.parameters.get("thinking")
    budget = thinking.get("budget_tokens") if isinstance(thinking, dict) else None
    return budget if isinstance(budget, int) else 0


def most_tokens(spec: ModelSpec, request: Request) -> tuple[int, int]:
    """Return an upper estimate of one call's input and output tokens."""
    # English runs at about four bytes a token, and dense clinical text at under three.
    size = sum(len(message.content.encode(errors="replace")) for message in request.messages)
    asked = size // 2 + 8 * len(request.messages) + 16
    reasoning = REASONING_ROOM * may_reason(spec) + thinking_budget(spec)
    return asked, spec.token_cap or request.max_tokens + reasoning


def may_reason(spec: ModelSpec) -> bool:
    return spec.hosted and not _NEVER_REASONS.match(spec.target)
