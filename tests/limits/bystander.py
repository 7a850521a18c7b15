"""A member of another org who chats and is asked. It has a process of its own, so that building an input does not delay it."""

import asyncio
import contextlib
import json
import sys
import time
from collections.abc import AsyncIterator
from dataclasses import asdict, dataclass, field

from rig import Json
from rig.client import BROKEN, Client, connections, rpc

SETTINGS = '[assistant.calm]\nagent = "demo"\n'
CONVERSATIONS = "/api/v1/assistant/calm/conversations"
PAUSE_SECONDS = 0.05
PATIENCE_SECONDS = 60


@dataclass
class Seen:
    slowest: float = 0
    failures: list[str] = field(default_factory=list)


class Failed(Exception):
    pass


@contextlib.asynccontextmanager
async def beside(url: str, token: str, key: str) -> AsyncIterator[Seen]:
    """It is at work while the context lasts. What it saw is filled in at the end."""
    pipe, seen = asyncio.subprocess.PIPE, Seen()
    child = await asyncio.create_subprocess_exec(
        sys.executable,
        "-B",
        "-u",
        "-m",
        __name__,
        url,
        token,
        key,
        stdin=pipe,
        stdout=pipe,
    )
    assert child.stdin and child.stdout
    try:
        await child.stdout.readline()
        yield seen
    finally:
        child.stdin.close()
        output = await child.stdout.read()
        await child.wait()
    vars(seen).update(json.loads(output))


class Bystander:
    def __init__(self, member: Client, agent: Client) -> None:
        self.seen = Seen()
        self._member = member
        self._agent = agent

    async def round(self) -> None:
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                await self._chat()
        except (Failed, *BROKEN) as error:
            self.seen.failures.append(f"the bystander got {error!r}")

    async def _chat(self) -> None:
        """It is asked something, again and again, while it waits for the reply."""
        made = await self._call(self._member, CONVERSATIONS, {})
        chat = f"{CONVERSATIONS}/{made['id']}"
        send = rpc("message/send", blocks=[{"type": "plain_text", "text": "piano"}])
        await self._call(self._member, f"{chat}/rpc", send)
        status = "running"
        while status == "running":
            draft = {"title": "Go on?", "ask": {"type": "confirm"}}
            ask = await self._call(self._agent, "/v2/messages", draft)
            path = f"/v2/messages/{ask['id']}/responses"
            await self._call(self._member, path, {"decision": "approve"})
            status = (await self._call(self._member, chat))["assistantStatus"]
        if status != "idle":
            raise Failed("a failed turn")

    async def _call(self, client: Client, path: str, body: Json = None) -> Json:
        await asyncio.sleep(PAUSE_SECONDS)
        started = time.monotonic()
        try:
            response = await client.request(
                "GET" if body is None else "POST", path, body
            )
        finally:
            self.seen.slowest = max(self.seen.slowest, time.monotonic() - started)
        if response.status >= 300 or "error" in response.body:
            raise Failed(path, response.status, response.body)
        return response.body


async def main(url: str, token: str, key: str) -> None:
    """Prints a line once it is warm, and what it saw once its input closes."""
    async with connections() as pool:
        bystander = Bystander(Client(pool, [url], token), Client(pool, [url], key))
        await bystander.round()
        bystander.seen.slowest = 0
        print()
        closed = asyncio.create_task(asyncio.to_thread(sys.stdin.read))
        while not closed.done():
            await bystander.round()
        print(json.dumps(asdict(bystander.seen)))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
