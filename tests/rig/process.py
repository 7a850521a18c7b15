"""Child processes that can be signalled and started again, and ports for them."""

import asyncio
import contextlib
import itertools
import os
import resource
import signal
import socket
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from pathlib import Path

from . import HOST

# Below the ports of outgoing connections, so that a port stays free across a restart.
PORTS = range(10_000, 12_000)
START_SECONDS = 120

_ports_tried = itertools.count(os.getpid() * 101)
_claims: list[socket.socket] = []


def free_port() -> int:
    """No other run takes it while this one lasts, even while its server is down."""
    for _ in PORTS:
        port = PORTS[next(_ports_tried) % len(PORTS)]
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0liaison-rig-port-{port}")
            socket.create_server((HOST, port)).close()
        except OSError:
            claim.close()
            continue
        _claims.append(claim)
        return port
    raise RuntimeError(f"no port is free in {PORTS}")


def environment() -> dict[str, str]:
    """This process's variables, without the developer's own settings."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith("LIAISON_")}
    return kept | {"NO_PROXY": HOST, "no_proxy": HOST}


async def replies(port: int, greeting: bytes) -> bool:
    """Whether a server sends anything back. A port can be open long before that."""
    try:
        reader, writer = await asyncio.open_connection(HOST, port)
        with contextlib.closing(writer):
            writer.write(greeting)
            return bool(await reader.read(1))
    except OSError:
        return False


def working_in(folder: Path) -> list[int]:
    """The ids of all processes whose working directory is in `folder`."""
    found = []
    for link in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (link / "cwd").readlink().is_relative_to(folder):
                found.append(int(link.name))
    return found


class Process:
    """It runs in `folder`, and both of its outputs go to NAME.log there."""

    # How it is ended with no chance to tidy up.
    crash_signal = signal.SIGKILL

    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        folder: Path,
        is_serving: Callable[[], Awaitable[bool]],
        user: int | None = None,
        variables: Mapping[str, str] | None = None,
    ) -> None:
        self.name = name
        self.log = folder / f"{name}.log"
        self._command = command
        self._folder = folder
        self._is_serving = is_serving
        self._user = user
        self._environment = environment() | dict(variables or {})
        self._child: asyncio.subprocess.Process | None = None

    @property
    def pid(self) -> int | None:
        """None unless it is running."""
        child = self._child
        return child.pid if child and child.returncode is None else None

    async def try_start(self) -> bool:
        """Waits until it serves. False if it exits first."""
        with self.log.open("ab") as log:
            self._child = await asyncio.create_subprocess_exec(
                *self._command,
                cwd=self._folder,
                env=self._environment,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                user=self._user,
                # SIGXFSZ stays ignored, so that `full_disk` only makes writes fail.
                restore_signals=False,
            )
        async with asyncio.timeout(START_SECONDS):
            while self.pid:
                if await self._is_serving():
                    return True
                await asyncio.sleep(0.05)
        return False

    async def start(self) -> None:
        if not await self.try_start():
            raise RuntimeError(f"{self.name} did not start: {self.log.read_text()}")

    def send(self, number: signal.Signals) -> None:
        if pid := self.pid:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    @contextlib.contextmanager
    def full_disk(self) -> Iterator[None]:
        """Meanwhile it can write to no file, not even its log. This needs no privilege."""
        if not (pid := self.pid):
            yield
            return
        limits = resource.prlimit(pid, resource.RLIMIT_FSIZE)
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, limits[1]))
        try:
            yield
        finally:
            with contextlib.suppress(ProcessLookupError):
                resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)

    async def stop(self, number: signal.Signals = signal.SIGTERM) -> int | None:
        """Returns its exit code, or None if it was never started."""
        self.send(number)
        self.send(signal.SIGCONT)
        return await self._child.wait() if self._child else None

    async def kill(self) -> None:
        await self.stop(self.crash_signal)
