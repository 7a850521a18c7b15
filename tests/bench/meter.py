"""The CPU time and the memory of processes, with all of their descendants."""

import contextlib
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from rig.process import Process

TICK = 1 / os.sysconf("SC_CLK_TCK")


def _family(processes: Iterable[Process]) -> Iterator[tuple[int, list[str]]]:
    """Each one's id, and the fields of its stat file from the state on."""
    stats = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            stats[int(path.parent.name)] = path.read_text().rsplit(")", 1)[1].split()
    waiting = [process.pid for process in processes]
    for pid in waiting:
        assert pid in stats, "a server has exited"
        waiting += [child for child, stat in stats.items() if int(stat[1]) == pid]
        yield pid, stats[pid]


def cpu_seconds(processes: Iterable[Process]) -> float:
    total = 0.0
    for pid, stat in _family(processes):
        # The id of a process's CPU clock on Linux. It is exact, and stat counts in ticks.
        with contextlib.suppress(OSError):
            total += time.clock_gettime(~pid << 3 | 2)
        children_that_exited = int(stat[13]) + int(stat[14])
        total += children_that_exited * TICK
    return total


def resident_kib(processes: Iterable[Process]) -> float:
    pages = sum(int(stat[21]) for _, stat in _family(processes))
    return pages * os.sysconf("SC_PAGE_SIZE") / 1024


def peak_resident_kib(processes: Iterable[Process]) -> float:
    """The most that each has held since it started."""
    statuses = (Path(f"/proc/{pid}/status").read_text() for pid in pids(processes))
    return sum(int(it.split("VmHWM:")[1].split()[0]) for it in statuses)


def pids(processes: Iterable[Process]) -> list[int]:
    return [pid for pid, _ in _family(processes)]
