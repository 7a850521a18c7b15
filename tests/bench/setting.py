"""What every part of the benchmark is given."""

import asyncio
import contextlib
import statistics
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import aiohttp
from rig.process import Process

from .meter import cpu_seconds, pids
from .perf import Perf
from .report import Report, figure

Figures = dict[str, float]
BLOCKS = 20
BLOCK_BYTES = 300
# How long one pass may take. A pass that gets this far has lost an event.
PATIENCE = 120


@dataclass
class Span:
    """Seconds, which are known when the span has ended."""

    cpu: float = 0
    own_cpu: float = 0
    elapsed: float = 0


@dataclass(frozen=True)
class Setting:
    binary: Path
    release_binary: Path | None
    passes: int
    # No peer is started, and long passes are shortened.
    alone: bool
    # A run that only shows that the parts work.
    trial: bool
    perf: Perf | None
    # It is removed when the part ends.
    root: Path
    pool: aiohttp.ClientSession
    report: Report

    def folder(self, name: str) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{name}-", dir=self.root))

    def sized(self, usual: int) -> int:
        return -(-usual // 10) if self.trial else usual

    @contextlib.asynccontextmanager
    async def measuring(
        self, processes: list[Process], detail: str = ""
    ) -> AsyncIterator[Span]:
        """Surrounds the work that counts. `detail` tells a part's spans apart."""
        span, recording = Span(), contextlib.nullcontext()
        if self.perf:
            name = f"{self.report.part} {detail}"
            recording = self.perf.recording(name, pids(processes))
        async with recording:
            before = cpu_seconds(processes)
            own, began = time.process_time(), time.perf_counter()
            yield span
            span.own_cpu = time.process_time() - own
            span.elapsed = time.perf_counter() - began
            span.cpu = cpu_seconds(processes) - before

    async def alternate(
        self, *sides: Callable[[], Awaitable[Figures]] | None, warm_up: bool = True
    ) -> list[Figures]:
        """Gives each side a pass in turn, and returns its medians. A side that is None has no figures."""
        rounds = []
        for _ in range(warm_up + self.passes):
            rounds.append(
                [await asyncio.wait_for(it(), PATIENCE) if it else {} for it in sides]
            )
            log(" | ".join(map(_line, rounds[-1])))
        return [
            {name: statistics.median(it[name] for it in passes) for name in passes[0]}
            for passes in zip(*rounds[warm_up:], strict=True)
        ]


def log(line: str) -> None:
    print(line, file=sys.stderr)


def _line(figures: Figures) -> str:
    return ", ".join(f"{name} {figure(value)}" for name, value in figures.items())


def text(number: int) -> str:
    """A block's text, which can be found again in any encoding of it."""
    return f"(({number})) ".ljust(BLOCK_BYTES, "x")


async def in_groups[T](work: Iterable[Awaitable[T]], size: int = 64) -> list[T]:
    """The results, in order. A failure ends the rest."""
    results: dict[int, T] = {}
    waiting = enumerate(work)

    async def worker() -> None:
        for number, one in waiting:
            results[number] = await one

    async with asyncio.TaskGroup() as group:
        for _ in range(size):
            group.create_task(worker())
    return [results[number] for number in range(len(results))]
