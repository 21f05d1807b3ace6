"""The `patch` part."""

from pathlib import Path
from typing import Annotated

import msgspec
import trio
from msgspec import Meta

from pifoxd.common.errors import ToolError
from pifoxd.toolkit.patch import parsing
from pifoxd.toolkit.patch.applying import Plan
from pifoxd.tools.call import Call
from pifoxd.tools.registry import Reply, ToolkitArgs, tool

MOST_NOTES = 10
_one_at_a_time = trio.Lock()  # Two sessions may share a folder.


class Patch(ToolkitArgs):
    input: Annotated[str, Meta(description="The patch")]


class Patched(msgspec.Struct):
    added: list[str]
    modified: list[str]
    deleted: list[str]


@tool("apply_patch", "act", deadline=120, page_text="none")
async def apply_patch(call: Call, args: Patch) -> Reply[Patched]:
    """Edit files in the working folder, all or nothing. Between the lines `*** Begin Patch` and `*** End Patch`,
    give sections: `*** Add File: path` and its lines after +; `*** Delete File: path`; or `*** Update File: path`,
    perhaps `*** Move to: path`, and hunks. A hunk is `@@`, perhaps with an earlier line such as its function's,
    then lines after a space (context), - or +."""
    return await apply(call, args.input, call.folder)


async def apply(call: Call, patch: str, base: Path | None) -> Reply[Patched]:
    if not (call.folder and base):
        raise ToolError(
            "blocked", "This session has no folder, so nothing was changed; start its client in one."
        )
    plan = Plan(call.folder, base, call.settings.home, call.client.umask)

    def check() -> None:
        for section in parsing.parse(patch):
            plan.add(section)

    async with _one_at_a_time:
        await trio.to_thread.run_sync(check)
        await trio.lowlevel.checkpoint()
        call.delivery.sent = True
        await trio.to_thread.run_sync(plan.write)
    added, modified, deleted = (
        list(dict.fromkeys(name for sign, name in plan.done if sign == kind)) for kind in "AMD"
    )
    rows = [
        f"{sign} {name}"
        for sign, names in zip("AMD", (added, modified, deleted), strict=True)
        for name in names
    ]
    text = "\n".join(["Success. Updated the following files:", *rows, *plan.notes[:MOST_NOTES]])
    return Reply(text, Patched(added, modified, deleted))
