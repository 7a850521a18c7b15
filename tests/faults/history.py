"""What the clients and the tools saw during a run, and what was stored at its end."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from rig import Json
from rig.client import Event
from rig.tools import ToolCall


@dataclass
class Fault:
    at: str
    kind: str
    target: str
    seconds: float


@dataclass
class Subscriber:
    """One reader of a stream, across all its connections."""

    events: list[Event] = field(default_factory=list)
    cursor: str | None = None
    resumptions: int = 0


@dataclass
class Send:
    label: str
    # What each copy of the request was acknowledged with.
    message_ids: list[str] = field(default_factory=list)
    cancelled: bool = False


@dataclass
class Chat:
    id: str
    member: str
    sends: list[Send] = field(default_factory=list)
    subscribers: list[Subscriber] = field(default_factory=list)
    # A session as old as the conversation, with which it is replayed at the end.
    spare_session: str = ""
    replay: Subscriber = field(default_factory=Subscriber)
    status: str = ""
    messages: list[Json] = field(default_factory=list)
    operations: list[Json] = field(default_factory=list)


@dataclass
class Feed:
    """The ask events of a member or of the agent."""

    owner: str
    subscriber: Subscriber
    listed: list[Json] = field(default_factory=list)


@dataclass
class Answer:
    ask: str
    body: Json
    accepted: bool


@dataclass
class Sighting:
    """An ask that some response or event showed as settled."""

    ask: str
    status: str
    receipt: str | None


@dataclass
class Upload:
    """A file whose completion was acknowledged. Its contents are known by their SHA-256."""

    id: str
    digest: str
    downloads: list[str] = field(default_factory=list)
    deleted: bool = False


@dataclass
class Version:
    id: str
    ordinal: int
    parent: str | None
    edits: list[str]

    @classmethod
    def of(cls, it: Json) -> "Version":
        return cls(
            it["versionId"],
            it["versionOrdinal"],
            it["parentVersionId"],
            it["payload"]["edits"],
        )


@dataclass
class Document:
    id: str
    path: str
    # The labels of the edits that were acknowledged, and every head that a response showed.
    edits: list[str] = field(default_factory=list)
    heads: list[Version] = field(default_factory=list)
    conflicts: int = 0
    subscriber: Subscriber = field(default_factory=Subscriber)
    stored: list[Version] = field(default_factory=list)

    def followed(self) -> list[Version]:
        frames = (event.data["params"] for event in self.subscriber.events)
        return [Version.of(it) for it in frames if it["artifactId"] == self.id]


@dataclass
class Steering:
    """The steers of one session, by their ids."""

    session: str
    sent: list[str] = field(default_factory=list)
    leases: list[list[str]] = field(default_factory=list)
    applied: list[str] = field(default_factory=list)
    stored: list[Json] = field(default_factory=list)


@dataclass
class Thread:
    id: str
    # What each copy of a write was accepted with, by its label.
    writes: dict[str, list[Json]]
    polled: list[Json] = field(default_factory=list)
    stored: list[Json] = field(default_factory=list)
    operations: list[Json] = field(default_factory=list)


@dataclass
class Delivery:
    """One request to the webhook."""

    id: str
    # The message, and the event's type and version.
    event: tuple[str, str, int]
    is_genuine: bool
    accepted: bool


@dataclass
class Revocation:
    way: str
    token: str
    # From this Unix time on it must not work. The next two count the tries since.
    deadline: float = 0
    refusals: int = 0
    admissions: list[str] = field(default_factory=list)
    is_streaming: bool = False
    # When the last event that its stream brought had happened.
    newest_event: str | None = None


@dataclass
class History:
    faults: list[Fault] = field(default_factory=list)
    chats: list[Chat] = field(default_factory=list)
    feeds: list[Feed] = field(default_factory=list)
    # The id that each of the agent's asks was acknowledged with, by its title.
    asked: dict[str, str] = field(default_factory=dict)
    answers: list[Answer] = field(default_factory=list)
    sightings: list[Sighting] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)
    uploads: list[Upload] = field(default_factory=list)
    documents: list[Document] = field(default_factory=list)
    steerings: list[Steering] = field(default_factory=list)
    threads: list[Thread] = field(default_factory=list)
    deliveries: list[Delivery] = field(default_factory=list)
    # The message and event of each delivery that was still queued when the servers had stopped.
    undelivered: list[tuple[str, str]] = field(default_factory=list)
    revocations: list[Revocation] = field(default_factory=list)
    # How many outages were watched, and the answers that they did not give.
    outages: int = 0
    misreports: list[str] = field(default_factory=list)
    # Responses that the documentation does not allow, even during an outage.
    surprises: list[str] = field(default_factory=list)
    # Processes that exited unasked, exited badly, or panicked.
    crashes: list[str] = field(default_factory=list)
    # What was waited for in vain, once the faults were over.
    unfinished: list[str] = field(default_factory=list)
    reconciled: list[str] = field(default_factory=list)
    asks: dict[str, Json] = field(default_factory=dict)
    files: list[Json] = field(default_factory=list)
    listed_threads: list[str] = field(default_factory=list)

    def note_ask(self, ask: Json) -> None:
        if ask["status"] != "pending":
            receipt = (ask["resolution"] or {}).get("receipt")
            self.sightings.append(Sighting(ask["id"], ask["status"], receipt))

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1))
