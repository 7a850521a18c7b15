"""Makes tokens and API keys, uses them, revokes them, and goes on trying them."""

import asyncio
import contextlib
import itertools
import random
import time
from collections.abc import Callable

from rig.client import BROKEN, Client, Refused
from rig.deployment import CommandFailed, Deployment

from . import script
from .asking import EVENTS, MESSAGES
from .caller import RETRY_SECONDS, UNAVAILABLE, Caller
from .history import History, Revocation
from .tasks import Tasks

READ = f"{MESSAGES}?limit=1"
UNAUTHORIZED = 401
# As docs/sign-in.md states it.
TAKES_SECONDS = 5
WAYS = ("sign-out", "token revoke", "key revoke")


class Revoker:
    def __init__(
        self,
        deployment: Deployment,
        connect: Callable[[str], Client],
        history: History,
        tasks: Tasks,
    ) -> None:
        self._deployment = deployment
        self._connect = connect
        self._history = history
        self._tasks = tasks

    async def keep_revoking(self) -> None:
        for way in itertools.cycle(WAYS):
            if self._tasks.winding_down:
                return
            await self._revoke_one(way)

    async def keep_trying(self, name: str) -> None:
        """The newest ones most often, since they are the nearest to their deadline."""
        rng = random.Random(name)
        while True:
            await asyncio.sleep(0.3)
            if revoked := self._history.revocations:
                await self._try(rng.choice(rng.choice((revoked, revoked[-3:]))))

    async def read_stored(self) -> None:
        """Waits until each is refused after its deadline, and its stream has ended."""
        for revocation in self._history.revocations:
            while not (revocation.refusals or revocation.admissions):
                await self._try(revocation)
                await asyncio.sleep(0 if revocation.refusals else RETRY_SECONDS)
            while revocation.is_streaming:
                await asyncio.sleep(RETRY_SECONDS)

    async def _revoke_one(self, way: str) -> None:
        """The holder's feed is that of a member with many asks, so its stream is seldom quiet."""
        member = script.MEMBERS[0]
        if way == "key revoke":
            token = await self._command("key", "create", "--default-to", member)
        else:
            token = await self._command("token", "create", member)
        revocation = Revocation(way, token)
        holder = Caller(way, self._connect(token), self._history)
        await holder.get(READ)
        self._tasks.listen(self._stream(revocation))
        await asyncio.sleep(2)
        if way == "sign-out":
            # A repeat finds the token ended.
            await holder.post("/v2/sign-out", None, expect=(204, UNAUTHORIZED))
        else:
            await self._command(*way.split(), token)
        revocation.deadline = time.time() + TAKES_SECONDS
        self._history.revocations.append(revocation)

    async def _command(self, *args: str) -> str:
        while True:
            with contextlib.suppress(CommandFailed):
                return await self._deployment.command(*args)
            await asyncio.sleep(1)

    async def _stream(self, revocation: Revocation) -> None:
        revocation.is_streaming = True
        while revocation.is_streaming:
            try:
                async for event in self._connect(revocation.token).events(EVENTS):
                    if event.data:
                        revocation.newest_event = event.data["created_at"]
            except Refused as refusal:
                revocation.is_streaming = refusal.response.status != UNAUTHORIZED
            except BROKEN:
                pass
            await asyncio.sleep(RETRY_SECONDS)

    async def _try(self, revocation: Revocation) -> None:
        late = time.time() - revocation.deadline
        if late < 0:
            return
        with contextlib.suppress(*BROKEN):
            status = (await self._connect(revocation.token).request("GET", READ)).status
            if status == UNAUTHORIZED:
                revocation.refusals += 1
            elif status != UNAVAILABLE:
                revocation.admissions.append(f"{status}, {late:.1f} s too late")
