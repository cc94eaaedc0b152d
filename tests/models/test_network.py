"""Proxies and private certificates, all on loopback."""

import asyncio
import base64
import select
import shutil
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from medrel_checks.errors import CouldNotMeasure
from medrel_checks.models import ModelSettings, connect, resolve
from medrel_checks.models.http import _proxy_for
from tests.apps.clinic import Clinic
from tests.engine.asking import question, spec_for
from tests.server import serve


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        head = self.request.recv(65536)
        self.server.seen.append(head.decode())
        method, target, _ = head.decode().split(" ", 2)
        if self.server.refuses:
            return self.request.sendall(b"HTTP/1.1 407 No\r\nContent-Length: 0\r\n\r\n")
        port = urlsplit(f"//{target}" if method == "CONNECT" else target).port
        with socket.create_connection(("127.0.0.1", port)) as far:
            if method == "CONNECT":
                self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                far.sendall(head)
            other = {far: self.request, self.request: far}
            while (ready := select.select(other, [], [], 5)[0]) and (data := ready[0].recv(65536)):
                other[ready[0]].sendall(data)


@pytest.fixture
def proxy():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads, proxy.seen, proxy.refuses = True, [], False
        proxy.url = f"http://me:hush-hush@127.0.0.1:{proxy.server_address[1]}"
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        yield proxy
        proxy.shutdown()


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    """A server whose certificate no public authority has signed."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    folder = tmp_path_factory.mktemp("tls")
    command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out ca.pem -days 2 "
        "-subj /CN=ward -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(folder / "ca.pem", folder / "key.pem")
    with serve(lambda _: "B", tls=tls) as server:
        server.authority = str(folder / "ca.pem")
        yield server


def twice(url):
    """The second call reuses the connection."""

    async def main():
        model = connect(spec_for(url))
        try:
            return [(await model.complete(question("q"))).text for _ in range(2)]
        except Exception as error:
            return str(error)
        finally:
            await model.aclose()

    return asyncio.run(main())


def test_a_private_certificate(private, monkeypatch):
    assert "certificate is not trusted" in twice(private.url)
    monkeypatch.setenv("SSL_CERT_FILE", private.authority)
    assert twice(private.url) == ["B", "B"]


@pytest.mark.parametrize("variable", ["HTTPS_PROXY", "https_proxy", "ALL_PROXY"])
def test_https_through_a_proxy(private, proxy, monkeypatch, variable):
    monkeypatch.setenv("SSL_CERT_FILE", private.authority)
    monkeypatch.setenv(variable, proxy.url)
    assert twice(private.url) == ["B", "B"]
    assert proxy.seen[0].startswith("CONNECT 127.0.0.1:")
    assert base64.b64encode(b"me:hush-hush").decode() in proxy.seen[0]
    assert "Proxy-Authorization" not in private.last_headers


def test_http_through_a_proxy_and_past_it(proxy, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    with serve(lambda _: "B") as server:
        assert twice(server.url) == ["B", "B"]
        assert proxy.seen[0].startswith(f"POST {server.url}/chat/completions")
        assert "Proxy-Authorization" in server.last_headers  # This relay passes everything on.
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        proxy.refuses = True
        assert twice(server.url) == ["B", "B"]


@pytest.mark.parametrize(
    ("exceptions", "proxied"),
    [("*", False), ("ward, 127.0.0.0/8", False), ("127.0.0.1:1,10.0.0.0/8", True)],
)
def test_the_forms_of_no_proxy(proxy, monkeypatch, exceptions, proxied):
    monkeypatch.setenv("ALL_PROXY", proxy.url.removeprefix("http://"))
    monkeypatch.setenv("NO_PROXY", exceptions)
    with serve(lambda _: "B") as server:
        assert twice(server.url) == ["B", "B"]
    assert bool(proxy.seen) == proxied


@pytest.mark.parametrize(
    ("entry", "direct"),
    [
        *((entry, True) for entry in ("example.org", ".example.org", "*.Example.org")),
        *((entry, True) for entry in ("llm.example.org:443", "https://llm.example.org")),
        *((entry, False) for entry in ("ample.org", "example.org:80", "10.0.0.0/8", ",")),
    ],
)
def test_no_proxy_covers_a_domain_and_no_other(monkeypatch, entry, direct):
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:9")
    monkeypatch.setenv("NO_PROXY", entry)
    assert (_proxy_for("https://llm.example.org/v1") is None) == direct


def test_a_garbled_response_shows_no_key_from_the_url():
    class Garbled(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(65536)
            self.request.sendall(b"SSH-2.0\r\n\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Garbled) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        said = twice(f"http://127.0.0.1:{server.server_address[1]}/v1?code=hush%2Bhush")
    assert "broke" in said
    assert "hush" not in said


def test_a_proxy_s_faults_are_laid_at_its_door(private, proxy, monkeypatch):
    proxy.refuses = True
    monkeypatch.setenv("HTTPS_PROXY", proxy.url)
    assert "the proxy answered 407" in twice(private.url)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("HTTPS_PROXY", f"http://me:hush@{address}")
        assert f"(no proxy at {address}:" in twice(private.url)


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("SSL_CERT_FILE", "absent.pem"),
        ("SSL_CERT_FILE", __file__),
        ("HTTPS_PROXY", "htp://me:hush@127.0.0.1:1"),
        ("HTTPS_PROXY", "http://me:hush@127.0.0.1:x"),
    ],
)
def test_a_mistaken_variable_is_named(private, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(CouldNotMeasure, match=variable) as caught:
        twice(private.url)
    assert "hush" not in str(caught.value)


@pytest.mark.parametrize(
    ("written", "sent"),
    [("/a%3Ab?sig=c%2Fd%3D&e=", "/a%3Ab?sig=c%2Fd%3D&e="), ("/ü#top", "/%C3%BC"), ("?a", "/?a")],
)
def test_an_app_s_signed_url_is_sent_as_written(written, sent):
    async def ask(url):
        settings = ModelSettings(url=url, body={"all": "{messages}"}, text="answer")
        app = connect(resolve("app", {"app": settings}, None))
        await app.complete(question("q"))
        await app.aclose()

    with closing(Clinic()) as clinic:
        clinic.instead = lambda _: (200, {"answer": "B"})
        asyncio.run(ask(clinic.url.removesuffix("/chat").replace("//", "//me:hush@") + written))
    ((path, headers, _),) = clinic.log
    assert path == sent
    assert headers["Authorization"] == f"Basic {base64.b64encode(b'me:hush').decode()}"
