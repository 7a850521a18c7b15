"""After the faults: waits for quiet, and reads what is stored into the history."""

import asyncio
import contextlib
import itertools
import json
from collections.abc import Awaitable, Callable

from rig import Json
from rig.client import CONVERSATIONS
from rig.deployment import CommandFailed, Deployment
from rig.server import Server

from . import chatting, editing, steering, uploading, writing
from .asking import EVENTS, MESSAGES
from .caller import Caller
from .history import Chat, History, Subscriber
from .revoking import Revoker
from .script import AGENT, EDITOR, PLAIN, STEERED, UPLOADER, WRITER
from .tasks import Tasks, until
from .view import View

# For each step. It is far more than a slow machine needs, and only a failing run waits it out.
PATIENCE_SECONDS = 120


class Settling:
    def __init__(
        self,
        deployment: Deployment,
        servers: list[Server],
        callers: dict[str, Caller],
        revoker: Revoker,
        history: History,
        tasks: Tasks,
    ) -> None:
        self._deployment = deployment
        self._servers = servers
        self._callers = callers
        self._revoker = revoker
        self._history = history
        self._tasks = tasks

    async def run(self) -> None:
        self._tasks.winding_down = True
        callers, history = self._callers, self._history
        steps: dict[str, Callable[[], Awaitable[None]]] = {
            "turns, asks and operations to end": self._await_quiet,
            # Before anything more is sent, since that would bring a lost last event along.
            "subscribers to catch up": self._await_subscribers,
            "a last reply in each conversation": self._close_chats,
            "the stored state": self._read_all,
            "the files": lambda: uploading.read_stored(callers[UPLOADER], history),
            "the documents": lambda: editing.read_stored(callers[EDITOR], history),
            "the steers": lambda: steering.read_stored(callers[STEERED], history),
            "the threads": lambda: writing.read_stored(callers[WRITER], history),
            "revoked tokens to be refused": self._revoker.read_stored,
        }
        for what, step in steps.items():
            try:
                await asyncio.wait_for(step(), PATIENCE_SECONDS)
            except TimeoutError:
                self._history.unfinished.append(f"waited in vain for {what}")

    async def _await_quiet(self) -> None:
        while not await self._is_quiet():
            await asyncio.sleep(0.5)

    async def _is_quiet(self) -> bool:
        """Work moves between turns, operations and asks, so one look may miss it."""
        before = self._events_seen()
        if not self._tasks.is_idle or any(it.under_way for it in self._servers):
            return False
        if await self._open_operations():
            return False
        for chat in self._history.chats:
            if await self._status(chat) == "running":
                return False
        for thread in self._history.threads:
            summary = await self._callers[WRITER].get(f"{CONVERSATIONS}/{thread.id}")
            if summary["assistantStatus"] == "running":
                return False
        pending = await self._callers[AGENT].get(f"{MESSAGES}?status=pending")
        if pending["data"] or await self._open_operations():
            return False
        return self._tasks.is_idle and self._events_seen() == before

    def _events_seen(self) -> int:
        chats = self._history.chats
        return sum(len(it.events) for chat in chats for it in chat.subscribers)

    async def _open_operations(self) -> list[Json]:
        """Also resolves those whose outcome is unknown, as an operator would."""
        listed = await self._deployment.command("operation", "list", "--json")
        operations: list[Json] = json.loads(listed)
        ran = {call.operation for call in self._history.calls}
        for id in (it["id"] for it in operations if it["status"] == "reconciling"):
            outcome = "succeeded" if id in ran else "cancelled"
            # A late result may get there first.
            with contextlib.suppress(CommandFailed):
                await self._deployment.command("operation", "resolve", id, outcome)
                self._history.reconciled.append(id)
        return operations

    async def _await_subscribers(self) -> None:
        for chat in self._history.chats:
            await self._catch_up(chat, chat.subscribers)
        for feed in self._history.feeds:
            feed.listed = await self._callers[feed.owner].list(EVENTS)
            while feed.listed and feed.subscriber.cursor != feed.listed[-1]["id"]:
                await asyncio.sleep(0.2)
                feed.listed = await self._callers[feed.owner].list(EVENTS)

    async def _close_chats(self) -> None:
        await asyncio.gather(*map(self._close, self._history.chats))

    async def _close(self, chat: Chat) -> None:
        """Shows that the conversation still works, and gives its streams a known end."""
        member = self._callers[chat.member]
        for n in itertools.count():
            await chatting.send(member, chat, f"{PLAIN}-{chat.id}-{n}")
            while (status := await self._status(chat)) == "running":
                await asyncio.sleep(0.5)
            if status == "idle":
                break
        replay = chatting.follow(member, chat, chat.spare_session, chat.replay)
        self._tasks.listen(replay)
        await self._catch_up(chat, [*chat.subscribers, chat.replay])

    async def _catch_up(self, chat: Chat, subscribers: list[Subscriber]) -> None:
        ids = {message["id"] for message in await self._messages(chat)}

        def has_all(subscriber: Subscriber) -> bool:
            shown = View(subscriber.events).messages.values()
            return ids <= {message.id for message in shown if message.complete}

        await until(lambda: all(map(has_all, subscribers)))

    async def _read_all(self) -> None:
        for chat in self._history.chats:
            chat.status = await self._status(chat)
            chat.messages = await self._messages(chat)
            member = self._callers[chat.member]
            thread = await member.get(f"/api/v2/act/threads/{chat.id}")
            chat.operations = thread["actions"]
        asks = await self._callers[AGENT].list(MESSAGES)
        self._history.asks = {it["id"]: it for it in asks}

    async def _status(self, chat: Chat) -> str:
        summary = await self._callers[chat.member].get(f"{CONVERSATIONS}/{chat.id}")
        return str(summary["assistantStatus"])

    async def _messages(self, chat: Chat) -> list[Json]:
        page = await self._callers[chat.member].get(
            f"{CONVERSATIONS}/{chat.id}/messages?order=asc&limit=1000",
            {"Accept-Nodes": ",".join(chatting.CAPABILITIES)},
        )
        return list(page["messages"])
