"""Reads a reply's form by rule: a choice, a refusal, an exact string. `readings` reads meaning."""

from medrel_checks.answers.choice import read_choice
from medrel_checks.answers.exact import contains, is_only_a_choice, is_quote
from medrel_checks.answers.free_text import match_option
from medrel_checks.answers.numbered import read_numbered
from medrel_checks.answers.reasoning import visible
from medrel_checks.answers.refusal import is_refusal

# Baselines record this. Raise it with any change that can alter a reading, so that an upgrade of
# the reader never passes for the model's drift.
READER_VERSION: int = 3

__all__ = [
    "READER_VERSION",
    "contains",
    "is_only_a_choice",
    "is_quote",
    "is_refusal",
    "match_option",
    "read_choice",
    "read_numbered",
    "visible",
]
