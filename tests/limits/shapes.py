"""JSON, Markdown and schemas that cost the most for their size."""

import json
import random

from rig import Json

KIB, MIB = 1 << 10, 1 << 20
# In a body for `filled`, it stands for as much as fits.
FILL = "<fill>"


def filled(size: int, body: Json, item: str = '{"a":0}') -> bytes:
    """`body` in at most `size` bytes, with a list of `item` in place of FILL."""
    start, end = json.dumps(body, separators=(",", ":")).split(f'"{FILL}"')
    count = (size - len(start) - len(end) - 1) // (len(item) + 1)
    return f"{start}[{','.join([item] * count)}]{end}".encode()


def dense(size: int, item: str = '{"a":0}') -> Json:
    """An object with as many small parts as fit in `size` bytes without white space."""
    return json.loads(filled(size, {"x": FILL}, item))


def padded(size: int, values: int) -> str:
    """An item with which a body of `size` bytes has just under so many keys and values."""
    return f'{{"a":"{"a" * (3 * size // (values - 100) - 8)}"}}'


def nested(levels: int) -> str:
    return "[" * levels + "]" * levels


def text(words: str) -> Json:
    return {"type": "plain_text", "text": words}


def repeated(size: int, unit: str, start: str = "") -> str:
    return start + unit * ((size - len(start)) // len(unit))


def pieces(whole: str, size: int) -> list[str]:
    return [whole[at : at + size] for at in range(0, len(whole), size)]


def coin_tosses(count: int) -> str:
    return "".join(random.Random(0).choices("ab", k=count))


# Each has the part that is repeated, and what comes before it.
MARKDOWN = {
    "list": ("- a\n", ""),
    "longest-lists": ("- a\n" * 14_900 + "\nb\n\n", ""),
    "longest-tables": ("|a|a\n|-|-\n" + "|a|a\n" * 5900 + "\n", ""),
    "paragraphs": ("a\n\n", ""),
    "line-breaks": ("a\n", ""),
    "nested-quotes": ("> " * 16 + "a\n>\n", ""),
    "nested-lists": ("- " * 16 + "a\n", ""),
    "emphasis": ("*a _b " * 6 + "c" + "_ d*" * 6 + " ", ""),
    "open-brackets": ("[![`*", ""),
    "references": ("[a] ", f"[a]: https://example.com/{'a' * 2000}\n\n"),
    "images": ("![](https://example.com/a)", ""),
    "table": ("|a" * 100 + "\n", "|a" * 100 + "\n" + "|-" * 100 + "\n"),
    "short-rows": ("|a\n", "|a" * 12 + "\n" + "|-" * 12 + "\n"),
    "choices": (f"<choices items='{json.dumps(['a'] * 3200)}'/>\n", ""),
    "open-tags": ("<choices items='", ""),
    "artifact-tags": ('<artifact uri="art://none"/>\n', ""),
}


def fanned_out(leaf: Json) -> Json:
    """A schema of few bytes that applies `leaf` to the property `x` 900 times."""
    row = {"allOf": [{"$ref": "#/$defs/leaf"}] * 30}
    return {
        "$defs": {"leaf": leaf, "row": row},
        "properties": {"x": {"allOf": [{"$ref": "#/$defs/row"}] * 30}},
    }


def largest_ask() -> Json:
    """Every field is full, with characters of four bytes where characters are counted."""

    def wide(count: int) -> str:
        return "\U0001f600" * count

    options = [f"{n:02}{wide(98)}" for n in range(50)]
    form = {
        f"f{n}": {"type": "string", "enum": options, "enumNames": options}
        for n in range(10)
    }
    return {
        "title": wide(120),
        "body": wide(8192),
        "to": ["me", *(f"ext:member-{n}" for n in range(19))],
        "blocks": [{"type": "diff", "text": wide(16_000)}] * 10,
        "fields": [{"label": wide(40), "value": wide(200)}] * 12,
        "metadata": {f"{n:02}{wide(253)}": wide(500) for n in range(50)},
        "extensions": {"com.example.a": dense(8 * KIB - 20)},
        "correlation": dense(8 * KIB),
        "action": {"name": "run", "args": dense(16 * KIB)},
        "ask": {"type": "form", "schema": {"type": "object", "properties": form}},
    }
