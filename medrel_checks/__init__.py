"""Reliability checks for medical language models, as pytest gates.

Public names load on first use: pytest imports this package in every project on the machine.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from medrel_checks.answers import read_choice as read_choice
    from medrel_checks.api import *  # noqa: F403
    from medrel_checks.drift.extension import BaselineExtension as BaselineExtension
    from medrel_checks.errors import *  # noqa: F403
    from medrel_checks.gates import *  # noqa: F403
    from medrel_checks.models.protocol import *  # noqa: F403

_HOMES = {
    "answers": "read_choice",
    "api": "Report check check_async",
    "drift.extension": "BaselineExtension",
    "errors": "CouldNotMeasure NotApplicable UsageError",
    "models.protocol": "Message Model Reply Request TryAgain",
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"{__name__}.{home}"), name)
    if name == "__all__" or not (name.startswith("_") or find_spec(f"{__name__}.{name}")):
        gates = import_module(f"{__name__}.gates")
        if name == "__all__":
            return sorted([*" ".join(_HOMES.values()).split(), *gates.__all__])
        if name in gates.__all__:
            return getattr(gates, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__getattr__("__all__"), *(name for name in globals() if name.startswith("__"))]
