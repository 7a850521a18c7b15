"""A member has the example agent send mail. Its outbox shows what ran."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from pathlib import Path

from chat import Chat
from rig import Json
from rig.model import ToolUse
from servers import start

OUTBOX = Path("outbox.jsonl")


async def script(request: Json) -> AsyncIterator[str | ToolUse]:
    messages = request["messages"]
    calls = [call["id"] for it in messages for call in it.get("tool_calls", [])]
    results = [it["tool_call_id"] for it in messages if it["role"] == "tool"]
    assert sorted(calls) == sorted(results), f"A provider would refuse {messages}"
    match messages[-1]["role"], messages[-1]["content"].split():
        case "user", ["mail", *names]:
            for name in names:
                yield ToolUse("send_mail", {"to": name, "text": "Hello"})
        case _:
            yield f"I heard: {messages[-1]['content']}"


def recipients() -> list[str]:
    return [json.loads(line)["to"] for line in OUTBOX.read_text().splitlines()]


async def an_approved_call_runs_once(chat: Chat) -> None:
    assert (await chat.say("hi")).text == "I heard: hi"
    ask = (await chat.say("mail sales")).ask
    assert recipients() == []
    await chat.answer(ask, "approve")
    assert (await chat.next_reply()).text == "I heard: Sent to sales."
    assert (await chat.say("thanks")).text == "I heard: thanks"
    assert recipients() == ["sales"]


async def edited_arguments_are_what_runs(chat: Chat) -> None:
    ask = (await chat.say("mail sales")).ask
    await chat.answer(ask, "edit", edited_args={"to": "legal", "text": "Hello"})
    await chat.next_reply()
    assert recipients() == ["legal"]


async def each_of_two_calls_has_its_own_answer(chat: Chat) -> None:
    reply = await chat.say("mail sales legal")
    first, second = (it["askId"] for it in reply.blocks if it["type"] == "ask")
    await chat.answer(f"/v2/messages/{first}", "approve")
    await chat.answer(f"/v2/messages/{second}", "reject", comment="Not them")
    assert (await chat.next_reply()).text.startswith("I heard: ")
    assert recipients() == ["sales"]


async def the_member_can_write_during_an_approval(chat: Chat) -> None:
    ask = (await chat.say("mail sales")).ask
    assert (await chat.say("wait")).text == "I heard: wait"
    assert recipients() == []
    await chat.answer(ask, "approve")
    assert (await chat.next_reply()).text == "I heard: Sent to sales."
    assert (await chat.say("thanks")).text == "I heard: thanks"
    assert recipients() == ["sales"]


CHECKS = [
    an_approved_call_runs_once,
    edited_arguments_are_what_runs,
    each_of_two_calls_has_its_own_answer,
    the_member_can_write_during_an_approval,
]


async def main(binary: str, example: str) -> None:
    async with AsyncExitStack() as stack:
        member, _, _ = await start(stack, binary, Path(example), "mailer:app", script)
        for check in CHECKS:
            print(check.__name__.replace("_", " "), flush=True)
            OUTBOX.write_text("")
            async with asyncio.timeout(60):
                await check(await Chat.start(member))


asyncio.run(main(*sys.argv[1:]))
