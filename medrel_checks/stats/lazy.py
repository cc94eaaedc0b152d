"""numpy and scipy.special, imported on first use, so that a run's first request need not wait."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["np", "special"]


class _LazyModule:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        value = getattr(import_module(self._name), attribute)
        setattr(self, attribute, value)
        return value


if TYPE_CHECKING:
    import numpy as np
    from scipy import special
else:
    np, special = _LazyModule("numpy"), _LazyModule("scipy.special")
