"""An example agent, its scripted model, and Liaison in front of them."""

import subprocess
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

from rig import HOST
from rig.client import Client, connections
from rig.model import Model, Script
from rig.process import Process, free_port, replies

PORT, AGENT_PORT = free_port(), free_port()
URL = f"http://{HOST}:{PORT}"


def new_token(binary: str) -> str:
    return subprocess.check_output([binary, "token", "create", "me"], text=True).strip()


def http_server(name: str, port: int, *command: str) -> Process:
    is_serving = partial(replies, port, b"GET /ready HTTP/1.0\r\n\r\n")
    return Process(name, command, Path.cwd(), is_serving)


async def start(
    stack: AsyncExitStack, binary: str, example: Path, app: str, script: Script
) -> tuple[Client, Process, Process]:
    """Returns a member, Liaison and the agent."""
    model = await stack.enter_async_context(Model(script))
    agent = http_server(
        "agent",
        AGENT_PORT,
        *("env", f"MODEL_URL=http://{HOST}:{model.port}/v1", "MODEL=scripted"),
        *("uvicorn", app, f"--app-dir={example}", f"--port={AGENT_PORT}"),
    )
    config = (example / "liaison.toml").read_text()
    assert f"{HOST}:8000/" in config
    config = config.replace(":8000/", f":{AGENT_PORT}/") + "wait_seconds = 1\n"
    Path("liaison.toml").write_text(config)
    server = http_server(
        "server",
        PORT,
        *(binary, "serve", "--config=liaison.toml", "--turn-lease-seconds=5"),
        *(f"--listen={HOST}:{PORT}", f"--grpc-listen={HOST}:0"),
    )
    for process in (server, agent):
        stack.push_async_callback(process.kill)
        await process.start()
    pool = await stack.enter_async_context(connections())
    return Client(pool, [URL], new_token(binary)), server, agent
