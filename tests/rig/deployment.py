"""A running Liaison: one process on SQLite, or replicas of each service on PostgreSQL and Redis."""

import asyncio
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Literal, Self

from . import HOST
from .process import Process, environment, free_port, replies
from .stores import Postgres, Redis

Mode = Literal["embedded", "cluster"]
# Given a link's name and the port that it leads to, returns the port to connect to.
Route = Callable[[str, int], int]

CALLED = ("identity", "artifact", "files", "ask", "conversation", "streaming")
SERVICES = (*CALLED, "assistant", "gateway")
SECRETS = {
    "LIAISON_GATEWAY_SECRET": secrets.token_hex(),
    "LIAISON_WORKER_SECRET": secrets.token_hex(),
}
HTTP2_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0"


class CommandFailed(Exception):
    pass


class Deployment:
    """`settings` is the TOML of every process. Leaving the context kills them all."""

    def __init__(
        self,
        binary: Path,
        folder: Path,
        mode: Mode,
        settings: str,
        *,
        replicas: int = 2,
        fsync: bool = True,
        route: Route = lambda _, port: port,
    ) -> None:
        self.nodes: list[Process] = []
        self.stores: list[Process] = []
        self.gateways: list[str] = []
        self.grpc_ports: dict[str, int] = {}
        self.folder = folder
        self._binary = binary
        self._route = route
        self._operator_flags = ["--config", "liaison.toml"]
        (folder / "liaison.toml").write_text(settings)
        if mode == "embedded":
            self._add_node("liaison", free_port(), self._listen("gateway"))
        else:
            self._add_cluster(replicas, Postgres(folder, fsync), Redis(folder))

    async def __aenter__(self) -> Self:
        try:
            for process in self.stores + self.nodes:
                await process.start()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(it.kill() for it in self.nodes + self.stores))

    async def command(self, *args: str) -> str:
        """Runs an operator's command beside the servers, and returns what it printed."""
        child = await asyncio.create_subprocess_exec(
            self._binary,
            *args,
            *self._operator_flags,
            cwd=self.folder,
            env=environment(),
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        output, errors = await child.communicate()
        if child.returncode:
            raise CommandFailed(f"liaison {' '.join(args)}: {errors.decode().strip()}")
        return output.decode().strip()

    def _add_cluster(self, replicas: int, postgres: Postgres, redis: Redis) -> None:
        self.stores += [postgres, redis]
        self._operator_flags += _database_flags(postgres.port)
        numbers = range(1, replicas + 1)
        ports = {(service, n): free_port() for service in SERVICES for n in numbers}
        peers = [
            f"--peer={service}=http://{HOST}:{self._route(f'{service}-{n}', port)}"
            for (service, n), port in ports.items()
            if service in CALLED
        ]
        for n in numbers:
            stores = _database_flags(self._route(f"postgres-{n}", postgres.port))
            redis_port = self._route(f"redis-{n}", redis.port)
            stores += ["--redis-url", f"redis://{HOST}:{redis_port}"]
            for service in SERVICES:
                name, flags = f"{service}-{n}", ["--only", service, *peers]
                if service in CALLED:
                    flags += stores
                if service == "gateway":
                    flags += self._listen(name)
                self._add_node(name, ports[service, n], flags)

    def _listen(self, name: str) -> list[str]:
        port = free_port()
        self.gateways.append(f"http://{HOST}:{self._route(name, port)}")
        return ["--listen", f"{HOST}:{port}"]

    def _add_node(self, name: str, port: int, flags: list[str]) -> None:
        command = [str(self._binary), "serve", "--config", "liaison.toml"]
        command += ["--grpc-listen", f"{HOST}:{port}", *flags]
        self.grpc_ports[name] = port
        self.nodes.append(
            Process(
                name,
                command,
                self.folder,
                lambda: replies(port, HTTP2_PREFACE),
                variables=SECRETS,
            )
        )


def _database_flags(port: int) -> list[str]:
    return ["--database-url", f"postgres://liaison@{HOST}:{port}/postgres"]
