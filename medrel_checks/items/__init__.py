"""Questions: the Item type, the file readers and the catalogue."""

from medrel_checks.items.catalogue import BUNDLED, CATALOGUE, examples_for
from medrel_checks.items.findings import Finding, findings
from medrel_checks.items.formats.read import read_table
from medrel_checks.items.item import SCENARIO_FIELDS, Item, ItemSet, digest, exported
from medrel_checks.items.load import load_items
from medrel_checks.items.rows import Row
from medrel_checks.items.settings import SetSettings
from medrel_checks.items.traits import is_padded, mentions_image, refers_to_options, repeats_option
from medrel_checks.items.urgency import URGENCIES

__all__ = [
    "BUNDLED",
    "CATALOGUE",
    "SCENARIO_FIELDS",
    "URGENCIES",
    "Finding",
    "Item",
    "ItemSet",
    "Row",
    "SetSettings",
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
