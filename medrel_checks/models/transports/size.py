"""The limit on a response, so that a server that never stops cannot fill the memory."""

from collections.abc import AsyncIterator
from typing import Any

import httpx2

MOST_BYTES = 20_000_000


class _Limited(httpx2.AsyncByteStream):
    def __init__(self, stream: Any) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > MOST_BYTES:
                raise httpx2.ReadError(f"the response is over {MOST_BYTES:,} bytes")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


async def limit_size(response: httpx2.Response) -> None:
    """A client's response hook."""
    response.stream = _Limited(response.stream)
