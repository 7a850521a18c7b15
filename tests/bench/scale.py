"""The cost of the same work at the usual size and at ten times that, on both databases."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from time import perf_counter

from rig import Json
from rig.client import CONVERSATIONS
from rig.deployment import Mode

from . import seeding
from .liaison import Member, liaison, reply
from .report import at_most
from .seeding import RARE_CONVERSATIONS, THREADS, Installation
from .setting import BLOCK_BYTES, Figures, Setting, log

REPLY_BYTES = 100_000
REPLY = "100 KB of a reply"
# A pass repeats its work for this long.
SECONDS = 0.15
MOST_GROWTH = at_most(1.5)
# In each, one condition or the only one matches few asks.
ASK_FILTERS = [
    "status=pending",
    "status=cancelled",
    "status=sent",
    "kind=notify",
    "kind=steer",
    "agent=rare",
    "project=rare",
    "session={session}",
    "agent=common&status=pending",
    "agent=common&kind=notify",
    "agent=common&project=rare",
    "agent=rare&status=answered",
    "decision=reject",
    "q=rollback",
    "q=deploy+roll",
    "q=deploy&status=pending",
]
# Each matches nearly all asks.
BROAD_ASK_FILTERS = ["q=deploy", "q=d", "decision=approve", "created_before=2100-01-01"]
# A word of one conversation; of every member's every one, whole and begun; both; and a word of each reply in the longest.
CONVERSATION_SEARCHES = ["boiler", "note", "no", "note+boil", "xxx"]
THREAD_FILTERS = ["archived=true", "needsAttention=true", "targetAgent=rare"]

Work = Callable[[], Awaitable[object]]
# The queries that PostgreSQL has seen, with their plans. SQLite is asked about the same ones.
_plans: dict[str, list[Json]] = {}


async def _list(client: Member, path: str, field: str) -> None:
    assert (await client.ok("GET", path))[field], f"{path} lists nothing"


def _listings(it: Installation) -> dict[str, Work]:
    mine = partial(partial, _list, it.member)
    works = {
        "list conversations": mine(CONVERSATIONS, "conversations"),
        "list a rare assistant's": mine(RARE_CONVERSATIONS, "conversations"),
        **{
            f"search conversations?q={words}": mine(
                f"{CONVERSATIONS}?q={words}", "conversations"
            )
            for words in CONVERSATION_SEARCHES
        },
        "list threads": mine(THREADS, "threads"),
        **{
            f"list threads?{query}": mine(f"{THREADS}?{query}", "threads")
            for query in THREAD_FILTERS
        },
        "list messages": mine(f"{it.longest}/messages?limit=50", "messages"),
    }
    for whose, client in {"a person's": it.member, "a key's": it.key}.items():
        for query in ["", *(f"?{query}" for query in ASK_FILTERS + BROAD_ASK_FILTERS)]:
            path = "/v2/messages" + query.format(session=it.session)
            works[f"list {whose} asks{query}"] = partial(_list, client, path, "data")
    return works


@contextlib.asynccontextmanager
async def _works(it: Installation, reply_bytes: int) -> AsyncIterator[dict[str, Work]]:
    """In an order in which none changes what a later one reads."""
    member = it.member
    page = await member.ok("GET", f"{it.longest}/messages?limit=1")
    resuming = await member.session(it.longest)
    resuming["Last-Event-ID"] = str(page["messages"][0]["seq"] - 1)

    def following(conversation: str, headers: dict[str, str]):
        return contextlib.aclosing(member.events(f"{conversation}/rpc", headers))

    async def resume() -> None:
        async with following(it.longest, resuming) as events:
            assert len([block async for block in reply(events)]) == 1

    async def turn(conversation: str, events, blocks: int) -> None:
        await member.send(conversation, str(blocks))
        assert len([block async for block in reply(events)]) == blocks

    async def long_reply() -> None:
        conversation = await member.conversation()
        async with following(conversation, await member.session(conversation)) as new:
            await turn(conversation, new, reply_bytes // BLOCK_BYTES)

    async with following(it.longest, await member.session(it.longest)) as events:
        yield _listings(it) | {
            "resume": resume,
            "ask and answer": partial(it.key.ask_and_answer, member),
            "send": partial(turn, it.longest, events, 1),
            REPLY: long_reply,
        }


async def _cost(setting: Setting, it: Installation, name: str, work: Work) -> Figures:
    repeats = 0
    async with setting.measuring(it.server.processes, name) as span:
        end = perf_counter() + (0 if setting.trial else SECONDS)
        while not repeats or perf_counter() < end:
            await work()
            repeats += 1
    return {name: span.cpu * 1000 / repeats}


@contextlib.asynccontextmanager
async def _installation(setting: Setting, mode: Mode) -> AsyncIterator[Installation]:
    async with liaison(setting, mode, more=seeding.SETTINGS) as server:
        yield Installation(server, await server.member("ana"), await server.key("ana"))


async def run(setting: Setting, mode: Mode) -> None:
    add, reply_bytes = setting.report.add, setting.sized(REPLY_BYTES)
    async with (
        _installation(setting, mode) as small,
        _installation(setting, mode) as large,
    ):
        began = perf_counter()
        async with asyncio.TaskGroup() as group:
            group.create_task(small.fill(setting, 1))
            group.create_task(large.fill(setting, 10))
        log(f"filled in {perf_counter() - began:.0f} s")
        async with (
            _works(small, reply_bytes) as usual,
            _works(large, reply_bytes * 10) as tenfold,
        ):
            for name in usual:
                before, after = await setting.alternate(
                    partial(_cost, setting, small, name, usual[name]),
                    partial(_cost, setting, large, name, tenfold[name]),
                )
                cost = after[name] / (10 if name == REPLY else 1)
                against = ("the usual size", before[name])
                add(f"Ten times the size: {name}", "CPU-ms", cost, MOST_GROWTH, against)
        if large.database.postgres:
            await _record_plans(large, reply_bytes)
        if _plans:
            scans = large.database.scans(_plans)
            for sql in scans:
                log(f"Reads a large table whole: {sql}")
            work = f"Of {len(_plans)} queries, those that read a large table whole"
            add(work, "queries", len(scans), at_most(0))


async def _record_plans(it: Installation, reply_bytes: int) -> None:
    async with it.database.recording_plans() as plans, _works(it, reply_bytes) as works:
        for work in works.values():
            # A prepared statement can get another plan after five runs.
            for _ in range(8):
                await work()
    assert plans, "no plan was recorded"
    _plans.update(plans)
