"""A member shops with the example agent. Its file of orders shows what ran."""

import asyncio
import json
import subprocess
import sys
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

from chat import Chat
from rig import Json
from rig.client import Client
from rig.process import Process
from scripted import Script, basket
from servers import URL, start

BINARY, EXAMPLE = sys.argv[1], Path(sys.argv[2])
ORDERS = Path("orders.jsonl")


@dataclass(frozen=True)
class Shop:
    member: Client
    script: Script
    server: Process
    agent: Process

    def last_prompt(self) -> list[tuple[str, str | None]]:
        messages = self.script.requests[-1]["messages"]
        return [
            (it["role"], it["content"]) for it in messages if it["role"] != "system"
        ]


def liaison(*args: str) -> str:
    return subprocess.check_output([BINARY, *args], text=True).strip()


def orders() -> list[Json]:
    return [json.loads(line) for line in ORDERS.read_text().splitlines()]


async def order_apples(chat: Chat) -> str:
    """Returns the open ask."""
    await chat.say("add 2 apples")
    reply = await chat.say("order")
    assert reply.text == "I will order that.", reply
    assert orders() == []
    return reply.ask


async def text_becomes_blocks_and_history(shop: Shop, chat: Chat) -> None:
    heading, paragraph = (await chat.say("hello")).blocks
    assert heading["text"] == "# Welcome", heading
    assert paragraph["text"] == "What do you need?", paragraph
    await chat.say("hello again")
    assert shop.last_prompt() == [
        ("user", "hello"),
        ("assistant", "# Welcome\n\nWhat do you need?"),
        ("user", "hello again"),
    ], shop.last_prompt()


async def a_tool_call_is_a_task(shop: Shop, chat: Chat) -> None:
    reply = await chat.say("add 2 apples")
    [task], [_] = reply.params("task/set"), reply.params("task/clear")
    assert "Using set_quantity" in json.dumps(task), task
    assert reply.text == "The basket has 2 of apples.", reply
    await chat.say("hello")
    assert ("tool", reply.text) in shop.last_prompt(), shop.last_prompt()


async def the_next_turn_starts_from_the_state(shop: Shop, chat: Chat) -> None:
    assert (await chat.say("add 2 apples")).params("artifact/updated")
    await chat.say("add 1 pear")
    assert (await chat.state())["payload"] == {"items": {"apples": 2, "pear": 1}}
    await chat.edit_state({"items": {"figs": 6}})
    await chat.say("hello")
    assert basket(shop.script.requests[-1]) == {"figs": 6}


async def an_approved_call_runs_once(shop: Shop, chat: Chat) -> None:
    ask = await order_apples(chat)
    await chat.answer(ask, "approve")
    assert (await chat.next_reply()).text == 'Ordered {"apples": 2}.'
    assert (await chat.state())["payload"] == {"items": {}}
    await chat.say("hello")
    assert orders() == [{"apples": 2}]

    message = (await shop.member.request("GET", ask)).body
    assert message["action"]["name"] == "place_order", message
    assert message["action"]["args"] == {"items": {"apples": 2}}, message
    Path("message.json").write_text(json.dumps(message))
    flags = ["--url", URL, "--require-approval", "--json"]
    verdict = json.loads(liaison("verify", "message.json", *flags))
    assert verdict["compared"] == "request_and_answer", verdict


async def the_ask_is_for_the_last_call_with_its_id(shop: Shop, chat: Chat) -> None:
    """Like some providers, the scripted model numbers each response's calls from 0."""
    ask = (await chat.say("buy 3 plums")).ask
    action = (await shop.member.request("GET", ask)).body["action"]
    assert (action["name"], action["args"]) == ("place_order", {"items": {"plums": 3}})
    await chat.answer(ask, "approve")
    await chat.next_reply()
    assert orders() == [{"plums": 3}]


async def edited_arguments_are_what_runs(shop: Shop, chat: Chat) -> None:
    edited = {"items": {"apples": 1}}
    await chat.answer(await order_apples(chat), "edit", edited_args=edited)
    await chat.next_reply()
    assert orders() == [{"apples": 1}]
    [call] = shop.script.requests[-1]["messages"][-2]["tool_calls"]
    assert json.loads(call["function"]["arguments"]) == edited, call


async def a_denied_call_never_runs(shop: Shop, chat: Chat) -> None:
    await chat.answer(await order_apples(chat), "reject", comment="Too dear")
    reply = await chat.next_reply()
    assert "Too dear" in reply.text, reply
    assert orders() == []


async def a_message_leaves_the_ask_open(shop: Shop, chat: Chat) -> None:
    ask = await order_apples(chat)
    assert (await chat.say("yes, go ahead")).text.endswith("What do you need?")
    assert orders() == []
    await chat.answer(ask, "approve")
    result = (await chat.next_reply()).text
    assert result == 'Ordered {"apples": 2}.', result
    await chat.say("hello")
    assert ("tool", result) in shop.last_prompt(), shop.last_prompt()
    assert orders() == [{"apples": 2}]


async def an_open_ask_survives_a_crash(shop: Shop, chat: Chat) -> None:
    ask = await order_apples(chat)
    await shop.server.kill()
    await shop.server.start()
    await chat.answer(ask, "approve")
    assert (await chat.next_reply()).text == 'Ordered {"apples": 2}.'
    assert orders() == [{"apples": 2}]


async def a_crash_does_not_repeat_an_approval(shop: Shop, chat: Chat) -> None:
    ask = await order_apples(chat)
    has_ordered = shop.script.stall_next()
    await chat.answer(ask, "approve")
    await has_ordered.wait()
    await shop.server.kill()
    await shop.server.start()
    await chat.next_reply()
    assert shop.last_prompt()[-1][0] == "tool", shop.last_prompt()
    assert orders() == [{"apples": 2}]


async def an_agent_that_is_down_fails_the_turn(shop: Shop, chat: Chat) -> None:
    await shop.agent.kill()
    reply = await chat.say("hello")
    assert "The agent could not be reached." in reply.text, reply


CHECKS = [
    text_becomes_blocks_and_history,
    a_tool_call_is_a_task,
    the_next_turn_starts_from_the_state,
    an_approved_call_runs_once,
    the_ask_is_for_the_last_call_with_its_id,
    edited_arguments_are_what_runs,
    a_denied_call_never_runs,
    a_message_leaves_the_ask_open,
    an_open_ask_survives_a_crash,
    a_crash_does_not_repeat_an_approval,
    an_agent_that_is_down_fails_the_turn,
]


async def open_shop(stack: AsyncExitStack) -> Shop:
    script = Script()
    member, server, agent = await start(stack, BINARY, EXAMPLE, "grocer:app", script)
    return Shop(member, script, server, agent)


async def main() -> None:
    async with AsyncExitStack() as stack:
        shop = await open_shop(stack)
        for check in CHECKS:
            print(check.__name__.replace("_", " "), flush=True)
            ORDERS.write_text("")
            async with asyncio.timeout(60):
                await check(shop, await Chat.start(shop.member))


asyncio.run(main())
