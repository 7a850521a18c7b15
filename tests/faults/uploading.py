"""A member who uploads files, reads them back, and overwrites or deletes some."""

import asyncio
import hashlib
import random

from rig.client import FILES, PNG

from .caller import Caller
from .history import History, Upload
from .tasks import Tasks

LARGEST_BYTES = 200_000


async def keep_uploading(
    member: Caller, name: str, history: History, tasks: Tasks
) -> None:
    rng = random.Random(name)
    while not tasks.winding_down:
        content = PNG + rng.randbytes(rng.randint(1, LARGEST_BYTES))
        # A repeat of this request makes another file, which stays pending.
        made = (await member.post(FILES, {"contentType": "image/png"})).body
        path = f"{FILES}/{made['fileId']}"
        await member.request("PUT", made["putUrl"], content)
        await asyncio.gather(
            *(member.post(f"{path}/complete", {}) for _ in range(rng.choice((1, 2))))
        )
        upload = Upload(made["fileId"], hashlib.sha256(content).hexdigest())
        history.uploads.append(upload)
        if rng.random() < 0.3:
            await member.request("PUT", made["putUrl"], PNG + b"other", expect=(409,))
        await _download(member, upload)
        if rng.random() < 0.2:
            await member.request("DELETE", path, expect=(204, 404))
            upload.deleted = True
        await asyncio.sleep(rng.uniform(0, 1.5))


async def read_stored(member: Caller, history: History) -> None:
    before = ""
    while True:
        page = await member.get(f"{FILES}?limit=1000{before}")
        history.files += page["files"]
        if not page["hasMore"]:
            break
        before = f"&created_before={page['files'][-1]['createdAt']}"
    listed = {file["fileId"] for file in history.files}
    for upload in history.uploads:
        if upload.id in listed:
            await _download(member, upload)


async def _download(member: Caller, upload: Upload) -> None:
    url = (await member.get(f"{FILES}/{upload.id}/content"))["getUrl"]
    upload.downloads.append(hashlib.sha256(await member.get(url)).hexdigest())
