"""A client that outlasts outages: it repeats requests, and resumes streams."""

import asyncio
import contextlib
from collections.abc import Callable, Container

from rig import Json
from rig.client import BROKEN, NO_HEADERS, Client, Event, Headers, Refused, Response

from .history import History, Subscriber

RETRY_SECONDS = 0.2
UNAVAILABLE = 503


class Caller:
    def __init__(self, name: str, client: Client, history: History) -> None:
        self.name = name
        self._client = client
        self._history = history

    async def get(self, path: str, headers: Headers = NO_HEADERS) -> Json:
        return (await self.request("GET", path, None, headers)).body

    async def list(self, path: str, filters: str = "") -> Json:
        """All pages of a list of the Asks API, oldest first."""
        items, after = [], ""
        while True:
            page = await self.get(f"{path}?order=asc&limit=100{filters}{after}")
            items += page["data"]
            if not page["has_more"]:
                return items
            after = f"&after={page['next_cursor']}"

    async def post(
        self,
        path: str,
        body: Json,
        key: str | None = None,
        expect: Container[int] = (200, 201),
    ) -> Response:
        headers = {"Idempotency-Key": key} if key else {}
        return await self.request("POST", path, body, headers, expect)

    async def follow(
        self,
        path: str,
        headers: Headers,
        subscriber: Subscriber,
        on_event: Callable[[Event], None] = lambda _: None,
    ) -> None:
        """Records every event that has an id, repeats included, until it is cancelled."""
        while True:
            resume = {"Last-Event-ID": subscriber.cursor} if subscriber.cursor else {}
            is_resuming = bool(resume)
            try:
                stream = self._client.events(path, {**headers, **resume})
                async with contextlib.aclosing(stream):
                    async for event in stream:
                        subscriber.cursor = event.id or subscriber.cursor
                        if event.id and event.data:
                            subscriber.resumptions += is_resuming
                            is_resuming = False
                            subscriber.events.append(event)
                            on_event(event)
            except Refused as refusal:
                self._note_failure(f"GET {path}", refusal.response)
            except BROKEN:
                pass
            await asyncio.sleep(RETRY_SECONDS)

    async def request(
        self,
        method: str,
        path: str,
        body: Json = None,
        headers: Headers = NO_HEADERS,
        expect: Container[int] = (200,),
    ) -> Response:
        while True:
            with contextlib.suppress(*BROKEN):
                response = await self._client.request(method, path, body, headers)
                is_rpc_error = path.endswith("/rpc") and "error" in response.body
                if response.status in expect and not is_rpc_error:
                    return response
                self._note_failure(f"{method} {path}", response)
            await asyncio.sleep(RETRY_SECONDS)

    def _note_failure(self, request: str, response: Response) -> None:
        if response.status != UNAVAILABLE:
            request_id = response.headers.get("X-Request-Id")
            self._history.surprises.append(
                f"{request} (request {request_id}): {response.status} {response.body}"
            )
