"""One run in one mode: start, work amid faults, heal, settle and stop."""

import asyncio
import time
from functools import partial
from pathlib import Path

from rig import HOST
from rig.client import Client, connections
from rig.deployment import Deployment, Mode
from rig.model import Model
from rig.process import START_SECONDS, working_in
from rig.sql import Sql
from rig.tools import ToolServer

from . import script, work
from .asking import keep_asking, watch_feed
from .caller import Caller
from .chatting import keep_chatting
from .editing import keep_editing
from .history import History
from .injector import Injector
from .outage import Outage
from .proxy import Network
from .receiver import Receiver
from .revoking import Revoker
from .settling import Settling
from .steering import keep_steering
from .tasks import Tasks
from .uploading import keep_uploading
from .writing import keep_writing

# The checks read the asks of operations with this key too.
KEY_SCOPES = "messages:read,messages:write,webhooks:write,operations:read"
QUEUED_DELIVERIES = """SELECT message_id, event FROM ask_deliveries d
    WHERE EXISTS (SELECT 1 FROM jobs WHERE subject = d.slot)"""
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
            Receiver(history) as receiver,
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
            hook = f"http://{HOST}:{network.route('webhook', receiver.port)}/hook"
            injector = Injector(deployment, network.proxies, history)
            async with deployment, connections() as pool:
                connect = partial(Client, pool, deployment.gateways)
                tokens = await _sign_in(deployment)
                callers = {
                    name: Caller(name, connect(token), history)
                    for name, token in tokens.items()
                }
                webhook = await callers[script.AGENT].post(
                    "/v2/webhooks", {"url": hook}, key="hook"
                )
                receiver.secret = webhook.body["secret"]
                watchers = [
                    Client(pool, [it], tokens[script.WATCHER])
                    for it in deployment.gateways
                ]
                outage = Outage(deployment, network.proxies, watchers, history)
                async with asyncio.TaskGroup() as group:
                    tasks = Tasks(group)
                    revoker = Revoker(deployment, connect, history, tasks)
                    await self._start_clients(callers, revoker, tasks)
                    await injector.run(
                        self._seed, outage, partial(self._is_enough, time.monotonic())
                    )
                    await Settling(
                        deployment, [model, tools], callers, revoker, history, tasks
                    ).run()
                    tasks.cancel()
                for process in reversed(deployment.nodes):
                    await injector.stop(process)
                history.undelivered = Sql(deployment).rows(QUEUED_DELIVERIES)
                for process in deployment.stores:
                    await injector.stop(process)
                self._inspect_remains(deployment)

    async def _start_clients(
        self, callers: dict[str, Caller], revoker: Revoker, tasks: Tasks
    ) -> None:
        async with asyncio.timeout(START_SECONDS):
            for name in (*script.MEMBERS, script.APPROVER, script.AGENT):
                await watch_feed(
                    callers[name], name != script.AGENT, self.history, tasks
                )
        for member in script.MEMBERS:
            for n in range(CHATS_PER_MEMBER):
                name = f"{member}{n}-{self._seed}"
                tasks.work(keep_chatting(callers[member], name, self.history, tasks))
        for n in range(ASKERS):
            name = f"{script.AGENT}{n}-{self._seed}"
            tasks.work(keep_asking(callers[script.AGENT], name, self.history, tasks))
        for name, job in (
            (script.UPLOADER, keep_uploading),
            (script.EDITOR, keep_editing),
            (script.WRITER, keep_writing),
        ):
            tasks.work(job(callers[name], f"{name}-{self._seed}", self.history, tasks))
        person, agent = callers[script.STEERER], callers[script.STEERED]
        tasks.work(
            keep_steering(person, agent, f"steer-{self._seed}", self.history, tasks)
        )
        tasks.work(revoker.keep_revoking())
        tasks.listen(revoker.keep_trying(f"revoked-{self._seed}"))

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


async def _sign_in(deployment: Deployment) -> dict[str, str]:
    people = [*script.MEMBERS, script.APPROVER]
    people += [script.UPLOADER, script.EDITOR, script.WRITER, script.WATCHER]
    commands = {name: f"token create {name}" for name in people} | {
        script.AGENT: f"key create --default-to {people[0]} --scopes {KEY_SCOPES}",
        script.STEERER: f"token create {script.STEERER} --org steering",
        script.STEERED: f"key create --default-to {script.STEERER} --org steering",
    }
    return {
        name: await deployment.command(*it.split()) for name, it in commands.items()
    }
