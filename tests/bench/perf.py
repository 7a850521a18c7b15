"""`perf record` around the work that is measured."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Perf:
    folder: Path
    flags: list[str]

    @contextlib.asynccontextmanager
    async def recording(self, name: str, pids: list[int]) -> AsyncIterator[None]:
        """A later recording of the same name takes this one's place."""
        self.folder.mkdir(parents=True, exist_ok=True)
        file = self.folder / ("-".join(re.findall(r"\w+", name)) + ".data")
        file.unlink(missing_ok=True)
        perf = await asyncio.create_subprocess_exec(
            *("perf", "record", "--quiet", "--no-buildid-cache", f"--output={file}"),
            *("--delay=-1", "--control=fd:0,1", f"--pid={','.join(map(str, pids))}"),
            *self.flags,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
        )
        assert perf.stdin and perf.stdout
        try:
            perf.stdin.write(b"enable\n")
            assert await perf.stdout.readline() == b"ack\n", "perf did not start"
            yield
        finally:
            perf.stdin.write(b"stop\n")
            await perf.wait()
