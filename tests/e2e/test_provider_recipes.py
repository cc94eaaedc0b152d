"""Each recipe of docs/providers.md, with its hosts replaced by a loopback server."""

import re
import shlex

import pytest
from aiohttp import web

from tests.runs import CHECKOUT
from tests.server import serve

SECTIONS = re.split(r"^## (.*)\n", (CHECKOUT / "docs/providers.md").read_text(), flags=re.M)[1:]
RECIPES = {k: v for k, v in zip(SECTIONS[::2], SECTIONS[1::2], strict=True) if "```sh" in v}
KEY = "made-up-0123456789"
CHAT, BEARER = "/v1/chat/completions", ("Authorization", f"Bearer {KEY}")
EXPECTED = {
    "OpenAI": (CHAT, BEARER),
    "OpenAI's Responses API": ("/v1/responses", BEARER),
    "Azure OpenAI": (f"/openai{CHAT}", BEARER),
    "Azure with Entra ID": (f"/openai{CHAT}", BEARER),
    "Gemini": ("/v1beta/openai/chat/completions", BEARER),
    "Claude": ("/v1/messages", BEARER),
    "Claude on Bedrock": ("/invoke", BEARER),
    "Claude on Vertex AI": (":rawPredict", BEARER),
    "Ollama": (CHAT, ("Content-Type", "application/json")),
    "vLLM and other compatible servers": (CHAT, BEARER),
    "A gateway": (CHAT, ("x-gateway-key", KEY)),
    "A REST pipeline": ("/ask", ("x-api-key", KEY)),
}
ADDRESSES = ("GEMINI", "ANTHROPIC", "ANTHROPIC_BEDROCK", "ANTHROPIC_VERTEX")
# The real library would look for a metadata server.
AZURE_IDENTITY = f"""
DefaultAzureCredential = object
get_bearer_token_provider = lambda credential, scope: lambda: {KEY!r}
"""


@pytest.mark.parametrize("title", RECIPES)
def test_recipe(project, title):
    if "Claude" in title:
        pytest.importorskip("anthropic")
    path, (header, value) = EXPECTED[title]

    def answer(_):
        if "Claude" in title:
            content = [{"type": "text", "text": "Answer: A"}]
            return web.json_response({"content": content, "stop_reason": "end_turn"})
        return web.json_response({"answer": "Answer: A"}) if path == "/ask" else "Answer: A"

    project.write("azure/__init__.py", "")
    project.write("azure/identity.py", AZURE_IDENTITY)
    with serve(answer) as server:
        server.apis = (path,)
        env = {f"{name}_BASE_URL": server.root for name in ADDRESSES}
        env |= {"OPENAI_BASE_URL": server.url, "NO_PROXY": "127.0.0.1"}
        recipe = re.sub(r"https?://[\w.:-]+", server.root, RECIPES[title]).replace("your-key", KEY)
        blocks = dict(re.findall(r"```(\w+)\n(.*?)```", recipe, flags=re.S))
        if code := blocks.get("python"):
            project.write(code.split()[1], code)
        project.write("medrel.toml", blocks.get("toml", ""))
        *exports, command = map(shlex.split, blocks["sh"].splitlines())
        env |= dict(export[1].split("=", 1) for export in exports)
        run = project.medrel(*command[1:], "-m", "accuracy", "--max-items", 12, env=env)
    assert run.code in (0, 1), run.output
    assert run.gates["accuracy.rate"]["n"] == len(server.answered) == len(server.paths) == 12
    assert server.last_headers[header] == value
    stored = [file.read_bytes() for file in run.folder.rglob("*") if file.is_file()]
    assert KEY.encode() not in b"".join([*stored, run.output.encode()])
