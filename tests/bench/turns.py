"""Turns whose blocks come whole and at once, and asks, beside Aegra."""

import asyncio
import contextlib
import dataclasses
import statistics
from collections.abc import AsyncIterator
from fractions import Fraction
from functools import partial
from time import perf_counter

from rig.deployment import Mode

from .aegra_client import Aegra, aegra
from .database import Database
from .liaison import Liaison, Member, liaison, reply
from .peers import aegra_name
from .report import at_most
from .setting import BLOCKS, Figures, Setting, in_groups, text

CLIENTS = 32
# Turns in each conversation. Both products carry the earlier ones along.
TURNS = 4
ASKS = 20
# Liaison does this many times the work of Aegra in a pass, which is otherwise too short to measure.
LONGER = 4
FIRST_BLOCK = at_most(Fraction(1, 8))


async def _first_block_ms(began: float, blocks: AsyncIterator[str]) -> float:
    arrivals = [(perf_counter(), block) async for block in blocks]
    assert len(arrivals) == BLOCKS, f"{len(arrivals)} blocks came"
    assert all(text(n) in block for n, (_, block) in enumerate(arrivals))
    return (arrivals[0][0] - began) * 1000


class Ours:
    def __init__(self, server: Liaison, member: Member, key: Member) -> None:
        self.server = server
        self.processes = server.processes
        self._member, self._key = member, key

    async def open(self) -> tuple[str, dict[str, str]]:
        conversation = await self._member.conversation()
        return conversation, await self._member.session(conversation)

    async def chat(self, opened: tuple[str, dict[str, str]]) -> list[float]:
        conversation, session = opened
        waits = []
        async with contextlib.aclosing(
            self._member.events(f"{conversation}/rpc", session)
        ) as events:
            for _ in range(TURNS):
                async with asyncio.TaskGroup() as group:
                    began = perf_counter()
                    group.create_task(self._member.send(conversation, "hello"))
                    waits.append(await _first_block_ms(began, reply(events)))
        return waits

    async def ask_ms(self) -> float:
        began = perf_counter()
        await self._key.ask_and_answer(self._member)
        return (perf_counter() - began) * 1000


class Theirs:
    def __init__(self, client: Aegra) -> None:
        self.processes, self.open = client.processes, client.open
        self._lines = client.lines

    async def chat(self, thread: str) -> list[float]:
        run = {
            "assistant_id": "chat",
            "input": {"messages": [["user", "hello"]]},
            "stream_mode": ["custom"],
        }
        return [
            await _first_block_ms(perf_counter(), self._lines(thread, run, "(("))
            for _ in range(TURNS)
        ]

    async def ask_ms(self) -> float:
        thread, run = (
            await self.open(),
            {"assistant_id": "ask", "stream_mode": ["updates"]},
        )
        began = perf_counter()
        asking = run | {"input": {"messages": [["user", "hello"]]}}
        assert [line async for line in self._lines(thread, asking, "Deploy?")]
        resuming = run | {"command": {"resume": "yes"}}
        woken = [
            perf_counter()
            async for _ in self._lines(thread, resuming, "The answer was yes")
        ]
        return (woken[0] - began) * 1000


@contextlib.asynccontextmanager
async def _ours(setting: Setting, mode: Mode) -> AsyncIterator[Ours]:
    async with liaison(setting, mode) as server:
        yield Ours(server, await server.member("ana"), await server.key("ana"))


@contextlib.asynccontextmanager
async def _both(
    setting: Setting, mode: Mode
) -> AsyncIterator[tuple[Ours, Theirs | None]]:
    async with (
        _ours(setting, mode) as ours,
        aegra(setting, with_redis=mode == "cluster") as client,
    ):
        yield ours, client and Theirs(client)


async def _chats(
    setting: Setting, side: Ours | Theirs, clients: int, rounds: int
) -> Figures:
    """Each client has `rounds` conversations, one after another. Starting them is not counted."""
    opened = [[await side.open() for _ in range(rounds)] for _ in range(clients)]

    async def client(conversations: list) -> list[float]:
        return [wait for it in conversations for wait in await side.chat(it)]

    commits = await side.server.commits() if isinstance(side, Ours) else 0
    async with setting.measuring(side.processes) as span:
        waits = [wait for own in await in_groups(map(client, opened)) for wait in own]
    figures = {"cpu": span.cpu * 1000 / len(waits), "first": statistics.median(waits)}
    if isinstance(side, Ours):
        figures["commits"] = (await side.server.commits() - commits) / len(waits)
    return figures


async def _compare(
    setting: Setting, clients: int, rounds: int, *sides: Ours | Theirs | None
) -> list[Figures]:
    def one_pass(side: Ours | Theirs) -> partial:
        own = rounds * LONGER if isinstance(side, Ours) else rounds
        return partial(_chats, setting, side, clients, own)

    return await setting.alternate(*(side and one_pass(side) for side in sides))


async def embedded(setting: Setting) -> None:
    clients = setting.sized(CLIENTS)
    async with contextlib.AsyncExitStack() as stack:
        sides, plain = await stack.enter_async_context(_both(setting, "embedded")), None
        if setting.release_binary and not setting.alone:
            other = dataclasses.replace(setting, binary=setting.release_binary)
            plain = await stack.enter_async_context(_ours(other, "embedded"))
        us, them, release = await _compare(setting, clients, 1, *sides, plain)
    add, cpu = setting.report.add, ("Aegra", them.get("cpu"))
    work = f"CPU for a {BLOCKS}-block turn, {clients} clients, embedded"
    add(work, "CPU-ms", us["cpu"], at_most(Fraction(1, 25)), cpu)
    if release:
        add(f"{work}, the plain release build", "CPU-ms", release["cpu"], None, cpu)
    work, first = f"Send to first block, p50, {clients} clients", them.get("first")
    add(work, "ms", us["first"], FIRST_BLOCK, ("Aegra", first))
    add("Commits for a turn", "", us["commits"])


async def apart(setting: Setting) -> None:
    clients = setting.sized(CLIENTS)
    async with _both(setting, "cluster") as (ours, theirs):
        us, them = await _compare(setting, clients, 1, ours, theirs)
        opened = [await ours.open() for _ in range(clients)]
        database = Database(ours.server.deployment)
        async with database.recording_statements() as statements:
            await in_groups(map(ours.chat, opened))
    add, peer = setting.report.add, aegra_name(with_redis=True)
    work = f"CPU for a {BLOCKS}-block turn, {clients} clients, separate services"
    add(work, "CPU-ms", us["cpu"], at_most(Fraction(1, 10)), (peer, them.get("cpu")))
    work = f"Send to first block, p50, {clients} clients, separate services"
    add(work, "ms", us["first"], None, (peer, them.get("first")))
    add("Commits for a turn", "", us["commits"])
    add("SQL for a turn", "statements", statements.total() / clients / TURNS)


async def first_block(setting: Setting) -> None:
    async with _both(setting, "embedded") as sides:
        us, them = await _compare(setting, 1, setting.sized(4), *sides)
    add, peer = setting.report.add, ("Aegra", them.get("first"))
    add("Send to first block, p50, 1 client", "ms", us["first"], FIRST_BLOCK, peer)
    add("Commits for a turn", "", us["commits"])


async def ask(setting: Setting) -> None:
    async def asks(side: Ours | Theirs, count: int) -> Figures:
        async with setting.measuring(side.processes):
            times = [await side.ask_ms() for _ in range(setting.sized(count))]
        return {"ms": statistics.median(times)}

    async with _both(setting, "embedded") as (ours, theirs):
        us, them = await setting.alternate(
            partial(asks, ours, ASKS * 10), theirs and partial(asks, theirs, ASKS)
        )
    setting.report.add(
        "Ask, answer and wake, p50",
        "ms",
        us["ms"],
        at_most(Fraction(1, 20)),
        ("Aegra's interrupt and resume", them.get("ms")),
    )
