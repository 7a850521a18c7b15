"""Replies that come token by token, each to a client that shows them as they come. Aegra reads the same model."""

import asyncio
import contextlib
import dataclasses
import gc
import statistics
from collections.abc import AsyncIterator, Iterator
from fractions import Fraction
from functools import partial
from time import perf_counter

from rig.deployment import Mode

from . import peers
from .aegra_client import Aegra, aegra
from .database import Database
from .liaison import NODES, Liaison, Member, model_agent, running, unlimited
from .meter import peak_resident_kib
from .paced_model import Reply, paced_model
from .reading import Reading, from_aegra, from_liaison
from .report import at_least, at_most
from .setting import Figures, Setting, Span, in_groups, log
from .streams import Stream, streams

TURNS, CROWD, MEMBERS_IN_ORG = 40, 1000, 20
# A reply takes 20 s, a short one 10 s, and one that warms a server up 1.5 s.
TOKENS, SHORT_TOKENS, WARMING_TOKENS = 600, 300, 45
# How long after the last send a reply counts as lost.
PATIENCE = 60
HELD_BACK = "From the model's write of a token to the client's read"
DEFAULTS = "model_url = '{url}'\nmodel = 'paced'"
Result = tuple[Span, list[Reading]]


class Ours:
    """Each member has one turn at a time, in a new conversation."""

    def __init__(self, setting: Setting, server: Liaison, members: list[Member]):
        self._setting, self._server, self._members = setting, server, members

    @classmethod
    async def of(cls, setting: Setting, server: Liaison, count: int) -> "Ours":
        members = (
            server.member(f"m{n}", f"org{n // MEMBERS_IN_ORG}") for n in range(count)
        )
        return cls(setting, server, await in_groups(members, 3))

    async def stream(self, replies: list[Reply]) -> Result:
        async with self.following() as chats:
            return await self.send(chats, replies)

    @contextlib.asynccontextmanager
    async def following(self) -> AsyncIterator[list[tuple[Member, str, Stream]]]:
        paths = await in_groups(it.conversation() for it in self._members)
        sessions = await in_groups(
            member.session(path, [*NODES, "text_deltas:1"])
            for member, path in zip(self._members, paths, strict=True)
        )
        urls = [f"{self._server.url}{path}/rpc" for path in paths]
        async with streams(zip(urls, sessions, strict=True)) as clients:
            yield list(zip(self._members, paths, clients, strict=True))

    async def send(
        self, chats: list[tuple[Member, str, Stream]], replies: list[Reply]
    ) -> Result:
        turns = list(zip(chats, replies, strict=True))
        ends = [client.watch(b"message/streamComplete") for _, _, client in chats]
        with _no_collection():
            async with self._setting.measuring(self._server.processes) as span:
                await in_groups(
                    member.send(path, it.prompt) for (member, path, _), it in turns
                )
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(PATIENCE):
                        for end in ends:
                            await end.wait()
        return span, [from_liaison(it, client.reads()) for (*_, client), it in turns]


class Theirs:
    def __init__(self, setting: Setting, client: Aegra) -> None:
        self._setting, self._client = setting, client

    async def stream(self, replies: list[Reply]) -> Result:
        threads = [await self._client.open() for _ in replies]
        with _no_collection():
            async with self._setting.measuring(self._client.processes) as span:
                reads = await in_groups(map(self._read, threads, replies))
        return span, list(map(from_aegra, replies, reads))

    async def _read(self, thread: str, reply: Reply) -> list[tuple[float, bytes]]:
        run = {
            "assistant_id": "paced",
            "input": {"messages": [["user", reply.prompt]]},
            "stream_mode": ["messages-tuple"],
        }
        async with self._client.run(thread, run) as response:
            return [(perf_counter(), it) async for it in response.content.iter_any()]


@contextlib.contextmanager
def _no_collection() -> Iterator[None]:
    """This program's pauses would count as the server's delay."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _figures(span: Span, readings: list[Reading]) -> Figures:
    tokens = sum(len(it.reply.written) for it in readings)
    delays = [delay * 1000 for it in readings for delay in it.delays()]
    percentiles = statistics.quantiles(delays, n=100)
    return {
        "cpu": span.cpu * 1e6 / tokens,
        "p50": percentiles[49],
        "p99": percentiles[98],
        "tokens a delta": tokens / max(1, sum(it.deltas for it in readings)),
        "unusable deltas": sum(it.unusable for it in readings),
        "seconds": span.elapsed,
    }


def _assert_whole(readings: list[Reading]) -> None:
    lost = sum(it.ended is None for it in readings)
    assert not lost, f"{lost} of {len(readings)} replies did not come whole"


async def token(setting: Setting, mode: Mode) -> None:
    turns, apart = setting.sized(TURNS), mode == "cluster"
    async with (
        paced_model() as model,
        running(setting, mode, unlimited(model_agent(model.url))) as server,
        aegra(setting, with_redis=apart, model_url=model.url) as client,
    ):

        async def one_pass(side: Ours | Theirs, tokens: int) -> Figures:
            replies = model.expect(turns, tokens)
            span, readings = await side.stream(replies)
            _assert_whole(readings)
            return _figures(span, readings)

        sides = (
            await Ours.of(setting, server, turns),
            client and Theirs(setting, client),
        )
        for side in filter(None, sides):
            await one_pass(side, WARMING_TOKENS)
        tokens = SHORT_TOKENS if setting.alone or setting.trial else TOKENS
        # One of these passes is longer than three of any other part.
        fewer = dataclasses.replace(setting, passes=-(-setting.passes // 3))
        ours, theirs = await fewer.alternate(
            *(side and partial(one_pass, side, tokens) for side in sides), warm_up=False
        )
    add, peer = setting.report.add, peers.aegra_name(with_redis=apart)
    add(
        f"CPU for a streamed token, {turns} paced turns, {'separate services' if apart else 'embedded'}",
        "CPU-µs",
        ours["cpu"],
        at_most(Fraction(1, 5 if apart else 8)),
        (peer, theirs.get("cpu")),
    )
    add(f"{HELD_BACK}, p50", "ms", ours["p50"], None, (peer, theirs.get("p50")))
    add(f"{HELD_BACK}, p99", "ms", ours["p99"], None, (peer, theirs.get("p99")))
    add("Tokens in a delta", "", ours["tokens a delta"])
    add("Deltas that came after a gap", "deltas", ours["unusable deltas"])


async def delta_statements(setting: Setting) -> None:
    """The same blocks at the same times, written token by token and written whole."""
    turns = setting.sized(TURNS)
    async with (
        paced_model() as model,
        running(setting, "cluster", unlimited(model_agent(model.url))) as server,
    ):
        ours, database = (
            await Ours.of(setting, server, turns),
            Database(server.deployment),
        )
        await ours.stream(model.expect(turns, WARMING_TOKENS))
        counts, deltas = [], []
        for whole in (False, True):
            replies = model.expect(turns, SHORT_TOKENS, whole=whole)
            async with (
                ours.following() as chats,
                database.recording_statements() as statements,
            ):
                _, readings = await ours.send(chats, replies)
            _assert_whole(readings)
            counts.append(statements)
            deltas.append(sum(it.deltas for it in readings))
    for sql, count in (counts[0] - counts[1]).most_common(5):
        log(f"{count} more of: {sql:.150}")
    more, further = counts[0].total() - counts[1].total(), deltas[0] - deltas[1]
    assert further > 0, "no delta came"
    add = setting.report.add
    # Not 0, since timers' queries and the sharing of commits differ a little between any two passes.
    add("SQL for a delta", "statements", more / further, at_most(0.02))
    add(
        f"SQL for {turns} paced turns, with {further:,} more deltas",
        "statements",
        counts[0].total(),
        against=("the same blocks, written whole", counts[1].total()),
    )


async def thousand(setting: Setting) -> None:
    turns = setting.sized(CROWD)
    async with (
        paced_model() as model,
        running(setting, "embedded", DEFAULTS.format(url=model.url)) as server,
    ):
        ours = await Ours.of(setting, server, turns)
        replies = model.expect(turns, TOKENS)
        span, readings = await ours.stream(replies)
        peak = peak_resident_kib(server.processes) / 1024
    ends = [it.ended for it in readings if it.ended]
    starts = [it.times[0] for it in readings if it.times]
    streaming = sum(start < min(ends, default=0) for start in starts)
    figures, add = _figures(span, readings), setting.report.add
    work = f"{turns:,} paced turns with default settings"
    add(f"{work}: streaming before the first ends", "turns", streaming, at_least(turns))
    add(f"{work}: peak memory", "MiB", peak, at_most(300))
    add(f"{work}: came whole", "replies", len(ends), at_least(turns))
    add("Deltas that came after a gap", "deltas", figures["unusable deltas"])
    add(
        "From the first turn's first text to the last's", "s", max(starts) - min(starts)
    )
    add("CPU for a streamed token", "CPU-µs", figures["cpu"])
    add(f"{HELD_BACK}, p50", "ms", figures["p50"])
    add(f"{HELD_BACK}, p99", "ms", figures["p99"])
    add("Tokens in a delta", "", figures["tokens a delta"])
    add("The server", "% of a core", span.cpu / span.elapsed * 100)
    add("The model and the clients", "% of a core", span.own_cpu / span.elapsed * 100)
