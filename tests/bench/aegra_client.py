"""Aegra's threads and runs."""

import contextlib
from collections.abc import AsyncIterator

import aiohttp
from rig import Json

from . import peers
from .setting import Setting


class Aegra:
    def __init__(self, setting: Setting, peer: peers.Peer) -> None:
        self.processes = peer.processes
        self._pool, self._url = setting.pool, peer.url

    async def open(self) -> str:
        async with self._pool.post(
            f"{self._url}/threads", json={}, raise_for_status=True
        ) as response:
            return (await response.json())["thread_id"]

    def run(
        self, thread: str, run: Json
    ) -> contextlib.AbstractAsyncContextManager[aiohttp.ClientResponse]:
        url = f"{self._url}/threads/{thread}/runs/stream"
        return self._pool.post(url, json=run, raise_for_status=True)

    async def lines(self, thread: str, run: Json, holding: str) -> AsyncIterator[str]:
        async with self.run(thread, run) as response:
            async for line in response.content:
                if holding in line.decode():
                    yield line.decode()


@contextlib.asynccontextmanager
async def aegra(
    setting: Setting, *, with_redis: bool, model_url: str = ""
) -> AsyncIterator[Aegra | None]:
    """None if Liaison runs alone."""
    if setting.alone:
        yield None
        return
    async with peers.aegra(setting, with_redis, model_url) as peer:
        yield Aegra(setting, peer)
