"""The benchmark as a team's own agent, which writes each block with a call of its own."""

import asyncio
import contextlib
import importlib
import json
import subprocess
import sys
from collections.abc import AsyncIterator
from pathlib import Path

import grpc
from rig import HOST

from .liaison import Liaison
from .setting import Setting

PROTO = Path(__file__).parents[2] / "proto"


class Agent:
    def __init__(self, channel: grpc.aio.Channel, token: str) -> None:
        module = "liaison.worker.v1alpha1.worker_service_pb2"
        self._messages = importlib.import_module(module)
        self._service = importlib.import_module(f"{module}_grpc").WorkerServiceStub(
            channel
        )
        self._metadata = [("authorization", f"Bearer {token}")]

    async def take_turn(self) -> str:
        request = self._messages.LeaseTurnsRequest(
            kind="default", max_turns=1, wait={"seconds": 30}
        )
        return (
            (await self._service.LeaseTurns(request, metadata=self._metadata))
            .turns[0]
            .lease
        )

    async def write(self, lease: str, offset: int, text: str) -> None:
        """Returns when the block is durable."""
        block = json.dumps({"type": "plain_text", "text": text})
        request = self._messages.WriteTurnRequest(
            lease=lease, output_offset=offset, outputs=[{"block": block}]
        )
        await self._service.WriteTurn(request, metadata=self._metadata)


@contextlib.asynccontextmanager
async def agent(setting: Setting, server: Liaison) -> AsyncIterator[Agent]:
    stubs = setting.folder("stubs")
    protoc = [
        sys.executable,
        "-m",
        "grpc_tools.protoc",
        f"-I{PROTO}",
        f"--python_out={stubs}",
    ]
    await asyncio.to_thread(
        subprocess.run,
        [*protoc, f"--grpc_python_out={stubs}", *PROTO.glob("liaison/*/*/*.proto")],
        check=True,
    )
    sys.path.append(str(stubs))
    token = await server.deployment.command("token", "create", "--worker", "default")
    address = f"{HOST}:{server.deployment.grpc_ports['liaison']}"
    async with grpc.aio.insecure_channel(
        address, [("grpc.enable_http_proxy", 0)]
    ) as channel:
        yield Agent(channel, token)
