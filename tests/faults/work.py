"""How much work has succeeded, and how much must for the checks to mean anything."""

from collections import Counter

from . import script
from .history import History
from .view import View

# On a slow machine a run goes on for longer to get there.
LEAST = {
    "messages sent": 20,
    "whole replies": 10,
    "events received": 300,
    "streams resumed": 10,
    "asks answered": 15,
    "answers that lost": 5,
    "tools run with consent": 3,
    "tools denied": 1,
    "files uploaded": 5,
    "edits saved": 10,
    "edits that lost": 2,
    "steers applied": 5,
    "writes to threads": 5,
    "webhooks received": 20,
    "revoked tokens refused": 3,
    "outages watched": 1,
}


def tally(history: History) -> dict[str, int]:
    subscribers = [it for chat in history.chats for it in chat.subscribers]
    subscribers += [feed.subscriber for feed in history.feeds]
    sends = [send for chat in history.chats for send in chat.sends]
    endings = {script.paragraphs(send.label)[-1] for send in sends}
    shown = [
        message
        for chat in history.chats
        for message in View(chat.subscribers[0].events).messages.values()
        if message.complete
    ]
    methods = Counter(
        event.data["method"]
        for chat in history.chats
        for event in chat.subscribers[0].events
    )
    accepted = [answer for answer in history.answers if answer.accepted]
    agents_asks = set(history.asked.values())
    return {
        "messages sent": sum(bool(send.message_ids) for send in sends),
        "whole replies": sum(not endings.isdisjoint(it.texts) for it in shown),
        "replies cut off by a fault": methods["message/removed"],
        "events received": sum(len(it.events) for it in subscribers),
        "streams resumed": sum(it.resumptions for it in subscribers),
        "asks answered": len(accepted),
        "answers that lost": len(history.answers) - len(accepted),
        "tools run": len(history.calls),
        "tools run with consent": sum(
            it.tool in script.GUARDED for it in history.calls
        ),
        "tools denied": sum(
            it.ask not in agents_asks and it.body.get("decision") == "reject"
            for it in accepted
        ),
        "files uploaded": len(history.uploads),
        "edits saved": sum(len(it.edits) for it in history.documents),
        "edits that lost": sum(it.conflicts for it in history.documents),
        "steers applied": sum(len(it.applied) for it in history.steerings),
        "writes to threads": sum(len(it.writes) for it in history.threads),
        "webhooks received": len({it.id for it in history.deliveries if it.accepted}),
        "revoked tokens refused": sum(it.refusals > 0 for it in history.revocations),
        "outages watched": history.outages,
    }


def shortfalls(done: dict[str, int]) -> list[str]:
    return [f"{k}: {done[k]}, of at least {n}" for k, n in LEAST.items() if done[k] < n]
