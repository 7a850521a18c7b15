"""An MCP server, at /mcp, that hands each call of a tool to a script."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from aiohttp import web

from . import Json
from .server import Server

METHOD_NOT_FOUND = -32601


@dataclass(frozen=True)
class ToolCall:
    tool: str
    arguments: Json
    operation: str
    receipt: str | None


class ToolServer(Server):
    """`run` returns a call's result, or only its text. It goes on even if the caller hangs up."""

    def __init__(
        self, tools: list[Json], run: Callable[[ToolCall], Awaitable[str | Json]]
    ) -> None:
        super().__init__("/mcp")
        self._tools = tools
        self._run = run

    async def handle(self, request: web.Request) -> web.StreamResponse:
        message = await request.json()
        if "id" not in message:
            return web.Response(status=202)
        reply = {"jsonrpc": "2.0", "id": message["id"]}
        match message["method"]:
            case "initialize":
                reply["result"] = {
                    "protocolVersion": "2025-11-25",
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": "scripted", "version": "1"},
                }
            case "ping":
                reply["result"] = {}
            case "tools/list":
                reply["result"] = {"tools": self._tools}
            case "tools/call":
                reply["result"] = await self._call(message["params"])
            case _:
                reply["error"] = {"code": METHOD_NOT_FOUND, "message": "Unknown."}
        return web.json_response(reply)

    async def _call(self, params: Json) -> Json:
        meta = params["_meta"]
        call = ToolCall(
            params["name"],
            params["arguments"],
            meta["liaison/operation"],
            meta.get("liaison/receipt"),
        )
        result = await self._run(call)
        if isinstance(result, str):
            return {"content": [{"type": "text", "text": result}]}
        return result
