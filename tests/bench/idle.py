"""What Liaison costs at rest: by itself, and with many streams open, beside nchan."""

import asyncio
import statistics
from time import perf_counter

from rig.deployment import Mode
from rig.process import Process

from . import peers
from .fanout import audience
from .liaison import liaison
from .meter import resident_kib
from .report import at_most
from .setting import Setting
from .streams import Address, streams

STREAMS = 10_000
KEEP_ALIVE_SECONDS = 15
SETTLING_SECONDS = 3


async def _hold(
    setting: Setting, processes: list[Process], addresses: list[Address], seconds: int
) -> tuple[float, float]:
    """The KiB that each stream adds, and the percent of a core that the processes then use."""
    await asyncio.sleep(SETTLING_SECONDS)
    empty = resident_kib(processes)
    async with streams(addresses) as clients:
        await asyncio.sleep(SETTLING_SECONDS)
        async with setting.measuring(processes) as span:
            await asyncio.sleep(seconds)
        assert not any(client.is_closed for client in clients)
        kib = (resident_kib(processes) - empty) / len(clients)
        return kib, span.cpu / span.elapsed * 100


async def _ours(setting: Setting, mode: Mode) -> tuple[float, float]:
    async with liaison(setting, mode) as server:
        addresses, _ = await audience(server, setting.sized(STREAMS), 1)
        names = ("liaison", "gateway-1", "streaming-1")
        holders = [it for it in server.processes if it.name in names]
        seconds = setting.sized(KEEP_ALIVE_SECONDS * (1 if setting.alone else 2))
        return await _hold(setting, holders, addresses, seconds)


async def embedded(setting: Setting) -> None:
    count, theirs = setting.sized(STREAMS), None
    kib, percent = await _ours(setting, "embedded")
    if not setting.alone:
        async with peers.nchan(setting) as peer:
            addresses = [(f"{peer.url}/c{n}/sse", {}) for n in range(count)]
            # It sends no keep-alives, so waiting changes nothing.
            theirs, _ = await _hold(setting, peer.processes, addresses, 1)
    add, work = setting.report.add, f"{count:,} idle streams"
    add(f"Memory for each of {work}", "KiB", kib, at_most(1.25), ("nchan", theirs))
    add(f"CPU for {work}", "% of a core", percent, at_most(1))


async def apart(setting: Setting) -> None:
    kib, percent = await _ours(setting, "cluster")
    work = f"{setting.sized(STREAMS):,} idle streams, with gateway and streaming apart"
    setting.report.add(f"Memory for each of {work}", "KiB", kib)
    setting.report.add(f"CPU for {work}", "% of a core", percent)


async def footprint(setting: Setting) -> None:
    async with liaison(setting, "embedded") as server:
        [process], starts = server.processes, []
        for _ in range(5):
            await process.stop()
            began, starting = perf_counter(), asyncio.create_task(process.start())
            while not await server.is_ready():
                await asyncio.sleep(0.002)
            starts.append((perf_counter() - began) * 1000)
            await starting
        await asyncio.sleep(SETTLING_SECONDS)
        memory = resident_kib([process]) / 1024
    add = setting.report.add
    add("Idle memory, embedded", "MiB", memory, at_most(50))
    add("Start to ready", "ms", statistics.median(starts))
    add("The binary", "MiB", setting.binary.stat().st_size / 2**20)
