"""One event to many clients, beside ntfy and nchan.

Each conversation has one publisher, which sends its next event when the last is acknowledged.
"""

import asyncio
import contextlib
import itertools
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial

from rig.process import Process

from . import peers
from .agent import agent
from .liaison import Liaison, liaison
from .report import at_least
from .setting import Figures, Setting, in_groups, text
from .streams import Address, streams

UNIT = "deliveries per CPU-second"
# Members have 200 sessions each at most.
SESSIONS_EACH = 100


@dataclass
class Side:
    processes: list[Process]
    audience: list[Address]
    # One for each conversation. It is given the event's number.
    publishers: list[Callable[[int], Awaitable[None]]]
    sent: int = field(default=0, init=False)

    async def deliver(self, setting: Setting, events: int, gap: float) -> Figures:
        numbers = list(range(self.sent, self.sent + events))
        # One event first, to get past anything that a new stream is sent from before.
        async with streams(self.audience) as clients:
            await self._publish(clients, numbers[:1], 0)
            async with setting.measuring(
                self.processes, "paced" if gap else ""
            ) as span:
                await self._publish(clients, numbers[1:], gap)
            for client in clients:
                # ntfy does not keep the order, so its last event may not be the last to come.
                while len(client.numbers()) < events - 1:
                    await asyncio.sleep(0.01)
                assert sorted(client.numbers()) == numbers[1:]
        self.sent += events
        return {"rate": len(clients) * (events - 1) / span.cpu}

    async def _publish(self, clients, numbers: list[int], gap: float) -> None:
        async def publish(one: Callable[[int], Awaitable[None]]) -> None:
            for number in numbers:
                await asyncio.sleep(gap)
                await one(number)

        arrivals = [client.expect(numbers[-1]) for client in clients]
        # Or this one program's reading would hold back its publishing, as real clients would not.
        for client in clients:
            client.transport.pause_reading()
        await asyncio.gather(*map(publish, self.publishers))
        for client in clients:
            client.transport.resume_reading()
        for arrival in arrivals:
            await arrival.wait()


async def audience(server: Liaison, conversations: int, clients: int):
    """Each client has a session. Returns their addresses, and each conversation with its owner."""
    count = -(-conversations * clients // SESSIONS_EACH)
    members = await in_groups((server.member(f"m{n}") for n in range(count)), 2)
    guests = -(-clients // SESSIONS_EACH)
    teams = itertools.cycle(itertools.batched(enumerate(members), guests))

    async def gather(team):
        owner = team[0][1]
        path = await owner.conversation()
        for number, guest in team[1:]:
            place = f"{path}/participants/m{number}"
            await owner.ok("PATCH", place, {"role": "invited"})
            await guest.ok("PATCH", place, {"role": "member"})
        sessions = [await team[n % guests][1].session(path) for n in range(clients)]
        return [(f"{server.url}{path}/rpc", it) for it in sessions], (owner, path)

    made = await in_groups(gather(next(teams)) for _ in range(conversations))
    return [it for addresses, _ in made for it in addresses], [it for _, it in made]


@contextlib.asynccontextmanager
async def _ours(setting: Setting, conversations: int, clients: int):
    async with (
        liaison(setting, "embedded", external=True) as server,
        agent(setting, server) as writer,
    ):
        addresses, chats = await audience(server, conversations, clients)
        leases = []
        for owner, path in chats:
            await owner.send(path, "hello")
            leases.append(await writer.take_turn())
        publishers = [
            lambda n, lease=lease: writer.write(lease, n, text(n)) for lease in leases
        ]
        yield Side(server.processes, addresses, publishers)


def _theirs(
    setting: Setting, peer: peers.Peer, conversations: int, clients: int
) -> Side:
    async def publish(url: str, number: int) -> None:
        async with setting.pool.post(
            url, data=text(number), raise_for_status=True
        ) as response:
            await response.read()

    urls = [f"{peer.url}/c{n}" for n in range(conversations)]
    addresses = [(f"{url}/sse", {}) for url in urls for _ in range(clients)]
    return Side(peer.processes, addresses, [partial(publish, url) for url in urls])


@contextlib.asynccontextmanager
async def _sides(
    setting: Setting, conversations: int, clients: int, *others
) -> AsyncIterator[list[Side | None]]:
    async with contextlib.AsyncExitStack() as stack:
        enter, shape = stack.enter_async_context, (conversations, clients)
        sides: list[Side | None] = [await enter(_ours(setting, *shape))]
        for other in others:
            peer = None if setting.alone else await enter(other(setting))
            sides.append(peer and _theirs(setting, peer, *shape))
        yield sides


async def _rates(
    setting: Setting, sides: list[Side | None], events: int, gap: float = 0
) -> list[float | None]:
    passes = (side and partial(side.deliver, setting, events, gap) for side in sides)
    return [it.get("rate") for it in await setting.alternate(*passes)]


async def to_ten(setting: Setting) -> None:
    conversations = setting.sized(100)
    async with _sides(setting, conversations, 10, peers.ntfy, peers.nchan) as sides:
        ours, ntfy, nchan = await _rates(setting, sides, 41)
    add, work = setting.report.add, f"Fan-out, {conversations} x 10, stored durably"
    add(work, UNIT, ours, at_least(3), ("ntfy", ntfy))
    add(work, UNIT, ours, None, ("nchan, which stores nothing", nchan))


async def to_five_hundred(setting: Setting) -> None:
    conversations = setting.sized(10)
    add, work = setting.report.add, f"Fan-out, {conversations} x 500"
    async with _sides(setting, conversations, 500, peers.nchan) as sides:
        ours, nchan = await _rates(setting, sides, 9, gap=0.25)
        add(f"{work}, 250 ms apart", UNIT, ours, at_least(0.7), ("nchan", nchan))
        ours, nchan = await _rates(setting, sides, 31)
        add(f"{work}, with no pause", UNIT, ours, at_least(1), ("nchan", nchan))
