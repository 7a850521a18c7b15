"""SQL beside a running Liaison: to fill its tables quickly, and to see which queries run, and how."""

import asyncio
import contextlib
import json
import re
from collections import Counter
from collections.abc import AsyncIterator, Iterator

from rig import Json
from rig.sql import Sql

# A table with fewer rows may well be read whole.
LARGE = 5000
# How long PostgreSQL's processes get to take up a new setting.
RELOAD_SECONDS = 0.2
STATEMENT = re.compile(r"LOG: +(?:statement|execute [^:]*): (.*)", re.DOTALL)


class Database(Sql):
    def multiply(
        self, table: str, where: str, count: int, changes: dict[str, str]
    ) -> None:
        """Copies a row. `changes` are expressions for some columns, in which `n` counts the copies."""
        listing = f"SELECT name FROM pragma_table_info('{table}')"
        if self.postgres:
            listing = f"SELECT column_name FROM information_schema.columns WHERE table_name = '{table}'"
        columns = [name for (name,) in self.rows(listing)]
        values = ", ".join(changes.get(name, name) for name in columns)
        assert self.rows(f"SELECT 1 FROM {table} WHERE {where} LIMIT 1"), (table, where)
        # Without the checks of foreign keys, which would take most of the time.
        unchecked = "SET session_replication_role = replica; " if self.postgres else ""
        self.rows(
            f"{unchecked}WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {count}) "
            f"INSERT INTO {table} ({', '.join(columns)}) "
            f"SELECT {values} FROM (SELECT * FROM {table} WHERE {where} LIMIT 1) AS original, copies"
        )

    def _is_large(self, table: str) -> bool:
        return bool(self.rows(f"SELECT 1 FROM {table} LIMIT 1 OFFSET {LARGE}"))

    @contextlib.asynccontextmanager
    async def _logging(self, setting: str, value: str) -> AsyncIterator[list[str]]:
        """On PostgreSQL: gathers the entries that it logs meanwhile, with this setting."""
        assert self.postgres
        entries: list[str] = []
        self.rows(f"ALTER SYSTEM SET {setting} = {value}")
        self.rows("SELECT pg_reload_conf()")
        await asyncio.sleep(RELOAD_SECONDS)
        start = self.postgres.log.stat().st_size
        yield entries
        log = self.postgres.log.read_bytes()[start:].decode(errors="replace")
        # An entry's further lines begin with a tab.
        entries += re.split(r"\n(?!\t)", log)
        self.rows(f"ALTER SYSTEM RESET {setting}")
        self.rows("SELECT pg_reload_conf()")

    @contextlib.asynccontextmanager
    async def recording_statements(self) -> AsyncIterator[Counter[str]]:
        """Counts each statement that runs meanwhile, BEGIN and COMMIT too."""
        statements: Counter[str] = Counter()
        async with self._logging("log_statement", "'all'") as entries:
            yield statements
        for found in filter(None, map(STATEMENT.search, entries)):
            statements[" ".join(found[1].split())] += 1
        assert statements, "no statement was recorded"

    @contextlib.asynccontextmanager
    async def recording_plans(self) -> AsyncIterator[dict[str, list[Json]]]:
        """Gathers each query that runs meanwhile, with every plan that it got."""
        plans: dict[str, list[Json]] = {}
        async with self._logging("auto_explain.log_min_duration", "0") as entries:
            yield plans
        for entry in entries:
            # Most have no plan, and the last may be half written.
            with contextlib.suppress(json.JSONDecodeError):
                found = json.loads(entry.partition(" plan:")[2])
                plans.setdefault(found["Query Text"], []).append(found["Plan"])

    def scans(self, plans: dict[str, Json]) -> list[str]:
        """The queries for which this database reads the whole of a large table."""
        found = {sql: set(self._scanned(sql, its)) for sql, its in plans.items()}
        large = {
            table for table in set().union(*found.values()) if self._is_large(table)
        }
        return [
            " ".join(sql.split()) for sql, tables in found.items() if tables & large
        ]

    def _scanned(self, sql: str, plans: list[Json]) -> Iterator[str]:
        if self.postgres:
            for plan in plans:
                if plan["Node Type"] == "Seq Scan":
                    yield plan["Relation Name"]
                yield from self._scanned(sql, plan.get("Plans", []))
        elif "pg_" not in sql and "tsquery" not in sql:
            sql = re.sub(r"FOR (UPDATE|KEY SHARE).*", "", sql, flags=re.DOTALL)
            tables = {
                name
                for (name,) in self.rows(
                    "SELECT name FROM sqlite_schema WHERE type = 'table'"
                )
            }
            aliases = {
                alias: table
                for table, alias in re.findall(r"(\w+) AS (\w+)", sql)
                if table in tables
            }
            for *_, step in self.rows(
                f"EXPLAIN QUERY PLAN {sql}", dict.fromkeys(re.findall(r"\$(\d+)", sql))
            ):
                verb, name, *_ = *step.split(), None
                if verb == "SCAN" and aliases.get(name, name) in tables:
                    yield aliases.get(name, name)
