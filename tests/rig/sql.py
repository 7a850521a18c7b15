"""SQL on a deployment's database, whichever kind it is."""

import contextlib
import sqlite3
import subprocess

from . import HOST, Json
from .deployment import Deployment
from .stores import Postgres


class Sql:
    def __init__(self, deployment: Deployment) -> None:
        self.postgres = next(
            (it for it in deployment.stores if isinstance(it, Postgres)), None
        )
        self._file = deployment.folder / "liaison-data" / "liaison.db"

    def rows(self, sql: str, values: Json = ()) -> list[Json]:
        if self.postgres:
            server = ["-h", HOST, "-p", str(self.postgres.port), "-U", "liaison"]
            command = ["psql", "-XAtq", *server, "postgres", "-c", sql]
            output = subprocess.run(
                command, check=True, stdout=subprocess.PIPE, text=True
            ).stdout
            return [tuple(line.split("|")) for line in output.splitlines()]
        with contextlib.closing(
            sqlite3.connect(self._file, timeout=60, isolation_level=None)
        ) as connection:
            connection.execute("PRAGMA cache_size = -500000")
            return connection.execute(sql, values).fetchall()
