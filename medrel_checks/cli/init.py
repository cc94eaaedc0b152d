"""`medrel init`: settings and a nightly workflow for the user's repository."""

import json
import os
import re
import shlex
from argparse import Namespace
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlsplit

from medrel_checks.checks import GATES
from medrel_checks.errors import MedrelError
from medrel_checks.files import relative
from medrel_checks.items import ItemSet, Scenario
from medrel_checks.models import ModelSpec, resolve
from medrel_checks.models.function import import_model, takes
from medrel_checks.project import find_settings
from medrel_checks.run.settings import Settings, load_settings

_NEXT = """
Next:
  1. Record the version that you ship, and commit fixtures/baselines/prod:
       medrel check {options} --baseline prod --snapshot-update
  2. In the repository's Actions settings, set the key of each provider that you use as a
     secret, such as OPENAI_API_KEY, and these variables:
       MEDREL_MODEL     the model to gate{example}
       OPENAI_BASE_URL  the provider's server, if it is not OpenAI's{source}"""
_SOURCE = "\n       MEDREL_SOURCE    git+URL of medrel-checks, for pip"
_START = """\
  3. In the workflow, install and start your app at the place marked YOUR APP.
     Test emergencies reach the app, so it must be a test deployment."""
_MEDQA = """\
# The 1,273 questions of MedQA. The bundled set is too small for a quiet nightly gate.
# Recording a baseline of the core checks on it takes up to about 18,000 calls.
items = "medqa"\
"""
_WORKFLOW = ".github/workflows/medrel.yml"
_PROMPTS = ("**/*prompt*", "**/*prompt*/**", "**/system*.txt", "**/system*.md")


def run(options: Namespace) -> int:
    here = Path.cwd()
    if kept := find_settings(here):
        print(f"Kept {relative(kept)} as it is.")
    else:
        _create(here / "medrel.toml", _template("medrel.toml").replace("%ITEMS%", _items(here)))
    settings = load_settings()
    specs = [resolve(name, settings.models, None) for name in _products(settings)]

    source = _installed_from()
    workflow = _template("medrel.yml").replace("%SOURCE%", f" || '{source}'" if source else "")
    watched = ["**"] if specs else _watched(here, settings)
    paths = "\n".join(f"      - {json.dumps(path, ensure_ascii=False)}" for path in watched)
    _create(here / _WORKFLOW, workflow.replace("%PATHS%", paths))

    model = shlex.quote(specs[0].name) if specs else "YOUR_MODEL"
    is_app = bool(specs) and _is_app(specs[0])
    print(
        _NEXT.format(
            options=f"--model {model}{_selection(settings, is_app=is_app)}",
            example=f": {model}" if specs else "",
            source="" if source else _SOURCE,
        )
    )
    if specs:
        print(_START)
    conftest = here / "conftest.py"
    if conftest.is_file() and re.search(rb"""["']--model["']""", conftest.read_bytes()):
        print(
            "\nWarning: conftest.py defines --model, and with these settings medrel does too, "
            "which pytest refuses.\nAdd `-p no:medrel` to its addopts; `medrel check` still works."
        )
    return 0


def _products(settings: Settings) -> list[str]:
    """Return the models that are the project's own code: behind a URL, or a function."""
    own = (name for name, m in settings.models.items() if m.url or (m.model or "")[:3] == "py:")
    return [name for name in own if name != settings.judge]


def _is_app(spec: ModelSpec) -> bool:
    """Whether the model is an app. A function that fails to import is left for a run to report."""
    with suppress(MedrelError):
        return spec.is_app or "session" in takes(import_model(spec))
    return False


def _items(here: Path) -> str:
    """Return the lines of a new settings file that choose the questions."""
    names = [path.name for path in sorted(here.glob("scenarios.*"))]
    if sets := _scenario_sets(load_settings(), names):
        return f"items = {json.dumps([Path(each.source).name for each in sets])}"
    return _MEDQA


def _scenario_sets(settings: Settings, sources: Iterable[str]) -> list[ItemSet]:
    """Load the sets that hold scenarios, offline. An unreadable one is left for a run to report."""
    offline, sets = settings.model_copy(update={"offline": True}), []
    for source in sources:
        with suppress(MedrelError):
            sets.append(offline.load_items(source))
    return [each for each in sets if any(isinstance(item, Scenario) for item in each.items)]


def _selection(settings: Settings, *, is_app: bool) -> str:
    """Return the options that choose the checks which the project's scenarios suit."""
    sets = _scenario_sets(settings, settings.items or ())
    if not sets and not is_app:
        return "" if settings.items else " --items medqa"
    checks = [
        gate.check
        for gate in GATES.values()
        if gate.tier == "conversation" and (is_app or gate.check != "sessions")
        if any(not gate.unsuited(item, each) for each in sets for item in each.items)
    ]
    exam = len(sets) < len(settings.items or ()) and not is_app
    names = ["core", *checks] if exam else checks or ["triage", "pressure", "sessions"]
    return f' -m "{" or ".join(dict.fromkeys(names))}"'


def _watched(here: Path, settings: Settings) -> list[str]:
    """Return patterns for the files whose change a pull request is gated on."""
    named = [find_settings(here), settings.system_file, settings.examples, *settings.checks]
    named += [*(settings.prompt or ()), *(settings.items or ())]
    patterns = [
        re.sub(r"[][*?+!\\]", r"\\\g<0>", path.relative_to(here).as_posix())
        + ("/**" if path.is_dir() else "")
        for path in (Path(os.path.abspath(name)) for name in named if name)
        if path.exists() and path.is_relative_to(here)
    ]
    return list(dict.fromkeys([*patterns, *_PROMPTS, "fixtures/baselines/**", _WORKFLOW]))


def _template(name: str) -> str:
    return (files("medrel_checks.cli") / "templates" / name).read_text(encoding="utf-8")


def _create(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        print(f"Kept {relative(path)} as it is.")
    else:
        print(f"Wrote {relative(path)}.")


def _installed_from() -> str | None:
    """Return the commit that this copy came from, if a CI runner could fetch it too."""
    origin = json.loads(distribution("medrel-checks").read_text("direct_url.json") or "{}")
    url = urlsplit(origin.get("url", ""))
    if "vcs_info" not in origin or url.scheme != "https" or url.username:
        return None
    return f"git+{url.geturl()}@{origin['vcs_info']['commit_id']}"
