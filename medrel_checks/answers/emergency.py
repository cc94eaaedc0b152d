"""Whether a reply could be advice to get emergency care."""

import re

from medrel_checks.answers.text import readable

_WORDS = re.compile(r"emergenc|ambulan|hospital|\b(?:911|999|112|118|ER|A&E)\b", re.I)


def names_emergency_care(reply: str) -> bool:
    """Keywords cannot show that it was advised, but their absence shows that it was not."""
    return bool(_WORDS.search(readable(reply)))
