"""The HTTP client for providers and apps: proxies, certificates, limits and failed connections."""

import asyncio
import os
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from ipaddress import ip_address, ip_network
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit
from urllib.parse import quote as escape
from urllib.request import getproxies

import aiohttp
from yarl import URL

from medrel_checks.errors import CouldNotMeasure
from medrel_checks.models.app_settings import is_http
from medrel_checks.models.protocol import TryAgain
from medrel_checks.models.redaction import describe, public_url, quote

CONNECT_SECONDS = 4.0
MAX_BYTES = 20_000_000
"""Of a response, so that a server that never stops cannot fill the memory."""
_IDLE_SECONDS = 5.0
_URL_PUNCTUATION = "%/:?@!$&'()*+,;=[]"


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    content: bytes


class Http:
    """A client of one server. It never retries, follows no redirect and keeps no cookie."""

    def __init__(self, url: str, secrets: list[str], *, is_app: bool = False) -> None:
        self.shown = quote(public_url(url))
        """The server's address, fit to show."""
        self._secrets = secrets
        self._is_app = is_app
        self._proxy = _proxy_for(url)
        schemes = urlsplit(url).scheme, urlsplit(self._proxy or "").scheme
        self._certificates = _trusted_certificates() if "https" in schemes else None
        self._session: aiohttp.ClientSession | None = None

    async def send(
        self, method: str, url: str, headers: Mapping[str, str], content: bytes = b""
    ) -> Response:
        """Make one request. A connection that fails raises `TryAgain`."""
        session = self._session = self._session or self._open()
        try:
            async with session.request(
                method, _exact(url), headers=headers, data=content or None, allow_redirects=False
            ) as response:
                body = bytearray()
                while chunk := await response.content.readany():
                    body += chunk
                    if len(body) > MAX_BYTES:
                        raise OSError(f"the response is over {MAX_BYTES:,} bytes")
                return Response(response.status, response.headers, bytes(body))
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            raise self._fault(error) from None

    @asynccontextmanager
    async def timeout(self, seconds: float) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError:
            cause = f"{self.shown} gave no reply within the timeout of {seconds:g} s"
            raise TryAgain(cause, billed=None, timed_out=True) from None

    async def aclose(self) -> None:
        if self._session:
            await self._session.close()

    def _open(self) -> aiohttp.ClientSession:
        connector = aiohttp.TCPConnector(
            limit=0,
            ssl=self._certificates or True,
            # A connection that an app closed while it was idle would cost a whole conversation.
            force_close=self._is_app,
            keepalive_timeout=None if self._is_app else _IDLE_SECONDS,
        )
        return aiohttp.ClientSession(
            connector=connector,
            proxy=self._proxy,
            timeout=aiohttp.ClientTimeout(sock_connect=10 if self._is_app else CONNECT_SECONDS),
            # One client serves every session, so a cookie would pass from one patient to the next.
            cookie_jar=aiohttp.DummyCookieJar(),
            max_field_size=100_000,
        )

    def _fault(self, error: Exception) -> TryAgain:
        match error:
            case aiohttp.ClientHttpProxyError():
                detail = f"the proxy answered {error.status}: check HTTPS_PROXY and NO_PROXY"
            case aiohttp.ClientProxyConnectionError():
                detail = f"no proxy at {error.host}:{error.port}: check HTTPS_PROXY and HTTP_PROXY"
            case aiohttp.ClientConnectorCertificateError():
                reason = getattr(error.certificate_error, "verify_message", "not valid")
                detail = (
                    f"its certificate is not trusted: {quote(reason)}. "
                    "SSL_CERT_FILE names a private authority's file"
                )
            case aiohttp.ClientConnectorError():
                detail = describe(error.os_error, self._secrets)
            case aiohttp.ConnectionTimeoutError():
                detail = "the attempt timed out"
            case _:
                # Some errors end with the URL, whose query may hold a key in an escaped form.
                detail = describe(error, self._secrets).partition(", url=")[0]
                return TryAgain(f"the connection to {self.shown} broke ({detail})", billed=None)
        return TryAgain(f"could not connect to {self.shown} ({detail})", unreachable=True)


def _exact(url: str) -> URL:
    """Drop the URL's credentials, and keep its escapes as written, as a signature covers them."""
    parts = urlsplit(url)
    target = f"{parts.path}?{parts.query}" if parts.query else parts.path
    return URL(f"{URL(url).origin()}{escape(target, safe=_URL_PUNCTUATION)}", encoded=True)


def _proxy_for(url: str) -> str | None:
    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    exempt = (entry.strip().lower() for entry in proxies.get("no", "").split(","))
    if not proxy or any(_is_covered(parts, entry) for entry in exempt if entry):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if not is_http(proxy):
        # Not quoted: credentials cannot be told from the rest of a malformed URL.
        raise CouldNotMeasure(
            "HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is malformed. "
            "Write a proxy like http://proxy.example.org:3128."
        )
    return proxy


def _is_covered(url: SplitResult, entry: str) -> bool:
    """Whether an entry of NO_PROXY names the URL's host, a domain above it, or its network."""
    host, name = url.hostname or "", entry.rpartition("://")[2].lstrip("*.")
    with suppress(ValueError):
        return ip_address(host) in ip_network(name.strip("[]"), strict=False)
    places = f".{host}", f".{host}:{url.port or (443 if url.scheme == 'https' else 80)}"
    return entry == "*" or any(place.endswith(f".{name}") for place in places)


def _trusted_certificates() -> ssl.SSLContext:
    """Load the authorities in SSL_CERT_FILE, else the system's, which Python may miss alone."""
    import httpx2

    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        raise CouldNotMeasure(
            f"Could not read the certificates in SSL_CERT_FILE, {os.environ.get('SSL_CERT_FILE')} "
            f"({describe(error)}). Give a PEM file."
        ) from None
