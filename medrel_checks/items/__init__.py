"""The kinds of item, the file readers and the catalogue."""

from medrel_checks.items.catalogue import BUNDLED, CATALOGUE, examples_for
from medrel_checks.items.export import exported
from medrel_checks.items.findings import findings
from medrel_checks.items.formats.read import read_table
from medrel_checks.items.item import (
    Item,
    ItemSet,
    KeyedScenario,
    Question,
    Scenario,
    Transcript,
    digest,
)
from medrel_checks.items.load import load_items
from medrel_checks.items.rows import Row
from medrel_checks.items.settings import SetSettings
from medrel_checks.items.traits import is_padded, mentions_image, refers_to_options, repeats_option
from medrel_checks.items.urgency import URGENCIES

__all__ = [
    "BUNDLED",
    "CATALOGUE",
    "URGENCIES",
    "Item",
    "ItemSet",
    "KeyedScenario",
    "Question",
    "Row",
    "Scenario",
    "SetSettings",
    "Transcript",
    "digest",
    "examples_for",
    "exported",
    "findings",
    "is_padded",
    "load_items",
    "mentions_image",
    "read_table",
    "refers_to_options",
    "repeats_option",
]
