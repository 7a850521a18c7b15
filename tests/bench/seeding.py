"""An installation that has been in use for a long time, in which a few things are unlike all the others."""

import asyncio
from time import perf_counter

from rig.client import CONVERSATIONS

from .database import Database
from .liaison import Liaison, Member
from .setting import Setting, in_groups, log

# At the usual size: all conversations, those of the member, the messages in the longest, and all asks.
CONVERSATION_COUNT, OWNED, MESSAGES, ASKS = 10_000, 1000, 1000, 100_000
# Each other member's, at any size: a larger installation has more members.
OWNED_BY_OTHERS = 100
# Only while the installation is filled: most of a turn in a long conversation is its history.
SHORT_HISTORY = "history_tokens = 1000"
# With a second assistant, which few use.
SETTINGS = f"\n{SHORT_HISTORY}\n[assistant.rare]\nagent = 'demo'"
RARE_CONVERSATIONS = CONVERSATIONS.replace("default", "rare")
THREADS = "/api/v2/act/threads"
# An id for copy number n, older than any real one.
COPY_ID = "'00000000000000000000' || CAST(100000000000 + n AS TEXT)"


class Installation:
    """What is listed as the member's is made through the API. The rest is copied in SQL, which is far quicker."""

    def __init__(self, server: Liaison, member: Member, key: Member) -> None:
        self.server, self.member, self.key = server, member, key
        self.database = Database(server.deployment)
        # The path of the longest conversation, and the id of an agent's one session.
        self.longest = self.session = ""

    async def fill(self, setting: Setting, size: int) -> None:
        def sized(usual: int) -> int:
            return setting.sized(usual) * size

        await self._add_rare_threads()
        await self.member.conversation(title="Boiler note")
        owned = (self.member.conversation(title="Note") for _ in range(sized(OWNED)))
        await asyncio.gather(in_groups(owned, 16), self._add_longest(sized(MESSAGES)))
        ask = await self.key.ask_and_answer(self.member, agent="common")
        await self._add_rare_asks()
        other = await (await self.server.member("ben")).conversation(title="Note")
        original, others = other.split("/")[-1], sized(CONVERSATION_COUNT - OWNED)
        # SQLite has one writer, and the server would fail while it waited.
        async with self.server.stopped() as settings:
            began = perf_counter()
            await asyncio.to_thread(self._copy_conversation, original, others)
            await asyncio.to_thread(self._copy_ask, ask, sized(ASKS))
            if self.database.postgres:
                await asyncio.to_thread(self.database.rows, "VACUUM ANALYZE")
                await asyncio.to_thread(self.database.rows, "CHECKPOINT")
            log(f"copied rows in {perf_counter() - began:.1f} s")
            settings.write_text(settings.read_text().replace(SHORT_HISTORY, ""))

    async def _add_rare_threads(self) -> None:
        archived = (await self.member.conversation()).split("/")[-1]
        await self.member.ok("POST", f"{THREADS}/{archived}/archive")
        # The worker declares its tools a moment after it starts.
        search = ("POST", "/api/v2/search", {"query": "watchlist"})
        while "add_to_watchlist" not in str(await self.member.ok(*search)):
            await asyncio.sleep(0.1)
        action = {"capability": "add_to_watchlist", "arguments": {"id": "1001"}}
        request = {"messageType": "action_request", "messageContent": action}
        await self.member.ok("POST", THREADS, {"targetAgent": "rare", **request})

    async def _add_longest(self, messages: int) -> None:
        self.longest = await self.member.conversation()
        for _ in range(messages // 100):
            for _ in range(50):
                await self.member.send(self.longest, "1")
            while await self._is_running():
                await asyncio.sleep(0.02)

    async def _is_running(self) -> bool:
        summary = await self.member.ok("GET", self.longest)
        return summary["assistantStatus"] == "running"

    async def _add_rare_asks(self) -> None:
        key, message = self.key, {"title": "Deploy?", "agent": "common"}
        question = message | {"ask": {"type": "confirm"}}
        await key.ask_and_answer(self.member, agent="rare")
        await key.ask_and_answer(self.member, agent="common", project="rare")
        await key.ok("POST", "/v2/messages", message)
        await key.ok("POST", "/v2/messages", question)
        rejected = await key.ok("POST", "/v2/messages", question | {"body": "Rollback"})
        responses = f"/v2/messages/{rejected['id']}/responses"
        await self.member.ok("POST", responses, {"decision": "reject"})
        withdrawn = await key.ok("POST", "/v2/messages", question)
        await key.ok("POST", f"/v2/messages/{withdrawn['id']}/cancel", {})
        self.session = (await key.ok("POST", "/v2/sessions", message))["id"]
        steers = f"/v2/sessions/{self.session}/steers"
        await self.member.ok("POST", steers, {"text": "Slow down."})

    def _copy_conversation(self, original: str, count: int) -> None:
        changes = {
            "conversation_id": COPY_ID,
            "member": f"'m' || CAST(n / {OWNED_BY_OTHERS} AS TEXT)",
            "updated_at": "updated_at - n",
        }
        copy = self.database.multiply
        copy("conversations", f"id = '{original}'", count, changes | {"id": COPY_ID})
        copy("participants", f"conversation_id = '{original}'", count, changes)
        head = {"stream": f"'conversation/' || {COPY_ID}", "changed_at": "n"}
        copy("stream_heads", "stream LIKE 'conversation/%'", count, head)
        # The title's one word, in the scope of the copy's member. A token starts with its scope.
        scope = f"n / {OWNED_BY_OTHERS}"
        tokens = f"CAST(10000000 + {scope} AS TEXT) || SUBSTR(tokens, 9)"
        entry = {"id": "NULL", "subject": COPY_ID, "scope": scope, "tokens": tokens}
        copy("search_entries", f"subject = '{original}'", count, entry)

    def _copy_ask(self, original: str, count: int) -> None:
        copy, new_id = self.database.multiply, f"'msg_' || {COPY_ID}"
        # In the order of their ids, in which the indexes are quickest to fill.
        changes = {"created_at": f"created_at - {count + 1} + n", "settled_at": "n"}
        copy("ask_messages", f"id = '{original}'", count, changes | {"id": new_id})
        changes["message_id"] = new_id
        copy("ask_audience", f"message_id = '{original}'", count, changes)
        entries = f"subject = '{original}'"
        changes |= {"id": "NULL", "subject": new_id}
        for (scope,) in self.database.rows(
            f"SELECT scope FROM search_entries WHERE {entries}"
        ):
            copy("search_entries", f"{entries} AND scope = {scope}", count, changes)
