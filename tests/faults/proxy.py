"""TCP proxies on loopback that can cut, hold, lose or swallow what passes through them."""

import asyncio
import contextlib
import socket
from collections.abc import Iterator
from typing import Self

from rig import HOST
from rig.process import free_port


class Proxy:
    def __init__(self, name: str, target: int) -> None:
        self.name = name
        self.port = free_port()
        self._target = target
        self._socket = socket.create_server((HOST, self.port), backlog=1024)
        self._connections: set[asyncio.Task[None]] = set()
        self._refusing = False
        self._losing_replies = False
        self._is_silent = False
        # The connections that were open during a silence. They stay silent for good.
        self._swallowed: set[asyncio.Task[None]] = set()
        self._flowing = asyncio.Event()
        self._flowing.set()

    async def cut(self, seconds: float) -> None:
        """Closes every connection, and for a while each new one."""
        self._refusing = True
        self._close_all()
        await asyncio.sleep(seconds)
        self._refusing = False

    async def stall(self, seconds: float) -> None:
        """Holds all bytes, and then delivers them late."""
        self._flowing.clear()
        await asyncio.sleep(seconds)
        self._flowing.set()

    async def lose_replies(self, seconds: float) -> None:
        """Requests take effect, but their callers only see the connection close."""
        self._losing_replies = True
        await asyncio.sleep(seconds)
        self._losing_replies = False

    @contextlib.contextmanager
    def silent(self) -> Iterator[None]:
        """As when a machine vanishes: no byte arrives, and callers see nothing close."""
        self._is_silent = True
        self._swallowed |= self._connections
        try:
            yield
        finally:
            self._is_silent = False

    async def serve(self) -> None:
        try:
            server = await asyncio.start_server(self._accept, sock=self._socket)
            with contextlib.closing(server):
                await asyncio.Future()
        finally:
            self._close_all()

    def _close_all(self) -> None:
        for connection in self._connections:
            connection.cancel()

    def _accept(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        connection = asyncio.create_task(self._relay(reader, writer))
        self._connections.add(connection)
        if self._is_silent:
            self._swallowed.add(connection)
        connection.add_done_callback(self._connections.discard)
        connection.add_done_callback(self._swallowed.discard)
        connection.add_done_callback(lambda _: writer.close())

    async def _relay(
        self, requests: asyncio.StreamReader, caller: asyncio.StreamWriter
    ) -> None:
        if self._refusing:
            return
        with contextlib.suppress(OSError):
            # asyncio sets this only on the sockets that it created itself.
            accepted = caller.get_extra_info("socket")
            accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            replies, server = await asyncio.open_connection(HOST, self._target)
            connection = asyncio.current_task()
            with contextlib.closing(server):
                await asyncio.gather(
                    self._copy(connection, requests, server, are_replies=False),
                    self._copy(connection, replies, caller, are_replies=True),
                )

    async def _copy(
        self,
        connection: object,
        source: asyncio.StreamReader,
        sink: asyncio.StreamWriter,
        are_replies: bool,
    ) -> None:
        with contextlib.suppress(OSError):
            while data := await source.read(1 << 16):
                await self._flowing.wait()
                if connection in self._swallowed:
                    continue
                if are_replies and self._losing_replies:
                    break
                sink.write(data)
                await sink.drain()
        if not (are_replies and connection in self._swallowed):
            sink.close()


class Network:
    """The proxies of one run. They serve until the context is left."""

    def __init__(self) -> None:
        self.proxies: list[Proxy] = []
        self._serving: list[asyncio.Task[None]] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._serving:
            task.cancel()
        await asyncio.gather(*self._serving, return_exceptions=True)

    def route(self, name: str, port: int) -> int:
        proxy = Proxy(name, port)
        self.proxies.append(proxy)
        self._serving.append(asyncio.create_task(proxy.serve()))
        return proxy.port
