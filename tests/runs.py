"""Running the product as its user does, from a folder: by `check()`, or in another process."""

import json
import multiprocessing
import os
import pickle
import subprocess
import sys
from contextlib import chdir
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from medrel_checks import Reply, UsageError, check
from medrel_checks.cli import main

CHECKOUT = Path(__file__).parent.parent
_INHERITED_BY_MISTAKE = ("OPENAI_", "AZURE_", "PYTEST_", "MEDREL_", "GITHUB_")
_INHERITED_BY_MISTAKE += ("ANTHROPIC_", "AWS_", "GEMINI_", "GOOGLE_", "CLOUD_ML")
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        "medrel_checks.plugin.start",
        "medrel_checks.api",
        "medrel_checks.models.transports.openai",
        "genai_prices",
        "xdist",
    ]
)
_AS_FUNCTION = """
import pathlib, pickle
standin = pickle.loads(pathlib.Path("standin.pickle").read_bytes())
async def answer(messages):
    return standin({"messages": messages})
"""


def environment(folder, **extra):
    """No key, and nothing that could reach past this machine."""
    clean = {k: v for k, v in os.environ.items() if not k.startswith(_INHERITED_BY_MISTAKE)}
    return clean | {
        "OPENAI_BASE_URL": "http://127.0.0.1:9/v1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "MEDREL_MIRROR": str(Path(os.environ.get("MEDREL_TEST_DATA") or folder).resolve()),
        "MEDREL_CACHE": str(folder / ".cache"),
        **extra,
    }


def _medrel(arguments, cwd, env, streams):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for descriptor, path in enumerate(streams, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.exit(main(arguments))


class _Direct:
    """A stand-in as a `Model`. It gets the body that a server would."""

    def __init__(self, standin, requests, served_model=None):
        self.standin, self.requests, self.served_model = standin, requests, served_model

    async def complete(self, request):
        sent = {"temperature": request.temperature or 0, "max_tokens": request.max_tokens}
        messages = [message._asdict() for message in request.messages]
        body = {"model": type(self).__name__, "messages": messages, **sent}
        self.requests.append(body)
        said = self.standin(body)
        if hasattr(said, "finish"):  # A whole `Reply`.
            return said
        return Reply(said, served_model=self.served_model, sent=sent)


def _named(name):
    """`check()` names a `Model` after its class."""
    return type(name, (_Direct,), {})


_judge = None
"""A judge can only be given by name, so it needs one that can be imported."""


@dataclass
class Run:
    code: int
    output: str
    stdout: str
    folder: Path | None
    """The run folder that the command made."""
    requests: list = field(default_factory=list)
    """What `measure` asked the model and the judge, as a server would list it."""

    @property
    def report(self):
        assert self.folder, self.output
        return json.loads((self.folder / "report.json").read_text())

    @property
    def gates(self):
        return {gate["id"]: gate for gate in self.report["gates"]}

    @property
    def red(self):
        return {name for name, gate in self.gates.items() if not gate["green"]}

    @property
    def figures(self):
        """What must not depend on how the run went."""
        names = ("verdict", "estimate", "low", "high", "n")
        return {gate: [fields[name] for name in names] for gate, fields in self.gates.items()}

    @property
    def json(self):
        return json.loads(self.stdout)


class Project:
    def __init__(self, folder):
        self.folder = folder

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def measure(self, standin, select="core", *, model="m", served_model=None, **settings):
        """By `check()`, in this process. The stand-in also answers as the `judge`, if one is named.

        As on the command line, the output has each failure's text before the table, and a
        `UsageError` is code 4 and its message.
        """
        requests, judge = [], settings.get("judge")
        if judge:
            models = settings.get("models", {})
            settings["models"] = {judge: {"model": f"py:{__name__}:_judge"}, **models}
        with (
            chdir(self.folder),
            patch.dict(os.environ, environment(self.folder), clear=True),
            patch.object(sys, "path", sys.path.copy()),
            patch(f"{__name__}._judge", judge and _named(judge)(standin, requests)),
        ):
            try:
                report = check(_named(model)(standin, requests, served_model), select, **settings)
            except UsageError as error:
                return Run(error.exit_code, str(error), "", None, requests)
        output = str(report)
        return Run(report.exit_code, output, output, report.folder, requests)

    def check(self, server, *arguments, model="m", **options):
        return self.medrel(
            "check", "--model", model, "--endpoint", server.url, *arguments, **options
        )

    def check_directly(self, standin, *arguments):
        """With no server between, which about halves the time: for thousands of calls."""
        (self.folder / "standin.pickle").write_bytes(pickle.dumps(standin))
        self.write("standin.py", _AS_FUNCTION)
        return self.medrel("check", "--model", "py:standin:answer", *arguments)

    def medrel(self, *arguments, cwd=None, env=None):
        """Forked from a process that has the imports done, which saves seconds a run."""
        before = self.runs()
        with TemporaryDirectory() as scratch:
            streams = Path(scratch) / "out", Path(scratch) / "err"
            setting = cwd or self.folder, environment(self.folder, **(env or {})), streams
            process = _FORKS.Process(target=_medrel, args=(list(map(str, arguments)), *setting))
            process.start()
            process.join(400)
            process.kill()
            out, err = (stream.read_text() for stream in streams)
        return Run(process.exitcode, out + err, out, min(self.runs() - before, default=None))

    def pytest(self, *arguments, **options):
        return self.run(sys.executable, "-m", "pytest", *arguments, **options)

    def start(self, *command, cwd=None, env=None, **options):
        return subprocess.Popen(
            [str(part) for part in command],
            cwd=cwd or self.folder,
            env=environment(self.folder, **(env or {})),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )

    def run(self, *command, **options):
        before = self.runs()
        with self.start(*command, **options) as process:
            try:
                out, err = process.communicate(timeout=400)
            finally:
                process.kill()
        return Run(process.returncode, out + err, out, min(self.runs() - before, default=None))

    def runs(self):
        return {path for path in self.folder.glob("reports/*") if path.is_dir()}
