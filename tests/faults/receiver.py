"""A webhook's endpoint. It verifies each request as Standard Webhooks describes, and fails a few."""

import base64
import hmac
import json
import random
import time

from aiohttp import web
from rig.server import Server

from .history import Delivery, History

TOLERANCE_SECONDS = 300


class Receiver(Server):
    def __init__(self, history: History) -> None:
        super().__init__("/hook")
        self.secret = ""
        self._history = history
        self._ids: set[str] = set()

    async def handle(self, request: web.Request) -> web.StreamResponse:
        body, id = await request.read(), request.headers["webhook-id"]
        event = json.loads(body)
        accepted = id in self._ids or random.Random(id).random() > 0.05
        self._ids.add(id)
        self._history.deliveries.append(
            Delivery(
                id,
                (event["data"]["id"], event["type"], event["version"]),
                is_genuine=event["id"] == id and self._is_signed(request, body),
                accepted=accepted,
            )
        )
        return web.Response(status=204 if accepted else 500)

    def _is_signed(self, request: web.Request, body: bytes) -> bool:
        id, at = request.headers["webhook-id"], request.headers["webhook-timestamp"]
        key = base64.b64decode(self.secret.removeprefix("whsec_"))
        digest = hmac.digest(key, f"{id}.{at}.".encode() + body, "sha256")
        signatures = request.headers["webhook-signature"].split()
        is_fresh = abs(time.time() - int(at)) < TOLERANCE_SECONDS
        return is_fresh and f"v1,{base64.b64encode(digest).decode()}" in signatures
