"""Many open SSE streams, read as cheaply as Python can."""

import asyncio
import contextlib
import re
from array import array
from bisect import bisect_left
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from time import perf_counter
from urllib.parse import urlsplit

from .setting import in_groups

Address = tuple[str, Mapping[str, str]]
NUMBER = re.compile(rb"\(\((\d+)\)\)")
CHUNK_SIZE = re.compile(rb"([0-9a-fA-F]+)\r\n")


class Stream(asyncio.Protocol):
    def __init__(self) -> None:
        self.opened = asyncio.Event()
        self.is_closed = False
        self.received = bytearray()
        # When each read was made, and how long `received` then was.
        self._times, self._lengths = array("d"), array("q")
        self._awaited: tuple[bytes, asyncio.Event] | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        if not self.received:
            self.opened.set()
        self.received += data
        self._times.append(perf_counter())
        self._lengths.append(len(self.received))
        if self._awaited:
            mark, came = self._awaited
            if self.received.find(mark, -len(data) - len(mark)) >= 0:
                came.set()

    def connection_lost(self, _: Exception | None) -> None:
        self.is_closed = True
        self.opened.set()

    def expect(self, last: int) -> asyncio.Event:
        """Forgets what has come, and returns what is set by the event of this number."""
        del self.received[:], self._times[:], self._lengths[:]
        return self.watch(b"((%d))" % last)

    def watch(self, mark: bytes) -> asyncio.Event:
        """What is set when these bytes come."""
        self._awaited = (mark, asyncio.Event())
        return self._awaited[1]

    def reads(self) -> Iterator[tuple[float, bytes]]:
        """The whole chunks of the response's body, each with the time at which its end was read."""
        received = bytes(self.received)
        place = received.index(b"\r\n\r\n") + 4
        while size := CHUNK_SIZE.match(received, place):
            end = size.end() + int(size[1], 16)
            if end > len(received):
                return
            yield (
                self._times[bisect_left(self._lengths, end)],
                received[size.end() : end],
            )
            place = end + 2

    def numbers(self) -> list[int]:
        return [int(number) for number in NUMBER.findall(self.received)]


@contextlib.asynccontextmanager
async def streams(addresses: Iterable[Address]) -> AsyncIterator[list[Stream]]:
    with contextlib.ExitStack() as stack:

        async def connect(address: Address) -> Stream:
            url, headers = (
                urlsplit(address[0]),
                {"Accept": "text/event-stream", **address[1]},
            )
            transport, stream = await asyncio.get_running_loop().create_connection(
                Stream, url.hostname, url.port
            )
            stack.callback(transport.abort)
            fields = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
            transport.write(
                f"GET {url.path} HTTP/1.1\r\nHost: {url.netloc}\r\n{fields}\r\n".encode()
            )
            await stream.opened.wait()
            assert stream.received.startswith(b"HTTP/1.1 200"), stream.received
            return stream

        yield await in_groups(map(connect, addresses))
