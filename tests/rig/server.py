"""What the scripted servers share: one POST route on a free port."""

import socket
from abc import ABC, abstractmethod
from typing import Self

from aiohttp import web

from . import HOST


class Server(ABC):
    def __init__(self, path: str) -> None:
        self.under_way = 0
        self._socket = socket.create_server((HOST, 0), backlog=4096)
        self.port: int = self._socket.getsockname()[1]
        app = web.Application(client_max_size=1 << 30)
        app.router.add_post(path, self._count)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)

    async def __aenter__(self) -> Self:
        await self._runner.setup()
        await web.SockSite(self._runner, self._socket, backlog=4096).start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()

    @abstractmethod
    async def handle(self, request: web.Request) -> web.StreamResponse: ...

    async def _count(self, request: web.Request) -> web.StreamResponse:
        self.under_way += 1
        try:
            return await self.handle(request)
        except ConnectionError:
            # The caller has gone, so nobody reads this.
            return web.Response(status=499)
        finally:
            self.under_way -= 1
