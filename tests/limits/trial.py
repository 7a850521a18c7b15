"""One input, sent to a new server that is measured and capped."""

import asyncio
import contextlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from rig.client import BROKEN, Refused, connections
from rig.deployment import Deployment
from rig.process import Process

from . import bystander
from .peers import Peers
from .sender import Input, Sender, SetupFailed

PATIENCE_SECONDS = 300
KEY_SCOPES = "messages:read,messages:write,webhooks:write,org:write"


@dataclass
class Result:
    outcome: str = ""
    growth_mib: float = 0
    cpu_seconds: float = 0
    # The bystander's slowest request, in seconds.
    slowest: float = 0
    failures: list[str] = field(default_factory=list)


class Meter:
    """Kills the server once it passes the cap, as a container's limit does."""

    def __init__(self, server: Process, cap_mib: int, result: Result) -> None:
        self._server = server
        self._folder = Path(f"/proc/{server.pid}")
        self._cap_mib = cap_mib
        self._result = result
        # This makes the peak start again from the present.
        (self._folder / "clear_refs").write_text("5")
        self._at_start = self._read()

    async def watch(self) -> None:
        """Returns when the server is gone."""
        while await self.sample():
            await asyncio.sleep(0.02)

    async def sample(self) -> bool:
        try:
            peak, cpu = self._read()
        except (OSError, IndexError):
            self._result.failures.append(
                f"the server died: {self._server.log.read_text()[-500:]}"
            )
            return False
        self._result.growth_mib = peak - self._at_start[0]
        self._result.cpu_seconds = cpu - self._at_start[1]
        if peak > self._cap_mib:
            self._server.send(self._server.crash_signal)
            self._result.failures.append(f"the server passed {self._cap_mib} MiB")
        return peak <= self._cap_mib

    def _read(self) -> tuple[float, float]:
        peak_kib = (self._folder / "status").read_text().split("VmHWM:")[1].split()[0]
        stat = (self._folder / "stat").read_text().rsplit(")", 1)[1].split()
        ticks = int(stat[11]) + int(stat[12])
        return int(peak_kib) / 1024, ticks / os.sysconf("SC_CLK_TCK")


async def run_trial(input: Input, binary: Path, folder: Path, cap_mib: int) -> Result:
    result = Result()
    async with contextlib.AsyncExitStack() as stack:
        peers = Peers(input.tools())
        for peer in peers.servers:
            await stack.enter_async_context(peer)
        settings = peers.settings(folder, input.listings) + bystander.SETTINGS
        deployment = Deployment(binary, folder, "embedded", settings)
        await stack.enter_async_context(deployment)
        (server,), (url,) = deployment.nodes, deployment.gateways
        pool = await stack.enter_async_context(connections())
        token, key = await _sign_in(deployment, "sender")
        sender = Sender(pool, url, token, key, peers)
        stack.callback(sender.hang_up)
        async with bystander.beside(
            url, *await _sign_in(deployment, "bystander")
        ) as seen:
            meter = Meter(server, cap_mib, result)
            watching = asyncio.create_task(meter.watch())
            sending = asyncio.create_task(_send(input, sender, result))
            stack.callback(sending.cancel)
            await asyncio.wait((watching, sending), return_when=asyncio.FIRST_COMPLETED)
            if watching.done():
                sending.cancel()
            else:
                await sending
        if watching.cancel() and await meter.sample():
            result.failures += seen.failures[:3]
        result.slowest = seen.slowest
        lines = server.log.read_text(errors="replace").splitlines()
        result.failures += [line for line in lines if "panicked at" in line]
    return result


async def _send(input: Input, sender: Sender, result: Result) -> None:
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            result.outcome = await input.send(sender)
    except (SetupFailed, Refused, *BROKEN) as error:
        result.failures.append(f"the input was not sent to its end: {error!r}")
    result.failures += sender.server_errors[:1]


async def _sign_in(deployment: Deployment, org: str) -> tuple[str, str]:
    return (
        await deployment.command("token", "create", "ana", "--org", org),
        await deployment.command(
            "key", "create", "--default-to", "ana", "--org", org, "--scopes", KEY_SCOPES
        ),
    )
