"""Draws faults from a seed, and inflicts them. Each one heals by itself."""

import asyncio
import contextlib
import itertools
import random
import signal
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar

from rig.deployment import Deployment
from rig.process import Process

from .history import Fault, History
from .outage import Outage
from .proxy import Proxy

MEAN_GAP_SECONDS = 0.8
# Most are brief. The longer ones outlast a turn's lease, and the longest the database's timeouts.
DURATIONS = {0.1: 6, 0.4: 6, 1.0: 4, 3.0: 3, 6.0: 1}
# The first outage comes after this many draws of a fault, and then one in so many.
FIRST_OUTAGE, OUTAGE_EVERY = 15, 150
# Links and processes that little of the clients' work passes through are chosen less often.
SELDOM = ("artifact", "files", "webhook")
PATIENCE_SECONDS = 120

Target = TypeVar("Target", Process, Proxy)


@dataclass(frozen=True)
class Kind(Generic[Target]):
    name: str
    weight: float
    targets: Sequence[Target]
    inflict: Callable[[Target, float], Awaitable[None]]


class Injector:
    def __init__(
        self, deployment: Deployment, proxies: list[Proxy], history: History
    ) -> None:
        self._nodes = deployment.nodes
        self._targets = [*deployment.nodes, *deployment.stores, *proxies]
        self._history = history
        self._locks: dict[object, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._is_over = False
        # A lone process takes every hit, and needs time to work between them.
        share = 1 if deployment.stores else 0.5
        writers = [it for it in self._nodes if it.name.startswith(("liaison", "files"))]
        self._kinds: list[Kind[Any]] = [
            Kind("kill", 20 * share, self._nodes, self._kill),
            Kind("pause", 14 * share, self._nodes, self._pause),
            Kind("restart", 8 * share, self._nodes, self._restart),
            Kind("cut", 14, proxies, Proxy.cut),
            Kind("stall", 10, proxies, Proxy.stall),
            Kind("lose replies", 14, proxies, Proxy.lose_replies),
            Kind("full disk", 4, writers, self._fill_disk),
        ]
        if deployment.stores:
            postgres, redis = deployment.stores
            links = [it for it in proxies if it.name.startswith("postgres")]
            self._kinds += [
                Kind("silent PostgreSQL", 2, links, self._silence),
                Kind("crash PostgreSQL", 2, [postgres], self._kill),
                Kind("restart PostgreSQL", 2, [postgres], self._restart),
                Kind("kill Redis", 4, [redis], self._kill),
                Kind("pause Redis", 3, [redis], self._pause),
            ]

    async def run(
        self, seed: int, outage: Outage, is_enough: Callable[[], bool]
    ) -> None:
        """Returns once every fault has healed."""
        rng = random.Random(seed)
        weights = [kind.weight for kind in self._kinds]
        async with asyncio.TaskGroup() as faults:
            if len(self._nodes) > 1:
                faults.create_task(self._keep_rolling(random.Random(f"{seed} rolls")))
            for draws in itertools.count():
                if is_enough():
                    break
                if draws % OUTAGE_EVERY == FIRST_OUTAGE:
                    await self._inflict_alone(outage)
                (kind,) = rng.choices(self._kinds, weights)
                faults.create_task(self._draw(kind, random.Random(rng.random())))
                await asyncio.sleep(rng.uniform(0, 2 * MEAN_GAP_SECONDS))
            self._is_over = True

    async def stop(self, process: Process) -> None:
        """Asks a process to stop, which it must do cleanly."""
        self._expect_running(process)
        try:
            if code := await asyncio.wait_for(process.stop(), PATIENCE_SECONDS):
                self._history.crashes.append(f"{process.name} stopped with {code}")
        except TimeoutError:
            self._history.unfinished.append(f"{process.name} did not stop when asked")
            await process.kill()

    async def _draw(self, kind: Kind[Target], rng: random.Random) -> None:
        weights = [2 if it.name.startswith(SELDOM) else 4 for it in kind.targets]
        (target,) = rng.choices(kind.targets, weights)
        (seconds,) = rng.choices(list(DURATIONS), list(DURATIONS.values()))
        # A target has one fault at a time. One that is left out is not counted.
        if not self._locks[target].locked():
            async with self._locks[target]:
                self._record(kind.name, target.name, seconds)
                await kind.inflict(target, seconds)

    async def _inflict_alone(self, outage: Outage) -> None:
        async with contextlib.AsyncExitStack() as held:
            # Against the order of a rolling restart, which is thus stopped early.
            for target in reversed(self._targets):
                await held.enter_async_context(self._locks[target])
            self._record(f"{outage.name}, alone", "all", 0)
            await outage.run()

    async def _keep_rolling(self, rng: random.Random) -> None:
        """Restarts every process in turn, as an upgrade does, amid the other faults."""
        while True:
            for _ in range(rng.randint(5, 25)):
                await asyncio.sleep(1)
                if self._is_over:
                    return
            self._record("rolling restart", "all", 0)
            for node in self._nodes:
                async with self._locks[node]:
                    await self._restart(node, 0)

    async def _kill(self, process: Process, seconds: float) -> None:
        self._expect_running(process)
        await process.kill()
        await self._revive(process, seconds)

    async def _restart(self, process: Process, seconds: float) -> None:
        await self.stop(process)
        await self._revive(process, seconds)

    async def _pause(self, process: Process, seconds: float) -> None:
        process.send(signal.SIGSTOP)
        await asyncio.sleep(seconds)
        process.send(signal.SIGCONT)

    async def _fill_disk(self, process: Process, seconds: float) -> None:
        with process.full_disk():
            await asyncio.sleep(seconds)

    async def _silence(self, link: Proxy, seconds: float) -> None:
        with link.silent():
            await asyncio.sleep(seconds)

    async def _revive(self, process: Process, seconds: float) -> None:
        """Liaison exits if it starts with no database, and is then started again."""
        await asyncio.sleep(seconds / 2)
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not await process.try_start():
                await asyncio.sleep(0.3)

    def _expect_running(self, process: Process) -> None:
        if not process.pid:
            self._history.crashes.append(f"{process.name} exited by itself")

    def _record(self, kind: str, target: str, seconds: float) -> None:
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        self._history.faults.append(Fault(now, kind, target, seconds))
