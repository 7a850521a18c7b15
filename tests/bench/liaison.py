"""Liaison, as the benchmark runs it: with tokens, quotas, logs and fsync all on."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from rig import HOST, Json
from rig.client import BROKEN, CONVERSATIONS, SESSION_HEADER, Client, Event, rpc
from rig.deployment import Deployment, Mode
from rig.model import Model

from .setting import BLOCKS, Setting, log, text

NODES = ["plain_text:1", "rich_text:1"]
# The limits are counted as ever, and are out of reach.
SETTINGS = """
turn_lease_seconds = {lease}
asks.requests_per_minute = 10_000_000
[assistant.default]
{agent}
[assistant.default.limits]
requests_per_minute = 10_000_000
turns_per_window = 10_000_000
tokens_per_window = 4_000_000_000
concurrent_conversations = 1000
"""


def unlimited(agent: str, lease: int = 10) -> str:
    return SETTINGS.format(agent=agent, lease=lease)


def model_agent(url: str) -> str:
    return f"url = '{url}'\nmodel = 'scripted'"


async def script(request: Json) -> AsyncIterator[str]:
    """A message that is a number asks for that many blocks."""
    said = request["messages"][-1]["content"]
    for number in range(int(said) if said.isdigit() else BLOCKS):
        yield text(number) + "\n\n"


class Liaison:
    def __init__(self, setting: Setting, deployment: Deployment) -> None:
        self.deployment = deployment
        self.processes = deployment.nodes + deployment.stores
        self.url = deployment.gateways[0]
        self._pool = setting.pool

    async def member(self, name: str, org: str = "default") -> "Member":
        token = await self.deployment.command("token", "create", name, "--org", org)
        return Member(self._pool, self.url, token)

    async def key(self, recipient: str) -> "Member":
        token = await self.deployment.command(
            "key", "create", "--default-to", recipient
        )
        return Member(self._pool, self.url, token)

    async def is_ready(self) -> bool:
        with contextlib.suppress(*BROKEN):
            async with self._pool.get(f"{self.url}/ready") as response:
                return response.ok
        return False

    @contextlib.asynccontextmanager
    async def stopped(self) -> AsyncIterator[Path]:
        """Stops Liaison, but not its stores, and gives the file of settings with which it starts again."""
        await asyncio.gather(*(it.stop() for it in self.deployment.nodes))
        yield self.deployment.folder / "liaison.toml"
        for node in self.deployment.nodes:
            await node.start()
        while not await self.is_ready():
            await asyncio.sleep(0.02)

    async def commits(self) -> float:
        total = 0.0
        for port in self.deployment.grpc_ports.values():
            async with self._pool.get(f"http://{HOST}:{port}/metrics") as page:
                total += float(
                    re.findall(
                        r"^liaison_commits_total (\S+)", await page.text(), re.MULTILINE
                    )[0]
                )
        return total


@contextlib.asynccontextmanager
async def running(setting: Setting, mode: Mode, toml: str) -> AsyncIterator[Liaison]:
    async with Deployment(
        setting.binary, setting.folder(mode), mode, toml, replicas=1
    ) as deployment:
        server = Liaison(setting, deployment)
        if setting.alone:
            log(", ".join(f"{it.name} is {it.pid}" for it in server.processes))
        yield server


@contextlib.asynccontextmanager
async def liaison(
    setting: Setting, mode: Mode, *, external: bool = False, more: str = ""
) -> AsyncIterator[Liaison]:
    """Its model writes whole blocks. `more` is TOML that follows the assistant's keys.

    With `external`, the benchmark is the agent, and need not renew its leases.
    """
    async with Model(script) as model:
        toml = unlimited(model_agent(f"http://{HOST}:{model.port}/v1") + more)
        if external:
            toml = unlimited("agent = 'external'", lease=3600)
        async with running(setting, mode, toml) as server:
            yield server


class Member(Client):
    def __init__(self, pool, url: str, token: str) -> None:
        super().__init__(pool, [url], token)
        self.token = token

    async def ok(self, method: str, path: str, body: Json = None) -> Json:
        response = await self.request(
            method, path, body, {"Accept-Nodes": ",".join(NODES)}
        )
        assert response.status < 300 and "error" not in response.body, response
        return response.body

    async def conversation(self, **fields: str) -> str:
        """Starts one, and returns its path."""
        return f"{CONVERSATIONS}/{(await self.ok('POST', CONVERSATIONS, fields))['id']}"

    async def session(
        self, conversation: str, nodes: Sequence[str] = NODES
    ) -> dict[str, str]:
        """The headers with which to follow it."""
        response = await self.request(
            "POST", f"{conversation}/rpc", rpc("initialize", acceptNodes=nodes)
        )
        return {
            SESSION_HEADER: response.headers[SESSION_HEADER],
            "Authorization": f"Bearer {self.token}",
        }

    async def send(self, conversation: str, said: str) -> None:
        blocks = [{"type": "plain_text", "text": said}]
        await self.ok("POST", f"{conversation}/rpc", rpc("message/send", blocks=blocks))

    async def ask_and_answer(self, person: "Member", **fields: str) -> str:
        """Returns the ask's id, when this key's long poll has the person's answer."""
        draft = {"title": "Deploy?", "ask": {"type": "confirm"}, **fields}
        ask = await self.ok("POST", "/v2/messages", draft)
        path = f"/v2/messages/{ask['id']}"
        async with asyncio.TaskGroup() as group:
            waiter = group.create_task(self.ok("GET", f"{path}?wait=30"))
            group.create_task(
                person.ok("POST", f"{path}/responses", {"decision": "approve"})
            )
        assert waiter.result()["resolution"]["decision"] == "approve"
        return ask["id"]


async def reply(events: AsyncIterator[Event]) -> AsyncIterator[str]:
    """The blocks of the next reply, each as some text that holds its own."""
    async for event in events:
        if event.data["method"] == "message/block":
            yield str(event.data["params"])
        elif event.data["method"] == "message/streamComplete":
            return
