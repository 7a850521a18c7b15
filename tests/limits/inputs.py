"""The inputs, by name, in the order of docs/limits.md."""

import base64
import json

from rig import Json
from rig.client import CONVERSATIONS, FILES, THREADS, rpc

from . import stories as story
from .peers import tool
from .sender import Input, Sender
from .shapes import (
    FILL,
    KIB,
    MARKDOWN,
    MIB,
    coin_tosses,
    dense,
    fanned_out,
    filled,
    largest_ask,
    nested,
    padded,
    pieces,
    repeated,
    text,
)
from .stories import ASKS, LARGEST_MESSAGE

CHAT = "/api/v1/assistant/default/chat"
CONVERT = "/api/v1/assistant/default/markdown"
UPLOADS = "/v2/media/uploads"
LISTED = f"{CONVERSATIONS}?limit=100"
COSTLY_PATTERN = {"not": {"pattern": "a[ab]{500}c"}}


def body(path: str, size: int, shape: Json, item: str = '{"a":0}') -> Input:
    return Input(lambda s: s.burst(path, filled(size, shape, item)))


def fill(count: int, path: str, shape: Json, page: str) -> Input:
    """Each `#` in `shape` becomes the number of the request."""
    template = json.dumps(shape, separators=(",", ":"), ensure_ascii=False)
    return Input(
        lambda s: story.fill_and_list(
            s, count, path, lambda n: template.replace("#", str(n)).encode(), page
        )
    )


def reply(unit: str, start: str) -> Input:
    return Input(lambda s: s.reply(pieces(repeated(2 * MIB, unit, start), 4 * KIB)))


def convert(unit: str, start: str) -> Input:
    return Input(
        lambda s: s.burst(CONVERT, {"markdown": repeated(512 * KIB, unit, start)})
    )


def use_chat(id: str, parts: Json) -> Json:
    return {"id": id, "messages": [{"id": "m", "role": "user", "parts": parts}]}


def action(arguments: Json) -> Json:
    content = {"capability": "read", "arguments": arguments}
    return {
        "targetAgent": "default",
        "messageType": "action_request",
        "messageContent": content,
    }


def form(field: Json) -> Json:
    return {
        "title": "t",
        "ask": {
            "type": "form",
            "schema": {"type": "object", "properties": {"f": field}},
        },
    }


def result(**fields: Json) -> Json:
    return {"content": [{"type": "text", "text": "a" * 250_000}], **fields}


def agent_text(messages: int, size: int) -> list[Json]:
    return [
        {
            "type": "TEXT_MESSAGE_CHUNK",
            "messageId": str(n),
            "role": "assistant",
            "delta": "a" * size,
        }
        for n in range(messages)
    ]


def large_tools() -> list[Json]:
    properties = {f"p{n}": {"pattern": f"^\\w{{{n % 9 + 1}}}$"} for n in range(500)}
    return [tool(f"t{n}", properties=properties) for n in range(500)]


async def upload_over_mcp(s: Sender) -> str:
    file = {
        "filename": "a",
        "content_base64": base64.b64encode(bytes(5 * MIB)).decode(),
    }
    call = rpc("tools/call", name="upload_file_for_human", arguments=file)
    return await s.burst("/mcp", call, {"Authorization": f"Bearer {s.key}"})


REFERRER = {"sourceType": "homepage", "tva": {"viewName": "v", "uri": "a" * 31 * KIB}}
CARDS = result(_meta={"liaison/blocks": [text("a" * 4000)] * 100})

# fmt: off
INPUTS: dict[str, Input] = {
    "body-conversation":    body(CONVERSATIONS, MIB, {"referrer": {"x": FILL, "sourceType": "direct"}}),
    "body-nesting":         body(CONVERSATIONS, MIB, {"referrer": {"x": FILL, "sourceType": "direct"}}, nested(29)),
    "body-use-chat":        body(CHAT, 16 * MIB, use_chat("c", [{"type": "text", "text": "a", "x": FILL}])),
    "body-use-chat-history": body(CHAT, 16 * MIB, {"id": "c", "messages": FILL}, '{"id":"m","role":"user","parts":[{"type":"text","text":"a"}]}'),
    "body-ask":             body(ASKS, 3 * MIB, form({"type": "string", "default": FILL})),
    "body-ask-arguments":   body(ASKS, 3 * MIB, {"title": "t", "action": {"name": "run", "args": {"x": FILL}}}),
    "body-thread":          body(THREADS, 3 * MIB, action({"x": FILL})),
    "body-mcp":             body("/mcp", 8 * MIB, rpc("tools/call", name="start_thread", arguments=action({"x": FILL}))),
    "body-values":          body(CONVERSATIONS, MIB, {"referrer": {"x": FILL, "sourceType": "direct"}}, padded(MIB, 10_000)),
    "body-values-thread":   body(THREADS, MIB, action({"x": FILL}), padded(MIB, 50_000)),
    "body-values-mcp":      body("/mcp", MIB, rpc("tools/call", name="start_thread", arguments=action({"x": FILL})), padded(MIB, 50_000)),
    "body-values-use-chat": body(CHAT, 16 * MIB, {"id": "c", "messages": FILL}, json.dumps(use_chat("", [{"type": "text", "text": "a" * 300}])["messages"][0])),
    "body-sign-in":         body("/v2/sign-in", 64 * KIB, {"code": FILL}),
    "request-token":        Input(lambda s: s.burst(LISTED, headers={"Authorization": "Bearer " + ".".join(["e" * 5456] * 3)})),
    "request-ids":          Input(lambda s: s.burst(ASKS, {"title": "t"}, {"Idempotency-Key": "k" * 255})),
    "request-referrers":    fill(100, CONVERSATIONS, {"title": "t" * 500, "referrer": REFERRER}, LISTED),
    "request-participants": fill(100, CONVERSATIONS, {"invitees": [f"{n:0255}" for n in range(98)]}, LISTED),
    "request-message":      Input(lambda s: s.times(8, lambda _: s.turn(LARGEST_MESSAGE))),
    "request-references":   Input(lambda s: s.turn([{"type": "listing_ref", "ref": "trademe://listings/" + "1" * 128}] * 32)),
    "request-parts":        Input(lambda s: s.times(8, lambda n: s.send(CHAT, use_chat(str(n), [{"type": "text", "text": "a" * 32_000}] * 32 + [{"type": "text", "text": ""}] * 968)))),
    "request-queued-turns": Input(story.queue_turns),
    "request-hung-turns":   Input(story.hang_turns),
    "request-pending-ids":  Input(story.replay_pending),
    "request-page":         Input(story.read_pages),
    "request-mcp-upload":   Input(upload_over_mcp),

    "connection-heads":     Input(lambda s: s.hold([s.head("GET /ready", {"X": "a" * 63 * KIB})[:-2]] * 2000)),
    "connection-bodies":    Input(lambda s: s.hold([s.head(f"POST {CONVERSATIONS}", {"Content-Length": str(MIB)}) + b" " * (MIB - 1)] * 600)),
    "connection-small":     Input(lambda s: s.hold([s.head(f"POST {CONVERSATIONS}", {"Content-Length": "65536"}) + b" " * 65535] * 2000)),
    "connection-unread":    Input(story.leave_pages_unread),

    **{f"reply-{name}": reply(*shape) for name, shape in MARKDOWN.items()},
    **{f"convert-{name}": convert(*shape) for name, shape in MARKDOWN.items()},
    "model-tiny-pieces":    Input(lambda s: s.reply(list("a *b* " * 20_000))),
    "model-event":          Input(lambda s: s.reply(["a" * (4 * MIB - KIB)])),
    "model-tool-calls":     Input(lambda s: story.call_tools(s, 1000, "read", dense(3 * KIB))),
    "model-images":         Input(story.attach_images),
    "model-history":        Input(story.long_history),
    "ag-ui-event":          Input(lambda s: s.run_agent([filled(32 * MIB - KIB, {"type": "STATE_SNAPSHOT", "snapshot": {"x": FILL}})])),
    "ag-ui-patch":          Input(lambda s: s.run_agent([{"type": "STATE_SNAPSHOT", "snapshot": {"x": [0]}}, {"type": "STATE_DELTA", "delta": [{"op": "copy", "from": "/x", "path": "/x/-"}] * 40}])),
    "ag-ui-messages":       Input(lambda s: s.run_agent(agent_text(2000, 8000))),

    "tool-capabilities":    Input(lambda s: s.burst("/api/v2/search", {"query": "t1"}), tools=large_tools),
    "tool-descriptions":    Input(lambda s: s.times(8, lambda _: s.turn()), tools=lambda: [tool(f"t{n}", description="a b " * 8000) for n in range(250)]),
    "tool-schema":          Input(lambda s: story.call_tools(s, 1, "t", {"x": coin_tosses(MIB - KIB)}), tools=lambda: [tool("t", **fanned_out(COSTLY_PATTERN))]),
    "tool-backtracking":    Input(lambda s: story.call_tools(s, 1, "t", {"x": ["a" * 30] * 10_000}), tools=lambda: [tool("t", properties={"x": {"items": {"not": {"pattern": "^(a+)+\\1b"}}}})]),
    "tool-arguments":       Input(lambda s: story.call_tools(s, 3, "read", dense(800 * KIB))),
    "tool-nesting":         Input(lambda s: story.call_tools(s, 3, "read", dense(800 * KIB, nested(62)))),
    "tool-results":         Input(lambda s: story.call_tools(s, 10, "read", {}, result(structuredContent=dense(2 * MIB)))),
    "thread-consents":      Input(lambda s: story.request_actions(s, 100, "pay", dense(16 * KIB))),
    "thread-results":       Input(lambda s: story.request_actions(s, 10, "read", {}, result(structuredContent=dense(2 * MIB)))),
    "thread-operations":    Input(lambda s: story.request_actions(s, 1000, "read", dense(8 * KIB))),

    "ask-largest":          fill(100, ASKS, largest_ask(), f"{ASKS}?limit=100"),
    "ask-events":           fill(100, ASKS, largest_ask(), "/v2/events?limit=100"),
    "ask-schema-pattern":   Input(lambda s: story.edit_arguments(s, {"properties": {"x": COSTLY_PATTERN}}, coin_tosses(16_000))),
    "ask-schema-steps":     Input(lambda s: story.edit_arguments(s, {"properties": {"x": {"allOf": [COSTLY_PATTERN] * 11}}}, coin_tosses(16_000))),
    "ask-schema-patterns":  Input(lambda s: story.edit_arguments(s, fanned_out(COSTLY_PATTERN), coin_tosses(16_000))),
    "ask-schema-compiled":  Input(lambda s: story.edit_arguments(s, {"allOf": [{"pattern": f"a{{1500}}{n}"} for n in range(150)]}, "a")),
    "ask-schema-unique":    Input(lambda s: story.edit_arguments(s, fanned_out({"uniqueItems": True}), [[n] for n in range(2400)])),
    "ask-projects":         fill(1000, ASKS, {"title": "t", "project": "p#", "agent": "a#"}, "/v2/projects?limit=100"),
    "ask-agents":           Input(lambda s: story.fill_and_list(s, 10_000, ASKS, lambda n: {"title": "t", "project": f"p{n % 10}", "agent": f"a{n // 10}"}, "/v2/agents?limit=100")),
    "ask-webhooks":         Input(story.stall_webhooks),
    "ask-uploads":          fill(10_000, UPLOADS, {"filename": "f#", "content_type": "text/plain", "size": 1, "sha256": "0" * 64}, ASKS),
    "ask-steers":           Input(story.queue_steers),
    "ask-long-polls":       Input(story.poll),
    "ask-streams":          Input(story.follow_asks),
    "ask-delete-project":   Input(story.delete_project),

    "artifact-payloads":    Input(lambda s: story.fill_artifacts(s, 64, dense(512 * KIB))),
    "artifact-nesting":     Input(lambda s: story.fill_artifacts(s, 64, dense(512 * KIB, nested(62)))),
    "artifact-count":       Input(lambda s: story.fill_artifacts(s, 1000, dense(32 * KIB))),
    "artifact-snapshots":   Input(lambda s: story.request_actions(s, 100, "read", {}, CARDS)),
    "artifact-resume":      Input(story.resume_after_autosaves),
    "artifact-delete":      Input(story.delete_conversation),

    "catalogue-search":     Input(lambda s: story.call_tools(s, 8, "search_catalogue", {"query": " ".join(f"w{n}" for n in range(50)), "limit": 20}), listings=100_000),
    "catalogue-query":      Input(lambda s: story.call_tools(s, 3, "search_catalogue", {"query": " ".join(f"w{n}" for n in range(140_000))}), listings=100_000),
    "file-size":            Input(story.transfer_files),
    "file-count":           fill(10_000, FILES, {"contentType": "image/png"}, f"{FILES}?limit=1000"),
}
# fmt: on
