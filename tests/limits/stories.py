"""The inputs that take several steps: they fill something up to its limit, and then use it."""

import asyncio
from collections.abc import Callable

from rig import Json
from rig.client import CONVERSATIONS, FILES, THREADS, rpc
from rig.model import ToolUse

from .sender import Sender, outcome
from .shapes import KIB, MIB, largest_ask, text

ASKS = "/v2/messages"
# Digits, so that all of it is searched for card numbers.
LARGEST_MESSAGE = [text("4111 " * 6400)] * 32


async def fill_and_list(
    s: Sender, count: int, path: str, body: Callable[[int], Json], page: str
) -> str:
    made = await s.times(count, lambda n: s.send(path, body(n)))
    return f"{made}; list: {await s.burst(page)}"


async def queue_turns(s: Sender) -> str:
    s.peers.gate.clear()
    chat = await s.open_chat()
    sent = await s.times(100, lambda _: s.say(chat, LARGEST_MESSAGE))
    s.peers.gate.set()
    return f"{sent}; {await s.await_turns(chat)}"


async def hang_turns(s: Sender) -> str:
    s.peers.gate.clear()

    async def start(_: int) -> str:
        return await s.say(await s.open_chat(), LARGEST_MESSAGE)

    sent = await s.times(100, start)
    await asyncio.sleep(3)
    return sent


async def long_history(s: Sender) -> str:
    chat = await s.open_chat()
    for _ in range(10):
        await s.times(50, lambda _: s.say(chat, [text("a" * 16_000)]))
        ended = await s.await_turns(chat)
    return ended


async def full_page(s: Sender) -> str:
    """Returns the path of a page of messages that is as large as one can be."""
    chat = await s.open_chat()
    for _ in range(9):
        await s.make(f"{chat}/rpc", rpc("message/send", blocks=LARGEST_MESSAGE))
    await s.await_turns(chat)
    return f"{chat}/messages?limit=1000"


async def read_pages(s: Sender) -> str:
    return await s.burst(await full_page(s))


async def leave_pages_unread(s: Sender) -> str:
    return await s.hold([s.head(f"GET {await full_page(s)}")] * 100)


async def replay_pending(s: Sender) -> str:
    s.peers.response = ["a" * 1000 + "\n\n"] * 500
    chat = await s.open_chat()
    await s.times(16, lambda _: s.say(chat))
    await s.await_turns(chat)
    page = await s.make(f"{chat}/messages?limit=1000")
    ids = [it["id"] for it in page["messages"] if it["kind"] == "response"]
    request = f"GET {chat}/rpc?{'&'.join(f'pending={id}' for id in ids)}"
    sessions = [await s.open_session(chat) for _ in range(100)]
    return await s.hold(
        [s.head(request, {**it, "Last-Event-ID": "0"}) for it in sessions]
    )


async def poll(s: Sender) -> str:
    ask = await s.make(ASKS, largest_ask())
    return await s.hold([s.head(f"GET {ASKS}/{ask['id']}?wait=50")] * 2000)


async def follow_asks(s: Sender) -> str:
    held = await s.hold(
        [s.head("GET /v2/events", {"Accept": "text/event-stream"})] * 2000
    )
    ask = largest_ask()
    sent = await s.times(8, lambda _: s.send(ASKS, ask))
    await asyncio.sleep(3)
    return f"{held}; asks: {sent}"


async def attach_images(s: Sender) -> str:
    files = [await s.upload(14 * MIB * 3 // 4 // 32) for _ in range(32)]
    blocks = [
        {"type": "user_file_ref", "ref": it["ref"], "alt": "a" * 512} for it in files
    ]
    return await s.times(32, lambda _: s.turn(blocks))


async def transfer_files(s: Sender) -> str:
    async def transfer(_: int) -> str:
        file = await s.upload(32 * MIB)
        return await s.send(
            (await s.make(f"{FILES}/{file['fileId']}/content"))["getUrl"]
        )

    return await s.times(8, transfer)


async def request_actions(
    s: Sender, count: int, capability: str, arguments: Json, result: Json = "Done."
) -> str:
    s.peers.result = result
    action = {"capability": capability, "arguments": arguments}
    event = {"messageType": "action_request", "messageContent": action}
    id = (
        await s.make(
            THREADS,
            {
                "targetAgent": "default",
                "messageType": "message",
                "messageContent": "Go.",
            },
        )
    )["thread"]
    outcomes = []
    for done in range(0, count, 50):
        outcomes.append(
            await s.times(
                min(50, count - done),
                lambda _: s.send(f"{THREADS}/{id}/messages", event),
            )
        )
        await s.await_turns(f"{CONVERSATIONS}/{id}")
    artifacts = f"{CONVERSATIONS}/{id}/artifacts?include_snapshots=true&include_unpresented=true"
    return f"last {outcomes[-1]}; read: {await s.burst(f'{THREADS}/{id}')}; artifacts: {await s.burst(artifacts)}"


async def call_tools(
    s: Sender, count: int, name: str, arguments: Json, result: Json = "Done."
) -> str:
    return await s.reply([ToolUse(name, arguments)] * count, result)


async def edit_arguments(s: Sender, schema: Json, value: Json) -> str:
    action = {"name": "run", "args": {}, "args_schema": schema}
    draft = {
        "title": "t",
        "action": action,
        "ask": {"type": "confirm", "allow_edit": True},
    }

    async def ask_and_edit(_: int) -> str:
        response = await s.call(ASKS, draft)
        if response.status != 201:
            return f"ask {outcome(response)}"
        return await s.send(
            f"{ASKS}/{response.body['id']}/responses", {"edited_args": {"x": value}}
        )

    return await s.times(8, ask_and_edit)


async def stall_webhooks(s: Sender) -> str:
    for n in range(20):
        await s.make("/v2/webhooks", {"url": f"{s.peers.webhook_url}/{n}"})
    ask = largest_ask()
    sent = await s.times(30, lambda _: s.send(ASKS, ask))
    await asyncio.sleep(3)
    return sent


async def queue_steers(s: Sender) -> str:
    session = f"/v2/sessions/{(await s.make('/v2/sessions', {'title': 't'}))['id']}"
    steer = {"text": "\U0001f600" * 4000}
    sent = await s.times(100, lambda _: s.send(f"{session}/steers", steer))
    return (
        f"{sent}; lease: {await s.burst(f'{session}/steers/lease', {'consumer': 'c'})}"
    )


async def delete_project(s: Sender) -> str:
    ask = largest_ask() | {"project": "large"}
    sent = await s.times(100, lambda _: s.send(ASKS, ask))
    deleted = await s.send("/v2/projects/large", method="DELETE")
    await asyncio.sleep(3)
    return f"{sent}; delete: {deleted}"


async def fill_artifacts(s: Sender, count: int, payload: Json) -> str:
    path = f"{await s.open_chat()}/artifacts"
    draft = {"artifactType": "document", "payload": payload}
    return await fill_and_list(s, count, path, lambda _: draft, path)


async def autosave(s: Sender, chat: str) -> None:
    payload = {"markdown": "a" * 511 * KIB}
    head = await s.make(
        f"{chat}/artifacts", {"artifactType": "document", "payload": payload}
    )
    for _ in range(200):
        edit = {
            "expectedHeadVersionId": head["versionId"],
            "payload": payload,
            "autosave": True,
        }
        head = await s.make(f"{chat}/artifacts/{head['id']}/versions", edit)


async def resume_after_autosaves(s: Sender) -> str:
    chat = await s.open_chat()
    sessions = [await s.open_session(chat) for _ in range(200)]
    await autosave(s, chat)
    return await s.hold([s.head(f"GET {chat}/rpc", it) for it in sessions])


async def delete_conversation(s: Sender) -> str:
    chat = await s.open_chat()
    await autosave(s, chat)
    deleted = await s.send(chat, method="DELETE")
    await asyncio.sleep(3)
    return deleted
