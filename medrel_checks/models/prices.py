"""What a request can cost, worked out without asking anyone."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from medrel_checks.models.protocol import Request
from medrel_checks.models.redaction import public_url
from medrel_checks.models.spec import ModelSpec

REASONING_ROOM = 8192
"""Tokens added to a request's cap once a model turns out to reason before it answers."""

_NEVER_REASONS = re.compile(r"(ft:|chat)?gpt-(3|4)")
_TIERS = {"flex": 0.5, "priority": 2.0, "fast": 2.0, "ultrafast": None}
"""Multiples of the list price, or None if that is not known. Other tiers cost the list price."""
_SELLERS = {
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

    def cost(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


def price_of(spec: ModelSpec) -> Price | None:
    """The configured price, else that in genai-prices' bundled table, at the tier asked for."""
    if spec.input_price is not None and spec.output_price is not None:
        return Price(spec.input_price, spec.output_price)
    if not spec.hosted:
        return None
    listed = _listed(spec.provider, spec.target, spec.endpoint and public_url(spec.endpoint))
    factor = tier_factor(spec.parameters.get("service_tier"))
    return Price(listed.input * factor, listed.output * factor) if listed and factor else None


def tier_factor(tier: object) -> float | None:
    return _TIERS.get(str(tier), 1.0)


@cache
def _listed(provider: str, model: str, url: str | None) -> Price | None:
    from genai_prices import Usage, calc_price

    # A known host's own price comes first; behind a gateway, the name is all there is to go by.
    places: list[dict[str, Any]] = [{"provider_api_url": url}] if url else []
    if provider in _SELLERS:
        places.append({"provider_id": _SELLERS[provider]})
    for place in [*places, {}]:
        with suppress(LookupError):
            # A thousand tokens stay below the dearer tiers for very long prompts.
            found = calc_price(Usage(input_tokens=1000, output_tokens=1000), model, **place)
            if found.total_price:
                return Price(float(found.input_price * 1000), float(found.output_price * 1000))
    return None


def most_tokens(spec: ModelSpec, request: Request) -> tuple[int, int]:
    """An upper estimate of one call's input and output tokens."""
    # English runs at about four bytes a token, and dense clinical text at under three.
    size = sum(len(message.content.encode(errors="replace")) for message in request.messages)
    asked = size // 2 + 8 * len(request.messages) + 16
    return asked, spec.token_cap or request.max_tokens + REASONING_ROOM * may_reason(spec)


def may_reason(spec: ModelSpec) -> bool:
    return spec.hosted and not _NEVER_REASONS.match(spec.target)
