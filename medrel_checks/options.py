"""The options, by their settings' keys. Every pytest run imports this: keep it light.

Their types, defaults and bounds are those of `run.settings.Settings`.
"""

import argparse
from typing import Any


def flag(key: str) -> str:
    return "--limit" if key == "limits" else "--" + key.replace("_", "-")


def option(value: str | None, purpose: str) -> dict[str, Any]:
    """Return argparse keywords for an option, or a flag if `value` is None. Its default is None."""
    kind = {"metavar": value} if value else {"action": "store_true"}
    return {"default": None, "help": purpose, **kind}


def several(value: str, purpose: str) -> dict[str, Any]:
    return option(value, f"{purpose} (repeatable)") | {"action": "append"}


def pairs(form: str, example: str, purpose: str) -> dict[str, Any]:
    """Return argparse keywords for a repeatable option whose values are written NAME=VALUE."""

    def pair(text: str) -> tuple[str, str]:
        name, equals, value = text.partition("=")
        if not equals:
            raise argparse.ArgumentTypeError(f"write {form}, such as {example}, not {text!r}")
        return name.strip(), value

    return several(form, purpose) | {"type": pair}


MODEL = several(
    "SPEC",
    "NAME on OpenAI or a compatible server; azure:, anthropic:, gemini:, bedrock: or vertex: "
    "before a NAME; hf:REPO; local; py:module:function",
)
"""An option with no setting, so that a bare `pytest` never spends money."""
STRICT = option(None, "pass only what is proven")
"""pytest has a --strict of its own, and refuses a second definition."""

GROUPS = {
    "what to ask": {
        "endpoint": option("URL", "the server; else OPENAI_BASE_URL"),
        "items": several("SET", "starter (default), a catalogue name, a file or a folder"),
        "prompt": several("NAME", "direct (default), cot or a template file"),
        "system": option("TEXT", "a system prompt"),
        "system_file": option("FILE", "the system prompt, from a file"),
        "shots": option("N", "worked examples before each question"),
    },
    "how to judge": {
        "judge": option("SPEC", "reads free text; default the model itself"),
        "limits": pairs("GATE=VALUE", "position.delta=0.1", "a gate's limit"),
        "max_items": option("N", "ask about at most N items a gate"),
        "full": option(None, "never stop early"),
        "seed": option("N", "choose the sample"),
    },
    "baselines": {
        "baseline": option("NAME", "the baseline to compare with, or write on --snapshot-update"),
        "reference": option("NAME", "a second, pinned baseline, which is never written"),
        "note": option("TEXT", "why a baseline is recorded; kept in it"),
        "build": option("TEXT", "the version of the product under test, such as its commit"),
    },
    "cost and storage": {
        "concurrency": option("N", "calls in flight (default 16)"),
        "rpm": option("N", "requests a minute"),
        "max_calls": option("N", "the most requests to send"),
        "max_cost": option("USD", "the most to spend"),
        "dry_run": option(None, "print the likely cost and the most; ask nothing"),
        "reuse": option("RUN", "take this run's replies (or `last`); ask what is missing"),
        "offline": option(None, "ask nothing"),
        "report_dir": option("DIR", "where runs are kept (default reports)"),
    },
}
OPTIONS = {key: each for group in GROUPS.values() for key, each in group.items()}
