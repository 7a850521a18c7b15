"""What the sender's assistants call: a model, tools, an AG-UI agent, and a webhook that never answers."""

import asyncio
import json
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from aiohttp import web
from rig import HOST, Json
from rig.model import Model, ToolUse
from rig.server import Server
from rig.tools import ToolCall, ToolServer

Piece = str | ToolUse


def tool(
    name: str, *, reads: bool = True, description: str = "", **schema: Json
) -> Json:
    return {
        "name": name,
        "description": description,
        "annotations": {"readOnlyHint": reads},
        "inputSchema": {"type": "object", **schema},
    }


def usual_tools() -> list[Json]:
    return [tool("read"), tool("pay", reads=False)]


class Agent(Server):
    def __init__(self) -> None:
        super().__init__("/")
        self.events: Sequence[bytes] = ()

    async def handle(self, request: web.Request) -> web.StreamResponse:
        run = await request.json()
        ids = {"threadId": run["threadId"], "runId": run["runId"]}
        first, last = (
            json.dumps({"type": it, **ids}).encode()
            for it in ("RUN_STARTED", "RUN_FINISHED")
        )
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for event in (first, *self.events, last):
            await response.write(b"data: %s\n\n" % event)
        return response


class Webhook(Server):
    async def handle(self, request: web.Request) -> web.StreamResponse:
        return await asyncio.Future()


class Peers:
    def __init__(self, tools: list[Json]) -> None:
        # The model's response to a message, and the result of any tool.
        self.response: Sequence[Piece] = ["Noted."]
        self.result: Json = "Done."
        # The model answers nothing while this is clear.
        self.gate = asyncio.Event()
        self.gate.set()
        self.agent = Agent()
        self._model = Model(self._respond)
        self._tools = ToolServer(tools, self._run)
        self._webhook = Webhook("/{name}")
        self.servers = (self._model, self._tools, self.agent, self._webhook)
        self.webhook_url = f"http://{HOST}:{self._webhook.port}"

    def settings(self, folder: Path, listings: int) -> str:
        """Every limit has its default. It also writes the catalogue."""
        with (folder / "catalogue.jsonl").open("w") as catalogue:
            for n in range(listings):
                words = " ".join(f"w{n % it}" for it in (2, 3, 50, 700, 5000))
                print(json.dumps({"id": str(n), "title": words}), file=catalogue)
        return f"""
allow_private_urls = true

[assistant.default]
url = "http://{HOST}:{self._model.port}/v1"
model = "scripted"
vision = true
tools = ["catalogue", "documents"]
catalogue = "catalogue.jsonl"
mcp.scripted.url = "http://{HOST}:{self._tools.port}/mcp"

[assistant.ag-ui]
agent = "ag-ui"
url = "http://{HOST}:{self.agent.port}/"
"""

    async def _respond(self, request: Json) -> AsyncIterator[Piece]:
        await self.gate.wait()
        has_used_tools = request["messages"][-1]["role"] == "tool"
        for piece in ["Done."] if has_used_tools else self.response:
            yield piece

    async def _run(self, _: ToolCall) -> Json:
        return self.result
