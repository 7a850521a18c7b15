"""What the model and the tools do. A message's text is a label, and all else follows from it."""

import asyncio
import random
from collections.abc import AsyncIterator

from rig import Json
from rig.model import ToolUse
from rig.tools import ToolCall

from .history import History

MEMBERS = ("ana", "bo", "cy")
APPROVER = "lead"
AGENT = "agent"
# Each of these does one kind of work, so that what they list at the end is all of that kind.
UPLOADER, EDITOR, WRITER, WATCHER = "dee", "eve", "fay", "gus"
# These two are in an org of their own, which keeps steers out of the others' feeds.
STEERER, STEERED = "hal", "steered"
# A label that starts with this is answered without tools.
PLAIN = "plain"
# The requester approves a refund, and APPROVER a payout. The other two need nobody.
GUARDED = ("refund", "payout")
UNGUARDED = "note"
READ_ONLY = "lookup"
TOOL_NAMES = (*GUARDED, UNGUARDED, READ_ONLY)
TOOLS = [
    {
        "name": name,
        "annotations": {"readOnlyHint": name == READ_ONLY},
        "inputSchema": {
            "type": "object",
            "properties": {"order": {"type": "string"}, "cents": {"type": "integer"}},
            "required": ["order", "cents"],
        },
    }
    for name in TOOL_NAMES
]


def settings(model_url: str, tools_url: str) -> str:
    """Leases are short, so that many run out during a pause."""
    return f"""
turn_lease_seconds = 2
shutdown_grace_seconds = 1
log_level = "debug"
allow_private_urls = true

[asks]
shortest_expiry_seconds = 1
steer_lease_seconds = 2

[assistant.default]
url = "{model_url}"
model = "scripted"
history_tokens = 500

[assistant.default.mcp.billing]
url = "{tools_url}"
tools.payout.approvers = ["{APPROVER}"]
tools.{UNGUARDED}.approval = "never"
"""


def paragraphs(label: str) -> list[str]:
    """The whole reply. Any tools are used after its first paragraph."""
    count = random.Random(f"{label} length").randint(2, 5)
    return [f"Part {n} of the reply to {label}." for n in range(count)]


def tool_uses(label: str) -> list[ToolUse]:
    """No two uses in a run have the same order."""
    if label.startswith(PLAIN):
        return []
    rng = random.Random(f"{label} tools")
    names = rng.choices(TOOL_NAMES, (4, 2, 2, 1), k=rng.choice((0, 1, 1, 2)))
    return [
        ToolUse(name, {"order": f"{label}/{n}", "cents": rng.randint(100, 999)})
        for n, name in enumerate(names)
    ]


async def reply(request: Json) -> AsyncIterator[str | ToolUse]:
    messages = request["messages"]
    said = next(it["content"] for it in reversed(messages) if it["role"] == "user")
    # Past midnight, a note with the date follows it.
    label = said.partition("\n\n<liaison-")[0]
    offered = {tool["function"]["name"] for tool in request.get("tools", [])}
    texts = paragraphs(label)
    uses = [use for use in tool_uses(label) if use.name in offered]
    if messages[-1]["role"] == "tool":
        texts, uses = texts[1:], []
    elif uses:
        texts = texts[:1]
    for text in texts:
        for piece in (text[:10], text[10:] + "\n\n"):
            await asyncio.sleep(0.08)
            yield piece
    for use in uses:
        yield use


async def run_tool(history: History, call: ToolCall) -> str:
    """It takes effect at once and answers later, so that faults fall in between."""
    history.calls.append(call)
    await asyncio.sleep(random.Random(call.arguments["order"]).uniform(0, 1))
    return "Done."
