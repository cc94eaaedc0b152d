import os

import pytest

_PROVIDERS = ("OPENAI_", "AZURE_", "GEMINI_", "GOOGLE_", "ANTHROPIC_", "AWS_")


@pytest.fixture(autouse=True)
def _no_real_accounts(monkeypatch):
    for name in list(os.environ):
        if name.startswith(_PROVIDERS) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
