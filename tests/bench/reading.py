"""What a client had of a paced reply, and when. It is worked out afterwards, from what was read."""

import bisect
import itertools
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from rig import Json

from .paced_model import Reply

# Pieces of a response's body, each with the time at which it was read.
Reads = Iterable[tuple[float, bytes]]


@dataclass
class Reading:
    reply: Reply
    deltas: int = 0
    # Deltas that came after a gap, and that the client could not use.
    unusable: int = 0
    # When the reply was complete, with all of its text.
    ended: float | None = None
    # Each time that the client had more of the text, and how many characters it then had.
    times: list[float] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)

    def has(self, time: float, length: int) -> None:
        if length > (self.lengths[-1] if self.lengths else 0):
            self.times.append(time)
            self.lengths.append(length)

    def delays(self) -> Iterator[float]:
        """For each token that came, the seconds from the model's write to the client's read."""
        start = 0
        for token, written in zip(self.reply.tokens, self.reply.written, strict=False):
            read = bisect.bisect_left(self.lengths, start + len(token.rstrip()))
            if token and read < len(self.times):
                yield self.times[read] - written
            start += len(token)


def from_liaison(reply: Reply, reads: Reads) -> Reading:
    reading, text, blocks, held = Reading(reply), reply.text, 0, 0
    paragraphs = text.strip().split("\n\n")
    starts = [0, *itertools.accumulate(len(it) + 2 for it in paragraphs)]
    for time, frame in _events(reads):
        params = frame["params"]
        match frame["method"]:
            case "message/delta":
                reading.deltas += 1
                if (params["blockSeq"], params["offset"]) != (blocks, held):
                    reading.unusable += 1
                    continue
                assert text.startswith(params["text"], starts[blocks] + held), params
                held += len(params["text"])
                reading.has(time, starts[blocks] + held)
            case "message/block":
                assert params["blockSeq"] == blocks, params
                assert f'"{paragraphs[blocks]}"' in json.dumps(params["block"]), params
                reading.has(time, starts[blocks] + len(paragraphs[blocks]))
                blocks, held = blocks + 1, 0
            case "message/streamComplete" if blocks == len(paragraphs):
                reading.ended = time
    return reading


def from_aegra(reply: Reply, reads: Reads) -> Reading:
    reading, text = Reading(reply), ""
    for time, data in _events(reads):
        if isinstance(data, list) and data[0]["content"]:
            text += data[0]["content"]
            reading.deltas += 1
            reading.has(time, len(text))
    if text == reply.text:
        reading.ended = reading.times[-1]
    return reading


def _events(reads: Reads) -> Iterator[tuple[float, Json]]:
    rest = b""
    for time, piece in reads:
        *lines, rest = (rest + piece).split(b"\n")
        for line in lines:
            if line.startswith(b"data:") and line[5:].strip():
                yield time, json.loads(line[5:])
