"""The database's outage, watched from start to end while no other fault can cause or mend what is seen."""

import asyncio
import contextlib
from collections.abc import Iterator

from rig import Json
from rig.client import BROKEN, CONVERSATIONS, FILES, THREADS, Client
from rig.deployment import Deployment

from .asking import MESSAGES
from .caller import RETRY_SECONDS, UNAVAILABLE
from .history import History
from .proxy import Proxy

PATIENCE_SECONDS = 60
READS = (CONVERSATIONS, FILES, THREADS, MESSAGES)


class Outage:
    """On SQLite the disk fills, and PostgreSQL goes silent. `clients` has one for each gateway."""

    def __init__(
        self,
        deployment: Deployment,
        proxies: list[Proxy],
        clients: list[Client],
        history: History,
    ) -> None:
        self._nodes = deployment.nodes
        self._links = [it for it in proxies if it.name.startswith("postgres")]
        self._clients = clients
        self._history = history
        self.name = "silent PostgreSQL" if self._links else "full disk"

    async def run(self) -> None:
        await self._expect("before", "GET", "/ready", 200)
        await self._expect("before", "POST", CONVERSATIONS, 201)
        with self._broken():
            await self._expect("during", "POST", CONVERSATIONS, UNAVAILABLE)
            await self._expect("during", "GET", "/ready", UNAVAILABLE)
            await self._expect("during", "GET", "/health", 200)
            for path in () if self._links else READS:
                await self._expect("during", "GET", path, 200)
        # Nothing is written first, since a load balancer would send nothing.
        await self._expect("after", "GET", "/ready", 200)
        await self._expect("after", "POST", CONVERSATIONS, 201)
        self._history.outages += 1

    @contextlib.contextmanager
    def _broken(self) -> Iterator[None]:
        faults = [link.silent() for link in self._links]
        with contextlib.ExitStack() as stack:
            for fault in faults or [node.full_disk() for node in self._nodes]:
                stack.enter_context(fault)
            yield

    async def _expect(self, when: str, method: str, path: str, status: int) -> None:
        body: Json = {} if method == "POST" else None

        async def await_status(client: Client) -> None:
            seen = None
            try:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    while True:
                        with contextlib.suppress(*BROKEN):
                            seen = (await client.request(method, path, body)).status
                        if seen == status:
                            return
                        await asyncio.sleep(RETRY_SECONDS)
            except TimeoutError:
                self._history.misreports.append(
                    f"{when} a {self.name}, {method} {path} gave {seen}, and never {status}"
                )

        await asyncio.gather(*map(await_status, self._clients))
