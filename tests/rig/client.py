"""An HTTP and SSE client that sends each request to any one of the gateways."""

import io
import json
import random
import re
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType

import aiohttp

from . import Json

CONVERSATIONS = "/api/v1/assistant/default/conversations"
FILES = "/api/v1/assistant/default/files"
THREADS = "/api/v2/act/threads"
# The start of a file that passes as `image/png`.
PNG = b"\x89PNG\r\n\x1a\n"
SESSION_HEADER = "Anvil-Session-Id"
# What a request or a stream raises when its connection fails.
BROKEN = (aiohttp.ClientError, OSError)

Headers = Mapping[str, str]
NO_HEADERS: Headers = MappingProxyType({})


@dataclass(frozen=True)
class Response:
    status: int
    headers: Headers
    body: Json


@dataclass(frozen=True)
class Event:
    """One with no id cannot be resumed from. One with no data only moves the cursor."""

    id: str | None
    data: Json


class Refused(Exception):
    """A stream did not open."""

    def __init__(self, response: Response) -> None:
        super().__init__(response.status, response.body)
        self.response = response


def connections() -> aiohttp.ClientSession:
    """A pool for any number of clients. Keep-alives make a longer silence a failure."""
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        timeout=aiohttp.ClientTimeout(sock_connect=60, sock_read=60),
    )


def rpc(method: str, **params: Json) -> Json:
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


class Client:
    def __init__(
        self, pool: aiohttp.ClientSession, gateways: list[str], token: str
    ) -> None:
        self._pool = pool
        self._gateways = gateways
        self._headers = {"Authorization": f"Bearer {token}"}

    async def request(
        self, method: str, path: str, body: Json = None, headers: Headers = NO_HEADERS
    ) -> Response:
        """A body of bytes is sent as it is. `path` may be a signed URL of any gateway."""
        content: Json = (
            {"data": io.BytesIO(body)} if isinstance(body, bytes) else {"json": body}
        )
        async with self._pool.request(
            method, self._url(path), headers={**self._headers, **headers}, **content
        ) as response:
            return await _read(response)

    async def events(
        self, path: str, headers: Headers = NO_HEADERS
    ) -> AsyncGenerator[Event]:
        headers = {**self._headers, "Accept": "text/event-stream", **headers}
        async with self._pool.get(self._url(path), headers=headers) as response:
            if response.status != 200:
                raise Refused(await _read(response))
            async for event in _parse(response.content):
                yield event

    def _url(self, path: str) -> str:
        return random.choice(self._gateways) + re.sub("^http://[^/]+", "", path)


async def _read(response: aiohttp.ClientResponse) -> Response:
    body: Json = await response.read()
    if response.content_type.endswith("json"):
        body = json.loads(body)
    elif not response.content_type.startswith("image/"):
        body = body.decode()
    return Response(response.status, response.headers, body)


async def _parse(content: aiohttp.StreamReader) -> AsyncIterator[Event]:
    """An event that the end of the stream cuts short is dropped, as a browser drops it."""
    rest = b""
    async for chunk in content.iter_any():
        *whole, rest = (rest + chunk).split(b"\n\n")
        for text in whole:
            fields = dict(line.split(b": ", 1) for line in text.split(b"\n"))
            event_id, data = fields.get(b"id"), fields.get(b"data")
            if event_id or data:
                yield Event(
                    event_id.decode() if event_id else None,
                    json.loads(data) if data else None,
                )
