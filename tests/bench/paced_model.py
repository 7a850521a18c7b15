"""An OpenAI-compatible endpoint that writes prose at a model's pace, and notes when it wrote each token.

It speaks HTTP itself, and has one timer for all replies, so that a thousand of them take a part of a core.
"""

import asyncio
import contextlib
import functools
import heapq
import itertools
import json
import random
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from time import perf_counter

from rig import HOST, Json

TOKENS_A_SECOND = 30
# Seconds to the first token. They differ, so replies are not in step.
THINKING = (0.1, 0.4)
TICK = 0.001
PARAGRAPHS = """\
The short answer is that the older house costs less to buy and more to keep. Its roof has about ten years left, \
the wiring was last touched in the nineties, and the windows are single glazed, so you should expect higher bills \
in winter.
Before you make an offer, ask the agent for the building report and the council file. Those will tell you whether \
the extension at the back was ever signed off, which matters both to your bank and to your insurer.
The newer one is further from the station, but the bus stops at the end of the street and runs every twenty minutes \
until late. If you work from home on most days, that may well be a fair price for a dry, warm house with a garage, \
a flat garden and very little that needs doing in the first few years.
Prices in the area have been steady since spring, so there is no need to hurry.
If I had to choose, I would visit both again on a wet day, and take somebody who knows about drains. Look at where \
the water goes, open the cupboards on the south side, and listen to the road at five in the afternoon.\
""".splitlines()
# About four characters each. As in real vocabularies, a paragraph's break is part of its last token.
TOKENS = re.findall(r" ?\w{1,6}|\.\n\n|\S", "".join(f"{it}\n\n" for it in PARAGRAPHS))
OPENINGS = [0, *(n + 1 for n, it in enumerate(TOKENS[:-1]) if it.endswith("\n"))]
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"


@dataclass
class Reply:
    """The model's answer to `prompt`. An empty token takes its time, and is not sent."""

    prompt: str
    tokens: list[str]
    thinking: float
    # When each token was written.
    written: list[float] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.tokens)


class PacedModel:
    def __init__(self) -> None:
        self.url = ""
        self._numbers = itertools.count()
        self._expected: dict[int, Reply] = {}
        # A heap of when the next token is due, the reply's number, the reply, and its connection.
        self._writing: list[tuple[float, int, Reply, asyncio.Transport]] = []

    def expect(self, count: int, tokens: int, *, whole: bool = False) -> list[Reply]:
        """The same texts each time. With `whole`, a paragraph comes in one piece, at the time of its last token."""
        replies = []
        for place, number in zip(range(count), self._numbers, strict=False):
            start = OPENINGS[place % len(OPENINGS)]
            prose = itertools.cycle(TOKENS)
            pieces = list(itertools.islice(prose, start, start + tokens))
            if whole:
                for n in range(tokens - 1):
                    if not pieces[n].endswith("\n"):
                        pieces[n : n + 2] = "", pieces[n] + pieces[n + 1]
            thinking = random.Random(place).uniform(*THINKING)
            self._expected[number] = Reply(f"Question {number}?", pieces, thinking)
            replies.append(self._expected[number])
        return replies

    def answer(self, request: bytes, transport: asyncio.Transport) -> None:
        number = int(re.findall(rb"Question (\d+)\?", request)[-1])
        # A turn that is tried again gets no second answer, and so fails the benchmark.
        if not (reply := self._expected.pop(number, None)):
            transport.write(b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n")
            return
        transport.write(HEAD + _choice({"role": "assistant", "content": ""}))
        if not self._writing:
            asyncio.get_running_loop().call_later(TICK, self._tick)
        due = perf_counter() + reply.thinking
        heapq.heappush(self._writing, (due, number, reply, transport))

    def _tick(self) -> None:
        now, writing = perf_counter(), self._writing
        while writing and writing[0][0] <= now:
            due, number, reply, transport = heapq.heappop(writing)
            if transport.is_closing():
                continue
            token = reply.tokens[len(reply.written)]
            reply.written.append(perf_counter())
            if token:
                transport.write(_token(token))
            if len(reply.written) == len(reply.tokens):
                transport.write(_ending(len(reply.tokens)))
            else:
                due += 1 / TOKENS_A_SECOND
                heapq.heappush(writing, (due, number, reply, transport))
        if writing:
            asyncio.get_running_loop().call_later(TICK, self._tick)


class _Connection(asyncio.Protocol):
    def __init__(self, model: PacedModel) -> None:
        self._model = model
        self._received = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        self._received += data
        head, blank_line, body = self._received.partition(b"\r\n\r\n")
        if blank_line:
            [length] = re.findall(rb"\ncontent-length: *(\d+)", head.lower())
            if len(body) >= int(length):
                self._received = b""
                self._model.answer(body, self._transport)


@contextlib.asynccontextmanager
async def paced_model() -> AsyncIterator[PacedModel]:
    model = PacedModel()
    server = await asyncio.get_running_loop().create_server(
        lambda: _Connection(model), HOST, 0, backlog=4096
    )
    model.url = f"http://{HOST}:{server.sockets[0].getsockname()[1]}/v1"
    with contextlib.closing(server):
        yield model


@functools.cache
def _token(token: str) -> bytes:
    return _choice({"content": token})


@functools.cache
def _ending(tokens: int) -> bytes:
    usage = {"prompt_tokens": 20, "completion_tokens": tokens}
    usage["total_tokens"] = sum(usage.values())
    return _choice({}, "stop") + _chunk([], usage) + _event("[DONE]") + b"0\r\n\r\n"


def _choice(delta: Json, finish_reason: str | None = None) -> bytes:
    choice = {"delta": delta, "logprobs": None, "finish_reason": finish_reason}
    return _chunk([{"index": 0, **choice}], None)


def _chunk(choices: list[Json], usage: Json) -> bytes:
    chunk = {
        "id": "chatcmpl-Bq7Hn2KxW4sVd9RmT0cYe5LfAz3Ju",
        "object": "chat.completion.chunk",
        "created": 1_750_000_000,
        "model": "paced",
        "service_tier": "default",
        "system_fingerprint": "fp_0123456789",
        "choices": choices,
        "usage": usage,
    }
    return _event(json.dumps(chunk, separators=(",", ":")))


def _event(data: str) -> bytes:
    """As one chunk of an HTTP body."""
    event = f"data: {data}\n\n".encode()
    return b"%x\r\n%s\r\n" % (len(event), event)
