"""The request engine: one queue, one store of replies, and the limits of a whole run."""

from medrel_checks.engine.allowance import Allowance
from medrel_checks.engine.call import StartAgain
from medrel_checks.engine.engine import Engine
from medrel_checks.engine.exchange import Exchange, key_of
from medrel_checks.engine.store import Store, Usage

__all__ = ["Allowance", "Engine", "Exchange", "StartAgain", "Store", "Usage", "key_of"]
