"""The promises that a history must keep. Each check yields the ways in which it does not."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import pairwise, zip_longest

from rig import Json
from rig.client import Event
from rig.model import ToolUse
from rig.tools import ToolCall

from . import script
from .history import Answer, Chat, History, Send, Subscriber
from .view import Message, View

Violations = Iterator[str]
FAILURE_NOTICE = "The assistant could not answer."
SETTLING_EVENTS = ("message.answered", "message.expired", "message.cancelled")


def writes(history: History) -> Violations:
    """Every acknowledged message and ask is stored, once, and messages in order."""
    for chat in history.chats:
        sent = [
            (id, [send.label])
            for send in chat.sends
            for id in dict.fromkeys(send.message_ids)
        ]
        stored = [(it.id, it.texts) for it in _stored(chat) if it.kind == "user"]
        yield from _differ(f"chat {chat.id}, acknowledged and stored", sent, stored)
        for send in chat.sends:
            if len(set(send.message_ids)) > 1:
                yield f"{send.label} became the messages {send.message_ids}"
    by_title = defaultdict(list)
    for ask in history.asks.values():
        by_title[ask["title"]].append(ask["id"])
    for title, id in history.asked.items():
        if by_title[title] != [id]:
            yield f"ask {title} was acknowledged as {id}, and stored as {by_title[title]}"


def replies(history: History) -> Violations:
    """Every message got the model's whole reply once, or was stopped, or failed visibly."""
    for chat in history.chats:
        messages = _stored(chat)
        for send in chat.sends:
            own = [it for it in messages if it.input_id in send.message_ids]
            if not _is_answered(send, own):
                yield f"{send.label} in chat {chat.id} got {own}"


def streams(history: History) -> Violations:
    """Every subscriber saw each event once and in order, and the events add up to what is stored."""
    for chat in history.chats:
        replayed = _up_to_last_reply(chat.replay)
        for subscriber in chat.subscribers:
            what = f"chat {chat.id}, followed and replayed"
            yield from _differ(what, _up_to_last_reply(subscriber), replayed)
        view = View(chat.replay.events)
        for event in view.misplaced:
            yield f"chat {chat.id} has an event out of place: {event}"
        shown = list(view.messages.values())
        yield from _differ(f"chat {chat.id}, shown and stored", shown, _stored(chat))
    for feed in history.feeds:
        followed = [_change(event.data) for event in feed.subscriber.events]
        listed = [_change(event) for event in feed.listed]
        yield from _differ(
            f"{feed.owner}'s feed, followed and listed", followed, listed
        )


def resolutions(history: History) -> Violations:
    """An ask settles once, with the one answer that was accepted, and looks the same to all."""
    accepted = _accepted(history)
    for id in accepted.keys() - history.asks.keys():
        yield f"ask {id} took an answer, and is not stored"
    settlings = Counter(
        event["data"]["id"]
        for feed in history.feeds
        for event in feed.listed
        if feed.owner == script.AGENT and event["type"] in SETTLING_EVENTS
    )
    for id, ask in history.asks.items():
        given = [_verdict(answer.body) for answer in accepted[id]]
        stored = [_verdict(ask["resolution"])] if ask["resolution"] else []
        if given != stored:
            yield f"ask {id} accepted {given}, and holds {stored}"
        if ask["status"] != "pending" and settlings[id] != 1:
            yield f"ask {id} was announced as settled {settlings[id]} times"
    for seen in history.sightings:
        ask = history.asks.get(seen.ask, {})
        receipts = (None, (ask.get("resolution") or {}).get("receipt"))
        if seen.status != ask.get("status") or seen.receipt not in receipts:
            yield f"ask {seen.ask} was seen {seen.status}, and has since changed"


def at_most_once(history: History) -> Violations:
    """No tool with an effect ran twice, and each operation's status says whether it ran."""
    effects = [call for call in history.calls if call.tool != script.READ_ONLY]
    for order, count in Counter(call.arguments["order"] for call in effects).items():
        if count > 1:
            yield f"the call for {order} ran {count} times"
    ran = {call.operation for call in effects}
    operations = [it for chat in history.chats for it in chat.operations]
    operations += [it for thread in history.threads for it in thread.operations]
    for operation in operations:
        id, status = operation["action"], operation["status"]
        has_effect = operation["capability"] != script.READ_ONLY
        if has_effect and (status == "succeeded") != (id in ran):
            yield f"operation {id} is {status}, and {'ran' if id in ran else 'did not run'}"


def consent(history: History) -> Violations:
    """A guarded tool ran only with a person's approval, its arguments and its receipt."""
    accepted = _accepted(history)
    asks = {ask["operation"]: ask for ask in history.asks.values()}
    for call in history.calls:
        if call.tool in script.GUARDED:
            ask = asks.get(call.operation)
            answers = accepted[ask["id"]] if ask else []
            if not any(_allows(ask, answer, call) for answer in answers):
                ran = f"{call.tool} ran as {call.operation} with {call.arguments}"
                yield f"{ran}, after the answers {[it.body for it in answers]}"


def approvals(history: History) -> Violations:
    """An ask shows what the model asked for, and approving it lets that go ahead."""
    asks = {ask["operation"]: ask for ask in history.asks.values()}
    for chat in history.chats:
        uses = {
            use.arguments["order"]: (send, use)
            for send in chat.sends
            for use in script.tool_uses(send.label)
        }
        failed = {it.input_id for it in _stored(chat) if _is_failure(it)}
        for operation in chat.operations:
            if not (ask := asks.get(operation["action"])):
                continue
            shown = ToolUse(ask["action"]["name"], ask["action"]["args"])
            send, use = uses[shown.arguments["order"]]
            if shown != use:
                yield f"ask {ask['id']} shows {shown} for {use}"
            decision = (ask["resolution"] or {}).get("decision", "reject")
            turn_went_on = not send.cancelled and failed.isdisjoint(send.message_ids)
            if (
                operation["status"] == "withdrawn"
                and decision != "reject"
                and turn_went_on
            ):
                yield f"ask {ask['id']} was approved, and its operation withdrawn"


def files(history: History) -> Violations:
    """The completed files are listed, in order, until deleted, and keep their bytes."""
    kept = [upload.id for upload in history.uploads if not upload.deleted]
    listed = [it["fileId"] for it in reversed(history.files) if it["state"] == "active"]
    yield from _differ("files, completed and listed", kept, listed)
    for upload in history.uploads:
        if set(upload.downloads) != {upload.digest}:
            yield f"file {upload.id} is {upload.digest}, and was read as {upload.downloads}"


def artifacts(history: History) -> Violations:
    """A document is one chain with each acknowledged edit once, and nobody saw another."""
    for document in history.documents:
        what, stored = f"document {document.id}", document.stored
        edits = sorted(stored[-1].edits) if stored else [None]
        yield from _differ(f"{what}, edits", sorted(document.edits), edits)
        for old, new in pairwise(stored):
            if (new.parent, new.edits[:-1]) != (
                old.id,
                old.edits,
            ) or new.ordinal <= old.ordinal:
                yield f"{what} has {new} after {old}"
        for head in document.heads:
            if head not in stored:
                yield f"{what} had the head {head}, which is not stored"
        yield from _differ(f"{what}, followed and stored", document.followed(), stored)


def steers(history: History) -> Violations:
    """Steers are stored once and leased in order, and none is offered again once received."""
    for steering in history.steerings:
        what, sent = f"session {steering.session}", steering.sent
        stored = [(it["id"], it["status"]) for it in steering.stored]
        applied = [(id, "applied") for id in sent]
        yield from _differ(f"{what}, sent and stored", applied, stored)
        yield from _differ(
            f"{what}, sent and applied", sorted(sent), sorted(steering.applied)
        )
        for lease in steering.leases:
            in_order = [id for id in sent if id in lease]
            yield from _differ(f"{what}, sent and leased", in_order, lease)


def threads(history: History) -> Violations:
    """Each accepted write is one event, in order, and polling brings exactly the stored events."""
    started = sorted(thread.id for thread in history.threads)
    yield from _differ(
        "threads, started and listed", started, sorted(history.listed_threads)
    )
    for thread in history.threads:
        what = f"thread {thread.id}"
        accepted = []
        for label, (first, *repeats) in thread.writes.items():
            accepted.append((first["message"], label))
            if any(repeat != first for repeat in repeats):
                yield f"{label} was accepted as {first}, and as {repeats}"
        own = [it for it in thread.stored if it["from"] == "you"]
        stored = [(it["event"], _label(it["payload"])) for it in own]
        yield from _differ(f"{what}, accepted and stored", accepted, stored)
        yield from _differ(f"{what}, polled and stored", thread.polled, thread.stored)
        requests = sum(it["payload"]["type"] == "action_request" for it in own)
        if requests != len(thread.operations):
            yield f"{what} has {requests} requests, and {len(thread.operations)} actions"


def webhooks(history: History) -> Violations:
    """Every event reached the webhook, signed and under one id, or waits for its next try."""
    ids = defaultdict(set)
    for delivery in history.deliveries:
        ids[delivery.event].add(delivery.id)
        if not delivery.is_genuine:
            yield f"delivery {delivery.id} does not verify"
    if len({it.id for it in history.deliveries}) != len(ids):
        yield "the events and the ids of their deliveries are not one to one"
    happened = {
        (event["data"]["id"], event["type"], event["version"])
        for feed in history.feeds
        for event in feed.listed
        if feed.owner == script.AGENT
    }
    for event in ids.keys() - happened:
        yield f"{event} was delivered, and is not in the feed"
    for event in happened - {it.event for it in history.deliveries if it.accepted}:
        if event[:2] not in history.undelivered:
            yield f"{event} never arrived, and is not queued"


def revocations(history: History) -> Violations:
    """From its deadline on, a revoked token passes no request and hears no new event."""
    for n, it in enumerate(history.revocations):
        for admission in it.admissions:
            yield f"token {n}, after `{it.way}`, got {admission}"
        if it.newest_event and (late := _seconds(it.newest_event) - it.deadline) > 0:
            yield f"token {n}, after `{it.way}`, heard of an event {late:.1f} s too late"


def outages(history: History) -> Violations:
    """Readiness shows an outage, reads outlast a full disk, and all heals with no restart."""
    yield from history.misreports


def nothing_left(history: History) -> Violations:
    """No turn, indicator, task, ask, operation or process is left running."""
    yield from history.unfinished
    for chat in history.chats:
        if chat.status == "running" or not all(it.complete for it in _stored(chat)):
            yield f"chat {chat.id} still has a turn"
        for name in View(chat.replay.events).active:
            yield f"chat {chat.id} still shows {name}"
    for id, ask in history.asks.items():
        if ask["status"] == "pending":
            yield f"ask {id} is still pending"


def clean_failures(history: History) -> Violations:
    """An outage shows as a 503 or a broken connection, and never as a crash."""
    yield from history.surprises
    yield from history.crashes


CHECKS: Sequence[Callable[[History], Violations]] = (
    writes,
    replies,
    streams,
    resolutions,
    at_most_once,
    consent,
    approvals,
    files,
    artifacts,
    steers,
    threads,
    webhooks,
    revocations,
    outages,
    nothing_left,
    clean_failures,
)


def _stored(chat: Chat) -> list[Message]:
    return [Message.of(message) for message in chat.messages]


def _up_to_last_reply(subscriber: Subscriber) -> list[Event]:
    """News of a withdrawn ask can follow that reply, and nobody waited for it."""
    events = list(subscriber.events)
    while events and events[-1].data["method"] == "ask/updated":
        events.pop()
    return events


def _differ(what: str, left: Sequence[object], right: Sequence[object]) -> Violations:
    for place, (one, other) in enumerate(zip_longest(left, right)):
        if one != other:
            yield f"{what}, differ at {place}: {one} and {other}"
            return


def _is_failure(message: Message) -> bool:
    return "".join(message.texts).startswith(FAILURE_NOTICE)


def _is_answered(send: Send, messages: list[Message]) -> bool:
    """`messages` are all that answer it. A parked turn's reply is spread over several."""
    responses = [it for it in messages if it.kind == "response"]
    said = "\n".join(text for response in responses for text in response.texts)
    whole = "\n".join(script.paragraphs(send.label))
    failures = sum(map(_is_failure, messages))
    if any(response.stopped for response in responses):
        return send.cancelled and not failures and whole.startswith(said)
    if failures:
        return failures == 1 and said != whole and whole.startswith(said)
    # A turn that is cancelled while it waits in line gets no reply.
    return said == whole or (send.cancelled and not messages)


def _change(event: Json) -> tuple[Json, ...]:
    """An event without its subject's content, which is read anew each time."""
    return event["id"], event["type"], event["version"], event["data"]["id"]


def _label(payload: Json) -> Json:
    if payload["type"] == "message":
        return payload["parts"][0]["text"]
    return payload.get("arguments", {}).get("order")


def _seconds(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()


def _accepted(history: History) -> dict[str, list[Answer]]:
    by_ask = defaultdict(list)
    for answer in history.answers:
        if answer.accepted:
            by_ask[answer.ask].append(answer)
    return by_ask


def _verdict(answer: Json) -> tuple[Json, ...]:
    """What an answer and the resolution that it becomes have in common."""
    return answer["comment"], answer.get("decision", "edit"), answer.get("edited_args")


def _allows(ask: Json, answer: Answer, call: ToolCall) -> bool:
    _, decision, edited = _verdict(answer.body)
    return bool(
        decision != "reject"
        and call.tool == ask["action"]["name"]
        and call.arguments == (edited or ask["action"]["args"])
        and call.receipt == (ask["resolution"] or {}).get("receipt")
    )
