"""A person who steers a session, and its agent, which leases the steers and reports on them."""

import asyncio
import itertools
import random

from .asking import MESSAGES
from .caller import Caller
from .history import History, Steering
from .tasks import Tasks

SESSIONS = "/v2/sessions"
STEERS_PER_SESSION = 30


async def keep_steering(
    person: Caller, agent: Caller, name: str, history: History, tasks: Tasks
) -> None:
    for n in itertools.count():
        if tasks.winding_down:
            return
        title = f"{name}-{n}"
        session = (await agent.post(SESSIONS, {"title": title}, key=title)).body
        steering = Steering(session["id"])
        history.steerings.append(steering)
        async with asyncio.TaskGroup() as group:
            sending = group.create_task(_send(person, title, steering, tasks))
            rng = random.Random(f"{title} agent")
            while not sending.done() or {*steering.sent} - {*steering.applied}:
                await _take(agent, steering, rng)
        await agent.post(f"{SESSIONS}/{steering.session}/end", {})


async def read_stored(agent: Caller, history: History) -> None:
    for steering in history.steerings:
        steering.stored = await agent.list(MESSAGES, f"&session={steering.session}")


async def _send(person: Caller, name: str, steering: Steering, tasks: Tasks) -> None:
    rng, path = random.Random(name), f"{SESSIONS}/{steering.session}/steers"
    for n in range(STEERS_PER_SESSION):
        if tasks.winding_down:
            return
        text = f"{name}-{n}"
        copies = range(rng.choice((1, 1, 2)))
        posts = (person.post(path, {"text": text}, key=text) for _ in copies)
        steering.sent += {it.body["id"] for it in await asyncio.gather(*posts)}
        await asyncio.sleep(rng.uniform(0, 1.5))


async def _take(agent: Caller, steering: Steering, rng: random.Random) -> None:
    path = f"{SESSIONS}/{steering.session}/steers/lease?wait=1"
    leased = (await agent.post(path, {"consumer": agent.name})).body["data"]
    ids = [steer["id"] for steer in leased]
    steering.leases.append(ids)
    # It drops some, which must be offered again.
    for id in (id for id in ids if rng.random() > 0.1):
        await agent.post(f"{MESSAGES}/{id}/ack", {"status": "received"})
        steering.applied.append(id)
        await agent.post(f"{MESSAGES}/{id}/ack", {"status": "applied"})
