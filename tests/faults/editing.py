"""A member who edits a document from two devices at once. Each edit adds its label to a list."""

import asyncio
import itertools
import random

from rig import Json
from rig.client import CONVERSATIONS, SESSION_HEADER, rpc

from .caller import Caller
from .history import Document, History, Version
from .tasks import Tasks, until

DEVICES = 2
EDITS_PER_DEVICE = 25
CONFLICT = 409


async def keep_editing(
    member: Caller, name: str, history: History, tasks: Tasks
) -> None:
    for n in itertools.count():
        if tasks.winding_down:
            return
        chat = f"{CONVERSATIONS}/{(await member.post(CONVERSATIONS, {})).body['id']}"
        request = rpc("initialize", acceptNodes=["artifact_updates:1"])
        session = (await member.post(f"{chat}/rpc", request)).headers[SESSION_HEADER]
        draft = {"artifactType": "document", "payload": {"edits": []}}
        head = (await member.post(f"{chat}/artifacts", draft)).body
        document = Document(head["id"], f"{chat}/artifacts/{head['id']}")
        history.documents.append(document)
        headers = {SESSION_HEADER: session}
        tasks.listen(member.follow(f"{chat}/rpc", headers, document.subscriber))
        await asyncio.gather(
            *(
                _edit(member, f"{name}-{n}-{device}", document, head, tasks)
                for device in range(DEVICES)
            )
        )


async def read_stored(member: Caller, history: History) -> None:
    for document in history.documents:
        path = f"{document.path}/versions"
        page = await member.get(f"{path}?include_all=true&limit=200")
        for summary in reversed(page["versions"]):
            version = await member.get(f"{path}/{summary['versionId']}")
            document.stored.append(Version.of(version))
    await until(lambda: all(it.stored[-1] in it.followed() for it in history.documents))


async def _edit(
    member: Caller, name: str, document: Document, head: Json, tasks: Tasks
) -> None:
    rng = random.Random(name)
    for n in range(EDITS_PER_DEVICE):
        if tasks.winding_down:
            return
        label = f"{name}-{n}"
        # After a lost response, the conflict shows a head that has the edit already.
        while label not in head["payload"]["edits"]:
            edit = {
                "expectedHeadVersionId": head["versionId"],
                "payload": {"edits": [*head["payload"]["edits"], label]},
                "autosave": rng.random() < 0.5,
            }
            response = await member.post(
                f"{document.path}/versions", edit, expect=(201, CONFLICT)
            )
            is_conflict = response.status == CONFLICT
            document.conflicts += is_conflict
            head = response.body["head"] if is_conflict else response.body
            document.heads.append(Version.of(head))
        document.edits.append(label)
        await asyncio.sleep(rng.uniform(0, 1.5))
