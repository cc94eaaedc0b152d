"""Models: naming one, connecting to it, pricing it. Adapters are imported on use."""

from medrel_checks.models.connection import connect, preflight
from medrel_checks.models.function import as_model
from medrel_checks.models.naming import resolve
from medrel_checks.models.prices import Price, most_tokens, price_of
from medrel_checks.models.protocol import Message, Model, Reply, Request, ToolCall, TryAgain
from medrel_checks.models.spec import ModelSettings, ModelSpec

__all__ = [
    "Message",
    "Model",
    "ModelSettings",
    "ModelSpec",
    "Price",
    "Reply",
    "Request",
    "ToolCall",
    "TryAgain",
    "as_model",
    "connect",
    "most_tokens",
    "preflight",
    "price_of",
    "resolve",
]
