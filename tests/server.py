"""A loopback server that speaks OpenAI's and Azure's protocols, for tests and benchmarks.

with serve(lambda body: "B") as server:
    run("--model", "m", "--endpoint", server.url)
"""

import asyncio
import json
import socket
import threading
import time
from contextlib import contextmanager

from aiohttp import web


def completion(text, *, finish="stop", model="stand-in", tokens=(10, 1), **message):
    """A 200 reply. `message` adds fields such as `refusal` or `reasoning`."""
    message = {"role": "assistant", "content": text, **message}
    return web.json_response(
        {
            "id": "chatcmpl-0",
            "object": "chat.completion",
            "created": 0,
            "model": model,
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {
                "prompt_tokens": tokens[0],
                "completion_tokens": tokens[1],
                "total_tokens": sum(tokens),
            },
        }
    )


def response(text, *, model="stand-in", tokens=(10, 1), **fields):
    """A 200 reply of the Responses API. `fields` replace its own, such as `status`."""
    part = {"type": "output_text", "text": text, "annotations": []}
    usage = {"input_tokens": tokens[0], "output_tokens": tokens[1], "total_tokens": sum(tokens)}
    return web.json_response(
        {
            "id": "resp_0",
            "object": "response",
            "model": model,
            "status": "completed",
            "error": None,
            "output": [{"type": "message", "role": "assistant", "content": [part]}],
            "usage": usage,
            **fields,
        }
    )


def error(status, message="The stand-in failed.", *, headers=None, **fields):
    """An error reply. `fields` are `type`, `code` and `param`."""
    body = {"error": {"message": message, **fields}}
    return web.json_response(body, status=status, headers=headers)


FAULTS = {
    "400": lambda: error(400, "Bad request.", type="invalid_request_error"),
    "401": lambda: error(401, "Incorrect API key provided.", code="invalid_api_key"),
    "404": lambda: error(404, "The model does not exist.", code="model_not_found"),
    "429": lambda: error(
        429, "Slow down.", code="rate_limit_exceeded", headers={"retry-after-ms": "5"}
    ),
    "500": lambda: error(500),
    "502": lambda: web.Response(status=502, text="<html>Bad gateway</html>"),
    "503": lambda: error(503, "Loading model", type="unavailable_error"),
    "quota": lambda: error(429, "No credit left.", type="insufficient_quota"),
    "filtered": lambda: error(400, "The prompt was filtered.", code="content_filter"),
    "malformed": lambda: web.Response(text='{"choices": [', content_type="application/json"),
}
"""The faults that `fault` can name, besides "drop", which closes the connection unanswered."""


class Server:
    def __init__(self, answer, latency, fault, served_model):
        self.answer = answer
        self.latency = latency
        self.fault = fault
        self.served_model = served_model
        self.root = ""
        """Where an Azure client starts."""
        self.url = ""
        self.requests = []
        """The body of every request, in order of arrival."""
        self.times = []
        """When each arrived, by `time.monotonic`."""
        self.answered = []
        """The bodies that got a 200 from `answer`."""
        self.apis = ("/chat/completions",)
        """How the paths that it serves end. Add "/responses" for that API."""
        self.models = None
        """The names that it lists, if any."""
        self.paths = []
        """Of every request, served or not."""
        self.last_path = None
        self.last_headers = None
        self.in_flight = 0
        self.peak = 0

    async def handle(self, request):
        self.paths.append(request.path_qs)
        if self.models is not None and request.path.endswith(("/models", "/deployments")):
            return web.json_response({"data": [{"id": name} for name in self.models]})
        if request.method != "POST" or not request.path.endswith(self.apis):
            return web.Response(status=404, text="Not Found")
        body = json.loads(await request.read())
        self.last_path, self.last_headers = request.path_qs, request.headers
        self.requests.append(body)
        self.times.append(time.monotonic())
        number = len(self.requests)
        self.in_flight += 1
        self.peak = max(self.peak, self.in_flight)
        try:
            if self.latency:
                await asyncio.sleep(self.latency())
            fault = self.fault(number, body) if self.fault else None
            if fault is None:
                return self._answer(body)
            if fault == "drop":
                if request.transport:
                    request.transport.abort()
                return web.Response()
            return FAULTS[fault]() if isinstance(fault, str) else fault
        finally:
            self.in_flight -= 1

    def _answer(self, body):
        reply = self.answer(body)
        if isinstance(reply, str):
            messages = body.get("input") or body["messages"]
            asked = sum(len(message["content"]) for message in messages)
            model = self.served_model or body.get("model")
            make = response if "input" in body else completion
            reply = make(reply, model=model, tokens=(asked // 4 + 1, len(reply) // 4 + 1))
        if reply.status == 200:
            self.answered.append(body)
        return reply


@contextmanager
def serve(answer, *, latency=None, fault=None, served_model=None, tls=None):
    """Run a server in a thread, over HTTPS if `tls` is an `ssl.SSLContext`.

    `answer(body)` returns the reply's text or a whole response. `latency()` returns seconds.
    `fault(number, body)`, where the first request is number 1, returns None, "drop", a name in
    `FAULTS` or a response. All can be reassigned on the server while it runs.
    """
    server = Server(answer, latency, fault, served_model)
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    server.root = f"{'https' if tls else 'http'}://127.0.0.1:{listener.getsockname()[1]}"
    server.url = f"{server.root}/v1"
    stop = asyncio.Event()

    async def run():
        handler = web.Server(server.handle, access_log=None)
        runner = web.ServerRunner(handler, shutdown_timeout=0.01)
        await runner.setup()
        await web.SockSite(runner, listener, backlog=1024, ssl_context=tls).start()
        await stop.wait()
        await runner.cleanup()

    def main():
        with runner:
            runner.run(run())

    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    loop = runner.get_loop()
    thread = threading.Thread(target=main, daemon=True)
    thread.start()
    try:
        yield server
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()
        listener.close()
