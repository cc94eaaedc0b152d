"""HTML pages: each is one file that can load nothing, and runs no script but its own."""

import hashlib
from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from medrel_checks.files import write_atomically
from medrel_checks.readings import TASKS
from medrel_checks.report import conversations, drawing, findings, scope, sections, titles, words
from medrel_checks.report.formatted import formatted
from medrel_checks.text import counted, printable

_TEMPLATES = Path(__file__).with_name("templates")


def _finalize(value: object) -> object:
    """Write out a plain string's control characters. `Markup` has been through here already."""
    return printable(value) if type(value) is str else value


_JINJA = Environment(
    loader=FileSystemLoader(_TEMPLATES),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_finalize,
    trim_blocks=True,
    lstrip_blocks=True,
    optimized=False,  # A page is rendered once, and folding constants takes longer than that.
)
_JINJA.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
_JINJA.globals.update(counted=counted, formatted=formatted, tasks=TASKS)
for _module in (conversations, drawing, findings, scope, sections, titles, words):
    _JINJA.globals[_module.__name__.rpartition(".")[2]] = _module


def write(path: Path, template: str, /, *scripts: str, **context: object) -> None:
    """Write a template that extends base.html. `scripts` name the only JavaScript that may run."""
    style, *code = ((_TEMPLATES / name).read_text("utf-8") for name in ("style.css", *scripts))
    script = "".join(code)
    digest = b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = _JINJA.get_template(template)
    write_atomically(path, page.render(context, style=style, script=script, script_hash=digest))
