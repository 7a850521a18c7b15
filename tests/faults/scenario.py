"""One run in one mode: start, work amid faults, heal, settle and stop."""

import asyncio
import time
from functools import partial
from pathlib import Path

from aiohttp import ClientSession
from rig import HOST
from rig.client import Client, connections
from rig.deployment import Deployment, Mode
from rig.model import Model
from rig.process import START_SECONDS, working_in
from rig.tools import ToolServer

from . import script, work
from .asking import keep_asking, watch_feed
from .caller import Caller
from .chatting import keep_chatting
from .history import History
from .injector import Injector
from .proxy import Network
from .settling import Settling
from .tasks import Tasks

# The checks read the asks of operations with this key too.
KEY_SCOPES = "messages:read,messages:write,threads:write,operations:read"
CHATS_PER_MEMBER = 2
ASKERS = 3
# How much longer a slow machine may take to do the least work.
OVERTIME_SECONDS = 180


class Scenario:
    def __init__(self, mode: Mode, seed: int, seconds: float, folder: Path) -> None:
        self.history = History()
        # The work that succeeded while there were faults, and how long that was.
        self.done = work.tally(self.history)
        self.elapsed = 0.0
        self._mode = mode
        self._seed = seed
        self._seconds = seconds
        self._folder = folder

    async def run(self, binary: Path) -> None:
        history = self.history
        async with (
            Network() as network,
            Model(script.reply) as model,
            ToolServer(script.TOOLS, partial(script.run_tool, history)) as tools,
        ):
            settings = script.settings(
                f"http://{HOST}:{network.route('model', model.port)}/v1",
                f"http://{HOST}:{network.route('tools', tools.port)}/mcp",
            )
            # Processes die here and the machine does not, so PostgreSQL needs no fsync.
            deployment = Deployment(
                binary,
                self._folder,
                self._mode,
                settings,
                fsync=False,
                route=network.route,
            )
            injector = Injector(deployment, network.proxies, history)
            async with deployment, connections() as pool:
                callers = await self._sign_in(deployment, pool)
                async with asyncio.TaskGroup() as group:
                    tasks = Tasks(group)
                    await self._start_clients(callers, tasks)
                    await injector.run(
                        self._seed, partial(self._is_enough, time.monotonic())
                    )
                    await Settling(
                        deployment, [model, tools], callers, history, tasks
                    ).run()
                    tasks.cancel()
                for process in [*reversed(deployment.nodes), *deployment.stores]:
                    await injector.stop(process)
                self._inspect_remains(deployment)

    async def _sign_in(
        self, deployment: Deployment, pool: ClientSession
    ) -> dict[str, Caller]:
        people = (*script.MEMBERS, script.APPROVER)
        tokens = {it: await deployment.command("token", "create", it) for it in people}
        tokens[script.AGENT] = await deployment.command(
            "key", "create", "--default-to", people[0], "--scopes", KEY_SCOPES
        )
        return {
            name: Caller(name, Client(pool, deployment.gateways, token), self.history)
            for name, token in tokens.items()
        }

    async def _start_clients(self, callers: dict[str, Caller], tasks: Tasks) -> None:
        async with asyncio.timeout(START_SECONDS):
            for name, caller in callers.items():
                await watch_feed(caller, name != script.AGENT, self.history, tasks)
        for member in script.MEMBERS:
            for n in range(CHATS_PER_MEMBER):
                name = f"{member}{n}-{self._seed}"
                tasks.work(keep_chatting(callers[member], name, self.history, tasks))
        for n in range(ASKERS):
            name = f"{script.AGENT}{n}-{self._seed}"
            tasks.work(keep_asking(callers[script.AGENT], name, self.history, tasks))

    def _is_enough(self, started: float) -> bool:
        self.elapsed = time.monotonic() - started
        if self.elapsed < self._seconds:
            return False
        self.done = work.tally(self.history)
        is_late = self.elapsed > self._seconds + OVERTIME_SECONDS
        return is_late or not work.shortfalls(self.done)

    def _inspect_remains(self, deployment: Deployment) -> None:
        for pid in working_in(self._folder):
            self.history.unfinished.append(f"process {pid} outlived its server")
        for node in deployment.nodes:
            for line in node.log.read_text(errors="replace").splitlines():
                if "panicked at" in line:
                    self.history.crashes.append(f"{node.name}: {line}")
