"""The caller who sends an input, with the steps that inputs are made of. Each step returns its outcome."""

import asyncio
import contextlib
import json
import socket
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from aiohttp import ClientSession
from rig import Json
from rig.client import (
    BROKEN,
    CONVERSATIONS,
    FILES,
    NO_HEADERS,
    PNG,
    SESSION_HEADER,
    THREADS,
    Client,
    Headers,
    Response,
    rpc,
)

from .peers import Peers, Piece, usual_tools
from .shapes import text

AT_ONCE = 8
HOLD_SECONDS = 3
CAPABILITIES = ["rich_text:1", "table:1", "choices:1", "artifact_updates:1"]
HEADERS = {"Content-Type": "application/json", "Accept-Nodes": "plain_text:1"}
MCP_HEADERS = HEADERS | {"Accept": "application/json, text/event-stream"}


@dataclass(frozen=True)
class Input:
    send: Callable[["Sender"], Awaitable[str]]
    # What the server is started with: the MCP server's tools, and the size of the catalogue.
    tools: Callable[[], list[Json]] = usual_tools
    listings: int = 1


class SetupFailed(Exception):
    """A step that only prepares the input was refused."""


class Sender:
    def __init__(
        self, pool: ClientSession, url: str, token: str, key: str, peers: Peers
    ) -> None:
        self.key = key
        self.peers = peers
        self.server_errors: list[str] = []
        self._address = urlsplit(url)
        self._token = token
        self._member = Client(pool, [url], token)
        self._agent = Client(pool, [url], key)
        self._held: list[socket.socket] = []

    async def call(
        self,
        path: str,
        body: Json = None,
        method: str = "",
        headers: Headers = NO_HEADERS,
    ) -> Response:
        """The API key calls the Asks API, and the member does the rest."""
        is_members = not path.startswith("/v2") or path.endswith(
            ("/responses", "/steers")
        )
        client = self._member if is_members else self._agent
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body, separators=(",", ":"), ensure_ascii=False).encode()
        method = method or ("GET" if body is None else "POST")
        usual = MCP_HEADERS if path == "/mcp" else HEADERS
        response = await client.request(method, path, body, {**usual, **headers})
        if response.status == 500:
            self.server_errors.append(f"{method} {path} gave {outcome(response)}")
        return response

    async def make(self, path: str, body: Json = None, method: str = "") -> Json:
        """A step that must succeed. It waits out a server that is busy."""
        while (response := await self.call(path, body, method)).status == 503:
            await asyncio.sleep(0.2)
        if not outcome(response).isdigit():
            raise SetupFailed(path, outcome(response))
        return response.body

    async def send(
        self,
        path: str,
        body: Json = None,
        method: str = "",
        headers: Headers = NO_HEADERS,
    ) -> str:
        try:
            return outcome(await self.call(path, body, method, headers))
        except BROKEN as error:
            return type(error).__name__

    async def burst(
        self, path: str, body: Json = None, headers: Headers = NO_HEADERS
    ) -> str:
        return await self.times(
            AT_ONCE, lambda _: self.send(path, body, headers=headers)
        )

    async def times(self, count: int, step: Callable[[int], Awaitable[str]]) -> str:
        """Takes the step with each number below `count`, AT_ONCE at a time."""
        numbers, outcomes = iter(range(count)), []

        async def work() -> None:
            for n in numbers:
                outcomes.append(await step(n))

        await asyncio.gather(*(work() for _ in range(AT_ONCE)))
        return counted(outcomes)

    async def open_chat(self, assistant: str = "default") -> str:
        conversations = CONVERSATIONS.replace("default", assistant)
        return f"{conversations}/{(await self.make(conversations, {}))['id']}"

    async def open_session(self, chat: str) -> Headers:
        response = await self.call(
            f"{chat}/rpc", rpc("initialize", acceptNodes=CAPABILITIES)
        )
        if SESSION_HEADER not in response.headers:
            raise SetupFailed(outcome(response))
        return {
            SESSION_HEADER: response.headers[SESSION_HEADER],
            "Accept": "text/event-stream",
        }

    async def say(self, chat: str, blocks: Sequence[Json] = (text("Go."),)) -> str:
        return await self.send(f"{chat}/rpc", rpc("message/send", blocks=blocks))

    async def await_turns(self, chat: str) -> str:
        while (status := (await self.make(chat))["assistantStatus"]) == "running":
            await asyncio.sleep(0.05)
        return "answered" if status == "idle" else "the turn failed"

    async def turn(
        self, blocks: Sequence[Json] = (text("Go."),), assistant: str = "default"
    ) -> str:
        """One turn with a subscriber, and then a read of the history as plain text."""
        chat = await self.open_chat(assistant)
        session = await self.open_session(chat)

        async def follow() -> None:
            with contextlib.suppress(*BROKEN):
                async for _ in self._member.events(f"{chat}/rpc", session):
                    pass

        following = asyncio.create_task(follow())
        try:
            await self.make(f"{chat}/rpc", rpc("message/send", blocks=blocks))
            ended = await self.await_turns(chat)
        finally:
            following.cancel()
        last = (await self.make(f"{chat}/messages?order=desc&limit=1"))["messages"][0]
        thread = await self.make(f"{THREADS}/{chat.rsplit('/', 1)[1]}?limit=1")
        calls = counted(f"call {it['status']}" for it in thread["actions"])
        parts = ended, f"blocks: {len(last['blocks'])}", last.get("finishReason"), calls
        return "; ".join(filter(None, parts))

    async def reply(self, response: Sequence[Piece], result: Json = "Done.") -> str:
        self.peers.response, self.peers.result = response, result
        return await self.turn()

    async def run_agent(self, events: Sequence[Json]) -> str:
        self.peers.agent.events = [
            it if isinstance(it, bytes) else json.dumps(it).encode() for it in events
        ]
        return await self.turn(assistant="ag-ui")

    async def upload(self, size: int) -> Json:
        made = await self.make(FILES, {"contentType": "image/png"})
        await self.make(made["putUrl"], PNG.ljust(size, b"x"), "PUT")
        return await self.make(f"{FILES}/{made['fileId']}/complete", {})

    def head(self, request: str, headers: Headers = NO_HEADERS) -> bytes:
        fields = {
            "Host": self._address.netloc,
            "Authorization": f"Bearer {self._token}",
            **HEADERS,
            **headers,
        }
        lines = [f"{request} HTTP/1.1", *(f"{k}: {v}" for k, v in fields.items())]
        return "".join(f"{line}\r\n" for line in (*lines, "")).encode()

    async def hold(self, requests: Sequence[bytes]) -> str:
        """Sends each on a connection of its own, and for a while reads nothing."""
        loop = asyncio.get_running_loop()

        async def send(n: int) -> str:
            connection = socket.socket()
            self._held.append(connection)
            connection.setblocking(False)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            with contextlib.suppress(OSError):
                await loop.sock_connect(
                    connection, (self._address.hostname, self._address.port)
                )
                await asyncio.wait_for(loop.sock_sendall(connection, requests[n]), 1)
            return ""

        await self.times(len(requests), send)
        await asyncio.sleep(HOLD_SECONDS)
        return await self.times(len(self._held), self._status_of_held)

    def hang_up(self) -> None:
        for connection in self._held:
            connection.close()

    async def _status_of_held(self, n: int) -> str:
        try:
            return self._held[n].recv(12)[9:].decode() or "closed"
        except BlockingIOError:
            return "waiting"
        except OSError:
            return "closed"


def counted(outcomes: Iterable[str]) -> str:
    return ", ".join(f"{n} x {it}" for it, n in Counter(outcomes).most_common())


def outcome(response: Response) -> str:
    """The status, with the reason if it is a refusal."""
    body = response.body if isinstance(response.body, dict) else {}
    result = body.get("result") or {}
    if result.get("isError"):
        reason = result["content"][0]["text"]
    elif "error" in body:
        reason = body["error"]["message"]
    elif response.status >= 300:
        reason = body.get("detail") or body.get("message") or response.body
    else:
        return str(response.status)
    return f"{response.status} ({str(reason)[:100]})"
