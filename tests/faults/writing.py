"""A member who starts threads, writes messages and action requests to them, and polls their events."""

import asyncio
import itertools
import random

from rig import Json
from rig.client import THREADS

from . import script
from .caller import Caller
from .history import History, Thread
from .tasks import Tasks, until

WRITES_PER_THREAD = 15


async def keep_writing(
    member: Caller, name: str, history: History, tasks: Tasks
) -> None:
    rng = random.Random(name)
    labels = (f"{script.PLAIN}-{name}-{n}" for n in itertools.count())
    while not tasks.winding_down:
        label = next(labels)
        first = _event(label, rng) | {"targetAgent": "default"}
        accepted = await _write(member, THREADS, first)
        thread = Thread(accepted[0]["thread"], {label: accepted})
        history.threads.append(thread)
        tasks.listen(_poll(member, thread))
        while len(thread.writes) < WRITES_PER_THREAD and not tasks.winding_down:
            await asyncio.sleep(rng.uniform(0, 2))
            label, path = next(labels), f"{THREADS}/{thread.id}/messages"
            thread.writes[label] = await _write(member, path, _event(label, rng))


async def read_stored(member: Caller, history: History) -> None:
    cursor = ""
    while True:
        page = await member.get(f"{THREADS}?limit=100{cursor}")
        history.listed_threads += [it["thread"] for it in page["threads"]]
        if not page.get("cursor"):
            break
        cursor = f"&cursor={page['cursor']}"
    for thread in history.threads:
        while await _read_on(member, thread.id, thread.stored, wait=False):
            pass
        thread.operations = (await member.get(f"{THREADS}/{thread.id}"))["actions"]
    await until(lambda: all(len(it.polled) >= len(it.stored) for it in history.threads))


def _event(label: str, rng: random.Random) -> Json:
    event = {"idempotencyKey": label, "messageType": "message", "messageContent": label}
    if rng.random() < 0.6:
        return event
    action = {"capability": script.UNGUARDED, "arguments": {"order": label, "cents": 1}}
    return event | {"messageType": "action_request", "messageContent": action}


async def _write(member: Caller, path: str, event: Json) -> list[Json]:
    """Sends it twice at once."""
    responses = await asyncio.gather(member.post(path, event), member.post(path, event))
    return [response.body for response in responses]


async def _poll(member: Caller, thread: Thread) -> None:
    while True:
        await _read_on(member, thread.id, thread.polled, wait=True)


async def _read_on(member: Caller, id: str, events: list[Json], wait: bool) -> bool:
    """Adds the next page to `events`, and says whether there is more."""
    query = f"wait={str(wait).lower()}"
    if events:
        query += f"&cursor={events[-1]['cursor']}"
    page = await member.get(f"{THREADS}/{id}/events?{query}")
    events += page["events"]
    return bool(page["hasMore"])
